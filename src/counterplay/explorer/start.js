// Builds the panels, and takes the keys that work everywhere.

function enlarge(button, isWanted) {
  button.closest("section").classList.toggle("enlarged", isWanted);
  button.setAttribute("aria-pressed", isWanted);
  for (const section of document.querySelectorAll("section")) section.inert = isWanted && !section.contains(button);
}

showSource();
showGraphs();
showEquations();
showStage();
showEvents(data);
select({});
if (data.live) showControls();

for (const button of document.querySelectorAll(".enlarge")) {
  button.onclick = () => enlarge(button, button.getAttribute("aria-pressed") !== "true");
}

document.addEventListener("keydown", (event) => {
  const enlarged = document.querySelector(".enlarged .enlarge");
  const keys = {
    "[": () => goTo(tick - 1),
    "]": () => goTo(tick + 1),
    p: togglePlay,
    Escape: () => (enlarged ? enlarge(enlarged, false) : select({})),
  };
  const isTyping = event.target.matches("input:not([type=range]), select");
  if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.();
});
