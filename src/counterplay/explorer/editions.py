"""A served game, and the versions of it that a page makes by changing its text or its level."""

from functools import lru_cache
from typing import NamedTuple

from counterplay import vgdl
from counterplay.errors import LimitError
from counterplay.model import Model

MAX_GAME_CHARACTERS = 50_000
MAX_LEVEL_CELLS = 20_000
_EDITIONS_KEPT = 8


class Texts(NamedTuple):
    """None stands for the text that the server was started with."""

    game: str | None = None
    level: str | None = None


class Edition(NamedTuple):
    model: Model | None
    """None if either text has an error."""
    of_game: tuple[vgdl.Diagnostic, ...]
    of_level: tuple[vgdl.Diagnostic, ...] = ()

    def playable(self) -> Model:
        if self.model is None:
            raise vgdl.VgdlError([*self.of_game, *self.of_level])
        return self.model


class Editions:
    """An edit is only ever text. The dialect, and so every mechanism, stays that of the original."""

    def __init__(self, original: Model) -> None:
        self._original = original
        self.of = lru_cache(_EDITIONS_KEPT)(self._read)
        self._rules = lru_cache(_EDITIONS_KEPT)(self._read_rules)

    def _read(self, texts: Texts) -> Edition:
        rules, own = self._rules(texts.game), self._original.level
        assert own is not None
        if rules.model is None:
            return rules
        text = own.text if texts.level is None else texts.level
        reading = vgdl.read_level(text, rules.model.game, file=own.file, lenient=rules.model.compiled.lenient)
        if reading.value is None or reading.errors:
            return Edition(None, rules.of_game, reading.diagnostics)
        cells = reading.value.width * reading.value.height
        if cells > max(MAX_LEVEL_CELLS, own.width * own.height):
            raise LimitError(f"an edited level has at most {MAX_LEVEL_CELLS:,} cells, and this has {cells:,}")
        model = self._original if texts == Texts() else rules.model.with_level_text(text, file=own.file)
        return Edition(model, rules.of_game, reading.diagnostics)

    def _read_rules(self, edited: str | None) -> Edition:
        game, compiled = self._original.game, self._original.compiled
        text = game.text if edited is None else edited
        if len(text) > max(MAX_GAME_CHARACTERS, 2 * len(game.text)):
            raise LimitError(
                f"an edited game has at most {MAX_GAME_CHARACTERS:,} characters, and this has {len(text):,}"
            )
        settings = {name: value for name, value in game.settings.items() if name in text} or None
        reading = vgdl.read_game(
            text, compiled.dialect.vocabulary, file=game.file, lenient=compiled.lenient, settings=settings
        )
        if reading.value is None or reading.errors:
            return Edition(None, reading.diagnostics)
        if edited is None:
            return Edition(self._original, reading.diagnostics)
        model = Model.of_text(text, game.file, compiled.lenient, settings, dialect=compiled.dialect)
        return Edition(model, reading.diagnostics)
