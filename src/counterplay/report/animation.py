"""Episodes as animated GIFs, one world or several side by side."""

from collections.abc import Mapping

from PIL import Image

from counterplay._support.files import StrPath, replacing
from counterplay._support.progress import Progress
from counterplay._support.words import OUTCOMES
from counterplay.engine.rendering import draw_state
from counterplay.engine.state import State
from counterplay.engine.timeline import Timeline
from counterplay.report.panels import captioned, panel_cell_size

MAX_FRAMES = 600
"""A longer episode is shown at every second tick, or third, and so on."""

_MILLISECONDS, _LAST_MILLISECONDS = 100, 2000


def side_by_side(states: Mapping[str, State]) -> Image.Image:
    """Each state under its title, tick and score."""
    return captioned(
        ((title, _status(state)), draw_state(state, panel_cell_size(state.simulator)))
        for title, state in states.items()
    )


def _status(state: State) -> str:
    outcomes = " / ".join(OUTCOMES[each] for each in state.outcomes) if state.ended else ""
    return f"tick {state.tick}   score {' / '.join(f'{score:g}' for score in state.scores)}   {outcomes}"


def save_gif(path: StrPath, episodes: Mapping[str, Timeline], progress: Progress | None = None) -> None:
    """The episodes by title. One that ends first stays at its last state."""
    last = max(len(episode) for episode in episodes.values()) - 1
    ticks = [*range(0, last, last // MAX_FRAMES + 1), last]
    frames = []
    for tick in ticks:
        states = {title: each[min(tick, len(each) - 1)] for title, each in episodes.items()}
        frames.append(side_by_side(states).quantize(method=Image.Quantize.FASTOCTREE))
        if progress:
            progress(len(frames), len(ticks))
    durations = [*[_MILLISECONDS] * (len(frames) - 1), _LAST_MILLISECONDS]
    with replacing(path) as temporary:
        frames[0].save(
            temporary,
            "GIF",
            save_all=True,
            append_images=frames[1:],
            duration=durations,
            loop=0,
            optimize=False,
        )
