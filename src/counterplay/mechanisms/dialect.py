"""A dialect of VGDL: what one engine means by a game's text."""

import hashlib
import inspect
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from counterplay.errors import CounterplayError, LimitError, MechanismError
from counterplay.ir import nodes as ir
from counterplay.ir.passes import optimise
from counterplay.ir.verifier import InvalidProgram, verify
from counterplay.mechanisms import program
from counterplay.mechanisms.declarations import Mechanism, Mechanisms
from counterplay.mechanisms.own_files import MechanismFile
from counterplay.mechanisms.parameters import Place
from counterplay.mechanisms.rulebook import Limits, Rulebook
from counterplay.mechanisms.tick import Stage
from counterplay.mechanisms.usage import unread_arguments, unread_parameters
from counterplay.vgdl import Game
from counterplay.vgdl.vocabulary import BuiltIn, PythonSyntax, Signature, Vocabulary

MOST_TICKS = 1_000_000
OUR_LIMITS = Limits(last_tick=9_999, log=2**31 - 1, is_ours=True)
"""For an engine that has none."""


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    mechanisms: Mechanisms
    tick: Callable[[Any], Iterable[Stage]]
    """It is given a `book`."""
    services: Callable[[], Iterable[Stage]]
    limits: Limits
    built_in: Mapping[str, BuiltIn] = field(default_factory=dict)
    foreign: frozenset[str] = frozenset()
    """Names that only other dialects have."""
    usual: frozenset[str] = frozenset()
    """The classes and effects that most lines of most games have. A learner expects them."""
    digest: str = ""
    """Of the source of the mechanisms that were added to it. The code cache's key has that of the rest."""
    book: type[Rulebook] = Rulebook
    python: PythonSyntax | None = None
    """None for GVGAI's syntax."""
    files: tuple[MechanismFile, ...] = ()
    """Those of the user's own mechanisms."""
    base: "Dialect | None" = None
    """What it is without them."""

    def including(self, *sources: ModuleType | Callable[..., Any]) -> "Dialect":
        """With the mechanisms that these functions or modules declare."""
        digest = hashlib.sha256(self.digest.encode())
        for source in sources:
            # A function may call anything else in its file.
            digest.update(source.__name__.encode() + Path(inspect.getfile(source)).read_bytes())
        return replace(self, mechanisms=self.mechanisms.including(*sources), digest=digest.hexdigest())

    def with_files(self, files: tuple[MechanismFile, ...]) -> "Dialect":
        if not files:
            return self
        digest = hashlib.sha256("".join([self.digest, *(each.digest for each in files)]).encode()).hexdigest()
        mechanisms = self.mechanisms.including(*(each.module for each in files))
        return replace(
            self, mechanisms=mechanisms, digest=digest, files=(*self.files, *files), base=self.base or self
        )

    def limited_to(self, ticks: int) -> "Dialect":
        """With a game cut off after so many ticks."""
        if not self.limits.is_ours:
            raise CounterplayError(
                f"{self.name} ends every game after {self.limits.ticks:,} ticks: gvgai-gym has its rules "
                "with a limit that can be set"
            )
        if not hasattr(ticks, "__index__") or isinstance(ticks, bool) or not 1 <= ticks <= MOST_TICKS:
            raise LimitError(f"the limit on ticks is a whole number from 1 to {MOST_TICKS:,}, not {ticks!r}")
        limits = replace(self.limits, last_tick=operator.index(ticks) - 1)
        return self if limits == self.limits else replace(self, limits=limits)

    @property
    def has_stream(self) -> bool:
        """Whether its engine draws from GVGAI's generator, so that `gvgai` noise means something."""
        return self.python is None

    @property
    def record(self) -> dict[str, Any]:
        """What a stored episode, dataset or screening says of it."""
        limit = {"tick_limit": self.limits.ticks} if self.limits.is_ours else {}
        files = [{"file": each.name, "sha256": each.digest} for each in self.files]
        return {"dialect": self.name, **limit, **({"mechanisms": files} if files else {})}

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A user's functions are in no module that a worker could import, so it gets their text."""
        if self.base:
            return Dialect.with_files, (replace(self.base, limits=self.limits), self.files)
        return super().__reduce_ex__(protocol)

    def rulebook(self, game: Game, opened: Collection[Place] = ()) -> Rulebook:
        return self.book(game, self.mechanisms, self.limits, opened)

    def stage(self, book: Rulebook) -> ir.Program:
        """A game's rules as IR, without what its constants make pointless."""
        staged = optimise(program.stage(book, self.tick(book), self.services()))
        try:
            if self.files:
                verify(staged)
        except InvalidProgram as error:
            paths = " or ".join(each.path for each in self.files)
            raise MechanismError(f"{paths}: error: {': '.join(str(error).split(': ')[:2])}") from error
        return staged

    @property
    def vocabulary(self) -> Vocabulary:
        """Every name that a game may use, read from the mechanisms' signatures."""
        classes, effects, terminations = _signatures(self.mechanisms, self.book.common, self.python is None)
        return Vocabulary(classes, effects, terminations, self.built_in, self.foreign, self.python)


class _Signatures(Mapping[str, Signature]):
    """Each is read when it is first wanted: a game uses few, and all of them would slow a command's start."""

    def __init__(self, table: Mapping[str, Mechanism], *context: Any) -> None:
        self._table, self._read = table, cache(lambda name: _signature(table[name], *context))

    def __getitem__(self, name: str) -> Signature:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._table))

    def __len__(self) -> int:
        return len(self._table)


@lru_cache(maxsize=32)
def _signatures(mechanisms: Mechanisms, commons: tuple[type, ...], inherits: bool) -> list[_Signatures]:
    return [
        _Signatures(table, common, mechanisms, inherits)
        for table, common in zip(vars(mechanisms).values(), commons, strict=True)
    ]


def _signature(mechanism: Mechanism, common: type, among: Mechanisms, inherits: bool) -> Signature:
    """In GVGAI a mechanism `inherits` many parameters that it never reads."""
    parameters = mechanism.parameters(common)
    return Signature(
        mechanism.name,
        {name: each for name, each in parameters.items() if name not in mechanism.quirks.lacks},
        mechanism.summary,
        is_avatar=bool(mechanism.actions),
        unread=unread_parameters(mechanism, common, among) if inherits else unread_arguments(mechanism),
        quirks=mechanism.quirks,
        delays=mechanism.delays,
        collects=mechanism.collects,
        walks=mechanism.walks,
        is_resource=mechanism.defaults.get("is_resource", False),
    )
