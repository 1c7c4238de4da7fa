// A learner's run on the game that is on show: all its lives as one film, and its theory beside the true rules.

const [GRADES_HEIGHT, GRADES_LEFT, RUN_MILLISECONDS] = [130, 78, 30_000];
let run = null;
let runOf = null;
let runTimer = null;

function showLearner(isWanted) {
  byId("learner").hidden = !isWanted;
  byId("show-learner").setAttribute("aria-pressed", isWanted);
  for (const section of document.querySelectorAll("main > section:not(#learner)")) section.inert = isWanted;
  if (runTimer) toggleRun();
  if (!isWanted) return focusWorld();
  byId("hide-learner").focus();
  if (!isSame(runOf, bench.new)) fetchRun();
}

async function fetchRun() {
  const texts = bench.new;
  [run, runOf, byId("lesson").hidden] = [null, texts, true];
  say("learner-problem", "");
  byId("run-summary").textContent =
    "It sees only the frames, under meaningless names, and is playing now. This can take a minute.";
  byId("truth").replaceChildren(...rules.source.map((line, index) => numberedLine(line, index, "")));
  try {
    const reply = await ask("learn", { new: texts });
    if (runOf === texts) showRun({ ...reply, film: new Film().extend(reply) });
  } catch (error) {
    runOf = null;
    byId("run-summary").textContent = "";
    say("learner-problem", error.message);
  }
}

function showRun(next) {
  run = next;
  const [steps, lives] = [
    counted(run.steps, "step"),
    run.lives.length === 1 ? "its first life" : `${run.lives.length} lives`,
  ];
  const result = run.won
    ? `won after ${steps}, in ${lives}`
    : `had not won when it was stopped after ${steps}, in ${lives}`;
  byId("run-summary").textContent = `It saw only the frames, under meaningless names, and ${result}.`;
  byId("lesson").hidden = false;
  Object.assign(byId("run-scrub"), { max: run.film.last, value: 0 });
  drawRun();
  if (!byId("learner").hidden) toggleRun();
}

function toggleRun() {
  const scrub = byId("run-scrub");
  const advance = () => {
    if (+scrub.value >= run.film.last) return toggleRun();
    scrub.stepUp();
    drawRun();
  };
  if (!runTimer && +scrub.value >= run.film.last) scrub.value = 0;
  runTimer = runTimer
    ? clearInterval(runTimer)
    : setInterval(advance, Math.min(2 * MILLISECONDS_A_TICK, RUN_MILLISECONDS / run.film.last));
  byId("run-toggle").textContent = runTimer ? "Pause" : "Replay";
}

const numberedLine = (line, index, sort) =>
  html(
    "div",
    { class: `line ${sort}` },
    html("span", { class: "number" }, String(index + 1)),
    colouredCode(line),
  );
const theoryOnShow = () => run.theories.findLastIndex((each) => each.frame <= +byId("run-scrub").value);

function linesOfTheory(theory) {
  const texts = theory?.text.trimEnd().split("\n") ?? [];
  const margins = texts.map((text) => text.search(/\S|$/));
  const levels = [...new Set(margins)].sort((one, other) => one - other);
  return texts.map((text, index) => {
    const [, code, comment] = text.match(/([^#]*)(.*)/);
    return { code: code.trim().replace(/\s+/g, " "), comment, depth: levels.indexOf(margins[index]) };
  });
}

function drawRun() {
  if (!run || byId("learner").hidden) return;
  const [frame, canvas, place] = [+byId("run-scrub").value, byId("run-board"), theoryOnShow()];
  const { status, sprites, board } = run.film.at(frame);
  const life = run.lives.findIndex((each) => frame <= each.last);
  byId("run-life").textContent = `Life ${life + 1}, tick ${frame - run.lives[life].first}`;
  byId("run-status").textContent = status;
  paintBoard(
    canvas,
    board,
    sprites.values(),
    canvas.parentElement.clientWidth,
    canvas.parentElement.clientHeight,
  );
  const known = new Set(linesOfTheory(run.theories[place - 1]).map((line) => line.code));
  const lines = linesOfTheory(run.theories[place]).map((line, index) =>
    numberedLine(line, index, line.code && !known.has(line.code) ? "added" : ""),
  );
  byId("theory").replaceChildren(
    ...(lines.length
      ? lines
      : [html("p", { class: "row quiet" }, "It has none yet, and is trying each action.")]),
  );
  byId("theory-note").textContent =
    place < 0 ? "" : `${place + 1} of ${run.theories.length}; new lines are green`;
  byId("try-theory").disabled = place < 0;
  drawGrades(frame);
}

function drawGrades(frame) {
  const width = byId("grades").clientWidth;
  const x = (at) => GRADES_LEFT + ((width - GRADES_LEFT - HALF_THUMB) * at) / Math.max(1, run.film.last);
  const y = (grade) => GRADES_HEIGHT - 20 - grade * (GRADES_HEIGHT - 30);
  const graded = run.theories.filter((each) => each.grade !== null);
  const stairs = graded.map((each) => `H${x(each.frame)}V${y(each.grade)}`).join("");
  const current = graded.findLast((each) => each.frame <= frame)?.grade;
  const ends = run.lives
    .filter(({ outcome }) => outcome !== "cut short")
    .map(({ last, outcome }) =>
      svg(
        "circle",
        { class: outcome === "won" ? "won" : "lost", cx: x(last), cy: GRADES_HEIGHT - 8, r: 4 },
        svg("title", {}, outcome),
      ),
    );
  byId("grades").replaceChildren(
    svg(
      "svg",
      { width, height: GRADES_HEIGHT, role: "img", "aria-label": "The theory's grade along the run" },
      ...[0, 1].map((grade) =>
        svg("line", { class: "rule", x1: x(0), x2: x(run.film.last), y1: y(grade), y2: y(grade) }),
      ),
      svg("path", { class: "value", d: `M${x(0)},${y(0)}${stairs}H${x(run.film.last)}` }),
      svg("line", { class: "cursor", x1: x(frame), x2: x(frame), y1: y(1), y2: y(0) }),
      svg("text", { x: 0, y: y(0.5) }, `Grade ${current?.toFixed(2) ?? ""}`),
      svg("text", { x: 0, y: GRADES_HEIGHT - 4 }, "Lost or won"),
      ...ends,
    ),
  );
}

// The theory is a game like any other, so it is played as an edit of the true rules.
byId("try-theory").onclick = () => {
  byId("game-text").value = run.theories[theoryOnShow()].text;
  showLearner(false);
  applyEdit();
};
byId("show-learner").onclick = () => scene && showLearner(byId("learner").hidden);
byId("hide-learner").onclick = () => showLearner(false);
byId("run-toggle").onclick = toggleRun;
byId("run-scrub").oninput = drawRun;
painters.push(drawRun);
new ResizeObserver(drawRun).observe(byId("run"));
