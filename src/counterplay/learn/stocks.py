"""The parameters of classes that only interactions show: what a resource is worth, and how much fits."""

from collections.abc import Mapping

from counterplay.learn.casebook import Casebook
from counterplay.learn.clues import commonest
from counterplay.learn.history import History
from counterplay.learn.library import Library
from counterplay.learn.scenes import Aspect, Scene
from counterplay.learn.theory import Clause, Theory

_LIMIT, _VALUE, _HEALTH_LIMIT = "limit", "value", "limitHealthPoints"
_ROUND_LIMITS = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 10**4, 10**6, 2**31 - 1)
_NO_LOSS = -0.1


class Stocks:
    def __init__(self, library: Library, history: History) -> None:
        self._classes, self._history = library.vocabulary.sprite_classes, history
        self._most_health: dict[str, int] = {}

    def limited(self, theory: Theory) -> Theory:
        """A resource's limit is the most that was ever held, which fits whether or not it was reached."""
        for name, most in self._history.most_held.items():
            theory = self._with_values(theory, name, {_LIMIT: most, _VALUE: self._yield_of(name)})
        for kind, most in self._most_health.items():
            if self._has_health_limit(clause := theory.types[kind]):
                theory = theory.with_types({kind: clause.given(**{_HEALTH_LIMIT: most})})
        return theory

    def roomy(self, book: Casebook) -> Theory:
        """A limit that nothing has shown is raised to a round number, if there is more to be had."""
        history, theory = self._history, book.theory
        for name, most in history.most_held.items():
            if most > 1 or len(history.tracks.get(name, ())) > len(history.episodes):
                higher = {_LIMIT: next((each for each in _ROUND_LIMITS if each > most), most)}
                full = [scene for scene in book.verdicts if _is_held(scene, name, most)]
                if book.compare(self._with_values(book.theory, name, higher), full)[0] > _NO_LOSS:
                    theory = self._with_values(theory, name, higher)
        return theory

    def cap_health(self, book: Casebook) -> bool:
        """Where health goes wrong, try the most that was seen as a class's limit. Says if that helped."""
        errors = (each for verdict in book.verdicts.values() for each in verdict.errors)
        has_helped = False
        for kind in sorted({each.kind for each in errors if each.aspect is Aspect.HEALTH}):
            frames, clause = (scene.tick.after for scene in book.verdicts), book.theory.types[kind]
            most = max(frame.sprites[each].health for frame in frames for each in frame.groups.get(kind, ()))
            for limit in (most + 1, most) if self._has_health_limit(clause) else ():
                if book.retype(kind, clause.given(**{_HEALTH_LIMIT: limit})):
                    self._most_health[kind], has_helped = limit, True
        return has_helped

    def _has_health_limit(self, clause: Clause) -> bool:
        return _HEALTH_LIMIT in self._classes[clause.name].parameters

    def _with_values(self, theory: Theory, name: str, values: Mapping[str, int | None]) -> Theory:
        signature = self._classes[theory.types[name].name]
        if not signature.is_resource:
            return theory
        defaults = {key: each.default for key, each in signature.parameters.items() if key in values}
        written = {key: None if values[key] == default else values[key] for key, default in defaults.items()}
        return theory.with_types({name: theory.types[name].given(**written)})

    def _yield_of(self, name: str) -> int | None:
        """What is usually gained as a sprite of the resource's own type goes."""
        gains = []
        for track in [each for each in self._history.tracks.get(name, ()) if each.end][:40]:
            tick = track.episode.ticks[track.start + track.length - 1]
            for number in tick.changed:
                before, after = (dict(each.sprites[number].held) for each in (tick.before, tick.after))
                gains.append(after.get(name, 0) - before.get(name, 0))
        return next(iter(commonest(each for each in gains if each > 0)), None)


def _is_held(scene: Scene, name: str, amount: int) -> bool:
    return any((name, amount) in look.held for look in scene.tick.before.sprites.values())
