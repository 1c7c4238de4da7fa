// The two views of the causal graph. Both are laid out for the panel's width, so no label shrinks or is cut off.

const [NODE_HEIGHT, NODE_GAP, CURVE_STEP] = [22, 8, 3];
const [MOST_LABELS, FEW_EDGES, MOST_WIRES] = [10, 60, 150];
const BENDS = [0, 18, -18, 40, -40, 70, -70, 110, -110, 170, -170];
const ruler = html("canvas").getContext("2d");
let graphParts = { nodes: [], edges: [] };

function widthOf(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

function shortened(text, room, size, weight) {
  const share = room / widthOf(text, size, weight);
  return share >= 1 ? text : `${text.slice(0, Math.max(1, Math.floor(text.length * share) - 2))}…`;
}

// Graphviz's rows, with any that is too wide split in several.
function rowsWithin(width) {
  const rows = [];
  for (const rank of rules.overview.rows) {
    let used = Infinity;
    for (const node of rank) {
      const label = shortened(node.name, width - 40, 12, 600);
      const box = { node, label, width: widthOf(label, 12, 600) + 16 };
      if ((used += box.width + NODE_GAP) > width - NODE_GAP) {
        rows.push([]);
        used = box.width + NODE_GAP;
      }
      rows.at(-1).push(box);
    }
  }
  return rows;
}

// Each node goes as near to its place across as its neighbours and the panel's sides allow.
function spread(row, width) {
  let edge = NODE_GAP;
  for (const box of row) {
    box.x = Math.max(box.node.across * width, edge + box.width / 2);
    edge = box.x + box.width / 2 + NODE_GAP;
  }
  edge = width - NODE_GAP;
  for (const box of [...row].reverse()) {
    box.x = Math.min(box.x, edge - box.width / 2);
    edge = box.x - box.width / 2 - NODE_GAP;
  }
}

const isWithin = ([x, y], box, margin) =>
  Math.abs(x - box.x) < box.width / 2 + margin && Math.abs(y - box.y) < NODE_HEIGHT / 2 + margin;

function curve(from, to, bend) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const [aside, steps] = [(2 * bend) / length, clamp(Math.round(length / CURVE_STEP), 20, 90)];
  const points = Array.from({ length: steps + 1 }, (_, index) => {
    const t = index / steps;
    return [from.x + t * dx - t * (1 - t) * aside * dy, from.y + t * dy + t * (1 - t) * aside * dx];
  });
  const outside = points.filter((point) => !isWithin(point, from, 0) && !isWithin(point, to, 1));
  return outside.length > 1 ? outside : points.slice(steps >> 1, (steps >> 1) + 2);
}

function loop({ x, y, width }) {
  const [corner, top] = [x + width / 2 - 9, y - NODE_HEIGHT / 2];
  return Array.from({ length: 13 }, (_, index) => [
    corner - 7 * Math.cos((index * Math.PI) / 12),
    top - 12 * Math.sin((index * Math.PI) / 12),
  ]);
}

// The gentlest curve that passes behind the fewest nodes. An edge and its reverse bend apart.
function route(from, to, boxes, size, hasReverse) {
  if (from === to) return loop(from);
  const isOff = ([x, y]) => x < 2 || y < 2 || x > size.width - 2 || y > size.height - 2;
  const others = boxes.filter((box) => box !== from && box !== to);
  const costOf = (points) =>
    points.filter((point) => isOff(point) || others.some((box) => isWithin(point, box, 4))).length;
  const curves = BENDS.filter((bend) => !hasReverse || bend > 0).map((bend) => curve(from, to, bend));
  const costs = curves.map(costOf);
  return curves[costs.indexOf(Math.min(...costs))];
}

function edgePart(edge, points, boxes, width) {
  const [[x, y], [lastX, lastY]] = [points.at(-1), points.at(-2)];
  const angle = (Math.atan2(y - lastY, x - lastX) * 180) / Math.PI;
  const d = `M${points.map((point) => point.map((each) => each.toFixed(1))).join("L")}`;
  const name = edge.ends.join(" → ");
  const choose = () =>
    select({
      by: "lines",
      lines: edge.lines,
      types: edge.types,
      label: name + cite(edge.lines),
      into: edge.into,
      edge,
    });
  const element = svg(
    "g",
    { class: `part edge ${edge.effect}`, role: "button", "aria-label": name, click: choose },
    svg("title", {}, `${name}: ${edge.rules.join(", ")}${cite(edge.lines)}`),
    svg("path", { d, class: "reach" }),
    svg("path", { d, class: "wire" }),
    svg("path", {
      d: "M1,0L-6,3.2L-6,-3.2Z",
      class: "head",
      transform: `translate(${x},${y}) rotate(${angle})`,
    }),
  );
  return { edge, element, caption: edgeCaption(edge, points, boxes, width) };
}

// The lines behind an edge, as near to its middle as is clear of the nodes.
function edgeCaption(edge, points, boxes, width) {
  const words = shortened(edge.lines.join(", "), width / 4, 11, 600);
  const half = widthOf(words, 11, 600) / 2 + 2;
  const fromMiddle = points
    .map((point, index) => [Math.abs(index - points.length / 2), point])
    .sort(([one], [other]) => one - other);
  const isClear = ([, [x, y]]) =>
    !boxes.some((box) => [0, 2 * half].some((side) => isWithin([x + side, y], box, 6)));
  const [, [x, y]] = fromMiddle.find(isClear) ?? fromMiddle[0];
  return svg(
    "text",
    { class: `caption ${edge.effect}`, x: clamp(x + half + 3, half, width - half), y: y + 4 },
    words,
  );
}

function nodePart({ node, label, x, y, width }) {
  const choose = () => (node.types.length ? selectTypes(node.types, node.name) : selectVariable(node.name));
  const members = node.sort === "sprite" && node.types.length > 1 ? ` (${node.types.join(", ")})` : "";
  const element = svg(
    "g",
    { class: `part node ${node.sort}`, role: "button", "aria-label": node.name, click: choose },
    svg("title", {}, `${node.name}${members}: ${node.fields.join(", ")}`),
    svg("rect", { x: x - width / 2, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 7 }),
    svg("text", { x, y: y + 4 }, label),
  );
  return { node, element };
}

function drawOverview() {
  const panel = byId("overview");
  if (!rules || panel.hidden) return;
  const width = Math.min(panel.clientWidth, 1000);
  const rows = rowsWithin(width);
  const pitch = clamp((panel.clientHeight - 12) / rows.length, 36, 90);
  const size = { width, height: Math.floor(rows.length * pitch + 8) };
  rows.forEach((row, index) => {
    spread(row, width);
    row.forEach((box) => (box.y = 8 + (index + 0.5) * pitch));
  });
  const boxes = rows.flat();
  const boxOf = new Map(boxes.map((box) => [box.node.name, box]));
  const joined = new Set(rules.overview.edges.map(({ ends }) => ends.join(" ")));
  const edges = rules.overview.edges.map((edge) => {
    const [from, to] = edge.ends;
    return edgePart(
      edge,
      route(boxOf.get(from), boxOf.get(to), boxes, size, joined.has(`${to} ${from}`)),
      boxes,
      width,
    );
  });
  graphParts = { nodes: boxes.map(nodePart), edges };
  const elements = (parts) => parts.map((part) => part.element);
  panel.replaceChildren(
    svg(
      "svg",
      { ...size, class: edges.length > FEW_EDGES ? "dense" : "" },
      ...elements(edges),
      ...elements(graphParts.nodes),
      ...edges.map((part) => part.caption),
    ),
  );
  rove(panel, elements([...graphParts.nodes, ...edges]));
  lightOverview();
}

function isEdgeLit(edge) {
  if (selection.edge) return selection.edge === edge;
  if (selection.by === "types") return overlaps(edge.types, selection.types);
  const wanted = selection.into ?? (selection.by === "variables" ? selection.variables : null);
  return (!wanted || overlaps(edge.into, wanted.map(ownerOf))) && overlaps(edge.lines, selection.lines);
}

function lightOverview() {
  const litEdges = graphParts.edges.filter(({ edge, element }) =>
    element.classList.toggle("lit", isEdgeLit(edge)),
  );
  const named = litEdges.filter(({ edge }) => edge.rules.length);
  for (const part of graphParts.edges)
    part.caption.classList.toggle("lit", named.length <= MOST_LABELS && named.includes(part));
  const ends = litEdges.flatMap(({ edge }) => edge.ends);
  const isNamed = (node) =>
    !(node.sort === "given" && selection.by === "lines") &&
    overlaps([...node.types, node.name], selection.types);
  const isLit = (node) => ends.includes(node.name) || (!selection.edge && isNamed(node));
  const lit = graphParts.nodes.filter(({ node, element }) => element.classList.toggle("lit", isLit(node)));
  byId("overview").classList.toggle("narrowed", lit.length > 0);
  if (lit.length && !byId("overview").contains(document.activeElement)) reveal(lit[0].element);
}

// The variables that the selected rules read, on the left, and those that they write, on the right.
function drawSlices() {
  const panel = byId("slices");
  if (!rules || panel.hidden) return;
  const shown = rules.edges.filter(([, target, lines]) => !selection.by || isSelected([target], lines));
  if (!selection.by && shown.length > MOST_WIRES) {
    const advice = `There are ${shown.length} edges between variables. Select a rule or a type to see its own.`;
    return panel.replaceChildren(html("p", { class: "quiet" }, advice));
  }
  const columns = [0, 1].map((end) =>
    [...typeOf.keys()].filter((node) => shown.some((edge) => edge[end] === node)),
  );
  const [pitch, width] = [17, Math.min(panel.clientWidth, 900)];
  const [left, right] = columns.map((column) =>
    Math.min(width * 0.44, 12 + Math.max(0, ...column.map((name) => widthOf(name, 11)))),
  );
  const tallest = Math.max(...columns.map((column) => column.length));
  const y = (end, node) => 8 + (columns[end].indexOf(node) + 0.5) * pitch * (tallest / columns[end].length);
  const middle = (left + width - right) / 2;
  const wires = shown.map(([from, to, lines]) => {
    const label = `${from} → ${to}${cite(lines)}`;
    const d = `M${left},${y(0, from)} C${middle},${y(0, from)} ${middle},${y(1, to)} ${width - right},${y(1, to)}`;
    const choose = () => select({ by: "lines", lines, into: [to], types: [from, to].map(ownerOf), label });
    const paths = ["reach", "wire"].map((sort) => svg("path", { d, class: sort }));
    return svg(
      "g",
      { class: "part", role: "button", "aria-label": label, click: choose },
      svg("title", {}, label),
      ...paths,
    );
  });
  const labels = columns.flatMap((column, end) =>
    column.map((node) => {
      const place = {
        x: end ? width - right + 4 : left - 4,
        y: y(end, node) + 4,
        "text-anchor": end ? "start" : "end",
      };
      const attributes = {
        ...place,
        class: "part",
        role: "button",
        "aria-label": node,
        click: () => selectVariable(node),
      };
      return svg("text", attributes, shortened(node, (end ? right : left) - 8, 11));
    }),
  );
  const hadFocus = panel.contains(document.activeElement);
  const note = html(
    "p",
    { class: "quiet" },
    `${shown.length} of ${rules.edges.length} edges, from what a rule reads to what it writes.`,
  );
  panel.replaceChildren(note, svg("svg", { width, height: 16 + tallest * pitch }, ...wires, ...labels));
  rove(panel, [...labels, ...wires]);
  if (hadFocus) labels[0]?.focus();
}

onRules.push(drawOverview);
followers.push(lightOverview, drawSlices);
new ResizeObserver(drawOverview).observe(byId("overview"), { box: "border-box" });
new ResizeObserver(drawSlices).observe(byId("slices"), { box: "border-box" });
