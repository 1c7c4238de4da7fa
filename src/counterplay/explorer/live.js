// A served page: the actions and interventions go to the server, which plays them.

const KEYS = { ArrowUp: "UP", ArrowLeft: "LEFT", ArrowDown: "DOWN", ArrowRight: "RIGHT", " ": "USE", ".": "NIL" };
const SECOND_PLAYERS_KEYS = { w: "UP", a: "LEFT", s: "DOWN", d: "RIGHT", e: "USE" };
let actions = data.live?.actions ?? [];
let interventions = data.do;
let queue = Promise.resolve();

// Requests go one at a time, and each is written only when its turn comes, so that none builds on a stale reply.
function ask(path, write, accept = () => {}) {
  queue = queue.then(async () => {
    const request = { actions, do: interventions, ...write() };
    let reply;
    try {
      const headers = { "Content-Type": "application/json" };
      reply = await (await fetch(path, { method: "POST", headers, body: JSON.stringify(request) })).json();
    } catch {
      reply = { error: "The server does not answer: is `counterplay explore --serve` still running?" };
    }
    Object.assign(byId("problem"), { textContent: reply.error ?? "", hidden: !reply.error });
    if (reply.error) return null;
    accept(reply, request);
    return reply;
  });
  return queue;
}

function acceptWorlds(reply, request) {
  [actions, interventions] = [request.actions, reply.do];
  byId("do").value = interventions.join(" ");
  byId("asked").replaceChildren();
  showWorlds(reply);
  showEvents(reply);
}

const focusWorld = () => figures[0].querySelector("canvas").focus();
const whatIf = (chosen) => ask("worlds", () => ({ do: chosen }), acceptWorlds);

// The action is played in the state on show, and whatever came after that state is dropped.
function act(name, player) {
  if (timer) togglePlay();
  const action = data.live.menus.length === 1 ? name : data.live.menus.map((_, each) => (each === player ? name : "NIL"));
  ask("worlds", () => ({ actions: [...actions.slice(0, tick), action], since: tick + 1 }), (reply, request) => {
    acceptWorlds(reply, request);
    goTo(request.since);
  });
}

function showControls() {
  const { menus } = data.live;
  const buttons = menus.flatMap((menu, player) =>
    menu.map((name) => html("button", { type: "button", click: () => act(name, player) }, menus.length > 1 ? `${player}:${name}` : name)),
  );
  byId("actions").append(...buttons);
  rove(byId("actions"), buttons);
  byId("worlds").onkeydown = (event) => {
    const player = [KEYS, SECOND_PLAYERS_KEYS].slice(0, menus.length).findIndex((keys) => event.key in keys);
    if (player < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act((player ? SECOND_PLAYERS_KEYS : KEYS)[event.key], player);
  };
  byId("do").value = interventions.join(" ");
  byId("intervene").onsubmit = async (event) => {
    event.preventDefault();
    const typed = byId("do").value.split(/\s+/).filter(Boolean);
    if (await whatIf(typed.map((each) => (each.includes("@") ? each : `${each}@${tick}`)))) focusWorld();
  };
  byId("ask").onsubmit = async (event) => {
    event.preventDefault();
    const question = { question: byId("question").value || "outcome", tick, is_absence: event.submitter?.value === "why-not" };
    const answer = await ask("why", () => question);
    if (answer) byId("asked").replaceChildren(html("details", { open: "" }, html("summary", {}, answer.headline), ...answerItems(answer, 0)));
  };
  goTo(lastTick());
  focusWorld();
}
