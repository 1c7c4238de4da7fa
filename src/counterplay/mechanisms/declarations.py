"""The decorators that give mechanisms their VGDL names. Keyword-only parameters are the VGDL parameters."""

import functools
import inspect
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from counterplay.ir.language import Function, Vector, staged
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter, Quirks

CREATED = "created"
CREATED_WITH_FAMILY = "created with its family"
SHAPING = "read as the rules are laid out, so that each value is compiled"
AT_BIRTH = "read only as a sprite or a timer is made"
OF_THE_TYPE = "one value for all the sprites of a type"
PER_PLAYER, PER_COUNTER = "a list of whole numbers by player", "a list of whole numbers by counter"
COUNTED = "a real that is mostly whole, and is then held as an int"
WON_BY = "a list of truth values by player"

_PLAIN = {bool: Holds.BOOL, int: Holds.INT, float: Holds.REAL, str: Holds.TEXT, Vector: Holds.DIRECTION}


@dataclass(frozen=True)
class Declared(Parameter):
    marks: tuple[object, ...] = ()


@functools.cache
def declared_by(source: Callable[..., Any]) -> dict[str, Declared]:
    """The VGDL parameters of a function or a dataclass."""
    found = {}
    for name, parameter in inspect.signature(source, eval_str=True).parameters.items():
        if parameter.kind is not parameter.KEYWORD_ONLY and not isinstance(source, type):
            continue
        hint = type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
        if typing.get_origin(hint) in (typing.Union, types.UnionType):
            hint = typing.get_args(hint)[0]
        if not hasattr(hint, "__metadata__") and hint not in _PLAIN:
            raise TypeError(
                f"annotate `{name}` as int, float, bool, str, Vector, Resource, Target or Offspring"
            )
        holds, *marks = getattr(hint, "__metadata__", None) or (_PLAIN[hint],)
        required = parameter.default is parameter.empty
        default = None if required else parameter.default
        found[name] = Declared(name, holds, default, required, CREATED in marks, tuple(marks))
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
    keeps: Mapping[str, Any] = field(default_factory=dict)
    """Fields of its own that any sprite may have: by name, a starting value or a `Variable`."""
    quirks: Quirks = field(default_factory=Quirks)
    delays: bool = False
    collects: bool = False
    shape: str = ""
    """How its sprites are drawn, where their parameters do not tell."""
    opens_itself: bool = False
    """Whether a class's own function starts its update, by noting where the sprite is."""
    expires: bool = False
    """Whether a class's sprites leave by age, which py-vgdl tells from a kill."""
    sweeps: tuple[int, ...] = ()
    """Which of infer-vgdl's four sweeps over the rules run an effect, if not the last alone."""
    pushes: bool = False
    """Whether an effect makes either sprite the other's pusher."""
    clones: bool = False
    """Whether an effect makes sprites of the type that the first sprite's `name` gives."""

    def parameters(self, common: type) -> dict[str, Declared]:
        found = declared_by(common) | declared_by(self.function)
        for name, default in self.defaults.items():
            if isinstance(default, Declared):
                found[name] = default
            else:
                known = found.get(name) or Declared(name, _PLAIN[type(default)])
                found[name] = replace(known, default=default, required=False)
        return found

    def keywords(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in declared_by(self.function)}

    @functools.cached_property
    def sprites(self) -> dict[str, bool]:
        """Which of `first` and `second` an effect takes, and whether it needs each."""
        parameters = inspect.signature(self.function, eval_str=True).parameters
        return {
            name: isinstance(parameters[name].annotation, type)
            for name in ("first", "second")
            if name in parameters
        }


@dataclass(frozen=True, eq=False)
class Mechanisms:
    """Each table is by VGDL name."""

    sprite_classes: Mapping[str, Mechanism] = field(default_factory=dict)
    effects: Mapping[str, Mechanism] = field(default_factory=dict)
    terminations: Mapping[str, Mechanism] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Mechanism]:
        return (each for table in vars(self).values() for each in table.values())

    def including(self, *sources: types.ModuleType | Callable[..., Any]) -> "Mechanisms":
        """With those that these functions or modules declare, each in the place of any of its name."""
        tables = {name: dict(table) for name, table in vars(self).items()}
        for source in sources:
            for member in vars(source).values() if inspect.ismodule(source) else (source,):
                for table, mechanism in getattr(member, "declares", ()) if inspect.isfunction(member) else ():
                    tables[table][mechanism.name] = mechanism
        return Mechanisms(**tables)


_OPTIONS = {each.name for each in fields(Mechanism)} - {"name", "function", "defaults"}


def _declare(table: str, name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Settings other than the fields of `Mechanism` are defaults of VGDL parameters."""

    if not isinstance(name, str):
        raise TypeError('give the decorator its name in VGDL, as in @effect("swapHealth")')

    def decorate(function: Function) -> Function:
        options = {"summary": " ".join((function.__doc__ or "").split())}
        options |= {key: value for key, value in settings.items() if key in _OPTIONS}
        defaults = {key: value for key, value in settings.items() if key not in _OPTIONS}
        mechanism = Mechanism(name, function, defaults, **options)  # type: ignore[arg-type]
        function.__dict__.setdefault("declares", []).append((table, mechanism))
        return staged(function)

    return decorate


def sprite_class(name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Declare `update(world, me, ...)`."""
    return _declare("sprite_classes", name, **settings)


def avatar(name: str, actions: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Declare `step(world, me, keys, ...)`, with its actions in the order that agents see."""
    settings = {"speed": 1.0, "is_avatar": True, "quirks": Quirks(may_be_undefined=("ammo",)), **settings}
    return _declare("sprite_classes", name, actions=tuple(actions.split()), **settings)


def effect(name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Declare `apply(world, first, second, ...)`.

    It takes only the sprites that it uses, and annotates as optional those that it can do without.
    It returns `Gates` if its score or counters depend on what happened.
    """
    return _declare("effects", name, **settings)


def termination(name: str, /, **settings: Any) -> Callable[[Function], Function]:
    """Declare `holds(world, ...)`."""
    return _declare("terminations", name, **settings)
