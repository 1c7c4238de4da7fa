// Playing, intervening and asking in a served page.

const KEYS = [
  { ArrowUp: "UP", ArrowLeft: "LEFT", ArrowDown: "DOWN", ArrowRight: "RIGHT", " ": "USE", ".": "NIL" },
  { w: "UP", a: "LEFT", s: "DOWN", d: "RIGHT", e: "USE" },
];

const focusWorld = () => figures[0].querySelector("canvas").focus({ preventScroll: true });
const isOver = () => films.every((film) => film.isOver && tick >= film.last);
const actionOf = (name, player) =>
  rules.menus.length === 1 ? name : rules.menus.map((_, each) => (each === player ? name : "NIL"));

// The action is played in the state on show, and takes the place of whatever came after that state.
function act(name, player) {
  return change("play", () => {
    if (isOver())
      return void say(
        "notice",
        "The game is over, so that key did nothing. Undo a move, scrub back, or start again.",
      );
    const earlier = Array.from({ length: tick }, (_, at) => bench.actions[at] ?? actionOf("NIL", 0));
    // A trial that sets a later action would override this one, so it ends here.
    const isOverridden = bench.trial?.do.some(
      (each) => each.startsWith("action") && +each.match(/(\d+)\D*$/)[1] >= tick,
    );
    const isContinuing =
      !isOverridden && tick === bench.actions.length && scene.do.every((each) => each.state === "applied");
    const options = { at: tick + 1, since: isContinuing ? tick + 1 : 0 };
    return {
      actions: [...earlier, actionOf(name, player)],
      trial: isOverridden ? null : bench.trial,
      options,
    };
  });
}

function playKey(event) {
  const player = KEYS.slice(0, rules?.menus.length ?? 0).findIndex((keys) => event.key in keys);
  const isForAControl =
    event.key === " "
      ? !isUsingPointer && event.target.matches("button, summary")
      : event.target.matches("[type=range]");
  if (player < 0 || isForAControl) return;
  event.preventDefault();
  if (event.key === " ") focusWorld();
  // A key that is held down must not run ahead of the server.
  if (!(event.repeat && waiting)) act(KEYS[player][event.key], player);
}

function intervene(texts, kept = bench.do) {
  const check = (played) => {
    const refused = played.do.find((each) => each.state === "refused" && texts.includes(each.text));
    if (refused) throw new Error(refused.note);
  };
  return {
    do: [...kept.filter((each) => !texts.includes(each)), ...texts],
    trial: bench.trial?.isAlone ? null : bench.trial,
    options: { check },
  };
}

function showInterventions() {
  const isAside = bench.trial?.isAlone;
  const chips = bench.do.map((text, index) => ({
    ...(isAside ? { text, state: "waiting", note: "set aside" } : scene.do[index]),
    remove: () => change("play", () => ({ do: bench.do.filter((each) => each !== text) })),
  }));
  if (bench.trial) {
    const flawed = scene.do.slice(-bench.trial.do.length).find((each) => each.state !== "applied");
    const remove = () => change("play", () => ({ trial: null }));
    chips.push({ state: "trial", note: "", ...flawed, text: `trying ${inBrief(bench.trial.do)}`, remove });
  }
  showChips(chips);
}

onRules.push(() => {
  const buttons = rules.menus.flatMap((menu, player) =>
    menu.map((name) => {
      const title = rules.menus.length > 1 ? `${name} for player ${player}` : name;
      return html(
        "button",
        { class: `player-${player}`, title, "aria-label": title, click: () => act(name, player) },
        SIGNS[name] ?? name,
      );
    }),
  );
  byId("actions").replaceChildren(...buttons);
  rove(byId("actions"), buttons);
});

onScene.push(showInterventions, () => {
  if (document.activeElement !== byId("seed")) byId("seed").value = bench.seed ?? data.live.seed;
  byId("under").hidden = bench.seed !== null;
  const { sprites, board } = films[0].at(0);
  const avatars = rules.palette.flatMap((each) => each.avatars);
  const example = inLayers(sprites.values(), board).findLast(
    (each) => each.picture && !avatars.includes(each.type),
  );
  byId("do").placeholder = example
    ? `such as ${example.name}.alive=false, or add @10 for a tick`
    : "TARGET=VALUE@TICK";
});

onTick.push(() => {
  const later = bench.actions.length - tick;
  say(
    "notice",
    later > 0 && !timer
      ? `A move from here replaces the ${counted(later, "move")} after it. Undo brings them back.`
      : "",
  );
});

byId("intervene").onsubmit = async (event) => {
  event.preventDefault();
  const typed = byId("do").value;
  const isDone = await change("play", async () =>
    intervene((await ask("interventions", { typed, tick })).do),
  );
  if (isDone && byId("do").value === typed) {
    byId("do").value = "";
    focusWorld();
  }
};

byId("ask").onsubmit = (event) => {
  event.preventDefault();
  const isAbsence = event.submitter?.value === "why-not";
  explain(
    { question: byId("question").value || (isAbsence ? "win" : "outcome"), tick, is_absence: isAbsence },
    subject(),
    "asked",
  );
};

byId("restart").onclick = () => change("play", () => ({ actions: [], trial: null })).then(focusWorld);
byId("seed").onchange = () =>
  change("play", () => ({ seed: byId("seed").value.trim(), trial: null })).then(focusWorld);
