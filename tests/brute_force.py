"""Tiny games, random levels for them, and their answers by brute force on the Python evaluator.

It shares nothing with the solver: no native code, no analysis of the IR and no fingerprints.
"""

from collections import defaultdict
from itertools import combinations, product
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Evaluator
from counterplay.mechanisms.kinds import ACTIONS


def game_text(sprites, rules, endings, avatar="MovingAvatar"):
    """Lines are parted by semicolons, and each type is mapped to its initial."""
    sprites = [each.strip() for each in sprites.split(";")]
    leaves = [each.split()[0] for each in sprites if not each.startswith("_")]
    sections = {
        "SpriteSet": ["wall > Immovable", f"avatar > {avatar}", *(each.lstrip("_") for each in sprites)],
        "InteractionSet": ["avatar wall EOS > stepBack", *rules.split(";")],
        "TerminationSet": endings.split(";"),
        "LevelMapping": [f"{name[0]} > {name}" for name in leaves],
    }
    lines = ["BasicGame square_size=10"]
    for heading, entries in sections.items():
        lines += [f"  {heading}", *(f"    {each.strip()}" for each in entries if each.strip())]
    return "\n".join(lines) + "\n"


class Tiny(NamedTuple):
    text: str
    once: str
    """Characters that each level has one of."""
    filling: str
    is_timed: bool = False


_REACH = "SpriteCounter stype=avatar win=False; SpriteCounter stype=goal win=True"
TINY = {
    "push": Tiny(
        game_text(
            "box > Passive; hole > Immovable",
            "box avatar > bounceForward; box wall box EOS > undoAll; box hole > killSprite",
            "SpriteCounter stype=box win=True",
        ),
        "bh",
        "w        ",
    ),
    "store": Tiny(
        game_text(
            "ground > Immovable; hole > Immovable; box > Passive; _kept > Passive",
            "box avatar > bounceForward; kept avatar > bounceForward; box wall box kept EOS > undoAll;"
            "kept wall kept EOS > undoAll; box hole > transformTo stype=kept;"
            "kept ground > transformTo stype=box",
            "SpriteCounter stype=box win=True",
        ),
        "bbhh",
        "wgg     ",
    ),
    "plug": Tiny(
        game_text(
            "box > Passive; hole > Immovable",
            "box avatar > bounceForward; box wall box EOS > undoAll; box hole > killBoth",
            "SpriteCounter stype=hole win=True",
        ),
        "bh",
        "wbh        ",
    ),
    "toll": Tiny(
        game_text(
            "goal > Immovable; coin > Resource limit=2; trap > Immovable",
            "coin avatar > collectResource; avatar trap > killIfHasLess resource=coin limit=0;"
            "goal avatar > killIfOtherHasMore resource=coin limit=2",
            _REACH,
        ),
        "g",
        "wwcct  ",
    ),
    "patrol": Tiny(
        game_text(
            "goal > Immovable; pacer > Missile orientation=RIGHT cooldown=3",
            "pacer wall EOS > stepBack; pacer wall EOS > reverseDirection; avatar pacer > killSprite;"
            "goal avatar > killSprite",
            f"{_REACH}; Timeout limit=4 win=False",
            avatar="OrientedAvatar",
        ),
        "gp",
        "w   ",
        is_timed=True,
    ),
    "outlast": Tiny(
        game_text(
            "cannon > SpawnPoint stype=shot cooldown=2; _shot > Missile orientation=LEFT",
            "shot EOS > killSprite; avatar shot > killSprite",
            "SpriteCounter stype=avatar win=False; Timeout limit=7 win=True",
        ),
        "c",
        "wwwcc ",
        is_timed=True,
    ),
    "herd": Tiny(
        game_text(
            "goal > Immovable; rover > RandomNPC cooldown=2",
            "rover wall EOS > stepBack; avatar rover > killSprite; goal rover > killSprite",
            _REACH,
        ),
        "gr",
        "www  ",
    ),
    "portal": Tiny(
        game_text(
            "goal > Immovable; portal > Portal stype=exit; exit > Immovable; trap > Immovable",
            "avatar portal > teleportToExit; avatar trap > killSprite; goal avatar > killSprite",
            _REACH,
        ),
        "gp",
        "wwwtte",
    ),
    "harvest": Tiny(
        game_text(
            "nest > SpawnPoint stype=egg cooldown=3 prob=0.5 total=2; _egg > Flicker limit=0;"
            "basket > Resource limit=2",
            "avatar egg > changeResource resource=basket value=1 killResource=True;"
            "basket avatar > killIfOtherHasMore resource=basket limit=2",
            "SpriteCounter stype=basket win=True; Timeout limit=8 win=False",
        ),
        "nb",
        "w  ",
        is_timed=True,
    ),
}


def tiny_level(game, random, sizes=((3, 2), (4, 2), (2, 3), (3, 3), (6, 1))):
    width, height = random.choice(sizes)
    cells = [random.choice(game.filling) for _ in range(width * height)]
    for place, character in zip(
        random.sample(range(len(cells)), 1 + len(game.once)), "A" + game.once, strict=True
    ):
        cells[place] = character
    return "\n".join("".join(cells[row * width : (row + 1) * width]) for row in range(height)) + "\n"


class _Branching(Evaluator):
    def __init__(self, program, state, routes, choices, pending):
        super().__init__(program, state, routes)
        self._choices, self._taken, self._pending = choices, [], pending

    def draw(self, draw, offers):
        options = {ir.Law.FLIP: [False, True], ir.Law.UNIFORM: range(draw.site.options)}.get(
            draw.site.law, [value for value, _ in offers] or [-1]
        )
        if len(self._taken) < len(self._choices):
            self._taken.append(self._choices[len(self._taken)])
        else:
            self._pending += [[*self._taken, other] for other in range(1, len(options))]
            self._taken.append(0)
        return options[self._taken[-1]]


def shortest_win(model, is_timed):
    """The fewest ticks in which some actions and some luck win, or None."""
    layer, seen = [model.run([]).states[0].snapshot()], set()
    for tick in range(1, 2002):
        following = []
        for state in (after for before in layer for after in _successors(model, before)):
            if state.fault is None and state.world.values["outcome.0"] == 1:
                return tick
            key = _key(state, is_timed)
            if not (state.fault or state.world.values["ended"] or key in seen):
                seen.add(key)
                following.append(state)
        if not (layer := following):
            break
    return None


def false_trap(model, traps):
    """For a game without time: whether the traps call some state lost from which there is a win."""
    states, before, won = [model.run([]).states[0].snapshot()], defaultdict(set), set()
    numbers = {_key(states[0], False): 0}
    for number, state in enumerate(states):
        for after in _successors(model, state):
            if after.world.values["outcome.0"] == 1:
                won.add(number)
            elif not after.world.values["ended"]:
                if (key := _key(after, False)) not in numbers:
                    numbers[key] = len(states)
                    states.append(after)
                before[numbers[key]].add(number)
    pending = list(won)
    while pending:
        pending += (new := before[pending.pop()] - won)
        won |= new
    return any(is_trapped(states[each], traps) for each in won)


def is_trapped(state, traps):
    block = state.world.values["block"]
    for trap in traps:
        rows, columns = trap.places.shape[:2]
        sprites = (*state.groups["avatar"], *state.groups[trap.kind])
        (x, y), *cells = [(x // block, y // block) for x, y in (each.values["position"] for each in sprites)]
        inside = [(column, row) for column, row in cells if 0 <= column < columns and 0 <= row < rows]
        if (
            0 <= x < columns
            and 0 <= y < rows
            and sum(trap.places[row, column, y, x] for column, row in inside) >= trap.fatal
        ):
            return True
    return False


def _key(state, is_timed):
    """In the tiny games no cooldown is above 3, and a dead avatar ends the game before its past matters."""
    ignored = {"lineage", "played.0", "action.0", "score.0", "last_position", *([] if is_timed else ["time"])}
    ignored |= {"id", "next_id"}  # Sprites are listed by age.
    return tuple(
        (each.kind, name, min(value, 4) if name == "since_move" else value)
        for each in (state.world, *(each for group in state.groups.values() for each in group))
        for name, value in each.values.items()
        if name not in ignored
    )


def _successors(model, state):
    for action in model.actions[0]:
        pending = [[]]
        while pending:
            evaluator = _Branching(model.program, state.copy(), model.arena.routes, pending.pop(), pending)
            evaluator.tick([ACTIONS.index(action)])
            yield evaluator.state


def fewest_edits(rules, game, level, counted, most):
    """The least number of cells to change for a level that is won, but not by doing nothing; or None.

    The character `counted` stays where it is, and there is one avatar.
    """
    places = [place for place, each in enumerate(level) if each not in ("\n", counted)]
    for size in range(most + 1):
        for chosen in combinations(places, size):
            for characters in product([*rules.game.mappings, " "], repeat=size):
                new = dict(zip(chosen, characters, strict=True))
                text = "".join(new.get(place, each) for place, each in enumerate(level))
                if text.count("A") == 1 and all(level[place] != each for place, each in new.items()):
                    model = rules.with_level_text(text)
                    is_idle = model.run([], ticks=2001).states[-1].outcomes == (1,)
                    if not is_idle and shortest_win(model, game.is_timed):
                        return size
    return None


def contradiction(model, verdict, shortest):
    """How a verdict disagrees with brute force, or None."""
    if verdict.winnable == "no" and shortest:
        return f"no, but there is a win in {shortest} ticks"
    if witness := verdict.witness:
        if model.run(witness.actions, seed=witness.seed).states[-1].outcomes != (1,):
            return "the witness does not win"
        length = len(witness.actions)
        if shortest is None or length < shortest or (witness.shortest and length != shortest):
            return f"a win in {length} ticks, but the shortest takes {shortest}"
    return None
