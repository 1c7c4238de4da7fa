"""Files of users' own mechanisms."""

import hashlib
import inspect
import re
import sys
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import ModuleType

from counterplay._support.files import StrPath, read_text
from counterplay.errors import MechanismError
from counterplay.ir.language import staged
from counterplay.ir.syntax import SOURCE, located
from counterplay.mechanisms.declarations import Mechanism, Mechanisms, declared_by
from counterplay.mechanisms.state import Sprite

_MAX_BYTES = 1_000_000
_SPRITES = ("first", "second")


@dataclass(frozen=True)
class MechanismFile:
    """It holds its text, so that a worker needs no copy of the file, and a later edit changes no model."""

    path: str
    source: str

    @classmethod
    def read(cls, path: StrPath) -> "MechanismFile":
        """Nothing is run until its mechanisms are asked for."""
        text = read_text(path, max_bytes=_MAX_BYTES).removeprefix("\ufeff")
        return cls(str(path), re.sub(r"\r\n?", "\n", text))

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    @cached_property
    def module(self) -> ModuleType:
        """The file is run once for each time that it is read."""
        return _run(self)

    @property
    def mechanisms(self) -> Mechanisms:
        return Mechanisms().including(self.module)

    def __reduce__(self) -> tuple[object, ...]:
        return _received, (self.path, self.source)


@lru_cache(maxsize=16)
def _received(path: str, source: str) -> MechanismFile:
    """A worker gets a model with each job, and runs its file only for the first."""
    return MechanismFile(path, source)


def _run(file: MechanismFile) -> ModuleType:
    module = ModuleType(f"mechanisms_{file.digest[:16]}")
    vars(module).update({"__file__": file.path, SOURCE: file.source})
    sys.modules[module.__name__] = module
    try:
        exec(compile(file.source, file.path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        raise located(error, file.path, file.source, getattr(error, "lineno", None) or 1) from error
    # A helper that ran as plain Python would be handed expressions, and go wrong in silence.
    for each in vars(module).values():
        if inspect.isfunction(each) and each.__globals__ is vars(module):
            staged(each)
    found = Mechanisms().including(module)
    if not list(found):
        raise MechanismError(
            f"{file.path}: error: it declares no mechanism: mark a function with @effect, @sprite_class, "
            "@avatar or @termination"
        )
    for table, mechanisms in vars(found).items():
        for mechanism in (each for each in mechanisms.values() if each.function.__globals__ is vars(module)):
            try:
                _check(table, mechanism)
            except (TypeError, NameError) as error:
                raise located(
                    error, file.path, file.source, mechanism.function.__code__.co_firstlineno
                ) from None
    return module


def _check(table: str, mechanism: Mechanism) -> None:
    parameters = inspect.signature(mechanism.function).parameters.values()
    given = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]
    if table == "effects":
        wanted, fits = "world, first, second", bool(given) and set(given[1:]) <= set(_SPRITES)
    else:
        wanted = (
            "world" if table == "terminations" else "world, me, keys" if mechanism.actions else "world, me"
        )
        fits = len(given) == len(wanted.split())
    if not fits:
        raise TypeError(f"write its arguments as ({wanted}, *, ...), with its VGDL parameters after the star")
    declared_by(mechanism.function)
    for name in mechanism.keeps:
        if name in vars(Sprite) or name in ("kind", "local", "traits", "own"):
            raise TypeError(f"every sprite already has a field {name!r}: give yours another name")
