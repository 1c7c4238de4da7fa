// Editing the game's text. The textarea lies over a copy of its lines, which carries the numbers and the marks.

const TYPING_PAUSE = 500;
let diagnostics = { game: [], level: [] };
let findings = [];
let typing = null;

const textOf = (texts, part) => texts[part] ?? data.live.texts[part];
const isError = (each) => each.severity === "error";
const placesOf = (each) => [each, ...each.repeats];
const told = (each) => each.message + (each.suggestion ? `: ${each.suggestion}` : "");

function typedTexts() {
  const typed = (part) =>
    byId(`${part}-text`).value === data.live.texts[part] ? null : byId(`${part}-text`).value;
  return { game: typed("game"), level: typed("level") };
}

// Only undoing, discarding and repairing write into the editors, so that nothing typed is overwritten.
function showTexts(texts = bench.draft ?? bench.new) {
  clearTimeout(typing);
  for (const part of ["game", "level"]) byId(`${part}-text`).value = textOf(texts, part);
  diagnostics = readings.get(JSON.stringify(texts))?.diagnostics ?? { game: [], level: [] };
  drawDiagnostics();
  paintLevel();
}

function editSoon() {
  clearTimeout(typing);
  typing = setTimeout(applyEdit, TYPING_PAUSE);
}

// The worlds go on with the last texts that could be played, and anything else is kept as a draft.
async function applyEdit() {
  clearTimeout(typing);
  let texts;
  const isDone = await change("source", async () => {
    texts = typedTexts();
    [diagnostics, findings] = [{ game: [], level: [] }, isSame(texts, bench.new) ? findings : []];
    const reading = await read(texts);
    diagnostics = reading.diagnostics;
    return reading.rules ? { new: texts, draft: null, trial: null } : { draft: texts };
  });
  if (!isDone) {
    bench = { ...bench, draft: texts };
    settle();
  }
}

const gameFaults = () => [...diagnostics.game, ...(bench.draft ? [] : findings)];
const faultsOn = (line) => gameFaults().filter((each) => placesOf(each).some((place) => place.line === line));
const severityOf = (faults) => (faults.some(isError) ? "error" : faults.length ? "warning" : "");
const caretLine = () => byId("game-text").value.slice(0, byId("game-text").selectionStart).split("\n").length;

function drawBackdrop() {
  const caret = caretLine();
  const rows = byId("game-text")
    .value.split("\n")
    .map((text, index) => {
      const faults = faultsOn(index + 1);
      const worst = faults.find(isError) ?? faults[0];
      const from = worst ? placesOf(worst).find((place) => place.line === index + 1).column - 1 : text.length;
      const to = from + (worst?.length ?? 0);
      const marked = [text.slice(0, from), html("mark", {}, text.slice(from, to)), text.slice(to), "\u200b"];
      const bubble =
        worst && index + 1 === caret ? html("span", { class: "bubble" }, ...worded(told(worst))) : "";
      return html("div", { class: severityOf(faults), "data-number": index + 1 }, ...marked, bubble);
    });
  byId("backdrop").replaceChildren(...rows);
}

function goToFault(part, { line, column }) {
  const editor = byId(`${part}-text`);
  const start = editor.value
    .split("\n")
    .slice(0, Math.max(line - 1, 0))
    .reduce((sum, each) => sum + each.length + 1, 0);
  showView(part === "game" ? "editor" : "painter");
  editor.focus({ preventScroll: true });
  editor.selectionStart = editor.selectionEnd = start + Math.max(column - 1, 0);
  drawBackdrop();
  if (part === "game" && line) reveal(byId("backdrop").children[line - 1]);
}

function drawDiagnostics() {
  drawBackdrop();
  const all = [
    ...gameFaults().map((each) => ["game", each]),
    ...diagnostics.level.map((each) => ["level", each]),
  ];
  const items = all
    .sort(([, one], [, other]) => isError(other) - isError(one))
    .map(([part, each]) => {
      const place = `${part === "level" ? "Level" : ""}${each.line ? `${part === "level" ? ", line" : "Line"} ${each.line}` : ""}`;
      return html(
        "button",
        { class: `item ${each.severity}`, click: () => goToFault(part, each) },
        html("b", {}, place && `${place}: `),
        ...worded(told(each)),
      );
    });
  byId("faults").replaceChildren(...items);
  // A draft's lines are not those of the rules on show.
  lineItems.forEach((item, index) => {
    const faults = bench.draft ? [] : faultsOn(index + 1);
    item.classList.toggle("warning", faults.length > 0);
    item.title = faults.map(told).join("\n");
  });
}

onBench.push(drawDiagnostics, () => {
  const isEdited = !isSame(bench.old, bench.new);
  byId("edited").hidden = !isEdited && !bench.draft && isSame(bench.old, UNEDITED);
  byId("verdict").classList.toggle("stale", !!bench.draft);
  byId("keep").hidden = !isEdited || !!bench.draft;
  const playing = isEdited ? "Your edit plays in the second world." : "You are playing your own version.";
  byId("edit-state").textContent = bench.draft ? "This edit cannot be played yet." : playing;
});

byId("game-text").oninput = () => {
  drawBackdrop();
  editSoon();
};
document.addEventListener(
  "selectionchange",
  () => document.activeElement === byId("game-text") && drawBackdrop(),
);

// A new line starts as deep as the one above it.
byId("game-text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const line = event.target.value.slice(0, event.target.selectionStart).split("\n").at(-1);
  document.execCommand("insertText", false, `\n${line.match(/^[ \t]*/)[0]}`);
};
byId("keep").onclick = () => change("source", () => ({ old: bench.new }));
byId("discard").onclick = async () => {
  clearTimeout(typing);
  const texts = bench.draft || !isSame(bench.old, bench.new) ? bench.old : UNEDITED;
  if (await change("source", () => ({ old: texts, new: texts, draft: null, trial: null }))) showTexts();
};
