"""A study's results as rows of text, for the terminal and the HTML page alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Document = Mapping[str, Any]

ARM_NAMES = {
    "A0": "A0 observation",
    "A0p": "A0p placebo",
    "A1": "A1 mechanism",
    "A2": "A2 trials",
    "A3": "A3 exploration",
}
_MEASURE_NAMES = {"state": "State accuracy", "brier": "Brier score", "ece": "Calibration error"}
_UNDEFINED = "n/a"


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]


def number(value: float | None, sign: str = "") -> str:
    return _UNDEFINED if value is None else f"{value:{sign}.3f}"


def within_range(figures: Document) -> tuple[float, float, float]:
    """A value and its interval. A t interval can run past what a difference of two shares can be."""
    return figures["value"], max(figures["low"], -1), min(figures["high"], 1)


def interval(figures: Document | None, sign: str = "") -> str:
    if figures is None:
        return _UNDEFINED
    value, low, high = (number(each, sign) for each in within_range(figures))
    return f"{value} [{low}, {high}]"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _yes(value: bool) -> str:
    return "yes" if value else "no"


def cautions(report: Document) -> list[str]:
    """What a reader must know before the verdict."""
    scripted = [f"{run['name']} ({run['subject']})" for run in report["runs"] if is_scripted(run)]
    warning = f"Scripted, and no evidence about any language model: {', '.join(scripted)}."
    # A change that matters is among the verdict's reasons.
    harmless = [change["detail"] for change in report.get("behaviour_changes", ()) if not change["matters"]]
    return [warning] * bool(scripted) + harmless


def is_scripted(run: Document) -> bool:
    return run["subject"].startswith("scripted:")


def arms(run: Document) -> Table:
    rows = [
        [
            ARM_NAMES[arm],
            *(interval(rates[key]) for key in ("p", "q", "abstention", "controls")),
            number(rates["certified"]),
        ]
        for arm, rates in run["arms"].items()
    ]
    return Table(["Arm", "p", "q", "Abstention", "Controls", "Certified"], rows)


def contrasts(run: Document) -> Table:
    rows = [
        [
            f"{arm} - A0 in {measure}",
            f"{interval(contrast[measure], '+')} at {contrast[measure]['level']:.2%}",
            interval(contrast[measure]["simultaneous"], "+"),
            number(contrast[measure]["held_out"], "+"),
            p_value(contrast["adjusted_p_value"]),
            _yes(contrast["gains"]),
        ]
        for arm, contrast in run["contrasts"].items()
        for measure in "pq"
    ]
    return Table(
        ["Contrast", "Holm interval", "Simultaneous interval", "Held-out", "Holm p", "Arm gains"], rows
    )


def registered_contrasts(run: Document) -> Table:
    rows = [
        [f"{arm} - A0 in p", interval(each, "+"), p_value(each["adjusted_p_value"]), _yes(each["gains"])]
        for arm, each in run["registered_rule"]["contrasts"].items()
    ]
    return Table(["Contrast", "95% percentile interval", "Holm p", "Arm gains"], rows)


def calibration(run: Document) -> Table:
    rows = [
        [ARM_NAMES[arm], *(number(rates["calibration"][key]) for key in ("coverage", "brier", "ece"))]
        for arm, rates in run["arms"].items()
    ]
    return Table(["Arm", "Coverage", "Brier score", "Calibration error"], rows)


def dissociation(run: Document) -> Table:
    rows = [
        [
            ARM_NAMES[arm],
            interval(run["arms"][arm]["state"]),
            _yes(found["beats_majority"]),
            interval(found["against_bayes"], "+"),
            number(run["arms"][arm]["q"]["high"]),
            _yes(found["dissociated"]) + ("" if found["informative"] else " (uninformative)"),
        ]
        for arm, found in run["dissociation"].items()
    ]
    return Table(
        ["Arm", "State accuracy", "Beats majority", "Less Bayes (90%)", "q at most", "Dissociated"], rows
    )


def secondary(run: Document) -> Table:
    rows = [
        [
            _MEASURE_NAMES[each["measure"]],
            f"{each['arm']} - {each['against']}",
            interval(each, "+"),
            p_value(each["adjusted_p_value"]),
            _yes(each["significant"]),
        ]
        for each in run["secondary"]
    ]
    return Table(["Measure", "Comparison", "95% interval", "Adjusted p", "Significant"], rows)


def gates(run: Document) -> Table:
    """A gate that has several checks gets a row for each."""
    rows = []
    for name, gate in run["gates"].items():
        title = f"{gate['number']}. {name.replace('_', ' ').capitalize()}"
        checks = {f"{title}: {part}": check for part, check in gate.get("checks", {}).items()} or {
            title: gate
        }
        for label, check in checks.items():
            # Equivalence also compares the exact joints, which is a real check.
            is_forced = check.get("by_construction") and check["status"] == "pass" and name != "equivalence"
            rows.append([label, "by construction" if is_forced else check["status"], check["detail"]])
    return Table(["Gate", "Status", "Detail"], rows)


def wording_checks(report: Document) -> Table:
    rows = [
        [
            check["subject"],
            interval(check, "+"),
            p_value(check["p_value"]),
            "domain priors or leakage" if check["warning"] else "none",
        ]
        for check in report["wording_checks"]
    ]
    return Table(["Subject", "Arabic q less neutral q, in A0", "One-sided p", "Warning"], rows)


def arabic_set(results: list[Document]) -> Table:
    rows = [
        [result["file"], result["subject"], task, str(each["n"]), each["metric"], number(each["score"])]
        for result in results
        for task, each in result["tasks"].items()
    ]
    return Table(["File", "Subject", "Task", "Items", "Metric", "Score"], rows)


def pilot(result: Document) -> Table:
    keys = ["p", "q", "abstention", "state", "controls", "invalid"]
    rows = [
        [ARM_NAMES[arm], *(number(rates[key]) for key in keys), str(rates["answered"])]
        for arm, rates in result["arms"].items()
    ]
    return Table(["Arm", *keys, "answered"], rows)


def progress(status: Document) -> Table:
    rows = [
        [
            *(run[key] for key in ("name", "subject", "wording", "state")),
            f"{run['calls_done']:,} of {run['calls']:,}",
            f"{run['pairs_done']} of {run['pairs']}",
            f"{run['prompt_tokens'] + run['reply_tokens']:,}",
            ", ".join(run["versions"]),
        ]
        for run in status["runs"]
    ]
    return Table(["Run", "Subject", "Wording", "State", "Calls", "Pairs", "Tokens", "Version"], rows)


def power(table: list[Any]) -> Table:
    rows = [
        [
            f"{row['gain']:.2f}",
            f"{row['family_sd']:.2f}",
            *(
                f"{row['mirrored'][key]:.3f} / {row['independent'][key]:.3f}"
                for key in ("positive", "supported")
            ),
        ]
        for row in table
    ]
    return Table(["True gain", "Family SD", "Holm finds a positive effect", "Run SUPPORTED"], rows)
