"""What each of a dialect's effects can change, read from the IR that it stages to."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Role
from counterplay.learn.library import Library, Runnable, own_parameters, sort_of
from counterplay.learn.scenes import Aspect
from counterplay.learn.theory import Clause, Rule, Theory, named
from counterplay.mechanisms.dialect import Dialect
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter, Signature

FIRST, SECOND, OTHER = "first", "second", "other"
_NEW, _GOODS = "new", "goods"
_ASPECTS = {
    Role.ALIVE: Aspect.DIED,
    Role.PRESENT: Aspect.DIED,
    Role.POSITION: Aspect.POSITION,
    Role.ORIENTATION: Aspect.ORIENTATION,
    Role.SPEED: Aspect.SPEED,
    Role.HEALTH: Aspect.HEALTH,
    Role.RESOURCE: Aspect.HELD,
}
TYPES, RESOURCES = (Holds.TYPE, Holds.TYPES), (Holds.RESOURCE, Holds.RESOURCES)


@dataclass(frozen=True)
class Effect:
    name: str
    writes: frozenset[tuple[str, Aspect]]
    """Whose: the first's, the second's or another's. A birth is another's."""
    needed: tuple[Parameter, ...]
    optional: tuple[Parameter, ...]
    size: int
    """The statements that it stages to."""
    is_alone: bool
    """Whether it can do without a second sprite."""
    is_usual: bool
    partner: str | None = None
    """A class that the second sprite must have, if the effect does nothing otherwise."""

    @property
    def is_far(self) -> bool:
        """Whether it changes sprites that have no part in the contact."""
        return any(role == OTHER and aspect is not Aspect.BORN for role, aspect in self.writes)

    @functools.cached_property
    def chances(self) -> list[str]:
        """The parameters that make a birth less than certain."""
        reals = (each for each in self.optional if sort_of(each) is Holds.REAL and each.default == 1)
        return [each.name for each in reals] if (OTHER, Aspect.BORN) in self.writes else []

    @property
    def guards(self) -> bool:
        """Whether it acts on another effect."""
        return any(each.kind is Holds.EFFECT for each in self.needed)


@functools.lru_cache(maxsize=8)
def catalogue(dialect: Dialect) -> dict[str, Effect]:
    """The usual ones first, and then the simplest. Effects that queue others for later are left out."""
    library = Library(dialect)
    signatures = (each for each in dialect.vocabulary.effects.values() if not each.delays)
    effects = [effect for each in signatures if (effect := _described(library, each))]
    effects.sort(key=lambda each: (not each.is_usual, each.size, len(each.name), each.name))
    return {each.name: each for each in effects}


def _described(library: Library, signature: Signature) -> Effect | None:
    mechanism, classes = library.dialect.mechanisms.effects[signature.name], library.vocabulary.sprite_classes
    parameters = [
        signature.parameters[key] for key in own_parameters(mechanism) if key not in signature.unread
    ]
    needed, optional = (
        tuple(
            each
            for each in parameters
            if (each.required or (each.creates and each.default is not None)) == flag
        )
        for flag in (True, False)
    )
    goods = resource_class(library) or library.still
    types = dict.fromkeys((FIRST, SECOND, OTHER, _NEW), library.still) | {_GOODS: goods}
    types[FIRST] = goods if signature.collects else library.still
    clause = Clause(signature.name).given(**{each.name: _example(each, signature.name) for each in needed})
    partners = [name for name in classes if len(pointers(library, name)) == 1]
    for partner in (None, *partners):
        if partner:
            types[SECOND] = Clause(partner).given(**{pointers(library, partner)[0]: named(OTHER)})
        runnable = library.rule(Theory(types, resources=(_GOODS,)), Rule(FIRST, SECOND, clause))
        if not runnable:
            return None
        statements = [each for body in runnable.staged.bodies for each in walk.statements(body)]
        writes, is_alone = frozenset(_writes(runnable)), not mechanism.sprites.get(SECOND)
        is_usual = signature.name in library.dialect.usual
        effect = Effect(
            signature.name, writes, needed, optional, len(statements), is_alone, is_usual, partner
        )
        if writes or effect.guards:
            return effect
    return None


def _example(parameter: Parameter, effect: str) -> object:
    if parameter.kind in TYPES:
        return named(_NEW if parameter.creates else OTHER)
    return named(_GOODS) if parameter.kind in RESOURCES else effect if parameter.kind is Holds.EFFECT else 1


def _writes(runnable: Runnable) -> Iterator[tuple[str, Aspect]]:
    statements = [each for body in runnable.staged.bodies for each in walk.statements(body)]
    born = {each.sprite for each in statements if isinstance(each, ir.Create)}
    if born:
        yield OTHER, Aspect.BORN
    for each in statements:
        if (
            isinstance(each, ir.Store)
            and each.sprite
            and each.sprite not in born
            and each.field.role in _ASPECTS
        ):
            role = runnable.names.get(each.sprite.kind)
            yield role if role in (FIRST, SECOND) else OTHER, _ASPECTS[each.field.role]


def pointers(library: Library, name: str) -> list[str]:
    """The parameters by which a class that stands still names a type that it does not create."""
    mechanism = library.dialect.mechanisms.sprite_classes[name]
    shared = library.vocabulary.sprite_classes[name].parameters if mechanism.defaults.get("portal") else {}
    parameters = (
        {**own_parameters(mechanism), **shared}.values() if mechanism.defaults.get("is_static") else ()
    )
    return [each.name for each in parameters if each.kind is Holds.TYPE and not each.creates][:1]


def resource_class(library: Library) -> Clause | None:
    """The plainest class that can be collected."""
    classes = library.vocabulary.sprite_classes.values()
    names = [
        each.name
        for each in classes
        if each.is_resource and not any(p.required for p in each.parameters.values())
    ]
    return Clause(min(names, key=len)) if names else None
