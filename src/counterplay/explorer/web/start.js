// Starts the page, and takes the keys that work everywhere.

function enlarge(button, isWanted) {
  button.closest("section").classList.toggle("enlarged", isWanted);
  button.setAttribute("aria-pressed", isWanted);
  for (const section of document.querySelectorAll("section"))
    section.inert = isWanted && !section.contains(button);
}

for (const button of document.querySelectorAll(".enlarge")) {
  button.onclick = () => enlarge(button, button.getAttribute("aria-pressed") !== "true");
}
for (const tab of document.querySelectorAll(".tab")) tab.onclick = () => showView(tab.dataset.view);

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  if (isTyping && event.key === "Escape") return event.target.blur();
  if (data.live && !byId("learner").hidden) return void (event.key === "Escape" && showLearner(false));
  if (!scene || isTyping || event.defaultPrevented || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (!data.live || event.key.toLowerCase() !== "z") return;
    event.preventDefault();
    return travel(!event.shiftKey);
  }
  const enlarged = document.querySelector(".enlarged .enlarge");
  const keys = {
    "[": () => goTo(tick - 1),
    "]": () => goTo(tick + 1),
    p: togglePlay,
    Escape: () => (enlarged ? enlarge(enlarged, false) : select({})),
  };
  if (event.key in keys) keys[event.key]();
  else if (data.live && !byId("play").inert) playKey(event);
});

if (data.live) {
  openBench();
} else {
  showRules(data.rules);
  showScene(data.scene, Infinity);
  showChances(data.chances);
  byId("timeline").classList.toggle("unjudged", !data.chances);
}
