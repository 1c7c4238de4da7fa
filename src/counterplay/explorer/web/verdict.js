// The answers that take a search: whether the level can be won, and the chance of a win along the episode.

// Keeps one answer up to date with the bench. `wanted` gives its request, and `show` is told the answer, an error,
// or neither while the search runs. Only the latest request is made, and a stale reply is dropped.
function keepCurrent(route, wanted, show) {
  let [latest, isAsking] = [undefined, false];
  const fetchLatest = async () => {
    const request = latest;
    if (isAsking || !request) return;
    isAsking = true;
    const result = await ask(route, request).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    isAsking = false;
    if (isSame(request, latest)) show(result);
    else fetchLatest();
  };
  const refresh = () => {
    if (isSame(wanted(), latest)) return;
    latest = wanted();
    show({ isWanted: !!latest });
    fetchLatest();
  };
  onBench.push(refresh);
  return refresh;
}

const VERDICTS = {
  yes: "This level can be won",
  no: "This level cannot be won",
  unknown: "No win was found, and no proof",
};
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

async function playWitness({ seed, actions }, parts = {}) {
  if (!(await change("source", () => ({ seed, actions, do: [], trial: null, ...parts, options: { at: 0 } }))))
    return false;
  togglePlay();
  focusWorld();
  return true;
}

function showVerdict({ answer, error }) {
  const panel = byId("verdict");
  findings = answer?.findings ?? [];
  drawDiagnostics();
  for (const each of Object.keys(VERDICTS)) panel.classList.toggle(each, answer?.winnable === each);
  if (!answer)
    return panel.replaceChildren(
      error ? paragraph(error.message, "problem") : quiet("Checking whether this level can be won…"),
    );
  const { winnable, reasons, witness } = answer;
  const button = witness
    ? html("button", { id: "witness", class: "primary", click: () => playWitness(witness) }, "Play the win")
    : html("button", { id: "repair", class: "primary", click: repair }, "Repair");
  panel.replaceChildren(
    html("div", { class: "row" }, html("b", {}, VERDICTS[winnable]), button),
    ...reasons.map((each) => html("p", {}, ...worded(sentence(each)))),
  );
}

// The repaired version plays its win beside the broken one.
async function repair({ target: button }) {
  const broken = bench.new;
  Object.assign(button, { disabled: true, textContent: "Searching…" });
  try {
    const { game, level, reason, edits, witness } = await ask("repair", { new: broken });
    if (!witness) throw new Error(sentence(reason));
    if (!isSame([bench.new, bench.draft], [broken, null]))
      throw new Error("The game was edited during the search, so its repair was not applied.");
    const mended = { game: game ?? broken.game, level: game ? broken.level : level };
    if (!(await playWitness(witness, { old: broken, new: mended }))) return;
    showTexts();
    showAnswer(
      "repair",
      { world: 1, basis: basisOf(1) },
      "The repair",
      paragraph(sentence(reason)),
      ...edits.map((each) => paragraph(each)),
    );
  } catch (error) {
    say("source-problem", error.message);
  } finally {
    Object.assign(button, { disabled: false, textContent: "Repair" });
  }
}

keepCurrent("verdict", () => ({ new: bench.new }), showVerdict);

// A game that is over is judged at once, and any other when the button is pressed.
let blameAsked = null;

const blameBasis = () => ({ ...basisOf(subject()), world: subject() });

function blameRequest() {
  if (films[subject()].isOver && !(scene.isEdited && bench.trial)) blameAsked = blameBasis();
  return rules.menus.length === 1 && isSame(blameAsked, blameBasis()) ? blameAsked : null;
}

onRules.push(() => byId("timeline").classList.toggle("unjudged", rules.menus.length > 1));

const refreshBlame = keepCurrent("blame", blameRequest, ({ answer, error, isWanted }) => {
  showChances(answer ?? null);
  if (answer) return;
  const judge = () => {
    blameAsked = blameBasis();
    refreshBlame();
  };
  const idle = html("button", { id: "judge", click: judge }, "Work it out");
  const note = error?.message ?? (isWanted && "Searching…");
  byId("chance").replaceChildren(note ? quiet(note) : idle);
});
