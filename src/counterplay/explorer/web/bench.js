// A served page's one piece of state, the bench: its changes, their undoing, and its survival of a reload.
// `old` and `new` are the texts of the two worlds, where null stands for the server's own. A `draft` is an edit
// that cannot be played yet, and a `trial` is a cause or a remedy that is being tried out.

const [UNDO_STEPS, UNDO_STEPS_STORED] = [500, 40];
const UNEDITED = { game: null, level: null };
const FRESH = {
  seed: null,
  actions: data.live.actions,
  do: data.live.do,
  trial: null,
  old: UNEDITED,
  new: UNEDITED,
  draft: null,
};
const onBench = [];
let bench = FRESH;
let [past, future] = [[], []];
let [queue, waiting] = [Promise.resolve(), 0];
// The texts whose rules are on show.
let rulesOf = null;

async function ask(route, request) {
  let reply;
  try {
    const headers = { "Content-Type": "application/json" };
    reply = await (await fetch(route, { method: "POST", headers, body: JSON.stringify(request) })).json();
  } catch {
    throw new Error("The server does not answer: is `counterplay explore --serve` still running?");
  }
  if (reply.error) throw new Error(reply.error);
  return reply;
}

function requestFor({ seed, actions, do: own, trial, old, new: edited }) {
  return { seed, actions, do: [...(trial?.isAlone ? [] : own), ...(trial?.do ?? [])], old, new: edited };
}

// What decides a world, but for a trial. An answer about it holds for as long as this stays the same.
function basisOf(world) {
  const { seed, actions, do: own, old, new: edited } = bench;
  return world
    ? { seed, actions, do: own, old, new: edited }
    : { seed, actions: actions.slice(0, films[0].last), old, new: old };
}

const readings = new Map();

async function read(texts) {
  const key = JSON.stringify(texts);
  if (!readings.has(key)) readings.set(key, await ask("rules", { new: texts }));
  if (readings.size > 8) readings.delete([...readings.keys()].find((each) => each !== key));
  return readings.get(key);
}

// Nothing changes on the page until the server has played it all. `check` may still refuse what came back.
async function load(next, { since = 0, at, check } = {}) {
  const reading = await read(next.new);
  const played = await ask("worlds", { ...requestFor(next), since });
  check?.(played);
  bench = { ...next, actions: played.actions };
  if (!isSame(rulesOf, next.new)) {
    rulesOf = next.new;
    showRules(reading.rules);
  }
  showScene(played, at ?? (tick >= lastTick() ? Infinity : tick));
}

// Jobs run one at a time, so that none builds on a stale bench. A failure is shown in the panel `place`.
function inTurn(place, job) {
  waiting++;
  document.body.classList.add("busy");
  queue = queue.then(async () => {
    // What is wrong with a draft stays on show while play goes on.
    for (const each of ["play", ...(place === "source" || !bench.draft ? ["source"] : [])])
      say(`${each}-problem`, "");
    try {
      return (await job()) ?? true;
    } catch (error) {
      say(`${place}-problem`, error.message);
      return false;
    } finally {
      document.body.classList.toggle("busy", --waiting > 0);
      if (scene) settle();
    }
  });
  return queue;
}

// `make` gives the parts of the bench that change, and may add `options` for loading it.
function change(place, make) {
  return inTurn(place, async () => {
    const [before, made] = [bench, await make()];
    if (!made) return false;
    const { options, ...parts } = made;
    if (timer) togglePlay();
    if (isSame(Object.keys(parts), ["draft"])) bench = { ...bench, ...parts };
    else await load({ ...bench, ...parts }, options);
    if (!isSame(before, bench)) [past, future] = [[...past, before].slice(-UNDO_STEPS), []];
  });
}

const tryOut = (trial, at) => change("play", () => ({ trial, options: { at } }));

function travel(isBack) {
  return inTurn("play", async () => {
    const [before, from, to] = isBack ? [bench, past, future] : [bench, future, past];
    if (!from.length) return;
    await load(from.at(-1), { at: isSame(from.at(-1).actions, bench.actions) ? tick : Infinity });
    from.pop();
    to.push(before);
    say("source-problem", "");
    showTexts();
  });
}

// A tab keeps its own game, and a new tab takes up the latest. The address tells one server's from another's.
const stores = () => [sessionStorage, localStorage];

function settle() {
  [byId("undo").disabled, byId("redo").disabled] = [!past.length, !future.length];
  onBench.forEach((follow) => follow());
  store();
}

function store(steps = UNDO_STEPS_STORED) {
  try {
    const kept = JSON.stringify({
      address: location.pathname,
      bench,
      past: past.slice(past.length - Math.min(steps, past.length)),
      typed: typedTexts(),
      tick,
    });
    stores().forEach((each) => each.setItem("bench", kept));
  } catch {
    if (steps) store(0);
    else
      say(
        "play-problem",
        "This browser keeps nothing for the page, so a reload would lose the game: download it first.",
      );
  }
}

function stored() {
  try {
    return stores()
      .map((each) => JSON.parse(each.getItem("bench")))
      .find((each) => each?.address === location.pathname);
  } catch {
    return null;
  }
}

async function openBench() {
  const kept = stored();
  await inTurn("play", async () => {
    past = kept?.past ?? [];
    try {
      await load(kept?.bench ?? FRESH, { at: kept?.tick ?? Infinity });
    } catch (error) {
      if (!kept) throw error;
      // What cannot be played now stays within reach of Undo.
      past.push(kept.bench);
      await load(FRESH);
      throw error;
    } finally {
      showTexts(kept?.typed);
    }
  });
  if (kept && (bench.draft || !isSame(typedTexts(), bench.new))) applyEdit();
  addEventListener("pagehide", () => scene && store());
  focusWorld();
}

function download(name, text) {
  const link = html("a", {
    download: name,
    href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function offer(id, name, textOf) {
  byId(id).onclick = async () => {
    byId("downloads").hidePopover();
    say("notice", `Preparing ${name}…`);
    try {
      await queue;
      download(name, await textOf());
      say("notice", `Downloaded ${name}.`);
    } catch (error) {
      say("notice", "");
      say("play-problem", error.message);
    }
  };
}

const stem = data.live.files.game.replace(/\.[^.]*$/, "");
const fetched = (route, world) => async () => (await ask(route, { ...requestFor(bench), world })).text;
offer("save-episode", `${stem}.json`, fetched("episode", 0));
offer("save-other", `${stem}-other.json`, fetched("episode", 1));
offer("save-page", `${stem}.html`, fetched("page", 0));
for (const part of ["game", "level"])
  offer(`save-${part}`, data.live.files[part], () => byId(`${part}-text`).value);
onScene.push(() => (byId("save-other").hidden = films.length < 2));
byId("undo").onclick = () => travel(true);
byId("redo").onclick = () => travel(false);
