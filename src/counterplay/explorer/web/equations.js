// The equations of the selection, or all of them.

let equationItems = [];

function equationItem(equation, index) {
  const { step, mechanism, lines, variables, rows, repeated } = equation;
  const title = step ? `Step ${step}: ${mechanism}${cite(lines)}` : "No rule changes this";
  const before = rules.equations[index - 1];
  const isSameStep = before?.step === step && (!step || isSame(before.lines, lines));
  const choose = () =>
    select({ by: "lines", lines, into: variables, types: variables.map(ownerOf), label: title });
  const body = rows.map(([depth, text, condition]) =>
    indented(depth, text, condition && " ", html("span", { class: "condition" }, condition)),
  );
  body.slice(0, repeated).forEach((heading) => heading.classList.add("repeated"));
  return html(
    "button",
    { class: isSameStep ? "item same-step" : "item", click: choose },
    quiet(title),
    ...body,
  );
}

onRules.push(() => {
  equationItems = rules.equations.map(equationItem);
  byId("steps").replaceChildren(...equationItems);
  byId("notation").replaceChildren(...rules.notation.map((note) => html("li", {}, note)));
  rove(byId("steps"), equationItems);
});

followers.push(() => {
  const isLit = (index) => isSelected(rules.equations[index].variables, rules.equations[index].lines);
  const lit = equationItems.filter((item, index) => item.classList.toggle("lit", isLit(index)));
  const isInside = byId("steps").contains(document.activeElement);
  byId("steps").classList.toggle("narrowed", lit.length > 0 && !isInside);
  byId("matches").textContent = selection.by
    ? `${lit.length} of ${equationItems.length} selected`
    : "of one tick, in order";
  if (!isInside && equationItems.length) reveal(makeStop(equationItems, lit[0] ?? equationItems[0]));
});
