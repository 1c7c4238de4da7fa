"""Which of the parameters that a mechanism accepts it never reads, found from the mechanisms' own code.

GVGAI accepts whatever field a Java class has inherited, such as `prob` on `killSprite`, and so must we.
A parameter counts as read if any code that can run on the mechanism's line mentions it.
"""

import dis
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType

from counterplay.mechanisms import interactions, kinds, level, rulebook, services, tick
from counterplay.mechanisms.declarations import Mechanism, Mechanisms, declared_by
from counterplay.mechanisms.state import STARTS_AS

_OURS = f"{__package__}."
_ENGINE = (interactions, kinds, level, rulebook, services, tick)


def unread_parameters(mechanism: Mechanism, common: type, among: Mechanisms) -> frozenset[str]:
    """`common` has the parameters that all mechanisms of its sort accept."""
    arguments = declared_by(mechanism.function).keys()
    read = _mentioned(_parts(mechanism)) | (arguments & _locals_read(mechanism.function.__code__))
    read |= (arguments | declared_by(common).keys()) & _mentioned_elsewhere(common, among)
    if issubclass(common, kinds.Looks):
        read |= declared_by(kinds.Looks).keys()
    return frozenset(mechanism.parameters(common).keys() - read)


def unread_arguments(mechanism: Mechanism) -> frozenset[str]:
    """For a dialect that accepts no idle parameter but those that an effect's own function ignores."""
    arguments = declared_by(mechanism.function).keys() if mechanism.sprites else set()
    return frozenset(arguments - _locals_read(mechanism.function.__code__))


def _parts(mechanism: Mechanism) -> list[Callable[..., object]]:
    return [each for each in (mechanism.function, mechanism.batch, mechanism.after_effects) if each]


@functools.lru_cache(maxsize=32)
def _mentioned_elsewhere(common: type, among: Mechanisms) -> set[str]:
    """By the engine and, since they can act on a sprite of any class, by the effects."""
    members = [(module, each) for module in _ENGINE for each in vars(module).values()]
    members += [
        (module, getattr(method, "fget", method))
        for module, each in members
        if inspect.isclass(each)
        for method in vars(each).values()
    ]
    functions: list[Callable[..., object]] = [
        each
        for module, each in members
        if inspect.isfunction(each) and each.__code__.co_filename == module.__file__
    ]
    if common is kinds.Traits:
        functions += [part for effect in among.effects.values() for part in _parts(effect)]
    return _mentioned(functions)


def _mentioned(functions: Iterable[Callable[..., object]]) -> set[str]:
    """The attributes and keys in these functions and in all that they call."""
    reached, names = list(functions), set[str]()
    for function in reached:
        own, called = _contents(function)
        names |= own
        reached += [each for each in called if each not in reached]
    return names | {parameter for variable, parameter in STARTS_AS.items() if variable in names}


@functools.cache
def _contents(function: FunctionType) -> tuple[set[str], list[FunctionType]]:
    names = set(_names_in(function.__code__))
    found = filter(inspect.isfunction, map(function.__globals__.get, names))
    return names, [each for each in found if getattr(each, "is_staged", each.__module__.startswith(_OURS))]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str):
            yield constant


@functools.cache
def _locals_read(code: CodeType) -> set[str]:
    # From Python 3.13 on, one instruction can load two.
    loads = (each.argval for each in dis.get_instructions(code) if "LOAD_FAST" in each.opname)
    return {name for load in loads for name in (load if isinstance(load, tuple) else (load,))} | {
        *code.co_cellvars
    }
