"""What a served page may ask. Each route is a method that takes the request and gives the reply."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from counterplay import validate
from counterplay.engine.episode_file import episode_text
from counterplay.explain.history import History
from counterplay.explorer import events
from counterplay.explorer.bench import Bench, Request, field, texts_of, typed_interventions
from counterplay.explorer.controls import controls, palette
from counterplay.explorer.films import board_of
from counterplay.explorer.lessons import lesson
from counterplay.explorer.page import BLAME_STEPS, offline_page
from counterplay.explorer.rules import describe_rules
from counterplay.explorer.scenes import chances, parting, scene
from counterplay.model import Episode
from counterplay.validate.witness import Witness
from counterplay.vgdl import Diagnostic

QUICK_ROUTES = ("rules", "worlds", "interventions", "why", "parting", "episode")
SLOW_ROUTES = ("verdict", "repair", "blame", "learn", "page")
"""These search, so they are served apart, and play goes on meanwhile."""
LISTED_EVENTS = 200

Reply = dict[str, Any]


class Session:
    def __init__(self, start: Episode) -> None:
        self._bench = Bench(start)

    def rules(self, request: Request) -> Reply:
        """The diagnostics of the new texts and, if they have no error, all that is shown of them."""
        model, of_game, of_level = self._bench.editions.of(texts_of(request, "new"))
        reply = {"diagnostics": {"game": _listed(of_game), "level": _listed(of_level)}, "rules": None}
        if model is None or model.level is None:
            return reply
        for_editing = {
            "menus": model.actions,
            "controls": controls(model),
            "palette": palette(model),
            "cells": model.level.rows,
            "board": board_of(model),
        }
        return reply | {"rules": describe_rules(model) | for_editing}

    def worlds(self, request: Request) -> Reply:
        """With `since`, only the frames from that state on."""
        played, since = self._bench.play(request), max(field(request, "since", int, 0), 0)
        shown = scene(played.factual, played.other, LISTED_EVENTS, since)
        return shown | {"actions": played.actions, "do": played.notes}

    def interventions(self, request: Request) -> Reply:
        return {"do": typed_interventions(field(request, "typed", str, ""), field(request, "tick", int, 0))}

    def why(self, request: Request) -> Reply:
        history = History(self._episode(request).timeline)
        question = field(request, "question", str, "outcome")
        tick = None if "@" in question else min(field(request, "tick", int, history.last), history.last)
        is_absence = field(request, "is_absence", bool, False)
        return events.shown(events.answer(history, question, tick, is_absence=is_absence))

    def parting(self, request: Request) -> Reply:
        played = self._bench.play(request)
        return {"divergence": parting(played.factual, played.other)}

    def episode(self, request: Request) -> Reply:
        return {"text": episode_text(self._episode(request).timeline)}

    def page(self, request: Request) -> Reply:
        played = self._bench.play(request)
        return {"text": offline_page(played.factual, played.other)}

    def blame(self, request: Request) -> Reply:
        return chances(self._episode(request).blame(steps=BLAME_STEPS))

    def verdict(self, request: Request) -> Reply:
        model = self._bench.model(request)
        verdict = validate.check_level(model, measure=False)
        of_level = [
            replace(each, message=each.message.replace(f"in {verdict.level},", "in this level,"))
            for each in verdict.diagnostics
            if each.message.removeprefix(f"in {verdict.level}, ") not in verdict.reason
        ]
        players = (f"for player {number}, {each.reason}" for number, each in enumerate(verdict.players))
        return {
            "winnable": verdict.winnable,
            "reasons": list(players) or [verdict.reason],
            "witness": _witness(verdict.witness),
            "findings": _listed([*validate.check_game(model), *of_level]),
        }

    def repair(self, request: Request) -> Reply:
        found = validate.repair(self._bench.model(request))
        return {
            "game": found.game,
            "level": found.level,
            "reason": found.reason,
            "edits": list(map(str, found.edits)),
            "witness": _witness(found.witness),
        }

    def learn(self, request: Request) -> Reply:
        return lesson(self._bench.model(request))

    def _episode(self, request: Request) -> Episode:
        return self._bench.play(request).chosen(request)


def _witness(witness: Witness | None) -> Reply | None:
    """The seed is text, since a script's numbers cannot hold 64 bits."""
    return {"seed": str(witness.seed), "actions": witness.actions} if witness else None


def _listed(diagnostics: Iterable[Diagnostic]) -> list[dict[str, object]]:
    return [each.to_json() | {"length": each.length, "file": None} for each in diagnostics]
