// The worlds: their frames, the clock, the marks where they differ, and the list of moves and interventions.

const [DIFFERS, CHOSEN] = ["#ff4fb8", "#ffd84d"];
const [TICKS_BETWEEN_COPIES, MILLISECONDS_A_TICK, MOST_CHIPS] = [64, 110, 8];
const SIGNS = { UP: "↑", LEFT: "←", DOWN: "↓", RIGHT: "→", USE: "use", NIL: "wait" };
const figures = [...byId("worlds").children];
const pictures = new Map();
const [onScene, onTick] = [[], []];
let scene = null;
let films = [];
let tick = 0;
let timer = null;

// Each frame lists the sprites that changed and those that left. Whole states are kept only now and then.
class Film {
  frames = [];
  copies = [];

  extend({ film: { since, texts, frames, isOver }, board }) {
    Object.assign(this, { isOver, board: { ...board, types: new Map(board.types) } });
    this.frames.length = since;
    this.copies.length = Math.min(this.copies.length, Math.ceil(since / TICKS_BETWEEN_COPIES));
    for (const [status, rows, gone] of frames) {
      const sprites = rows.map((row) => {
        const [name, type, details, picture] = row.slice(0, 4).map((place) => texts[place]);
        const [x, y, width, height, angle] = row.slice(4);
        return { name, type, details, picture, x, y, width, height, angle };
      });
      this.frames.push({ status, sprites, gone: gone.map((place) => texts[place]) });
    }
    return this;
  }

  get last() {
    return this.frames.length - 1;
  }

  at(wanted) {
    const end = Math.min(wanted, this.last);
    const copy = Math.min(Math.floor(end / TICKS_BETWEEN_COPIES), this.copies.length - 1);
    const sprites = new Map(this.copies[copy] ?? []);
    for (let each = copy < 0 ? 0 : copy * TICKS_BETWEEN_COPIES + 1; each <= end; each++) {
      this.frames[each].gone.forEach((name) => sprites.delete(name));
      this.frames[each].sprites.forEach((sprite) => sprites.set(sprite.name, sprite));
      if (each % TICKS_BETWEEN_COPIES === 0) this.copies[each / TICKS_BETWEEN_COPIES] = new Map(sprites);
    }
    return { status: this.frames[end].status, sprites, board: this.board };
  }
}

const lastTick = () => Math.max(0, ...films.map((film) => film.last));
// The world whose rules are on show.
const subject = () => (scene?.isEdited ? 1 : 0);

// Levels of two sizes have cells of two sizes, so places are compared in cells.
const looksOf = (sprite, { block }) => String([sprite.type, sprite.details, ...["x", "y", "width", "height"].map((key) => sprite[key] / block)]);
const inLayers = (sprites, { types }) => [...sprites].sort((one, other) => types.get(one.type).layer - types.get(other.type).layer);

// An edit of the level renumbers its sprites, so edited worlds are compared without their names.
function unmatched(state, other) {
  const keyOf = (sprite, board) => (scene.isEdited ? "" : `${sprite.name} `) + looksOf(sprite, board);
  const theirs = new Set([...other.sprites.values()].map((each) => keyOf(each, other.board)));
  return [...state.sprites.values()].filter((each) => !theirs.has(keyOf(each, state.board)));
}

function firstVisibleDifference() {
  const told = (film, at) => {
    const frame = film.frames[at];
    return frame && [frame.status, frame.gone.length, frame.sprites.map((each) => looksOf(each, film.board)).sort()];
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
  const differing = states.map((state, index) => (states.length > 1 ? unmatched(state, states[1 - index]) : []));
  states.forEach((state, index) => {
    const other = states[1 - index];
    const rescaled = (each) => ({ ...each, ...Object.fromEntries(["x", "y", "width", "height"].map((key) => [key, (each[key] * state.board.block) / other.board.block])) });
    const isAbsent = (each) => !differing[index].some((own) => (scene.isEdited ? own.type === each.type : own.name === each.name));
    const status = figures[index].querySelector(".status");
    status.textContent = status.title = state.status;
    status.classList.toggle("differs", !!other && other.status !== state.status);
    const canvas = figures[index].querySelector("canvas");
    const room = [canvas.parentElement.clientWidth, canvas.parentElement.clientHeight - 4];
    const { sprites, outline } = paintBoard(canvas, state.board, state.sprites.values(), ...room);
    figures[index].style.translate = `0 ${Math.floor((room[1] - canvas.clientHeight) / 2)}px`;
    const isChosen = (each) => (selection.sprites.length ? selection.sprites.includes(each.name) : selection.types.includes(each.type));
    outline(sprites.filter(isChosen), CHOSEN, 1 / 9);
    outline(differing[index], DIFFERS, 0);
    outline((differing[1 - index] ?? []).filter(isAbsent).map(rescaled), DIFFERS, 0, [3, 3]);
  });
  const unlike = new Set(differing.flat().map((each) => each.name)).size;
  const marked = states.length > 1 ? `, ${unlike} differ${unlike === 1 ? "s" : ""}` : "";
  byId("tick").textContent = `tick ${tick} of ${lastTick()}${marked}`;
  if (selection.by === "types" && selection.sprites.length) {
    byId("selection").textContent = byId("selection").title = states.map((state) => describe(selection.sprites[0], state)).join("  |  ");
  }
}

function describe(name, { sprites, board }) {
  const sprite = sprites.get(name);
  const cell = (pixels) => +(pixels / board.block).toFixed(2);
  return sprite ? `${name}: ${sprite.type} at (${cell(sprite.x)},${cell(sprite.y)}) ${sprite.details}` : `${name}: absent`;
}

// Whatever drew a picture before it had loaded draws again.
const painters = [paint];
let isRepaintDue = false;

function pictureAt(address) {
  const repaintSoon = () => {
    if (isRepaintDue) return;
    isRepaintDue = true;
    setTimeout(() => {
      isRepaintDue = false;
      painters.forEach((again) => again());
    });
  };
  if (!pictures.has(address)) pictures.set(address, html("img", { src: address, load: repaintSoon }));
  return pictures.get(address);
}

function paintBoard(canvas, board, unordered, widest, tallest) {
  const { columns, rows, block, colour } = board;
  const fitting = Math.min(widest / columns, tallest / rows, 72) * devicePixelRatio;
  const cell = fitting < 4 ? Math.max(fitting, 0.1) : Math.floor(fitting);
  [canvas.width, canvas.height] = [columns * cell, rows * cell];
  canvas.style.width = `${canvas.width / devicePixelRatio}px`;
  const pen = canvas.getContext("2d");
  const box = (each) => [each.x, each.y, each.width, each.height].map((pixels) => (pixels * cell) / block);
  Object.assign(pen, { fillStyle: `rgb(${colour})`, imageSmoothingQuality: "high" }).fillRect(0, 0, canvas.width, canvas.height);
  const sprites = inLayers(unordered, board);
  for (const sprite of sprites.filter((each) => each.picture && pictureAt(each.picture).complete)) {
    const [x, y, width, height] = box(sprite);
    pen.translate(x + width / 2, y + height / 2);
    pen.rotate(sprite.angle ?? 0);
    pen.drawImage(pictureAt(sprite.picture), -width / 2, -height / 2, width, height);
    pen.resetTransform();
  }
  const outline = (chosen, style, inset, dashes = []) => {
    Object.assign(pen, { strokeStyle: style, lineWidth: Math.max(1.5, cell / 12) }).setLineDash(dashes);
    const margin = inset * cell;
    for (const [x, y, width, height] of chosen.map(box)) pen.strokeRect(x + margin, y + margin, width - 2 * margin, height - 2 * margin);
  };
  return { sprites, outline };
}

function togglePlay() {
  if (!timer && tick >= lastTick()) goTo(0);
  timer = timer ? clearInterval(timer) : setInterval(() => (tick < lastTick() ? goTo(tick + 1) : togglePlay()), MILLISECONDS_A_TICK);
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
  const menu = html("select", { id: "sprites", "aria-label": "Select a sprite" }, html("option", { value: "" }, "Sprite…"));
  const present = () => {
    const listed = films.flatMap((film) => inLayers(film.at(tick).sprites.values(), film.board).reverse().filter((each) => !film.board.types.get(each.type).isGround));
    return new Map(listed.map((each) => [each.name, each]));
  };
  menu.onfocus = () => menu.replaceChildren(menu.options[0], ...[...present().keys()].map((name) => html("option", { value: name }, name)));
  menu.onchange = () => (present().has(menu.value) ? selectSprite(present().get(menu.value)) : select({}));
  return menu;
}

let moveRuns = [];

function showMoves() {
  moveRuns = [];
  scene.actions.forEach((action, at) => {
    const isBeyond = at >= films[0].last;
    const run = moveRuns.at(-1);
    if (run && isSame(run.action, action) && run.isBeyond === isBeyond) run.end++;
    else moveRuns.push({ action, first: at, end: at + 1, isBeyond });
  });
  for (const run of moveRuns) {
    const [names, count] = [[run.action].flat(), run.end - run.first];
    const title = `${names.join("+")}${count > 1 ? `*${count}` : ""} from tick ${run.first}${run.isBeyond ? ", in the second world alone" : ""}`;
    const text = names.map((name) => SIGNS[name] ?? name).join("+") + (count > 1 ? `×${count}` : "");
    run.button = html("button", { class: run.isBeyond ? "beyond" : "", title, "aria-label": title, click: () => goTo(run.end) }, text);
  }
  const buttons = moveRuns.map((run) => run.button);
  byId("moves").replaceChildren(...(buttons.length ? buttons : [quiet(data.live ? "Press the arrow keys to play." : "None.")]));
  rove(byId("moves"), buttons);
}

onTick.push(() => {
  for (const { button, first, end } of moveRuns) {
    if (button.classList.toggle("lit", first < tick && tick <= end)) reveal(button, byId("moves"));
  }
});

// Each chip is `{ text, state, note }`, and has `remove` if it can be taken back.
function showChips(chips) {
  const items = chips.map(({ text, state, note, remove }) => {
    const cross = remove ? html("button", { "aria-label": `Remove ${text}`, click: remove }, "×") : "";
    return html("span", { class: `chip ${state}`, title: note }, html("code", {}, text), note && quiet(state === "refused" ? "does not apply" : note), cross);
  });
  byId("made").replaceChildren(...items);
}

const inBrief = (texts) => (texts.length > 3 ? `${texts[0]} and ${texts.length - 1} more` : texts.join(" "));

if (!data.live) {
  onScene.push(() => showChips(scene.do.length > MOST_CHIPS ? [{ ...scene.do[0], text: inBrief(scene.do.map((each) => each.text)) }] : scene.do));
}
followers.push(paint, () => {
  for (const button of byId("legend").querySelectorAll("button")) button.classList.toggle("lit", selection.types.includes(button.dataset.type));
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
