"""The decorators that give mechanisms their VGDL names. Keyword-only parameters are the VGDL parameters."""

import functools
import inspect
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from counterplay.ir.language import Function, Vector, staged
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter

_PLAIN = {bool: Holds.BOOL, int: Holds.INT, float: Holds.REAL, str: Holds.TEXT, Vector: Holds.DIRECTION}


@dataclass(frozen=True)
class Declared(Parameter):
    marks: tuple[object, ...] = ()


@functools.cache
def declared_by(source: Callable[..., Any]) -> dict[str, Declared]:
    """The VGDL parameters of a function or a dataclass."""
    found = {}
    for name, parameter in inspect.signature(source).parameters.items():
        if parameter.kind is not parameter.KEYWORD_ONLY and not isinstance(source, type):
            continue
        hint = parameter.annotation
        if typing.get_origin(hint) in (typing.Union, types.UnionType):
            hint = typing.get_args(hint)[0]
        holds, *marks = getattr(hint, "__metadata__", None) or (_PLAIN[hint],)
        required = parameter.default is parameter.empty
        found[name] = Declared(name, holds, None if required else parameter.default, required, tuple(marks))
    return found


@dataclass(frozen=True)
class Mechanism:
    name: str
    function: Callable[..., Any]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Changed defaults, and parameters that the function does not take itself."""
    summary: str = ""
    actions: tuple[str, ...] = ()
    walks: bool = False
    after_effects: Callable[..., Any] | None = None
    batch: Callable[..., Any] | None = None

    def parameters(self, common: type) -> dict[str, Declared]:
        found = declared_by(common) | declared_by(self.function)
        for name, default in self.defaults.items():
            if isinstance(default, Declared):
                found[name] = default
            else:
                known = found.get(name) or Declared(name, _PLAIN[type(default)])
                found[name] = Declared(name, known.kind, default, False, known.marks)
        return found

    def keywords(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in declared_by(self.function)}

    @functools.cached_property
    def sprites(self) -> dict[str, bool]:
        """Which of `first` and `second` an effect takes, and whether it needs each."""
        parameters = inspect.signature(self.function).parameters
        return {
            name: isinstance(parameters[name].annotation, type)
            for name in ("first", "second")
            if name in parameters
        }


SPRITE_CLASSES: dict[str, Mechanism] = {}
EFFECTS: dict[str, Mechanism] = {}
TERMINATIONS: dict[str, Mechanism] = {}
_OPTIONS = ("summary", "actions", "walks", "after_effects", "batch")


def _register(table: dict[str, Mechanism], name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Settings other than the fields of `Mechanism` are defaults of VGDL parameters."""

    def decorate(function: Function) -> Function:
        options = {"summary": " ".join((function.__doc__ or "").split())}
        options |= {key: value for key, value in settings.items() if key in _OPTIONS}
        defaults = {key: value for key, value in settings.items() if key not in _OPTIONS}
        table[name] = Mechanism(name, function, defaults, **options)  # type: ignore[arg-type]
        return staged(function)

    return decorate


def sprite_class(name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Register `update(world, me, ...)`."""
    return _register(SPRITE_CLASSES, name, **settings)


def avatar(name: str, actions: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Register `step(world, me, keys, ...)`, with its actions in the order that agents see."""
    settings = {"speed": 1.0, "is_avatar": True, **settings}
    return _register(SPRITE_CLASSES, name, actions=tuple(actions.split()), **settings)


def effect(name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Register `apply(world, first, second, ...)`.

    It takes only the sprites that it uses, and annotates as optional those that it can do without.
    It returns `Gates` if its score or counters depend on what happened.
    """
    return _register(EFFECTS, name, **settings)


def termination(name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Register `holds(world, ...)`."""
    return _register(TERMINATIONS, name, **settings)
