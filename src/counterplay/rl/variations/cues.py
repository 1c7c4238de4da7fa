"""A spurious cue: a sprite that lies on a cause of reward, and does nothing."""

import re
from collections import Counter

from counterplay._support.words import choices
from counterplay.errors import CounterplayError
from counterplay.ir.roles import Role
from counterplay.model import Model

_INDENT = re.compile(r"[ \t]*")


def with_cue(model: Model, on: str | None = None, *, name: str = "cue") -> Model:
    """The same game and level, where each sprite of the type `on` starts with a `name` in its cell.

    By default `on` is the rarest type in the level among the direct causes of the score or of the end.
    `NAME.position~free@0`, which `randomise` makes for any bystander, takes the cue away from it.
    """
    game = model.plain.game
    if name in game.types or not name.isidentifier():
        raise CounterplayError(f"the cue needs a name that is one word and not yet a type, unlike {name!r}")
    marked = {
        kind: [
            each.location.line for each in game.mappings.values() if kind in each.types and each.location.line
        ]
        for kind in game.types
    }
    marked = {kind: lines for kind, lines in marked.items() if lines}
    on = on or _rarest_cause(model, marked)
    if on not in marked:
        raise CounterplayError(f"no line of the LevelMapping places any {on!r}: {choices(on, marked)}")
    lines = game.text.splitlines()
    for line in marked[on]:
        rule, mark, comment = lines[line - 1].partition("#")
        lines[line - 1] = f"{rule.rstrip()} {name} {mark}{comment}".rstrip()
    defined = [each.location.line for each in game.types.values() if each.location.line]
    indent = _INDENT.match(lines[min(defined) - 1])
    assert indent
    lines.insert(max(defined), f"{indent[0]}{name} > Immovable color=YELLOW")
    compiled = model.compiled
    cued = Model.of_text(
        "\n".join(lines), game.file, compiled.lenient, game.settings or None, 0, compiled.dialect
    )
    return cued.with_level_text(model.level.text, file=model.level.file) if model.level else cued


def _rarest_cause(model: Model, marked: dict[str, list[int]]) -> str:
    graph, kinds = model.graph(), model.compiled.book.kinds
    counts = Counter(each.kind for each in model.placements) if model.level else Counter(list(marked))
    for roles in ((Role.TERMINAL,), (Role.SCORE,)):
        goals = [node for node, field in graph.nodes(data="field") if field.partition(".")[0] in roles]
        parents = {graph.nodes[each]["type"] for goal in goals for each in graph.pred[goal]}
        if found := [
            each for each in marked if each in parents and counts[each] and not kinds[each].is_avatar
        ]:
            return min(found, key=counts.__getitem__)
    raise CounterplayError(
        "no sprite of the level is a direct cause of reward: name the type to put the cue on"
    )
