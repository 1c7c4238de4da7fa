// Key events with their explanations, and the chain that carries the difference between the worlds.

function stepItem(step) {
  const choose = () => {
    goTo(step.tick);
    select({ by: "lines", lines: step.lines, types: typesOnLines(step.lines), sprites: step.sprites ?? [], label: step.text });
  };
  return html("button", { class: "item", click: choose }, html("span", { class: "quiet" }, `${step.tick} `), step.text + cite(step.lines));
}

// In a served page, choosing a cause plays the counterfactual that confirms it.
function causeItem(cause, world) {
  const given = cause.given.length ? [", given ", html("code", {}, cause.given.join(" "))] : [];
  const parts = [`${cause.text}: with `, html("code", {}, cause.do.join(" ")), ...given, `, ${cause.result} at tick ${cause.tick}`];
  if (!data.live) return html("p", {}, ...parts);
  const tryIt = () => whatIf([...(world ? interventions : []), ...cause.do, ...cause.given]);
  return html("button", { class: "item cause", title: "Try it", click: tryIt }, ...parts);
}

function answerItems(answer, world) {
  const section = (title, items) => (items.length ? [html("p", { class: "heading" }, title), ...items] : []);
  const isRemedy = answer.causes.some((cause) => cause.role === "remedy");
  return [
    ...(answer.chain.length ? answer.chain.map(stepItem) : [html("p", {}, answer.headline)]),
    ...section(isRemedy ? "It would have, had this been so" : "Made a difference", answer.causes.map((cause) => causeItem(cause, world))),
    ...section("Took part, but no difference was found", answer.idle.map((text) => html("p", {}, text))),
  ];
}

function eventItem(event, world) {
  const summary = html("summary", { click: () => goTo(event.tick) }, html("span", { class: "quiet" }, `${event.tick} `), event.title);
  const details = html("details", {}, summary, ...(event.answer ? answerItems(event.answer, world) : []));
  details.ontoggle = async () => {
    if (!details.open || details.children.length > 1) return;
    details.append(html("p", { class: "quiet" }, "Working it out…"));
    const answer = await ask("why", () => ({ ...event, world }));
    details.replaceChildren(summary, ...(answer ? answerItems(answer, world) : []));
  };
  return details;
}

function showEvents({ worlds, divergence, do: made }) {
  const items = [];
  if (divergence) {
    const title = divergence.tick === null ? "The worlds never part" : `The worlds part at tick ${divergence.tick}`;
    const summary = html("summary", { click: () => goTo(divergence.tick ?? tick) }, title);
    items.push(html("h3", {}, "What if ", html("code", {}, made.join(" "))), html("details", { id: "parting" }, summary, ...divergence.chain.map(stepItem)));
  }
  worlds.forEach(({ events }, world) => {
    items.push(html("h3", {}, world ? "Counterfactual events" : "Factual events"));
    items.push(...(events.length ? events.map((event) => eventItem(event, world)) : [html("p", { class: "quiet" }, "None so far.")]));
  });
  byId("events").replaceChildren(...items);
  const ending = worlds[0].events.findIndex((event) => event.question === "outcome" && event.answer);
  if (ending >= 0) byId("events").querySelectorAll("details:not(#parting)")[ending].open = true;
}
