"""The parameters that interventions name, and the variant of a game in which they can be set.

They become data: the variant is compiled once, whatever values they take. A value is written into the variant
only where no edit of a state could give the game that its text would.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from counterplay._support.words import choices
from counterplay.engine.compiled import Variant
from counterplay.engine.grammar import Value, spell, truth
from counterplay.engine.interventions import Do, Intervention, affine, as_interventions
from counterplay.engine.simulator import Simulator
from counterplay.engine.sources import extremes, sourced
from counterplay.engine.targets import Selection, Target
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Edit, Operation
from counterplay.ir.roles import Role, family_of, key_of, role_of
from counterplay.mechanisms import parameters
from counterplay.mechanisms.declarations import Declared, declared_by
from counterplay.mechanisms.kinds import Looks
from counterplay.mechanisms.parameters import Place
from counterplay.mechanisms.state import ARE_VARIABLES, STARTS_AS
from counterplay.vgdl import game as vgdl
from counterplay.vgdl.limits import MAX_REPEAT

_Simulator = TypeVar("_Simulator", bound=Simulator)
_Line = vgdl.SpriteType | vgdl.Rule | vgdl.Termination
_LARGEST = 10**9


@dataclass(frozen=True)
class Parameter:
    declared: Declared
    written: dict[Place, Any]
    """Each place that the name covers, with the value that the text gives it there."""
    sprites: Selection | None
    of_types: frozenset[Place] = frozenset()
    """The places whose value all the sprites of a type share."""
    shapes: str = ""
    """Why each value must be compiled, if it must."""
    shapes_the_start: str = ""
    """The same, for one value that holds throughout."""

    @property
    def is_variable(self) -> bool:
        """Such as `gravity`, which is a constant only where no rule writes it."""
        return bool(self.sprites) and self.declared.name in ARE_VARIABLES and not self.shapes

    def compiled_because(self, given: Intervention) -> str:
        """Why this value is written into the variant in the place of the text's, or '' if it is data."""
        return self.shapes or self.shapes_the_start * _is_constant(given)

    def builds_the_level(self, given: Intervention) -> bool:
        """Whether the value is needed before state 0, and so before any edit."""
        return bool(self.sprites and self.shapes_the_start) and given.first == 0 and not given.keeps

    def checked(self, value: Value, game: vgdl.Game) -> vgdl.Value:
        """As the text would have it."""
        sort = parameters.holds(self.declared)
        if parameters.is_listed(self.declared):
            parts = spell(value).split(",")
            count = len(parameters.entries(self.declared, "", game))
            if len(parts) not in (1, count):
                raise InterventionError(f"give one value{f' or {count}' * (count > 1)}, not {len(parts)}")
            return spell([_scalar(sort, part) for part in parts])
        return _scalar(sort, spell(value))


def _is_constant(given: Intervention) -> bool:
    return (given.first, given.last) == (0, None) and given.relation != "~" and not given.keeps


def _scalar(sort: type | None, text: str) -> bool | int | float:
    if sort is bool:
        return truth(text.strip())
    try:
        number = float(text)
    except ValueError:
        number = float("nan")
    if not abs(number) <= _LARGEST or (sort is int and not number.is_integer()):
        what = "a whole number" if sort is int else "a number"
        raise InterventionError(f"the value is {what} from -{_LARGEST:,} to {_LARGEST:,}, not {text!r}")
    return int(number) if sort is int else number


def parameter_of(simulator: Simulator, target: str) -> Parameter | None:
    """None unless the target names a parameter that is not a variable anyway."""
    plain, name = simulator.plain, target.rpartition(".")[2]
    if role_of(target) is Role.PARAMETER and key_of(target).partition(".")[0].isdecimal():
        owner = target.rpartition(".")[0]
        line = _line(plain.game, owner)
        found = _among(plain.game, {owner: line}, name, None)
        if parameters.renumbers_sites(plain.game, line.location.line, name):
            return replace(found, shapes_the_start="renumbers the draws of a line like this one")
        return found
    if name not in plain.compiled.parameter_names or target in plain.targets.world:
        return None
    sprites, name = plain.targets.split(target)
    kinds = sprites.kinds if sprites.lineage is None else plain.compiled.descent.forms(sprites.kinds[0])
    lines = {kind: plain.game.types[kind] for kind in kinds if kind in plain.game.types}
    lacking = [kind for kind in lines if all(each.name != name for each in plain.program.kinds[kind].fields)]
    takers = (each.signature for kind, each in lines.items() if kind in lacking and each.signature)
    if not any(name in signature.parameters for signature in takers):
        return None
    found = _among(plain.game, lines, name, sprites)
    if found.of_types and sprites.lineage is not None:
        raise InterventionError(f"{name} belongs to a whole type: set {kinds[0]}.{name}")
    if name == "singleton":
        return _singleton(plain, found, sprites)
    return (
        None
        if (found.shapes or name in STARTS_AS) and not found.is_variable and len(lacking) < len(lines)
        else found
    )


def _singleton(plain: Simulator, found: Parameter, sprites: Selection) -> Parameter:
    """The mark is on one line, and counts a whole family."""
    place = Place(sprites.name, "singleton")
    mappings = {**plain.game.mappings, **(plain.level.mappings if plain.level else {})}
    is_placed = any(name in sprites.kinds for each in mappings.values() for name in each.types)
    return replace(
        found,
        written={place: plain.game.types[sprites.name].singleton},
        of_types=frozenset({place}),
        shapes_the_start="decides which sprites a level starts with" * is_placed,
    )


def _line(game: vgdl.Game, owner: str) -> _Line:
    lines: dict[str, _Line] = {Role.SWITCH.of(rule.location.line): rule for rule in game.rules}
    lines |= {Role.TERMINAL.of(index): each for index, each in enumerate(game.terminations)}
    if owner not in lines:
        valid = [each for each in lines if family_of(each) == family_of(owner)]
        raise InterventionError(f"there is no {owner}: choose from {', '.join(valid) or 'none'}")
    return lines[owner]


def settable_on(line: _Line) -> dict[str, Declared]:
    if not line.signature:
        return {}
    idle = line.signature.unread | (declared_by(Looks).keys() if isinstance(line, vgdl.SpriteType) else set())
    declared = cast(dict[str, Declared], line.signature.parameters)
    return {name: each for name, each in declared.items() if name not in idle and parameters.holds(each)}


def _among(game: vgdl.Game, lines: dict[str, Any], name: str, sprites: Selection | None) -> Parameter:
    takers = {owner: line for owner, line in lines.items() if name in settable_on(line)}
    if not takers:
        valid = dict.fromkeys(each for line in lines.values() for each in settable_on(line))
        raise InterventionError(
            f"{name!r} is no number or truth value that the rules read there: {choices(name, valid)}"
        )
    declared = [settable_on(line)[name] for line in takers.values()]
    written = {
        Place(owner, name): line.parameters.get(name, each.default)
        for (owner, line), each in zip(takers.items(), declared, strict=True)
    }
    shared = (place for place, each in zip(written, declared, strict=True) if parameters.is_of_the_type(each))
    shapes = "shapes the game" * any(map(parameters.shapes_the_game, declared))
    if any(None in parameters.entries(declared[0], each, game) for each in written.values()):
        shapes = "is faulty in the game's text"
    return Parameter(declared[0], written, sprites, frozenset(shared), shapes)


def under(simulator: _Simulator, do: Do | None) -> _Simulator:
    """The variant of the game that these interventions need, which is the plain game for most."""
    opened: set[Place] = set()
    written: dict[Place, vgdl.Value] = {}
    repeats: dict[Place, float] = {}
    for given in as_interventions(do):
        try:
            if not (found := parameter_of(simulator, given.target)):
                continue
            if found.compiled_because(given):
                written |= values_to_write(found, given, simulator.plain.game, written)
            else:
                opened |= found.written.keys()
                if found.builds_the_level(given) and given.is_plain:
                    written |= dict.fromkeys(found.written, found.checked(given.value, simulator.game))
            for place in filter(parameters.is_repeat, found.written):
                so_far = repeats.get(place, found.written[place])
                repeats[place] = _most_repeats(simulator, found, given, so_far)
        except InterventionError as error:
            raise InterventionError(f"{given}: {error}") from None
    for place in opened & repeats.keys():
        opened.update(parameters.room_to_repeat(place, repeats[place]))
    return simulator.plain.varied(Variant(tuple(sorted(opened)), tuple(sorted(written.items()))))


def _most_repeats(simulator: Simulator, found: Parameter, given: Intervention, so_far: float) -> float:
    """A bound on a rule's `repeat`, with one more intervention on it."""
    values: tuple[ir.Value, ...]
    if given.is_plain:
        values = (found.checked(given.value, simulator.game),)
    else:
        stored = ir.Field(found.declared.name, ir.Type.INT, 0)
        edit = sourced(simulator, given, Target(stored), Edit(Operation.SET_WORLD, 0, 0))
        values = extremes(edit, stored, so_far)
    if (most := max(so_far, *values, 0)) > MAX_REPEAT:
        raise InterventionError(f"a rule is repeated up to {MAX_REPEAT} times, as in a game's text")
    return most


def values_to_write(
    found: Parameter, given: Intervention, game: vgdl.Game, earlier: dict[Place, Any]
) -> dict[Place, vgdl.Value]:
    if not _is_constant(given) or (found.sprites and found.sprites.lineage):
        raise InterventionError(
            f"{found.declared.name} {found.shapes}, so it takes one value for a whole type or line, @0.."
        )
    places = found.written
    if given.relation == "=":
        return dict.fromkeys(places, found.checked(given.value, game))
    scale, added = affine(given)
    if any(isinstance(each, bool | str) for each in places.values()) or isinstance(added, tuple):
        raise InterventionError(f"{found.declared.name} is set with =, or changed by one number")
    exact = {place: (places | earlier)[place] * scale + added for place in places}
    is_whole = parameters.holds(found.declared) is int
    return {
        place: found.checked((each + 0.5) // 1 if is_whole else each, game) for place, each in exact.items()
    }


def require_written_alike(simulator: Simulator, wanted: Simulator) -> None:
    """A game that was shaped by a parameter stays so."""
    for place, value in set(wanted.compiled.variant.written) - set(simulator.compiled.variant.written):
        raise InterventionError(
            f"{place} shapes the game, and was not {spell(value)} when this episode began"
        )
