// The source, the two views of the graph, and the equations.

const { source, overview, edges, equations } = data.rules;
const typeOf = new Map(data.rules.variables);
// A variable belongs to its type, and one of the game to itself.
const ownerOf = (name) => typeOf.get(name) || (typeOf.has(name) ? name : name.split(".")[0]);
const typesOnLines = (lines) => lines.flatMap((line) => source[line - 1]?.types ?? []);
const selectLines = (lines, label) => select({ by: "lines", lines, types: typesOnLines(lines), label });

function selectTypes(types, label, sprites = []) {
  const lines = source.flatMap((line, index) => (overlaps(line.types, types) ? [index + 1] : []));
  select({ by: "types", types, lines, label, sprites });
}

function selectVariable(name) {
  const touching = edges.filter(([, target]) => target === name);
  const lines = [...new Set(touching.flatMap((edge) => edge[2]))];
  select({ by: "variables", variables: [name], types: [ownerOf(name)], lines, label: name });
}

// Whether something that sets `names`, by `lines`, is part of the selection.
function isSelected(names, lines) {
  if (selection.by === "variables") return overlaps(names, selection.variables);
  if (selection.by === "types") return overlaps(names.map(ownerOf), selection.types);
  const leadsThere = !selection.into || overlaps([...names, ...names.map(ownerOf)], selection.into);
  return leadsThere && (overlaps(lines, selection.lines) || (!!selection.into && !selection.lines.length));
}

function showSource() {
  const items = source.map((line, index) =>
    html(
      "button",
      { class: "item", "data-line": index + 1, click: () => selectLines([index + 1], `line ${index + 1}: ${line.text.trim()}`) },
      html("span", { class: "number" }, String(index + 1)),
      html("span", { class: "text" }, line.text.replace(/^ +/, (indent) => indent.slice(indent.length / 2)).replace(/(\S) {2,}/g, "$1 ")),
    ),
  );
  byId("lines").append(...items);
  rove(byId("lines"), items);
  followers.push(() => {
    const lit = items.filter((item, index) => item.classList.toggle("lit", selection.lines.includes(index + 1)));
    if (lit.length && !byId("lines").contains(document.activeElement)) reveal(makeStop(items, selection.by === "lines" ? lit.at(-1) : lit[0]));
  });
}

function showEquations() {
  const items = equations.map((each, index) => {
    const title = each.step ? `Step ${each.step}: ${each.mechanism}${cite(each.lines)}` : "No rule changes this";
    const choose = () => select({ by: "lines", lines: each.lines, into: each.variables, types: each.variables.map(ownerOf), label: title });
    const isSameStep = index > 0 && equations[index - 1].step === each.step && String(equations[index - 1].lines) === String(each.lines);
    return html("button", { class: isSameStep ? "item same-step" : "item", click: choose }, html("span", { class: "quiet" }, title), html("pre", { class: each.text.includes("\n") ? "aligned" : "" }, each.text));
  });
  byId("steps").append(...items);
  byId("notation").append(...data.rules.notation.map((note) => html("li", {}, note)));
  rove(byId("steps"), items);
  followers.push(() => {
    const lit = items.filter((item, index) => item.classList.toggle("lit", isSelected(equations[index].variables, equations[index].lines)));
    const isInside = byId("steps").contains(document.activeElement);
    byId("steps").classList.toggle("narrowed", lit.length > 0 && !isInside);
    byId("matches").textContent = selection.by ? `${lit.length} of ${items.length} selected` : "";
    if (!isInside && items.length) reveal(makeStop(items, lit[0] ?? items[0]));
  });
}

function choosePart(meaning) {
  const { label, nodes, types, lines } = meaning;
  if (nodes.length === 2) select({ by: "lines", lines, types, label: label + cite(lines), into: meaning.into, part: meaning });
  else if (types.length) selectTypes(types, label);
  else selectVariable(nodes[0]);
}

function isEdgeLit(meaning) {
  if (selection.part) return selection.part === meaning;
  if (selection.by === "types") return overlaps(meaning.types, selection.types);
  if (selection.by === "variables" || selection.into) {
    return overlaps(meaning.into, (selection.into ?? selection.variables).map(ownerOf)) && overlaps(meaning.lines, selection.lines);
  }
  return overlaps(meaning.lines, selection.lines);
}

function showOverview() {
  const parts = [];
  const build = ({ tag, attributes, text, meaning, children }) => {
    const element = svg(tag, attributes, ...children.map(build), text ?? "");
    if (meaning) {
      for (const path of meaning.nodes.length === 2 ? element.querySelectorAll("path") : []) {
        element.prepend(svg("path", { d: path.getAttribute("d"), class: "reach" }));
      }
      const attributes = { class: "part", role: "button", "aria-label": meaning.label, click: () => choosePart(meaning) };
      parts.push([filled(element, attributes, []), meaning]);
    }
    return element;
  };
  const picture = build(overview);
  parts.sort(([, one], [, other]) => one.nodes.length - other.nodes.length);
  byId("overview").append(picture);
  rove(byId("overview"), parts.map(([element]) => element));

  const { width, height } = picture.viewBox.baseVal;
  let [zoom, wanted] = [1, { width, height }];
  const fit = () => {
    const panel = byId("overview").parentElement;
    const fitting = ({ width, height }) => Math.min((panel.clientWidth - 24) / width, (panel.clientHeight - 50) / height);
    // Below this scale the labels cannot be read, so the picture scrolls instead.
    const scale = Math.max(0.62, Math.min(fitting(wanted), 1), Math.min(fitting({ width, height }), 1.5)) * zoom;
    filled(picture, { width: width * scale, height: height * scale }, []);
  };
  new ResizeObserver(fit).observe(byId("graph"));
  for (const [id, factor] of [["zoom-in", 1.25], ["zoom-out", 0.8]]) {
    byId(id).onclick = () => {
      zoom = Math.min(4, Math.max(0.1, zoom * factor));
      fit();
    };
  }
  followers.push(() => {
    const litEdges = parts.filter(([, meaning]) => meaning.nodes.length === 2 && isEdgeLit(meaning));
    const ends = litEdges.flatMap(([, meaning]) => meaning.nodes);
    const isLit = (meaning) =>
      meaning.nodes.length === 2
        ? litEdges.some(([, each]) => each === meaning)
        : ends.includes(meaning.nodes[0]) || (!selection.part && !(meaning.isGiven && selection.by === "lines") && overlaps([...meaning.types, ...meaning.nodes], selection.types));
    const lit = parts.filter(([element, meaning]) => element.classList.toggle("lit", isLit(meaning)));
    picture.classList.toggle("narrowed", lit.length > 0);
    if (byId("overview").hidden || byId("overview").contains(document.activeElement)) return;
    const nodes = lit.filter(([, meaning]) => meaning.nodes.length === 1).map(([element]) => element);
    wanted = nodes.length ? around(nodes.map((each) => each.getBBox())) : { width, height };
    fit();
    const [frame, box] = [byId("overview").getBoundingClientRect(), around((nodes.length ? nodes : [picture]).map((each) => each.getBoundingClientRect()))];
    byId("overview").scrollBy(box.x - frame.x + (box.width - frame.width + 16) / 2, box.y - frame.y + (box.height - frame.height + 16) / 2);
  });
}

function around(boxes) {
  const [x, y] = ["x", "y"].map((side) => Math.min(...boxes.map((box) => box[side])));
  const reach = (side, length) => Math.max(...boxes.map((box) => box[side] + box[length]));
  return { x, y, width: reach("x", "width") - x, height: reach("y", "height") - y };
}

// The variables that the selected rules read, on the left, and those that they write, on the right.
function drawSlices() {
  const panel = byId("slices");
  if (panel.hidden) return;
  const shown = edges.filter(([, target, lines]) => !selection.by || isSelected([target], lines));
  const columns = [0, 1].map((end) => [...typeOf.keys()].filter((node) => shown.some((edge) => edge[end] === node)));
  const [row, width, margin] = [17, Math.max(panel.clientWidth - 16, 420), Math.min(200, panel.clientWidth * 0.36)];
  const tallest = Math.max(...columns.map((column) => column.length));
  const y = (end, node) => 8 + (columns[end].indexOf(node) + 0.5) * row * (tallest / columns[end].length);
  const wires = shown.map(([from, to, lines]) => {
    const label = `${from} → ${to}${cite(lines)}`;
    const d = `M${margin},${y(0, from)} C${width / 2},${y(0, from)} ${width / 2},${y(1, to)} ${width - margin},${y(1, to)}`;
    const choose = () => select({ by: "lines", lines, into: [to], types: [from, to].map(ownerOf), label });
    return svg("g", { class: "part", role: "button", "aria-label": label, click: choose }, svg("title", {}, label), svg("path", { d, class: "reach" }), svg("path", { d, class: "wire" }));
  });
  const labels = columns.flatMap((column, end) =>
    column.map((node) => {
      const place = { x: end ? width - margin + 5 : margin - 5, y: y(end, node) + 4, "text-anchor": end ? "start" : "end" };
      return svg("text", { ...place, class: "part", role: "button", click: () => selectVariable(node) }, node);
    }),
  );
  const hadFocus = panel.contains(document.activeElement);
  const note = html("p", { class: "quiet" }, `${shown.length} of ${edges.length} edges, from what a rule reads to what it writes.`);
  panel.replaceChildren(note, svg("svg", { width, height: 16 + tallest * row }, ...wires, ...labels));
  rove(panel, [...labels, ...wires]);
  if (hadFocus) labels[0]?.focus();
}

function showGraphs() {
  showOverview();
  for (const [id, wantsTypes] of [["show-types", true], ["show-variables", false]]) {
    byId(id).onclick = () => {
      byId("show-types").setAttribute("aria-pressed", wantsTypes);
      byId("show-variables").setAttribute("aria-pressed", !wantsTypes);
      byId("slices").hidden = wantsTypes;
      for (const part of ["overview", "zoom-in", "zoom-out"]) byId(part).hidden = !wantsTypes;
      select(selection);
    };
  }
  new ResizeObserver(drawSlices).observe(byId("graph"));
  followers.push(drawSlices);
}
