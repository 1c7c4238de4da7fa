"""What a player sees of a state."""

from collections.abc import Mapping
from typing import Any

from counterplay.engine.sprites import Sprite
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.learn import Recording
from counterplay.model import Episode, Model


def require_one_player(model: Model) -> None:
    if model.players != 1:
        raise CounterplayError(
            f"the learner takes games for one player, and {model.game.file} is for {model.players}"
        )


def _row(sprite: Sprite, names: Mapping[str, str]) -> list[Any]:
    held = {names.get(name, name): amount for name, amount in sprite.resources.items()}
    kind = names.get(sprite.type, sprite.type)
    return [sprite.id, kind, sprite.x, sprite.y, *sprite.orientation, sprite.speed, sprite.health, held]


def frame_of(state: State, names: Mapping[str, str] | None = None) -> dict[str, Any]:
    """A state as plain data, for `Learner.act`. `names` puts other words for those of types and resources."""
    plan, names = state.simulator.arena.plan, names or {}
    return {
        "t": state.tick,
        "block_size": plan.block,
        "width": plan.columns,
        "height": plan.rows,
        "score": list(state.scores),
        "winner": list(state.outcomes),
        "ended": state.ended,
        "sprites": [_row(each, names) for each in state.sprites],
    }


def recording_of(episode: Episode, names: Mapping[str, str] | None = None) -> Recording:
    """An episode as `Learner.watch` takes it."""
    require_one_player(episode.model)
    if episode.interventions:
        raise CounterplayError(
            "the episode has interventions, which the learner would take for the game's rules"
        )
    frames = [frame_of(state, names) for state in episode.states]
    return Recording(
        list(frames), list(map(str, episode.actions)), list(episode.model.actions[0]), episode.model.dialect
    )
