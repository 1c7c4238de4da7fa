"""The ParameterSet of a GameSpace: each name gets one value, which stands for it everywhere."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass

from counterplay.vgdl.codes import Code
from counterplay.vgdl.lines import Assignment, Assignments, Line, assignments
from counterplay.vgdl.reporter import Reporter, quote
from counterplay.vgdl.sections import entries
from counterplay.vgdl.source import Word
from counterplay.vgdl.values import list_entries, parse_bool, parse_int, parse_real

Setting = bool | int | float

_RANGE_FORMS = "write values=LOW:STEP:HIGH or values=True:False"


@dataclass(frozen=True)
class _Range:
    low: Setting
    step: Setting
    high: Setting

    def parse(self, text: str) -> Setting | None:
        if isinstance(self.low, bool):
            return parse_bool(text)
        return parse_int(text) if isinstance(self.low, int) else parse_real(text)

    def draw(self, name: str, seed: int) -> Setting:
        """Keyed by name, so that fixing one parameter leaves the draws of the others alone."""
        points = 1 + int((self.high - self.low) / self.step)
        key = f"{seed} {name}".encode(errors="replace")
        point = self.low + int.from_bytes(hashlib.sha256(key).digest()) % points * self.step
        return bool(point) if isinstance(self.low, bool) else point


def choose_settings(
    root: Line, headers: list[Line], given: Mapping[str, Setting | str], seed: int, report: Reporter
) -> dict[str, Setting]:
    chosen: dict[str, Setting] = {}
    drawn: dict[str, Word] = {}
    declared = []
    for header in headers:
        if header.children and root.first.text != "GameSpace":
            message = "only a GameSpace has a ParameterSet"
            report.error(Code.MISPLACED_SECTION, header.first, message, "start the game with `GameSpace`")
        for line in entries(header, report):
            name, written = line.first.text, assignments(line.words[1:], report)
            declared.append(name)
            values = _range(line, written, report)
            if values is None:
                continue
            if "value" in written:
                setting = _fixed_by_file(line.first, written["value"].value, values, name in given, report)
            elif name in given:
                setting = _fixed_by_caller(line.first, str(given[name]), values, report)
            else:
                setting, drawn[name] = values.draw(name, seed), line.first
            if setting is not None:
                chosen[name] = setting
    for name in sorted(given.keys() - set(declared)):
        listed = f"it has {', '.join(declared)}" if declared else "only a GameSpace has parameters"
        message = f"the game has no parameter {quote(name)} to set"
        report.error(Code.BAD_SETTING, root.first, message, report.did_you_mean(name, declared) or listed)
    if drawn:
        listed = " ".join(f"{name}={chosen[name]}" for name in drawn)
        first = next(iter(drawn.values()))
        report.warn(
            Code.DRAWN_SETTING, first, f"drawn from seed {seed}: {listed}", "fix one with --set NAME=VALUE"
        )
    return chosen


def substituted(written: Assignments, settings: Mapping[str, Setting]) -> Assignments:
    if not settings:
        return written
    return {
        key: Assignment(
            pair.key,
            pair.value.spelt(
                ",".join(str(settings.get(entry, entry)) for entry in list_entries(pair.value.text))
            ),
        )
        for key, pair in written.items()
    }


def _range(line: Line, written: Assignments, report: Reporter) -> _Range | None:
    if "values" not in written:
        emit = report.drop if written else report.refuse
        emit(Code.MISSING_PARAMETER, line.first, f"{quote(line.first.text)} has no `values`", _RANGE_FORMS)
        return None
    word = written["values"].value
    parts = word.text.rstrip(":").split(":")
    message = f"{quote(word.text)} is not a range of values"
    if len(parts) != 3:
        flags = [flag for flag in map(parse_bool, parts[:2]) if flag is not None]
        if len(flags) == 2:
            return _Range(min(flags), 1, max(flags))
        report.error(Code.BAD_VALUE, word, message, _RANGE_FORMS)
        return None
    low, step, high = map(parse_real if "." in word.text else parse_int, parts)
    if low is None or step is None or high is None:
        report.drop(Code.BAD_VALUE, word, message, _RANGE_FORMS)
        return None
    if low == high and math.isfinite(low):
        return _Range(low, 1, high)
    if step == 0 or not math.isfinite(step) or not -1 < (high - low) / step < 2**31:
        report.error(Code.BAD_VALUE, word, message, "the step must lead from the first number to the last")
        return None
    return _Range(low, step, high)


def _fixed_by_file(
    name: Word, value: Word, values: _Range, also_given: bool, report: Reporter
) -> Setting | None:
    if also_given:
        message = f"the setting of {quote(name.text)} is ignored, because its line has a `value`"
        report.warn(Code.BAD_SETTING, value, message, "remove `value=` from the line")
    setting = values.parse(value.text)
    if setting is None:
        message = f"{quote(value.text)} is not of the same kind as the `values` of {quote(name.text)}"
        report.refuse(Code.BAD_VALUE, value, message)
        return False if isinstance(values.low, bool) else None
    return setting


def _fixed_by_caller(name: Word, text: str, values: _Range, report: Reporter) -> Setting:
    setting = values.parse(text)
    low, high = sorted((values.low, values.high))
    # The last point of a real range can round to just past its end.
    if setting is not None and (low <= setting <= high or math.isclose(setting, values.high)):
        return setting
    kind = "a whole number" if isinstance(low, int) else "a number"
    wanted = f"{low} or {high}" if isinstance(low, bool) else f"{kind} from {low} to {high}"
    report.error(Code.BAD_SETTING, name, f"{quote(name.text)} takes {wanted}, not {quote(text)}")
    return values.low
