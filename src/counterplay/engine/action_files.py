"""Playing and writing the reference engine's action files."""

from itertools import pairwise

from counterplay.engine import playing
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import ActionError, FileError
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.mechanisms.terminations import WON
from counterplay.vgdl import ActionFile


def replay(simulator: Simulator, record: ActionFile) -> Timeline:
    if record.players != simulator.players:
        raise ActionError(
            f"the action file is for {record.players} player(s), and the game for {simulator.players}"
        )
    # A dead avatar records nothing, so a file can have fewer lines than ticks.
    ticks = max(len(record.actions), record.last_tick + 1)
    return playing.run(simulator, Setting.of(record.seed, "gvgai"), record.actions, ticks=ticks)


def result_of(episode: Timeline) -> ActionFile:
    """The header of the episode's action file."""
    last = episode[-1]
    won = tuple(outcome == WON for outcome in last.outcomes)
    # Quirk of Game.handleResult: a winner's score of 0 or less is reported as 1.
    scores = tuple(
        1.0 if wins and score <= 0 else score for wins, score in zip(won, last.scores, strict=True)
    )
    return ActionFile(episode.setting.seed, won, scores, last.tick - 1, ())


def differences(episode: Timeline, record: ActionFile) -> list[str]:
    """How the episode's result differs from the recorded one."""
    played = result_of(episode)
    return [
        f"{what} {_shown(getattr(played, name))}, recorded as {_shown(getattr(record, name))}"
        for name, what in (("won", "won"), ("scores", "score"), ("last_tick", "last tick"))
        if getattr(played, name) != getattr(record, name)
    ]


def _shown(value: int | tuple[float, ...]) -> str:
    return " and ".join(f"{each:g}" for each in (value if isinstance(value, tuple) else (value,)))


def action_file_of(episode: Timeline) -> ActionFile:
    """Actions are recorded after the availability filter. A dead avatar gets NIL, which keeps the columns."""
    setting = episode.setting
    if setting.interventions or not setting.uses_stream or not -(2**31) <= episode.setting.seed < 2**31:
        raise FileError(
            "an action file holds only an episode with gvgai noise, a 32-bit seed and no interventions: "
            "save this one as .json"
        )
    actions = tuple(
        tuple(
            ACTIONS[after.read(Role.PLAYED.of(player))] if avatar else "NIL"
            for player, avatar in enumerate(before.avatars)
        )
        for before, after in pairwise(episode)
    )
    header = result_of(episode)
    return ActionFile(header.seed, header.won, header.scores, header.last_tick, actions)


def unseeded_lines(simulator: Simulator) -> list[int]:
    """The VGDL lines for which the reference draws from a generator that no seed fixes."""
    return sorted({site.line for site in simulator.machine.layout.sites if not site.seeded})
