// The lists under the worlds: the moves that were played, and the interventions that were made.

const MOST_CHIPS = 8;
const SIGNS = { UP: "↑", LEFT: "←", DOWN: "↓", RIGHT: "→", USE: "use", NIL: "wait" };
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
    run.button = html(
      "button",
      { class: run.isBeyond ? "beyond" : "", title, "aria-label": title, click: () => goTo(run.end) },
      text,
    );
  }
  const buttons = moveRuns.map((run) => run.button);
  byId("moves").replaceChildren(
    ...(buttons.length ? buttons : [quiet(data.live ? "Press the arrow keys to play." : "None.")]),
  );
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
    return html(
      "span",
      { class: `chip ${state}`, title: note },
      html("code", {}, text),
      note && quiet(state === "refused" ? "does not apply" : note),
      cross,
    );
  });
  byId("made").replaceChildren(...items);
}

const inBrief = (texts) => (texts.length > 3 ? `${texts[0]} and ${texts.length - 1} more` : texts.join(" "));

if (!data.live) {
  onScene.push(() =>
    showChips(
      scene.do.length > MOST_CHIPS
        ? [{ ...scene.do[0], text: inBrief(scene.do.map((each) => each.text)) }]
        : scene.do,
    ),
  );
}
