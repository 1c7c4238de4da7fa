"""The TerminationSet."""

from counterplay.vgdl.codes import Code
from counterplay.vgdl.foreign import unknown_name
from counterplay.vgdl.game import Termination
from counterplay.vgdl.game_space import substituted
from counterplay.vgdl.lines import Line, assignments, warn_of_bare_words
from counterplay.vgdl.parameters import (
    Scope,
    check_parameters,
    missing_parameter,
    warn_of_unknown,
    warn_of_unread,
)


def read_termination(line: Line, scope: Scope) -> Termination | None:
    name, report, known = line.first, scope.report, scope.vocabulary.terminations
    if name.text not in known:
        suggestion = report.did_you_mean(name.text, known) or f"the terminations are {', '.join(known)}"
        report.abandon(
            *unknown_name(name, "termination", Code.UNKNOWN_TERMINATION, suggestion, scope.vocabulary)
        )
        return None
    signature = known[name.text]
    warn_of_bare_words(line.words[1:], report)
    written = substituted(assignments(line.words[1:], report), scope.settings)
    checked = check_parameters(written, signature, report)
    warn_of_unknown(checked.unknown, signature, report)
    warn_of_unread(written, signature, known, report)
    report.logged += len(checked.unknown)
    faults = [scope.undefined(word) for _, word in checked.undefined_names(scope.types)]
    faults += [missing_parameter(signature, parameter.name, name) for parameter in checked.missing()]
    for fault in faults:
        report.abandon(*fault)
    return None if faults else Termination(name.text, checked.values, name.location, signature)
