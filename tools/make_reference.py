"""Write docs/vgdl.md from the mechanisms' signatures and docstrings.

python tools/make_reference.py
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from counterplay.mechanisms import kinds, rules
from counterplay.mechanisms.declarations import Declared, Mechanism, declared_by
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.usage import unread_parameters
from counterplay.vgdl.values import COLOURS

PAGE = Path(__file__).parents[1] / "docs" / "vgdl.md"

_DIRECTIONS = {getattr(kinds, name): name for name in ("UP", "LEFT", "DOWN", "RIGHT", "NONE", "NIL")}
_INTRODUCTION = """\
# VGDL reference

Every name that a game may use, in GVGAI's dialect. `tools/make_reference.py` generates this page from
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


def _shown(parameter: Declared) -> str:
    if parameter.required:
        return f"**`{parameter.name}`** ({parameter.kind.value})"
    default = parameter.default
    if parameter.name == "physicstype":
        default = "CONT" if default == kinds.CONT else "GRID"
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
    return "\n".join(
        [
            _INTRODUCTION.format(colours=", ".join(f"`{name}`" for name in sorted(COLOURS))),
            *_section("Sprite classes", others, kinds.Traits, with_common=True),
            *_section("Avatars", avatars, kinds.Traits, with_common=False),
            *_section("Effects", GVGAI.mechanisms.effects, rules.RuleTraits, with_common=True),
            *_section("Terminations", GVGAI.mechanisms.terminations, rules.EndingTraits, with_common=True),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
