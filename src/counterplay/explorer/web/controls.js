// Parameters as controls. Each sets an intervention from tick 0 on, so the text stays as it is.

const isSetBy = (target) => (text) => text.startsWith(`${target}=`) && text.endsWith("@0..");
let controlRows = [];

function setParameter({ target, value: written }, value) {
  return change("source", async () => {
    const others = bench.do.filter((text) => !isSetBy(target)(text));
    if (String(value) === String(written)) return { do: others };
    return intervene((await ask("interventions", { typed: `${target}=${value}@0..` })).do, others);
  });
}

// The slider covers what is worth trying, and the box beside it takes any value.
function sliderRange({ name, value, isWhole }) {
  const reach = Math.max(3 * Math.abs(value), isWhole ? 10 : 1);
  if (isWhole) return { min: value < 0 || name === "scoreChange" ? -reach : 0, max: reach, step: 1 };
  if (name === "prob") return { min: 0, max: 1, step: 0.01 };
  const step = 10 ** Math.floor(Math.log10(reach / 20));
  return { min: value < 0 ? -reach : value > 0 ? step : 0, max: reach, step };
}

function controlRow(control) {
  const { name, target, value } = control;
  const labelled = { "aria-label": target, "data-target": target };
  const inputs = [];
  if (typeof value === "boolean") {
    inputs.push(
      html("input", {
        ...labelled,
        type: "checkbox",
        change: (event) => setParameter(control, event.target.checked),
      }),
    );
  } else {
    const commit = (event) => setParameter(control, event.target.value.trim() || value);
    const box = html("input", { ...labelled, inputmode: "decimal", change: commit });
    const follow = (event) => (box.value = event.target.value);
    if (typeof value === "number")
      inputs.push(
        html("input", { ...labelled, ...sliderRange(control), type: "range", input: follow, change: commit }),
      );
    inputs.push(box);
  }
  return { control, inputs, element: html("div", { class: "control" }, html("span", {}, name), ...inputs) };
}

onRules.push(() => {
  const groups = rules.controls.map(({ line, title, controls }) => ({
    line,
    title,
    rows: controls.map(controlRow),
  }));
  controlRows = groups.flatMap((group) => group.rows);
  const items = groups.flatMap(({ line, title, rows }) => [
    html(
      "button",
      { class: "item group", click: () => selectLines([line], title) },
      title,
      quiet(cite(line ? [line] : [])),
    ),
    ...rows.map((row) => row.element),
  ]);
  byId("controls").replaceChildren(
    paragraph("Change one, and the second world plays the same moves with it.", "quiet"),
    ...items,
  );
});

onBench.push(() => {
  if (waiting) return;
  for (const { control, inputs, element } of controlRows) {
    const set = bench.do.findLast(isSetBy(control.target))?.slice(control.target.length + 1, -"@0..".length);
    element.classList.toggle("changed", set !== undefined);
    for (const input of inputs) {
      if (input.type === "checkbox")
        input.checked = set === undefined ? control.value : ["true", "on", "1"].includes(set);
      else input.value = set ?? control.value;
    }
  }
});
