// The answers that take a search: whether the level can be won, and the chance of a win along the episode.

// Keeps one answer up to date with the bench. `wanted` gives its request, and `show` is told the answer, an error,
// or neither while the search runs. Only the latest request is made, and a stale reply is dropped.
function keepCurrent(route, wanted, show) {
  let [shown, isAsking] = [undefined, false];
  const refresh = async () => {
    const request = wanted();
    if (isSame(request, shown)) return;
    show({ isWanted: !!request });
    shown = request && undefined;
    if (isAsking || !request) return;
    [isAsking, shown] = [true, request];
    const result = await ask(route, request).then((answer) => ({ answer }), (error) => ({ error }));
    isAsking = false;
    if (shown === request) show(result);
    else refresh();
  };
  onBench.push(refresh);
  return refresh;
}

const VERDICTS = { yes: "This level can be won", no: "This level cannot be won", unknown: "No win was found, and no proof" };
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

async function playWitness({ seed, actions }, parts = {}) {
  if (!(await change("source", () => ({ seed, actions, do: [], trial: null, ...parts, options: { at: 0 } })))) return false;
  togglePlay();
  focusWorld();
  return true;
}

function showVerdict({ answer, error }) {
  const panel = byId("verdict");
  findings = answer?.findings ?? [];
  drawDiagnostics();
  for (const each of Object.keys(VERDICTS)) panel.classList.toggle(each, answer?.winnable === each);
  if (!answer) return panel.replaceChildren(error ? paragraph(error.message, "problem") : quiet("Checking whether this level can be won…"));
  const { winnable, reason, witness } = answer;
  const button = witness ? html("button", { id: "witness", class: "primary", click: () => playWitness(witness) }, "Play the win") : "";
  panel.replaceChildren(html("div", { class: "row" }, html("b", {}, VERDICTS[winnable]), button), paragraph(sentence(reason)));
}

keepCurrent("verdict", () => ({ new: bench.new }), showVerdict);

// A game that is over is judged at once, and any other when the button is pressed.
let blameAsked = null;

function blameRequest() {
  const request = { ...basisOf(subject()), world: subject() };
  const isJudged = films[subject()].isOver || isSame(request, blameAsked) || (!!bench.trial && isSame(request, lastBlamed));
  return rules.menus.length === 1 && isJudged ? (lastBlamed = request) : null;
}
let lastBlamed = null;

const refreshBlame = keepCurrent("blame", blameRequest, ({ answer, error, isWanted }) => {
  showChances(answer ?? null);
  if (answer) return;
  const judge = () => {
    blameAsked = { ...basisOf(subject()), world: subject() };
    refreshBlame();
  };
  const idle = html("button", { id: "judge", click: judge }, "Work it out");
  const note = error?.message ?? (isWanted ? "Searching…" : rules.menus.length > 1 && "This is worked out only for one player.");
  byId("chance").replaceChildren(note ? quiet(note) : idle);
});
