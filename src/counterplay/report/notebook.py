"""Models, episodes, states and explanations as a notebook shows them."""

from collections.abc import Iterable
from functools import singledispatch
from html import escape

from PIL import Image, ImageDraw

from counterplay.causal.episode import Episode
from counterplay.causal.explain.answers import Explanation
from counterplay.causal.frames import cell_size, draw_state
from counterplay.causal.model import Model
from counterplay.causal.state import State
from counterplay.report.embedding import data_uri
from counterplay.report.graph_picture import draw

_MOST_FRAMES = 6
_MARK = (255, 216, 77)


@singledispatch
def html_of(shown: object) -> str:
    raise TypeError(f"there is no picture of a {type(shown).__name__}")


@html_of.register
def _model(model: Model) -> str:
    figures = [_figure(draw(model.graph("types"), model.game, "svg"), "what acts on what", 760)]
    if model.level:
        figures.insert(0, _figure(draw_state(model.run().states[0]), "the level"))
    return _sheet(figures, repr(model))


@html_of.register
def _state(state: State) -> str:
    return _sheet([_frame(state)], repr(state))


@html_of.register
def _episode(episode: Episode) -> str:
    last = len(episode.states) - 1
    ticks = dict.fromkeys(round(last * place / (_MOST_FRAMES - 1)) for place in range(_MOST_FRAMES))
    return _sheet((_frame(episode.states[tick]) for tick in ticks), repr(episode))


@html_of.register
def _explanation(explanation: Explanation) -> str:
    """The states of the chain, in order, with the sprites that it names outlined."""
    assert explanation._episode is not None
    named: dict[int, set[str]] = {explanation.tick: set()} if not explanation.chain else {}
    for step in explanation.chain:
        named.setdefault(step.tick, set()).update(step.sprites)
    states, ticks = explanation._episode.states, sorted(list(named)[:_MOST_FRAMES])
    return _sheet((_frame(states[tick], named[tick]) for tick in ticks), str(explanation))


def _frame(state: State, marked: set[str] | None = None) -> str:
    picture = draw_state(state)
    pen, scale = ImageDraw.Draw(picture), cell_size(state._model) / state._model._arena.plan.block
    for sprite in (each for each in state.sprites if marked and each.name in marked):
        corners = sprite.x, sprite.y, sprite.x + sprite.size[0], sprite.y + sprite.size[1]
        pen.rectangle([each * scale for each in corners], outline=_MARK, width=2)
    return _figure(picture, f"tick {state.tick}, score {' / '.join(f'{each:g}' for each in state.scores)}")


def _figure(picture: Image.Image | bytes, caption: str, widest: int = 300) -> str:
    image = f'<img src="{data_uri(picture)}" alt="{escape(caption)}" style="max-width:min({widest}px,100%)">'
    return f'<figure style="margin:0">{image}<figcaption>{escape(caption)}</figcaption></figure>'


def _sheet(figures: Iterable[str], text: str) -> str:
    row = f'<div style="display:flex;flex-wrap:wrap;gap:8px;align-items:flex-start">{"".join(figures)}</div>'
    return f'<div>{row}<pre style="white-space:pre-wrap">{escape(text)}</pre></div>'
