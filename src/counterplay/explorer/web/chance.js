// The chance of a win, drawn under the scrubber, with the mistakes marked and the remedy beside it.

const [CHART_HEIGHT, HALF_THUMB, MISTAKES_MARKED] = [46, 8, 12];
let chances = null;
let chartCursor = null;

const chartX = (at) =>
  HALF_THUMB + ((byId("chance").clientWidth - 2 * HALF_THUMB) * at) / Math.max(1, lastTick());
const chartY = (share) => CHART_HEIGHT - 3 - share * (CHART_HEIGHT - 13);

function showChances(next) {
  chances = next;
  const remedy = html(
    "button",
    { id: "remedy", class: "primary", title: chances?.advice ?? "", click: playRemedy },
    "Show the remedy",
  );
  byId("chance-actions").replaceChildren(chances?.remedy.length ? remedy : "");
  drawChances();
  listEvents();
}

function drawChances() {
  if (!chances) return followChances();
  const { values, intervals, mistakes } = chances;
  const trace = (shares) => shares.map((share, at) => `${chartX(at)},${chartY(share)}`);
  const [lows, highs] = [0, 1].map((end) => trace(intervals.map((interval) => interval[end])));
  const marks = mistakes.slice(0, MISTAKES_MARKED).map(({ tick: at, text }) => {
    const choose = () => {
      goTo(at);
      explainChances();
    };
    const attributes = {
      class: "part mistake",
      role: "button",
      "aria-label": text,
      d: `M${chartX(at)},9l-5,-9h10z`,
      click: choose,
    };
    return svg("path", attributes, svg("title", {}, text));
  });
  chartCursor = svg("line", { class: "cursor", y1: 9, y2: CHART_HEIGHT });
  const floor = [`${chartX(values.length - 1)},${chartY(0)}`, `${chartX(0)},${chartY(0)}`];
  const picture = svg(
    "svg",
    {
      width: byId("chance").clientWidth,
      height: CHART_HEIGHT,
      role: "group",
      "aria-label": "The chance of a win in each state",
    },
    ...[0, 1].map((share) =>
      svg("line", {
        class: "rule",
        x1: chartX(0),
        x2: chartX(lastTick()),
        y1: chartY(share),
        y2: chartY(share),
      }),
    ),
    svg("polygon", { class: "area", points: [...trace(values), ...floor].join(" ") }),
    svg("polygon", { class: "interval", points: [...lows, ...highs.reverse()].join(" ") }),
    svg("polyline", { class: "value", points: trace(values).join(" ") }),
    chartCursor,
    ...marks,
  );
  picture.onclick = (event) => {
    if (!event.target.closest(".mistake"))
      goTo(
        Math.round((event.clientX - picture.getBoundingClientRect().x - chartX(0)) / (chartX(1) - chartX(0))),
      );
  };
  byId("chance").replaceChildren(picture);
  rove(byId("chance"), marks);
  followChances();
}

function followChances() {
  if (!chances) return void (byId("chance-title").textContent = "Chance of a win");
  const at = Math.min(tick, chances.values.length - 1);
  const [low, high] = chances.intervals[at];
  const percent = (share) => `${Math.round(100 * share)}%`;
  filled(chartCursor, { x1: chartX(tick), x2: chartX(tick) });
  const isUnknown = low === 0 && high === 1;
  const figure = isUnknown ? "not known" : `${low === high ? "" : "≈"}${percent(chances.values[at])}`;
  const title = `${scene.worlds[subject()].title}, state ${at}: ${low === high ? "exact" : `from ${percent(low)} to ${percent(high)}`}`;
  byId("chance-title").replaceChildren("Chance of a win", html("b", { title }, figure));
}

function explainChances() {
  const mistakes = chances.mistakes
    .slice(0, MISTAKES_MARKED)
    .flatMap(({ tick: at, text, events }) => [
      stepItem({ tick: at, text: text.replace(/^tick \d+: /, ""), lines: [] }),
      ...events.map(stepItem),
    ]);
  const about = data.live ? { world: subject(), basis: basisOf(subject()) } : null;
  const summary = [...chances.summary, chances.advice].filter(Boolean).map((text) => paragraph(text));
  showAnswer("blame", about, "Mistakes and luck", ...summary, ...part("Mistakes, worst first", mistakes));
}

// The remedy is played in the second world, from the tick in which it parts from what was played.
async function playRemedy() {
  if (data.live) {
    if (!(await tryOut({ do: chances.remedy, isAlone: !scene.isEdited }, chances.partsAt))) return;
  } else {
    const isShown = scene.worlds[1]?.title === "Remedy";
    const worlds = [data.scene.worlds[0], { ...data.remedied.worlds[1], title: "Remedy" }];
    showScene(
      isShown
        ? data.scene
        : { ...data.scene, worlds, do: data.remedied.do, divergence: data.remedied.divergence },
      chances.partsAt,
    );
    byId("remedy").textContent = isShown ? "Show the remedy" : "Hide the remedy";
    if (isShown) return;
  }
  if (!timer) togglePlay();
}

onScene.push(drawChances);
onTick.push(followChances);
new ResizeObserver(drawChances).observe(byId("chance"));
