// An episode's frames, and the drawing of one of them.

const TICKS_BETWEEN_COPIES = 64;
const pictures = new Map();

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

const inLayers = (sprites, { types }) =>
  [...sprites].sort((one, other) => types.get(one.type).layer - types.get(other.type).layer);

// Whatever drew a picture before it had loaded draws again.
const painters = [];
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
  Object.assign(pen, { fillStyle: `rgb(${colour})`, imageSmoothingQuality: "high" }).fillRect(
    0,
    0,
    canvas.width,
    canvas.height,
  );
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
    for (const [x, y, width, height] of chosen.map(box))
      pen.strokeRect(x + margin, y + margin, width - 2 * margin, height - 2 * margin);
  };
  return { sprites, outline };
}
