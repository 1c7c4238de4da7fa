"""A theory as VGDL that a person would write: with families, shared lines, and the names that were shown."""

import itertools
import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from counterplay.learn import syntax
from counterplay.learn.endings import nests
from counterplay.learn.frames import Frame
from counterplay.learn.theory import Clause, Rule, Theory, Types
from counterplay.mechanisms.dialect import Dialect
from counterplay.vgdl.level_reader import usual_block_size
from counterplay.vgdl.vocabulary import Vocabulary

_CHARACTERS = string.ascii_lowercase + string.digits + string.ascii_uppercase + "+-*/%&@$!?^~_|:;,<()[]{}"
_NOT_SHARED = ("singleton",)
"""On a family's line it would mean something else."""
_EMPTY = " "
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]|[0-9]+")


def header_for(dialect: Dialect, frames: Sequence[Frame]) -> str:
    """A game's first line. It gives the size of a cell, unless the levels would have that size anyway."""
    block, python = frames[0].block, dialect.python
    if python:
        return f"# Compile with --dialect {dialect.name}\nBasicGame" + (
            "" if python.block_size else f" block_size={block}"
        )
    is_usual = all(each.block == usual_block_size(each.width, each.height) for each in frames)
    return "BasicGame" + ("" if is_usual else f" square_size={block}")


class Legend:
    """A character for each stack of types that a level has in a cell."""

    def __init__(self, frames: Sequence[Frame], spelt: Mapping[str, str], avatars: Types) -> None:
        self._frames = frames
        stacks = Counter(stack for frame in frames for stack in self._stacks(frame).values())
        self.characters: dict[Types, str] = {}
        for stack, _ in stacks.most_common():
            top = max(stack, key=lambda kind: -sum(stacks[each] for each in stacks if kind in each))
            is_ground = len(stack) == 1 and sum(stack[0] in each for each in stacks) > 1
            wishes = "A" * bool(set(stack) & set(avatars)) + "." * is_ground + spelt[top][0].lower()
            spare = itertools.chain(wishes, _CHARACTERS, map(chr, itertools.count(0xC0)))
            self.characters[stack] = next(each for each in spare if each not in self.characters.values())

    @staticmethod
    def _stacks(frame: Frame) -> dict[tuple[int, int], Types]:
        stacks: dict[tuple[int, int], Types] = {}
        for look in frame.sprites.values():
            cell = look.position[0] // frame.block, look.position[1] // frame.block
            stacks[cell] = (*stacks.get(cell, ()), look.kind)
        return stacks

    def levels(self) -> list[str]:
        """The different levels that episodes began on."""
        texts = []
        for frame in self._frames:
            stacks = self._stacks(frame)
            rows = (
                "".join(self.characters.get(stacks.get((x, y), ()), _EMPTY) for x in range(frame.width))
                for y in range(frame.height)
            )
            texts.append("\n".join(rows) + "\n")
        return list(dict.fromkeys(texts))


class Writer:
    def __init__(
        self, theory: Theory, vocabulary: Vocabulary, spelt: Mapping[str, str], families: Sequence[Types] = ()
    ) -> None:
        """`families` are used where they fit among those that the theory's lines need."""
        self._theory, self._words = theory, vocabulary
        used = [(each, vocabulary.sprite_classes[each.name]) for each in theory.types.values()]
        used += [(each.effect, vocabulary.effects[each.effect.name]) for each in theory.rules]
        used += [(each, vocabulary.terminations[each.name]) for each in theory.endings]
        self._families: list[Types] = []
        for family in (*syntax.families_named(used), tuple(sorted(theory.avatars)), *families):
            if (
                len(family) > 1
                and family not in self._families
                and all(nests(family, each) for each in self._families)
            ):
                self._families.append(family)
        self._families.sort(key=len, reverse=True)
        self._names: dict[Types, str] = {(kind,): name for kind, name in spelt.items()}
        for family in self._families:
            self._names[family] = self._family_name(family)

    def _family_name(self, family: Types) -> str:
        members = [self._names[(each,)] for each in family]
        words = [_WORD.findall(each) for each in members]
        prefix = "".join(_common_start(words))
        suffix = "".join(reversed(_common_start([each[::-1] for each in words])))
        classes = {self._theory.types[each].name for each in family}
        plain = classes.pop().lower() + "s" if len(classes) == 1 else "group"
        wishes = ["avatar", "player"] if set(family) == set(self._theory.avatars) else []
        wishes += [
            each
            for each in (prefix, suffix)
            if len(each) > 2
            and each.isalpha()
            and each.islower()
            and each not in (*self._words.built_in, "true", "false")
        ]
        numbered = (f"{plain}{number}" for number in itertools.count(2))
        return next(
            each for each in itertools.chain(wishes, [plain], numbered) if each not in self._names.values()
        )

    def spell(self, names: Types) -> str:
        return self._names.get(tuple(names), names[0])

    def rule(self, rule: Rule) -> str:
        return syntax.rule_text(rule, self._words.effects, self.spell)

    def type(self, kind: str, clause: Clause) -> str:
        return f"{self.spell((kind,))} > {self._clause(clause, self._words.sprite_classes)}"

    def ending(self, clause: Clause) -> str:
        return self._clause(clause.given(win=bool(clause.get("win"))), self._words.terminations)

    def _clause(self, clause: Clause, signatures: Mapping) -> str:
        return syntax.clause_text(clause, signatures, self.spell)

    def text(
        self,
        mapping: Mapping[str, Types],
        header: str = "BasicGame",
        notes: Mapping[object, str] | None = None,
        *,
        shares_lines: bool = True,
    ) -> str:
        """`notes` are comments, by rule or termination."""
        notes = notes or {}

        def noted(line: str, key: object) -> str:
            return f"{line}  # {notes[key]}" if key in notes else line

        sections = {
            "SpriteSet": list(self._tree(self._order(), self._families, None)),
            "LevelMapping": [
                f"{key} > {' '.join(self.spell((each,)) for each in stack)}" for key, stack in mapping.items()
            ],
            "InteractionSet": [noted(*each) for each in self._interactions(notes)]
            if shares_lines
            else list(map(self.rule, self._theory.rules)),
            "TerminationSet": [noted(self.ending(each), each) for each in self._theory.endings],
        }
        return syntax.game_text(header, sections)

    def _order(self) -> list[str]:
        """Types are updated from the last to the first, so an early child stands before its parent."""
        types, avatars = self._theory.types, self._theory.avatars

        def follows(one: str, other: str) -> bool:
            late = self._theory.late
            return (other in types[one].names and other not in late) or (
                one in late and one in types[other].names
            )

        def depth(kind: str, above: Types = ()) -> int:
            children = [each for each in types if follows(kind, each) and each not in (*above, kind)]
            return 1 + max((depth(each, (*above, kind)) for each in children), default=0)

        if self._words.python:
            return sorted(types, key=lambda kind: kind not in avatars)
        return sorted(types, key=lambda kind: (kind in avatars, depth(kind) if kind not in avatars else 0))

    def _tree(self, kinds: Sequence[str], families: Sequence[Types], shared: Clause | None) -> Iterator[str]:
        done: set[str] = set()
        for kind in (each for each in kinds if each not in done):
            family = next((each for each in families if kind in each), (kind,))
            done.update(family)
            clauses = [self._theory.types[each] for each in family]
            own = clauses[0] if len(family) == 1 else _common(clauses)
            words = [] if shared or not own else [own.name]
            if own:
                new = Clause(
                    own.name,
                    tuple(each for each in own.parameters if not shared or each not in shared.parameters),
                )
                words += syntax.settings_text(new, self._words.sprite_classes[own.name], self.spell)
            yield " ".join([self.spell(family), ">", *words])
            if len(family) > 1:
                inner = [each for each in families if set(each) < set(family)]
                yield from (
                    f"    {line}"
                    for line in self._tree([each for each in kinds if each in family], inner, own)
                )

    def _interactions(self, notes: Mapping[object, str]) -> Iterator[tuple[str, Rule | None]]:
        """Neighbours with one effect share lines."""
        for effect, run in itertools.groupby(self._theory.rules, lambda each: each.effect):
            seconds: dict[str, list[str]] = {}
            for rule in run:
                seconds.setdefault(rule.first, []).append(rule.second)
            done: set[str] = set()
            for first in (each for each in seconds if each not in done):
                alike = [
                    each for each in seconds if each not in done and set(seconds[each]) == set(seconds[first])
                ]
                firsts = next(each for each in self._covered(alike) if first in each)
                done.update(firsts)
                partners = " ".join(map(self.spell, self._covered(seconds[first])))
                rules = [Rule(one, other, effect) for one in firsts for other in seconds[first]]
                line = f"{self.spell(firsts)} {partners} > {self._clause(effect, self._words.effects)}"
                yield line, rules[0] if all(each in notes for each in rules) else None

    def _covered(self, kinds: Sequence[str]) -> list[Types]:
        """The same types, as few families."""
        whole = [each for each in self._families if set(each) <= set(kinds)]
        return list(dict.fromkeys(next((each for each in whole if kind in each), (kind,)) for kind in kinds))


def _common_start(names: Sequence[Sequence[str]]) -> list[str]:
    """The words that they all start with, in lower case."""
    columns = ({word.lower() for word in column} for column in zip(*names, strict=False))
    return [column.pop() for column in itertools.takewhile(lambda column: len(column) == 1, columns)]


def _common(clauses: Sequence[Clause]) -> Clause | None:
    if len({each.name for each in clauses}) > 1:
        return None
    shared = (each for each in clauses[0].parameters if all(each in other.parameters for other in clauses))
    return Clause(clauses[0].name, tuple(each for each in shared if each[0] not in _NOT_SHARED))
