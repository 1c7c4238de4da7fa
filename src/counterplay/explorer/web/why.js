// The list of key events, and beside it the one explanation on show, which stays until another is chosen.

// `about` is what the explanation on show was worked out from.
let answered = { key: null, about: null };
const EMPTY_ANSWER = "Choose an event to see what led to it, and what made a difference.";

function showAnswer(key, about, title, ...items) {
  answered = { key, about };
  byId("answer").replaceChildren(...(title ? [html("h3", {}, title)] : []), ...items);
  byId("answer").scrollTop = 0;
  markAnswered();
}

function markAnswered() {
  for (const item of byId("events").querySelectorAll("button"))
    item.classList.toggle("lit", item.dataset.key === answered.key);
}

const paragraph = (text, sort = "") => html("p", { class: sort }, text);
const part = (title, items) => (items.length ? [paragraph(title, "heading"), ...items] : []);
const tickMark = (at) => html("span", { class: "at", title: `tick ${at}` }, String(at));

function stepItem(step) {
  const choose = () => {
    goTo(step.tick);
    selectLines(step.lines, step.text, step.sprites ?? []);
  };
  return html(
    "button",
    { class: "item step", click: choose },
    tickMark(step.tick),
    html("span", {}, step.text, quiet(cite(step.lines))),
  );
}

// In a served page, choosing a cause plays the counterfactual that confirms it. `earlier` led to the world explained.
function causeItem(cause, earlier) {
  if (!data.live) return paragraph(cause.sentence, "cause");
  const tryIt = () => tryOut({ do: [...earlier, ...cause.do, ...cause.given] }, cause.ends ?? cause.tick);
  return html(
    "button",
    { class: "item cause", click: tryIt },
    html("span", {}, cause.sentence),
    html("span", { class: "link" }, "Try it"),
  );
}

function answerItems(answer, earlier) {
  const isRemedy = answer.causes.some((cause) => cause.role === "remedy");
  return [
    ...answer.notes.map((note) => paragraph(note)),
    ...part(
      isRemedy ? "It would have, had this been so" : "Made a difference",
      answer.causes.map((cause) => causeItem(cause, earlier)),
    ),
    ...part("What happened, latest first", answer.chain.map(stepItem)),
    ...part(
      "In all",
      answer.tallies.map((tally) => paragraph(tally)),
    ),
    ...part(
      "Took part, but no difference was found",
      answer.idle.map((text) => paragraph(text)),
    ),
  ];
}

// An offline page holds its answers, and a served one asks for each. `present` gives the title and the items.
async function fetchAnswer(key, world, route, question, present) {
  const about = { world, basis: basisOf(world) };
  showAnswer(key, about, "", paragraph("Working it out…", "quiet"));
  const failure = (error) => ["", html("p", { class: "problem", role: "alert" }, error.message)];
  const shown = await ask(route, { ...requestFor(bench), ...question, world }).then(present, failure);
  if (answered.about === about) showAnswer(key, about, ...shown);
}

function explain(question, world, key) {
  const earlier = data.live && world ? (bench.trial?.do ?? []) : [];
  const present = (answer) => [answer.headline, ...answerItems(answer, earlier)];
  if (data.live) fetchAnswer(key, world, "why", question, present);
  else showAnswer(key, null, ...present(question.answer));
}

// Two games have no variables in common, so they can be compared only by how they look.
function presentParting({ divergence }) {
  const first = divergence ? divergence.tick : firstVisibleDifference();
  if (first === null) return ["The worlds do not part", paragraph("Nothing differs so far.")];
  const seen = { tick: first, text: "This is the first state in which the two look different.", lines: [] };
  const chain = divergence
    ? part("What carried the difference", divergence.chain.map(stepItem))
    : [stepItem(seen)];
  return [`The worlds part at tick ${first}`, ...chain];
}

function explainParting() {
  if (data.live) fetchAnswer("parting", 1, "parting", {}, presentParting);
  else showAnswer("parting", null, ...presentParting(scene));
}

const eventKey = (event, world) => `${world} ${event.tick} ${event.question}`;
const listItem = (key, click, ...children) =>
  html("button", { class: "item step", "data-key": key, click }, ...children);

function listEvents() {
  const items = [];
  if (films.length > 1) items.push(listItem("parting", explainParting, "where the worlds part"));
  if (chances) items.push(listItem("blame", explainChances, "mistakes and luck"));
  scene.worlds.forEach(({ title, events }, world) => {
    if (!events.length) return;
    const itemOf = (event) =>
      listItem(
        eventKey(event, world),
        () => explain(event, world, eventKey(event, world)),
        tickMark(event.tick),
        html("span", {}, event.title),
      );
    items.push(html("h3", {}, title), ...events.map(itemOf));
  });
  const focused = byId("events").contains(document.activeElement) && document.activeElement.dataset.key;
  byId("events").replaceChildren(
    ...(items.length ? items : [paragraph("Nothing has happened yet.", "quiet")]),
  );
  const buttons = items.filter((item) => item.dataset.key);
  rove(byId("events"), buttons);
  buttons.find((item) => item.dataset.key === focused)?.focus();
  markAnswered();
}

onScene.push(() => {
  listEvents();
  const { key, about } = answered;
  // The source on show is the edited one, so an answer about the old rules would cite the wrong lines.
  const isOfOldRules = scene.isEdited && about?.world === 0;
  const isStale = key === "parting" || isOfOldRules || (about && !isSame(about.basis, basisOf(about.world)));
  if (key && !isStale) return;
  const ending = scene.worlds[subject()].events.find((event) => event.question === "outcome");
  if (ending) explain(ending, subject(), eventKey(ending, subject()));
  else showAnswer(null, null, "", paragraph(EMPTY_ANSWER, "quiet"));
});
