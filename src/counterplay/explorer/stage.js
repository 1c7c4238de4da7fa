// The worlds: their frames, the clock, and the marks where they differ.

const [DIFFERS, CHOSEN] = ["#ff4fb8", "#ffd84d"];
const [TICKS_BETWEEN_COPIES, MILLISECONDS_A_TICK] = [64, 110];
const types = new Map(data.types);
const figures = [...byId("worlds").children];
const stamps = [];
let films = [];
let tick = 0;
let timer = null;

// Each frame lists the sprites that changed and those that left. Whole states are kept only now and then.
class Film {
  frames = [];
  copies = [];

  extend({ since, names, texts, frames }) {
    this.frames.length = since;
    this.copies.length = Math.min(this.copies.length, Math.ceil(since / TICKS_BETWEEN_COPIES));
    for (const [status, rows, gone] of frames) {
      const sprites = rows.map(([name, type, details, stamp, x, y, width, height]) => (
        { name: names[name], type: texts[type], details: texts[details], stamp, x, y, width, height }
      ));
      this.frames.push({ status, sprites, gone: gone.map((name) => names[name]) });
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
    return { status: this.frames[end].status, sprites };
  }
}

const lastTick = () => Math.max(...films.map((film) => film.last));
const isAlike = (one, other) => !!other && ["type", "details", "x", "y", "width", "height"].every((key) => one[key] === other[key]);
const inLayers = (sprites) => [...sprites.values()].sort((one, other) => types.get(one.type).layer - types.get(other.type).layer);

function showWorlds(reply) {
  for (const address of reply.stamps.slice(stamps.length)) stamps.push(html("img", { src: address, load: paint }));
  films = reply.worlds.map((world, index) => (films[index] ?? new Film()).extend(world.film));
  figures[1].hidden = films.length < 2;
  byId("scrub").max = lastTick();
  goTo(tick);
}

function goTo(wanted) {
  tick = Math.max(0, Math.min(wanted, lastTick()));
  byId("scrub").value = tick;
  paint();
}

function paint() {
  const states = films.map((film) => film.at(tick));
  const unlike = new Set();
  states.forEach((state, index) => {
    const other = states[1 - index];
    const differing = other ? [...state.sprites.values()].filter((each) => !isAlike(each, other.sprites.get(each.name))) : [];
    const missing = other ? [...other.sprites.values()].filter((each) => !state.sprites.has(each.name)) : [];
    differing.forEach((each) => unlike.add(each.name));
    const status = figures[index].querySelector(".status");
    status.textContent = state.status;
    status.classList.toggle("differs", !!other && other.status !== state.status);
    paintBoard(figures[index].querySelector("canvas"), state.sprites, differing, missing);
  });
  const marked = states.length > 1 ? `, ${unlike.size} differ${unlike.size === 1 ? "s" : ""}` : "";
  byId("tick").textContent = `tick ${tick} of ${lastTick()}${marked}`;
  if (selection.by === "types" && selection.sprites.length) {
    byId("selection").textContent = states.map((state) => describe(selection.sprites[0], state)).join("  |  ");
  }
}

function describe(name, state) {
  const sprite = state.sprites.get(name);
  const cell = (pixels) => +(pixels / data.board.block).toFixed(2);
  return sprite ? `${name}: ${sprite.type} at (${cell(sprite.x)},${cell(sprite.y)}) ${sprite.details}` : `${name}: absent`;
}

function paintBoard(canvas, sprites, differing, missing) {
  const { columns, rows, block, colour } = data.board;
  const room = canvas.parentElement;
  const fitting = Math.min(room.clientWidth / columns, (room.clientHeight - 3) / rows, 64) * devicePixelRatio;
  const cell = fitting < 4 ? Math.max(fitting, 0.1) : Math.floor(fitting);
  [canvas.width, canvas.height] = [columns * cell, rows * cell];
  canvas.style.width = `${canvas.width / devicePixelRatio}px`;
  const pen = canvas.getContext("2d");
  const box = (each) => [each.x, each.y, each.width, each.height].map((pixels) => (pixels * cell) / block);
  const outline = (chosen, style, inset, dashes = []) => {
    Object.assign(pen, { strokeStyle: style, lineWidth: Math.max(1.5, cell / 11) }).setLineDash(dashes);
    for (const [x, y, width, height] of chosen.map(box)) pen.strokeRect(x + inset, y + inset, width - 2 * inset, height - 2 * inset);
  };
  Object.assign(pen, { fillStyle: `rgb(${colour})`, imageSmoothingQuality: "high" }).fillRect(0, 0, canvas.width, canvas.height);
  const ordered = inLayers(sprites);
  for (const each of ordered) if (stamps[each.stamp]?.complete) pen.drawImage(stamps[each.stamp], ...box(each));
  const isChosen = (each) => (selection.sprites.length ? selection.sprites.includes(each.name) : selection.types.includes(each.type));
  outline(ordered.filter(isChosen), CHOSEN, cell / 9);
  outline(differing, DIFFERS, -1);
  outline(missing, DIFFERS, -1, [3, 3]);
}

function selectSprite(sprite) {
  selectTypes([sprite.type], sprite.name, [sprite.name]);
}

function togglePlay() {
  if (!timer && tick >= lastTick()) goTo(0);
  timer = timer ? clearInterval(timer) : setInterval(() => (tick < lastTick() ? goTo(tick + 1) : togglePlay()), MILLISECONDS_A_TICK);
  byId("toggle").textContent = timer ? "Pause" : "Play";
}

function showStage() {
  showWorlds(data);
  byId("scrub").oninput = () => goTo(+byId("scrub").value);
  byId("toggle").onclick = togglePlay;
  new ResizeObserver(paint).observe(byId("worlds"));
  figures.forEach((figure, index) => {
    const canvas = figure.querySelector("canvas");
    canvas.onclick = (event) => {
      const scale = (data.board.columns * data.board.block) / canvas.clientWidth;
      const [x, y] = [event.offsetX * scale, event.offsetY * scale];
      const isHit = (each) => each.x <= x && x < each.x + each.width && each.y <= y && y < each.y + each.height;
      const hit = inLayers(films[index].at(tick).sprites).findLast(isHit);
      if (hit) selectSprite(hit);
    };
  });

  const present = () => new Map(films.flatMap((film) => [...film.at(tick).sprites]));
  const menu = byId("sprites");
  menu.onfocus = () => {
    const listed = inLayers(present()).reverse().filter((each) => !types.get(each.type).isGround);
    menu.replaceChildren(menu.options[0], ...listed.map((each) => html("option", { value: each.name }, each.name)));
  };
  menu.onchange = () => (present().has(menu.value) ? selectSprite(present().get(menu.value)) : select({}));

  const buttons = data.types.map(([name, { stamp }]) =>
    html("button", { click: () => selectTypes([name], name) }, stamp < 0 ? "" : html("img", { src: data.stamps[stamp], alt: "" }), name),
  );
  byId("legend").append(...buttons);
  rove(byId("legend"), buttons);
  followers.push(paint, () => buttons.forEach((button, index) => button.classList.toggle("lit", selection.types.includes(data.types[index][0]))));
}
