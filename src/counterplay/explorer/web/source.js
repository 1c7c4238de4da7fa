// The game's text, as lines that can be selected.

let lineItems = [];

function colouredCode({ code, comment, depth }) {
  const words = code ? code.split(" ") : [];
  const arrow = words.indexOf(">");
  const sortOf = (word, index) => {
    if (word.includes("=") || index === arrow) return "parameter";
    if (depth < 2) return "heading";
    return index === arrow + 1 ? "mechanism" : "";
  };
  const spans = words.flatMap((word, index) => [html("span", { class: sortOf(word, index) }, word), " "]);
  return indented(depth, ...spans, html("span", { class: "comment" }, comment));
}

onRules.push(() => {
  lineItems = rules.source.map((line, index) => {
    const choose = () => selectLines(line.lines, `line ${index + 1}: ${line.code || line.comment}`);
    const number = html("span", { class: "number" }, String(index + 1));
    return html(
      "button",
      { class: "item line", "data-line": index + 1, click: choose },
      number,
      colouredCode(line),
    );
  });
  byId("lines").replaceChildren(...lineItems);
  rove(byId("lines"), lineItems);
});

followers.push(() => {
  const lit = lineItems.filter((item, index) =>
    item.classList.toggle("lit", selection.lines.includes(index + 1)),
  );
  if (lit.length && !byId("lines").contains(document.activeElement)) {
    reveal(makeStop(lineItems, selection.by === "lines" ? lit.at(-1) : lit[0]));
  }
});
