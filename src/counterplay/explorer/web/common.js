// Helpers, and the one selection that every panel follows. All text goes in as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const overlaps = (one, other) => one.some((each) => other.includes(each));
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const cite = (lines) => (lines.length ? ` (line${lines.length > 1 ? "s" : ""} ${lines.join(", ")})` : "");

function filled(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const quiet = (text) => html("span", { class: "quiet" }, text);
// Messages quote names between backticks.
const worded = (text) => text.split("`").map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));

// A row of text whose later lines hang beneath its first.
function indented(depth, ...children) {
  const row = html("span", { class: "indented" }, ...children);
  row.style.setProperty("--depth", depth);
  return row;
}

function say(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

// Makes a group one stop for Tab, within which the arrow keys move. After a click they go on playing the game.
let isUsingPointer = false;
document.addEventListener("pointerdown", () => (isUsingPointer = true), true);
document.addEventListener("keydown", (event) => (isUsingPointer &&= event.key !== "Tab"), true);

function rove(container, items) {
  makeStop(items, items[0]);
  container.onkeydown = (event) => {
    const shown = items.filter((item) => item.getClientRects().length);
    const at = shown.indexOf(document.activeElement);
    const moves = {
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      Home: 0,
      End: shown.length - 1,
    };
    if (at < 0 || (data.live && isUsingPointer)) return;
    if (event.key in moves) {
      event.preventDefault();
      makeStop(items, shown[moves[event.key]] ?? shown[at]).focus();
    } else if (["Enter", " "].includes(event.key) && !(shown[at] instanceof HTMLElement)) {
      event.preventDefault();
      shown[at].dispatchEvent(new MouseEvent("click", { bubbles: true }));
    }
  };
}

function makeStop(items, chosen) {
  items.forEach((item) => item.setAttribute("tabindex", item === chosen ? 0 : -1));
  return chosen;
}

// Scrolls only the panel, and only if the element is out of sight.
function reveal(element, panel = element.closest(".scroll")) {
  const [inner, outer] = [element.getBoundingClientRect(), panel.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom)
    panel.scrollTop += inner.top - outer.top - outer.height / 4;
}

function showView(id) {
  const section = byId(id).closest("section");
  for (const view of section.querySelectorAll(".view")) view.hidden = view.id !== id;
  for (const tab of section.querySelectorAll(".tab"))
    tab.setAttribute("aria-pressed", tab.dataset.view === id);
}

// The game on show, and who is to be told when it changes.
let rules = null;
let typeOf = new Map();
const onRules = [];

function showRules(next) {
  [rules, typeOf] = [next, new Map(next.variables)];
  onRules.forEach((show) => show());
  select({});
}

// A selection is by `lines`, by `types`, or by `variables`. `into` keeps only what leads into those owners.
const NOTHING = {
  label: "",
  lines: [],
  types: [],
  variables: [],
  sprites: [],
  by: null,
  into: null,
  edge: null,
};
const followers = [];
let selection = NOTHING;

function select(chosen) {
  selection = { ...NOTHING, ...chosen };
  byId("selection").textContent =
    selection.label || "Select a rule, a node, an equation or a sprite to see its counterparts.";
  byId("selection").classList.toggle("idle", !selection.label);
  followers.forEach((follow) => follow());
}

// A variable belongs to its type, and one of the game to itself.
const ownerOf = (name) => typeOf.get(name) || (typeOf.has(name) ? name : name.split(".")[0]);
const typesOnLines = (lines) => lines.flatMap((line) => rules.source[line - 1]?.types ?? []);

function selectLines(lines, label, sprites = []) {
  select({ by: "lines", lines, types: typesOnLines(lines), label, sprites });
}

function selectTypes(types, label, sprites = []) {
  const lines = rules.source.flatMap((line, index) => (overlaps(line.types, types) ? [index + 1] : []));
  select({ by: "types", types, lines, label, sprites });
}

function selectVariable(name) {
  const lines = [...new Set(rules.edges.filter(([, target]) => target === name).flatMap((edge) => edge[2]))];
  select({ by: "variables", variables: [name], types: [ownerOf(name)], lines, label: name });
}

// Whether something that sets `names`, by `lines`, is part of the selection.
function isSelected(names, lines) {
  if (selection.by === "variables") return overlaps(names, selection.variables);
  if (selection.by === "types") return overlaps(names.map(ownerOf), selection.types);
  const leadsThere = !selection.into || overlaps([...names, ...names.map(ownerOf)], selection.into);
  return leadsThere && (overlaps(lines, selection.lines) || (!!selection.into && !selection.lines.length));
}
