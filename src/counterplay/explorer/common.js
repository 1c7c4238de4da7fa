// Helpers, and the one selection that every panel follows. All text goes in as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const overlaps = (one, other) => one.some((each) => other.includes(each));
const cite = (lines) => (lines.length ? ` (line${lines.length > 1 ? "s" : ""} ${lines.join(", ")})` : "");

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Makes a group one stop for Tab, within which the arrow keys move.
function rove(container, items) {
  items.forEach((item, index) => item.setAttribute("tabindex", index ? -1 : 0));
  container.onkeydown = (event) => {
    const shown = items.filter((item) => item.getClientRects().length);
    const at = shown.indexOf(document.activeElement);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: shown.length - 1 };
    if (at < 0) return;
    if (event.key in moves && shown[moves[event.key]]) {
      event.preventDefault();
      makeStop(items, shown[moves[event.key]]).focus();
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
function reveal(element) {
  const panel = element.closest(".scroll");
  const [inner, outer] = [element.getBoundingClientRect(), panel.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) panel.scrollTop += inner.top - outer.top - 20;
  if (inner.left < outer.left || inner.left > outer.right) panel.scrollLeft += inner.left - outer.left - 20;
}

// A selection is by `lines`, by `types`, or by `variables`. `into` keeps only what leads into those owners.
const NOTHING = { label: "", lines: [], types: [], variables: [], sprites: [], by: null, into: null };
const followers = [];
let selection = NOTHING;

function select(chosen) {
  selection = { ...NOTHING, ...chosen };
  byId("selection").textContent = selection.label || "Select a line, a node, an edge, an equation or a sprite.";
  followers.forEach((follow) => follow());
}
