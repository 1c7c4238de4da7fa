"""Write docs/vgdl.md and docs/vgdl-python.md from the mechanisms' signatures and docstrings.

python tools/make_reference.py
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from counterplay.mechanisms import kinds, rules
from counterplay.mechanisms.declarations import Declared, Mechanism, declared_by
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.gvgai_gym import GVGAI_GYM
from counterplay.mechanisms.python.dialects import INFER_VGDL, PY_VGDL
from counterplay.mechanisms.usage import unread_parameters
from counterplay.vgdl.python.values import PHYSICS
from counterplay.vgdl.values import COLOURS

PAGE = Path(__file__).parents[1] / "docs" / "vgdl.md"
PYTHON_PAGE = PAGE.with_name("vgdl-python.md")

_DIRECTIONS = {getattr(kinds, name): name for name in ("UP", "LEFT", "DOWN", "RIGHT", "NONE", "NIL")}
_INTRODUCTION = """\
# VGDL reference

Every name that a game may use in GVGAI's [dialect](dialects.md). py-vgdl and infer-vgdl have
[their own](vgdl-python.md). `tools/make_reference.py` generates this page from
the mechanisms. A parameter is shown with its kind and default; one in **bold** is required. Only
the parameters that are read are listed, and any other gets a [diagnostic](diagnostics.md). To start
from nothing, see [Write a game](guide/first-game.md).

    BasicGame square_size=40
        SpriteSet
            name > Class parameter=value ...
        InteractionSet
            first second ... > effect parameter=value ...
        TerminationSet
            Termination parameter=value ...
        LevelMapping
            character > name ...

- A type indented under another inherits its parameters and its class. A type's *family* is its
  ancestors, itself and its descendants, and a name in a rule or termination stands for its family.
- A rule's second name may be `EOS`, the edge of the screen, or `TIME`, with `timer` and `repeating`.
- The first line may set `square_size` (pixels to a cell), `no_players`, `no_counters`, and `obs`, the
  types that routes go round. `GameSpace` in place of `BasicGame` allows a `ParameterSet`.
- In a tick, avatars act, the other sprites update, and then come timed rules, edge rules, collision
  rules and terminations. A game that reaches tick 2,000 is lost.
- A `color` is one of {colours}.
"""


_PYTHON_INTRODUCTION = """\
# VGDL reference for py-vgdl and infer-vgdl

Every name that a game may use in the two Python [dialects](dialects.md). `tools/make_reference.py` generates
this page from the mechanisms. A parameter is shown with its kind and default; one in **bold** is required.

- Only the leaves of the SpriteSet are types. An inner name is a group, which stands for the types below it.
  The class and the parameters pass down, and the deepest holds; `singleton` counts only on a type's own line.
- A sprite has no orientation, speed or strength unless its class or its line gives one. With no speed it
  moves whole cells, and an effect that needs what it lacks is fatal.
- A rule's second name may be `EOS`, the edge of the screen. infer-vgdl then kills whatever the effect leaves
  outside. In py-vgdl it may also be `ANY`, for every sprite on the screen.
- A resource is just a name, and needs no type.
"""


def _shown(parameter: Declared, physics: Sequence[str] = ("GRID", "CONT")) -> str:
    if parameter.required:
        return f"**`{parameter.name}`** ({parameter.kind.value})"
    default = parameter.default
    if parameter.name == "physicstype":
        default = physics[default]
    has_default = default not in (None, "", ())
    return (
        f"`{parameter.name}` ({parameter.kind.value}{f', {_DIRECTIONS.get(default, default)}' * has_default})"
    )


def _section(
    title: str, mechanisms: Mapping[str, Mechanism], common: type, *, with_common: bool
) -> Iterator[str]:
    unread = {name: unread_parameters(each, common, GVGAI.mechanisms) for name, each in mechanisms.items()}
    declared = declared_by(common)
    shared = {key: each for key, each in declared.items() if all(key not in idle for idle in unread.values())}
    yield f"## {title}\n"
    if with_common:
        yield f"All of them take {', '.join(map(_shown, shared.values()))}.\n"
    yield "| Name | What it does | Own parameters and changed defaults |\n| --- | --- | --- |"
    for name, mechanism in sorted(mechanisms.items()):
        read = {key: each for key, each in mechanism.parameters(common).items() if key not in unread[name]}
        own = [each for key, each in read.items() if each != shared.get(key)]
        actions = f" Actions: {', '.join(mechanism.actions)}." if mechanism.actions else ""
        yield f"| `{name}` | {mechanism.summary}{actions} | {', '.join(map(_shown, own))} |"
    yield ""


def reference() -> str:
    avatars = {name: each for name, each in GVGAI.mechanisms.sprite_classes.items() if each.actions}
    others = {name: each for name, each in GVGAI.mechanisms.sprite_classes.items() if not each.actions}
    effects = GVGAI_GYM.mechanisms.effects
    of_the_gym = {name: effects[name] for name in effects.keys() - GVGAI.mechanisms.effects.keys()}
    return "\n".join(
        [
            _INTRODUCTION.format(colours=", ".join(f"`{name}`" for name in sorted(COLOURS))),
            *_section("Sprite classes", others, kinds.Traits, with_common=True),
            *_section("Avatars", avatars, kinds.Traits, with_common=False),
            *_section("Effects", GVGAI.mechanisms.effects, rules.RuleTraits, with_common=True),
            *_section("Terminations", GVGAI.mechanisms.terminations, rules.EndingTraits, with_common=True),
            *_section("Only in gvgai-gym", of_the_gym, rules.RuleTraits, with_common=False),
        ]
    )


def _python_section(title: str, table: str, common: type) -> Iterator[str]:
    physics, drawn = list(PHYSICS), declared_by(kinds.Looks)
    shared = {key: each for key, each in declared_by(common).items() if key not in drawn}
    yield f"## {title}\n"
    yield f"They take {', '.join(_shown(each, physics) for each in shared.values())}.\n"
    yield "| Name | Only in | What it does | Own parameters and changed defaults |\n| --- | --- | --- | --- |"
    tables = {each: getattr(each.mechanisms, table) for each in (PY_VGDL, INFER_VGDL)}
    for name in sorted({name for each in tables.values() for name in each}):
        having = {dialect: each[name] for dialect, each in tables.items() if name in each}
        is_shared = len(having) == 2 and having[PY_VGDL] is having[INFER_VGDL]
        for dialect, mechanism in list(having.items())[: 1 if is_shared else 2]:
            signature = getattr(dialect.vocabulary, table)[name]
            hidden = {*drawn, *signature.unread, mechanism.quirks.gathers}
            own = [
                each
                for key, each in signature.parameters.items()
                if key not in hidden and each != shared.get(key)
            ]
            actions = f" Actions in py-vgdl: {', '.join(mechanism.actions)}." if mechanism.actions else ""
            cells = f"`{name}`", "" if is_shared else dialect.name, mechanism.summary + actions
            yield f"| {' | '.join(cells)} | {', '.join(_shown(each, physics) for each in own)} |"
    yield ""


def python_reference() -> str:
    titles = {"sprite_classes": "Sprite classes", "effects": "Effects", "terminations": "Terminations"}
    sections = zip(titles.values(), titles, PY_VGDL.book.common, strict=True)
    return "\n".join([_PYTHON_INTRODUCTION, *(line for each in sections for line in _python_section(*each))])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
    PYTHON_PAGE.write_text(python_reference(), encoding="utf-8")
