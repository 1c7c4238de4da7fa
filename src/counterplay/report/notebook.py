"""Models and episodes as a notebook shows them."""

from counterplay._support.embedding import MOST_FIGURES, figure, sheet
from counterplay.engine.rendering import draw_state, figure_of
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting, Timeline
from counterplay.report.graph_picture import draw
from counterplay.scm.graphs import graph_of


def model_html(simulator: Simulator, caption: str) -> str:
    graph = draw(graph_of(simulator.structure, "types"), simulator.game, "svg")
    figures = [figure(graph, "what acts on what", 760)]
    if simulator.level:
        figures.insert(0, figure(draw_state(Timeline(simulator, Setting(0), b"")[0]), "the level"))
    return sheet(figures, caption)


def episode_html(timeline: Timeline, caption: str) -> str:
    last = len(timeline) - 1
    ticks = dict.fromkeys(round(last * place / (MOST_FIGURES - 1)) for place in range(MOST_FIGURES))
    return sheet((figure_of(timeline[tick]) for tick in ticks), caption)
