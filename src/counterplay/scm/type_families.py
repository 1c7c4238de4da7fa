"""Naming several types at once, by a common ancestor."""

from collections.abc import Collection, Iterable

from counterplay.vgdl import Game


class TypeFamilies:
    def __init__(self, game: Game, kinds: Collection[str]) -> None:
        """Only these kinds count as members."""
        types = game.types
        self._names = {
            frozenset(
                each for each in kinds if each in types and name in (each, *types[each].ancestors)
            ): name
            for name in types
        }

    def name(self, kinds: Collection[str]) -> str | None:
        """The type that stands for exactly these kinds."""
        return next(iter(kinds)) if len(kinds) == 1 else self._names.get(frozenset(kinds))

    def abbreviated(self, kinds: Iterable[str]) -> list[str]:
        """The kinds, with each whole family under its name."""
        names = {kind: kind for kind in kinds}
        for members in sorted(self._names, key=len):
            if len(members) > 1 and members <= names.keys():
                names |= dict.fromkeys(members, self._names[members])
        return list(dict.fromkeys(names.values()))
