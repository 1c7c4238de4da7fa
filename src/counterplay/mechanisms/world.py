"""The world as mechanisms see it: its variables, and the steps that are primitives of the IR."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

from counterplay.ir import nodes as ir
from counterplay.ir.builder import Builder, SpriteLoop
from counterplay.ir.expressions import widen
from counterplay.ir.language import Place, Point, lift, operate
from counterplay.ir.noise import text_key
from counterplay.mechanisms.kinds import COMPASS, Kind
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import Rule
from counterplay.mechanisms.state import Globals, Sprite

Kinds = Kind | Iterable[Kind]
_NO_LINEAGE = ir.Const(0, ir.Type.KEY)


@dataclass(frozen=True)
class Scene:
    """Whose turn it is. Draws and births are keyed by this."""

    rule: Rule | None = None
    site: str = ""
    actor: Sprite | None = None
    partner: Sprite | None = None
    walking: tuple[Kind, ...] = ()
    """The kinds whose lists the reference is iterating over, and so cannot add to."""
    at_edge: bool = False
    forgives: bool = False
    """Whether the reference ignores an error here."""
    is_before_pushes: bool = False
    """Whether no sprite can have a pusher yet."""
    living: tuple[Sprite, ...] = ()
    """Those that are known to be alive as the effect starts."""


def _possible(kinds: Kinds) -> list[Kind]:
    return [kind for kind in ([kinds] if isinstance(kinds, Kind) else kinds) if kind.can_exist]


class World(Globals):
    """What a mechanism sees of a game beyond its own sprites: the time, the scores, the screen and chance."""

    def __init__(self, book: Rulebook, builder: Builder) -> None:
        self.book = book
        self.scene = Scene()
        self.misread: dict[str, dict[tuple[str, ir.Value, str], None]] = defaultdict(dict)
        self.requests: dict[Kind, dict[int, Kind]] = defaultdict(dict)
        """By parent and occurrence, the types that updates have asked for, in a dialect where births wait."""
        self._builder, self._offers_sprites = builder, False

    @property
    def line(self) -> int:
        return self._builder.line

    @property
    def current_rule(self) -> Rule:
        assert self.scene.rule is not None
        return self.scene.rule

    @contextmanager
    def within(self, *, line: int | None = None, **changes: Any) -> Iterator[None]:
        saved = self.scene, self._builder.line
        self.scene = replace(self.scene, **changes)
        self._builder.line = self.line if line is None else line
        yield
        self.scene, self._builder.line = saved

    def sprites(self, kinds: Kinds, *, before: int | None = None) -> Iterable[Sprite]:
        """The sprites of exactly these kinds, oldest first, with those killed in this tick."""
        bound = None if before is None else lift(before)
        loop = SpriteLoop(
            [Sprite(kind) for kind in _possible(kinds)],
            lambda arms: [ir.ForEach(arm.sprite, arm.body, bound) for arm in arms],
        )
        return cast(Iterable[Sprite], loop)

    def touching(
        self, subject: Sprite, position: Point, size: Point, kinds: Kinds, *, before: int | None = None
    ) -> Iterable[Sprite]:
        """Those of `sprites(kinds)`, other than the subject, that overlap a box now."""
        bound = None if before is None else lift(before)
        loop = SpriteLoop(
            [Sprite(kind) for kind in _possible(kinds)],
            lambda arms: [ir.ForTouching(subject.local, lift(position), lift(size), tuple(arms), bound)],
        )
        return cast(Iterable[Sprite], loop)

    def population(self, kinds: Kinds) -> int:
        """How many sprites `sprites(kinds)` gives."""
        total: Any = 0
        for kind in _possible(kinds):
            total = operate("add", total, ir.Population(kind.name))
        return total

    def allocate(
        self, kind: Kind, parent: int | None, tag: int, succeeds: Sprite | None = None, **values: object
    ) -> Sprite:
        sprite = Sprite(kind, "new")
        fields = tuple((getattr(sprite, name).field, lift(value)) for name, value in values.items())
        lineage = _NO_LINEAGE if parent is None else lift(parent)
        self._builder.emit(
            ir.Create(
                sprite.local, fields, lineage, lift(tag), self.line, succeeds.local if succeeds else None
            )
        )
        return sprite

    def birth_tag(self, occurrence: int, *, hashed: bool = False) -> int:
        """Tells this birth from the parent's others in the tick. In its own update, a count is enough."""
        if not self.scene.site and not hashed:
            return occurrence
        partner = self.scene.partner.lineage if self.scene.partner else _NO_LINEAGE
        return operate("tag", ir.Const(text_key(self.scene.site), ir.Type.KEY), partner, occurrence)

    def store(self, variable: Place, value: object) -> None:
        """Assign to a variable that is chosen at compile time."""
        self._builder.store(variable, value)

    def sweep(self) -> None:
        self._builder.emit(ir.Sweep())

    def fault(self, message: str) -> None:
        self._builder.emit(ir.Fault(message, self.line))

    def misreads(self, sprite: Sprite, field: str, value: ir.Value, instead: str) -> None:
        """Declare that in its own turn the sprite takes a value for another, so that no one sets it."""
        if sprite is self.scene.actor and not self.scene.rule:
            self.misread[sprite.kind.name][field, value, instead] = None

    def fire(self) -> None:
        actor, partner = self.scene.actor, self.scene.partner
        self._builder.emit(
            ir.Fire(self.line, actor.local if actor else None, partner.local if partner else None)
        )

    def flip(self, label: str, probability: float, *, bits: int = 53, seeded: bool = True) -> bool:
        """True with a probability."""
        if not isinstance(probability, int | float):
            chance = widen(lift(probability))
            return self._draw(label, ir.Law.FLIP, chance, bits=bits, seeded=seeded, is_open=True)
        if 0 < probability < 1:
            return self._draw(label, ir.Law.FLIP, probability=probability, bits=bits, seeded=seeded)
        if seeded:
            self._builder.emit(ir.Skip(1 if bits == 24 else 2))
        return probability >= 1

    def uniform(self, label: str, options: int, *, seeded: bool = True, labels: tuple[str, ...] = ()) -> int:
        """An int below a number that is known at compile time."""
        if options > 1:
            return self._draw(label, ir.Law.UNIFORM, options=options, seeded=seeded, labels=labels)
        if seeded:
            self._builder.emit(ir.Skip(1))
        return 0

    def offer(self, value: int, identity: Sprite | None = None) -> None:
        self._offers_sprites = identity is not None
        self._builder.emit(ir.Offer(lift(value), identity.local if identity else None))

    def pick(self, label: str) -> int:
        """One of the values offered, or -1, with no draw, if there are none."""
        if self._offers_sprites:
            return self._draw(label, ir.Law.OFFERED, among_sprites=True)
        return self._draw(label, ir.Law.OFFERED, labels=COMPASS)

    def _draw(self, label: str, law: ir.Law, chance: ir.Expr | None = None, **details: Any) -> Any:
        actor, partner = self.scene.actor, self.scene.partner
        assert actor is not None, "only a sprite's update, or an effect on a sprite, can draw"
        site = ir.Site(
            label, text_key(f"{self.scene.site}/{label}"), law, actor.kind.name, self.line, **details
        )
        target = ir.Local(label, ir.Type.BOOL if law is ir.Law.FLIP else ir.Type.INT)
        self._builder.emit(ir.Draw(target, site, actor.local, partner.local if partner else None, chance))
        return target
