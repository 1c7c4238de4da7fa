// The worlds side by side: the clock, the marks where they differ, and the legend.

const [DIFFERS, CHOSEN] = ["#ff4fb8", "#ffd84d"];
const MILLISECONDS_A_TICK = 110;
const figures = [...byId("worlds").children];
const [onScene, onTick] = [[], []];
let scene = null;
let films = [];
let tick = 0;
let timer = null;

const lastTick = () => Math.max(0, ...films.map((film) => film.last));
// The world whose rules are on show.
const subject = () => (scene?.isEdited ? 1 : 0);

// Levels of two sizes have cells of two sizes, so places are compared in cells.
const looksOf = (sprite, { block }) =>
  String([sprite.type, sprite.details, ...["x", "y", "width", "height"].map((key) => sprite[key] / block)]);

// An edit of the level renumbers its sprites, so edited worlds are compared without their names.
function unmatched(state, other) {
  const keyOf = (sprite, board) => (scene.isEdited ? "" : `${sprite.name} `) + looksOf(sprite, board);
  const theirs = new Set([...other.sprites.values()].map((each) => keyOf(each, other.board)));
  return [...state.sprites.values()].filter((each) => !theirs.has(keyOf(each, state.board)));
}

function firstVisibleDifference() {
  const told = (film, at) => {
    const frame = film.frames[at];
    return (
      frame && [
        frame.status,
        frame.gone.length,
        frame.sprites.map((each) => looksOf(each, film.board)).sort(),
      ]
    );
  };
  for (let at = 0; at <= lastTick(); at++) if (!isSame(told(films[0], at), told(films[1], at))) return at;
  return null;
}

function showScene(next, at = tick) {
  scene = next;
  films = next.worlds.map((world, index) => (films[index] ?? new Film()).extend(world));
  figures.forEach((figure, index) => {
    figure.hidden = index >= films.length;
    figure.querySelector("b").textContent = next.worlds[index]?.title ?? "";
  });
  byId("scrub").max = lastTick();
  showLegend();
  showMoves();
  tick = clamp(at, 0, lastTick());
  onScene.forEach((follow) => follow());
  goTo(tick);
}

function goTo(wanted) {
  tick = clamp(wanted, 0, lastTick());
  byId("scrub").value = tick;
  paint();
  onTick.forEach((follow) => follow());
}

// Two wide levels are larger one above the other.
function arrangeWorlds() {
  const [{ clientWidth: width, clientHeight: height }, { columns, rows }] = [byId("worlds"), films[0].board];
  const cellWithin = (across, down) => Math.min(across / columns, (down - 20) / rows);
  byId("worlds").classList.toggle("stacked", cellWithin(width, height / 2) > cellWithin(width / 2, height));
}

function paint() {
  if (!films.length) return;
  arrangeWorlds();
  const states = films.map((film) => film.at(tick));
  const differing = states.map((state, index) =>
    states.length > 1 ? unmatched(state, states[1 - index]) : [],
  );
  states.forEach((state, index) => {
    const other = states[1 - index];
    const rescaled = (each) => ({
      ...each,
      ...Object.fromEntries(
        ["x", "y", "width", "height"].map((key) => [
          key,
          (each[key] * state.board.block) / other.board.block,
        ]),
      ),
    });
    const isAbsent = (each) =>
      !differing[index].some((own) => (scene.isEdited ? own.type === each.type : own.name === each.name));
    const status = figures[index].querySelector(".status");
    status.textContent = status.title = state.status;
    status.classList.toggle("differs", !!other && other.status !== state.status);
    const canvas = figures[index].querySelector("canvas");
    const room = [canvas.parentElement.clientWidth, canvas.parentElement.clientHeight - 4];
    const { sprites, outline } = paintBoard(canvas, state.board, state.sprites.values(), ...room);
    figures[index].style.translate = `0 ${Math.floor((room[1] - canvas.clientHeight) / 2)}px`;
    const isChosen = (each) =>
      selection.sprites.length ? selection.sprites.includes(each.name) : selection.types.includes(each.type);
    outline(sprites.filter(isChosen), CHOSEN, 1 / 9);
    outline(differing[index], DIFFERS, 0);
    outline((differing[1 - index] ?? []).filter(isAbsent).map(rescaled), DIFFERS, 0, [3, 3]);
  });
  const unlike = new Set(differing.flat().map((each) => each.name)).size;
  const marked = states.length > 1 ? `, ${unlike} differ${unlike === 1 ? "s" : ""}` : "";
  byId("tick").textContent = `tick ${tick} of ${lastTick()}${marked}`;
  if (selection.by === "types" && selection.sprites.length) {
    byId("selection").textContent = byId("selection").title = states
      .map((state) => describe(selection.sprites[0], state))
      .join("  |  ");
  }
}

function describe(name, { sprites, board }) {
  const sprite = sprites.get(name);
  const cell = (pixels) => +(pixels / board.block).toFixed(2);
  return sprite
    ? `${name}: ${sprite.type} at (${cell(sprite.x)},${cell(sprite.y)}) ${sprite.details}`
    : `${name}: absent`;
}

function togglePlay() {
  if (!timer && tick >= lastTick()) goTo(0);
  timer = timer
    ? clearInterval(timer)
    : setInterval(() => (tick < lastTick() ? goTo(tick + 1) : togglePlay()), MILLISECONDS_A_TICK);
  byId("toggle").textContent = timer ? "Pause" : "Replay";
}

const selectSprite = (sprite) => selectTypes([sprite.type], sprite.name, [sprite.name]);
const icon = (picture) => (picture ? html("img", { src: picture, alt: "" }) : "");
let legendShows = null;

function showLegend() {
  const visible = [...films[subject()].board.types].filter(([, look]) => look.picture);
  byId("marks").hidden = films.length < 2;
  if (isSame(visible, legendShows)) return;
  legendShows = visible;
  const buttons = visible.map(([name, { picture }]) =>
    html("button", { "data-type": name, click: () => selectTypes([name], name) }, icon(picture), name),
  );
  byId("legend").replaceChildren(...buttons, spriteMenu());
  rove(byId("legend"), buttons);
}

function spriteMenu() {
  const menu = html(
    "select",
    { id: "sprites", "aria-label": "Select a sprite" },
    html("option", { value: "" }, "Sprite…"),
  );
  const present = () => {
    const listed = films.flatMap((film) =>
      inLayers(film.at(tick).sprites.values(), film.board)
        .reverse()
        .filter((each) => !film.board.types.get(each.type).isGround),
    );
    return new Map(listed.map((each) => [each.name, each]));
  };
  menu.onfocus = () =>
    menu.replaceChildren(
      menu.options[0],
      ...[...present().keys()].map((name) => html("option", { value: name }, name)),
    );
  menu.onchange = () => (present().has(menu.value) ? selectSprite(present().get(menu.value)) : select({}));
  return menu;
}

painters.push(paint);
followers.push(paint, () => {
  for (const button of byId("legend").querySelectorAll("button"))
    button.classList.toggle("lit", selection.types.includes(button.dataset.type));
});
byId("scrub").oninput = () => goTo(+byId("scrub").value);
byId("toggle").onclick = togglePlay;
new ResizeObserver(paint).observe(byId("worlds"));
figures.forEach((figure, index) => {
  const canvas = figure.querySelector("canvas");
  canvas.onclick = (event) => {
    const { sprites, board } = films[index].at(tick);
    const scale = (board.columns * board.block) / canvas.clientWidth;
    const [x, y] = [event.offsetX * scale, event.offsetY * scale];
    const isHit = (each) => each.x <= x && x < each.x + each.width && each.y <= y && y < each.y + each.height;
    const hit = inLayers(sprites.values(), board).findLast(isHit);
    if (hit) selectSprite(hit);
    else select({});
  };
});
