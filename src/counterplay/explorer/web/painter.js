// Painting the level. The picture is only a view of the level's text, which each stroke rewrites.

let brush = null;

const mappingOf = (character) => rules.palette.find((each) => each.character === character);

// The level as it was read has no header or margin. While the text is ahead of that, its own lines serve.
function levelCells() {
  const text = byId("level-text").value;
  const rows = (text === textOf(bench.new, "level") ? rules.cells : text.replace(/\n+$/, "").split("\n")).map(
    (row) => [...row],
  );
  const width = Math.max(1, ...rows.map((row) => row.length));
  return rows.map((row) => [...row, ...Array(width - row.length).fill(" ")]);
}

function writeCells(cells) {
  byId("level-text").value = `${cells.map((row) => row.join("")).join("\n")}\n`;
  paintLevel();
}

function paintLevel() {
  if (!rules || byId("painter").hidden) return;
  const [cells, types] = [levelCells(), new Map(rules.board.types)];
  const board = { ...rules.board, types, columns: cells[0].length, rows: cells.length, block: 1 };
  const spritesIn = (character, x, y) =>
    (mappingOf(character)?.types ?? [])
      .filter((type) => types.has(type))
      .map((type) => ({ type, picture: types.get(type).picture, x, y, width: 1, height: 1 }));
  const sprites = cells.flatMap((row, y) => row.flatMap((character, x) => spritesIn(character, x, y)));
  const { outline } = paintBoard(
    byId("cells"),
    board,
    sprites,
    byId("easel").clientWidth - 16,
    byId("painter").clientHeight * 0.6,
  );
  const faults = diagnostics.level.flatMap(placesOf).filter((each) => each.line);
  outline(
    faults.map(({ line, column }) => ({ x: column - 1, y: line - 1, width: 1, height: 1 })),
    "#ff5252",
    0,
  );
  byId("level-text").rows = Math.min(cells.length + 1, 30);
}

// There is one avatar to a player, so painting it moves it, and leaves behind what it stood on.
function liftAvatar(cells) {
  const { avatars, types } = mappingOf(brush) ?? { avatars: [] };
  if (!avatars.length) return cells;
  const beneath = types.filter((type) => !avatars.includes(type));
  const ground = rules.palette.find((each) => isSame(each.types, beneath))?.character ?? " ";
  return cells.map((row) => row.map((character) => (character === brush ? ground : character)));
}

function stroke(event) {
  const [cells, frame] = [levelCells(), byId("cells").getBoundingClientRect()];
  const x = Math.floor(((event.clientX - frame.x) / frame.width) * cells[0].length);
  const y = Math.floor(((event.clientY - frame.y) / frame.height) * cells.length);
  if ((cells[y]?.[x] ?? brush) === brush) return;
  const painted = liftAvatar(cells);
  painted[y][x] = brush;
  writeCells(painted);
}

// A row or a column comes or goes just inside the border, and a new one is of the ground.
function resize(isRow, isGrowing) {
  const transposed = (rows) => rows[0].map((_, x) => rows.map((row) => row[x]));
  const lines = isRow ? levelCells() : transposed(levelCells());
  const isGround = (type) => new Map(rules.board.types).get(type)?.isGround;
  const ground =
    rules.palette.find((each) => each.types.length === 1 && isGround(each.types[0]))?.character ?? " ";
  const inner = lines.at(-2) ?? lines[0];
  if (isGrowing)
    lines.splice(
      -1,
      0,
      inner.map((character, at) => (at === 0 || at === inner.length - 1 ? character : ground)),
    );
  else if (lines.length > 1) lines.splice(-2, 1);
  writeCells(isRow ? lines : transposed(lines));
  applyEdit();
}

function showPalette() {
  const types = new Map(rules.board.types);
  const entries = mappingOf(" ") ? rules.palette : [...rules.palette, { character: " ", types: [] }];
  if (!entries.some((each) => each.character === brush)) brush = entries[0].character;
  const buttons = entries.map(({ character, types: names }) => {
    const top = names
      .filter((name) => types.has(name))
      .sort((one, other) => types.get(one).layer - types.get(other).layer)
      .at(-1);
    const choose = () => {
      brush = character;
      buttons.forEach((each) => each.setAttribute("aria-pressed", each.dataset.character === brush));
    };
    const attributes = {
      "data-character": character,
      "aria-pressed": character === brush,
      title: `${character} is ${names.join(" and ") || "an empty cell"}`,
      click: choose,
    };
    return html("button", attributes, icon(types.get(top)?.picture), top ?? names[0] ?? "empty");
  });
  byId("palette").replaceChildren(...buttons);
  rove(byId("palette"), buttons);
}

onRules.push(showPalette);
onBench.push(paintLevel);
painters.push(paintLevel);
new ResizeObserver(paintLevel).observe(byId("painter"), { box: "border-box" });
filled(byId("cells"), {
  pointerdown: (event) => {
    byId("cells").setPointerCapture(event.pointerId);
    stroke(event);
  },
  pointermove: (event) => byId("cells").hasPointerCapture(event.pointerId) && stroke(event),
  lostpointercapture: applyEdit,
});
byId("level-text").oninput = () => {
  paintLevel();
  editSoon();
};
for (const side of ["rows", "columns"]) {
  byId(`more-${side}`).onclick = () => resize(side === "rows", true);
  byId(`fewer-${side}`).onclick = () => resize(side === "rows", false);
}
