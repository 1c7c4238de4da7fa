"""The InteractionSet: collision, edge and timed rules."""

from collections.abc import Mapping
from dataclasses import replace

from counterplay.vgdl.codes import Code
from counterplay.vgdl.foreign import unknown_name
from counterplay.vgdl.game import Rule, SpriteType
from counterplay.vgdl.game_space import substituted
from counterplay.vgdl.limits import MAX_REPEAT, MAX_RULES
from counterplay.vgdl.lines import Assignments, Line, assignments, last_bare_word
from counterplay.vgdl.parameters import (
    Checked,
    Scope,
    check_parameters,
    missing_parameter,
    warn_of_unknown,
    warn_of_unread,
)
from counterplay.vgdl.reporter import Fault, Reporter, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.vocabulary import Kind

_FORM = "write `first second > effect`"
_TIMER_KEYS = ("timer", "nextExecution", "repeating")


def read_rule(line: Line, scope: Scope) -> list[Rule]:
    """The line's rule; none if it is faulty, and several for `EOS a b`."""
    report, arrow = scope.report, line.arrow
    if arrow is None or arrow == 1:
        report.abandon(Code.BAD_RULE, line.first, "a rule names two sprite types and an effect", _FORM)
        return []
    names, rest = line.words[:arrow], line.words[arrow + 1 :]
    effect = last_bare_word(rest, "effect", report)
    assert effect is not None, "the outline drops a rule without an effect"
    mentions_time = any(name.text.upper() == "TIME" for name in names[:2])
    effects, text = scope.vocabulary.effects, " ".join(word.text for word in line.words)
    uses_timer = mentions_time or any(effects[name].delays for name in effects if name in text)
    checked = _checked_effect(effect, assignments(rest, report), uses_timer, scope)
    if report.abandoned:
        return []
    rule = Rule(effect.text, checked.values if checked else {}, None, (), 0, False, line.first.location)
    rule = replace(rule, signature=checked.signature if checked else None)
    if mentions_time and not all(name.text in scope.types for name in names):
        rules = _timed(rule, names, scope)
    elif names[0].text.upper() == "EOS" and names[0].text not in scope.types:
        rules = [replace(rule, first=name, edges=1) for name in _defined(names[1:], scope)]
    else:
        rules = _paired(rule, names, scope)
    if checked is None:
        return []
    _check_repetition(checked, effect, any(rule.timed for rule in rules), report)
    return rules


def check_rules(rules: list[Rule], types: Mapping[str, SpriteType], report: Reporter) -> None:
    """The faults that show only among the rules as a whole."""
    pair_places: dict[tuple[str | None, str], tuple[int, int]] = {}
    total = 0
    for rule in rules:
        at = Word(rule.first or "", rule.location)
        repeat = rule.parameters.get("repeat", 1)
        assert isinstance(repeat, int)
        total += len(rule.seconds) * max(repeat, 1) + rule.edges + rule.timed
        report.check_limit(total, MAX_RULES, "rules", at)
        last_above = len(pair_places) - 1
        for second in rule.seconds:
            place, line = pair_places.setdefault((rule.first, second), (len(pair_places), rule.location.line))
            if place < last_above:
                report.warn(
                    Code.RUNS_EARLIER,
                    at,
                    "the rule runs earlier than it stands, with the first rule for its pair of types",
                    f"`{rule.first} {second}` is first paired on line {line}: move the rule there",
                )
        collects = rule.signature and rule.signature.collects
        if rule.first and collects and not _has_resource(rule.first, types):
            message = f"{quote(rule.first)} is not a Resource, so {rule.effect} does nothing"
            report.warn(Code.NOT_A_RESOURCE, at, message, "name the resource first, then its collector")


def _has_resource(name: str, types: Mapping[str, SpriteType]) -> bool:
    signatures = (types[member].signature for member in types[name].family)
    return any(each and each.is_resource for each in signatures)


def _checked_effect(effect: Word, written: Assignments, timed: bool, scope: Scope) -> Checked | None:
    """The effect's parameters, or None if the reference cannot build it."""
    report = scope.report
    if not _is_effect(effect, scope):
        return None
    signature = scope.vocabulary.effects[effect.text]
    if not timed:
        untimed = {key: kept for key, kept in signature.parameters.items() if key not in _TIMER_KEYS}
        signature = replace(signature, parameters=untimed)
    checked = check_parameters(substituted(written, scope.settings), signature, report)
    named = next((key for key in signature.of_kind(Kind.EFFECT) if key in checked.words), None)
    if signature.delays and named:
        return _with_delayed_effect(checked, named, written, scope)
    warn_of_unknown(checked.unknown, signature, report)
    warn_of_unread(written, signature, scope.vocabulary.effects, report)
    # The second reading is not reached if the first type that it names is bad.
    twice = signature.quirks.read_twice and checked.values.get(signature.of_kind(Kind.TYPE)[0]) in scope.types
    report.logged += 0 if timed else len(checked.unknown) * (2 if twice else 1)
    shielded = checked.words[named] if named else None
    if shielded and shielded.text not in scope.vocabulary.effects:
        report.warn(*_unknown_effect(shielded, scope))
    return checked if _resolves(checked, effect, scope) else None


def _with_delayed_effect(timer: Checked, named: str, written: Assignments, scope: Scope) -> Checked | None:
    delayed, report = timer.words[named], scope.report
    if not _is_effect(delayed, scope):
        return None
    signature = scope.vocabulary.effects[delayed.text]
    if signature.delays:
        report.abandon(Code.BAD_VALUE, delayed, f"{signature.name} cannot delay itself")
        return None
    # GameSpace values do not reach the delayed effect.
    passed_on = {key.text: written[key.text] for key in timer.unknown}
    if named in signature.parameters:
        passed_on[named] = written[named]
    inner = check_parameters(passed_on, signature, report)
    warn_of_unknown(inner.unknown, signature, report)
    unread = signature.unread - (timer.signature.parameters.keys() - timer.signature.unread)
    warn_of_unread(written, replace(signature, unread=unread), scope.vocabulary.effects, report)
    if not _resolves(inner, delayed, scope):
        return None
    timer.values |= inner.values
    parameters = {**signature.parameters, **timer.signature.parameters}
    timer.signature = replace(timer.signature, parameters=parameters)
    return timer


def _is_effect(name: Word, scope: Scope) -> bool:
    if name.text not in scope.vocabulary.effects:
        scope.report.abandon(*_unknown_effect(name, scope))
    return name.text in scope.vocabulary.effects


def _unknown_effect(name: Word, scope: Scope) -> Fault:
    suggestion = scope.report.did_you_mean(name.text, scope.vocabulary.effects)
    return unknown_name(name, "effect", Code.UNKNOWN_EFFECT, suggestion, scope.vocabulary)


def _resolves(checked: Checked, effect: Word, scope: Scope) -> bool:
    """Report missing and undefined names; return whether the rule can still be kept."""
    report, usable = scope.report, True
    for parameter in checked.missing():
        report.abandon(*missing_parameter(checked.signature, parameter.name, effect))
        usable = False
    for key, name in checked.undefined_names(scope.types):
        fault = scope.undefined(name)
        if key in checked.signature.quirks.may_be_undefined:
            report.warn(*fault)
        elif key in checked.signature.quirks.looked_up_late:
            report.refuse(*fault)
            usable = usable and report.lenient
        else:
            report.abandon(*fault)
            usable = False
    return usable


def _timed(rule: Rule, names: list[Word], scope: Scope) -> list[Rule]:
    if len(names) > 2 or any(name.text.upper() == "EOS" for name in names):
        scope.report.error(Code.BAD_RULE, names[-1], "a TIME rule names one sprite type, or TIME again")
        return []
    bound = names[1] if names[0].text.upper() == "TIME" else names[0]
    if bound.text not in scope.types and bound.text.upper() != "TIME":
        code, at, message, suggestion = scope.undefined(bound)
        scope.report.warn(code, at, f"{message}, so the timed rule acts on no sprite", suggestion)
    return [replace(rule, first=bound.text if bound.text in scope.types else None, timed=True)]


def _paired(rule: Rule, names: list[Word], scope: Scope) -> list[Rule]:
    first, report = names[0], scope.report
    seconds, edges = [], 0
    if first.text not in scope.types:
        # With EOS the reference stops reading too, and then crashes in the first tick.
        (report.error if names[1].text.upper() == "EOS" else report.abandon)(*scope.undefined(first))
    for name in names[1:]:
        if report.abandoned:
            break
        if name.text in scope.types:
            seconds.append(name.text)
        elif name.text.upper() == "EOS":
            edges += 1
        elif name.text.upper() == "TIME":
            report.abandon(Code.BAD_RULE, name, "TIME cannot share a line with other seconds")
        else:
            report.abandon(*scope.undefined(name))
    if first.text not in scope.types or not (seconds or edges):
        return []
    return [replace(rule, first=first.text, seconds=tuple(seconds), edges=edges)]


def _defined(names: list[Word], scope: Scope) -> list[str]:
    for name in names:
        if name.text not in scope.types:
            scope.report.error(*scope.undefined(name))
    return [name.text for name in names if name.text in scope.types]


def _check_repetition(checked: Checked, effect: Word, timed: bool, report: Reporter) -> None:
    repeat, timer = checked.values.get("repeat", 1), checked.values.get("timer", -1)
    assert isinstance(repeat, int)
    assert isinstance(timer, int)
    report.check_limit(repeat, MAX_REPEAT, "for `repeat`", checked.words.get("repeat", effect))
    queued = (timed or checked.signature.delays) and checked.values.get("enabled", True)
    if queued and checked.values.get("repeating") and timer <= 0:
        message = "a repeating timer of 0 ticks or less never finishes"
        report.refuse(Code.BAD_VALUE, checked.words.get("timer", effect), message, "give `timer` at least 1")
