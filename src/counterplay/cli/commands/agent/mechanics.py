"""What the agent commands report of the mechanics that an agent found in a VGDL game."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from counterplay.cli.output import print_table

if TYPE_CHECKING:
    from counterplay.agent.run import Run
    from counterplay.agent.vgdl import VgdlGame

COUNTS = ("rules", "found", "missed", "met", "found_of_met", "missed_of_met", "exact", "invented", "unscored")


def mechanics_document(game: "VgdlGame", run: "Run") -> dict[str, Any] | None:
    """The last grade, and the counts after each step that changed them. A baseline has no graph to grade."""
    if not run.measures:
        return None
    series = [*(step.measures for step in run.history), run.measures]
    counts = [{name: measures[name] for name in COUNTS} for measures in series]
    over_time = [
        {"step": step, **now}
        for step, now in enumerate(counts)
        if step in (0, run.steps) or now != counts[step - 1]
    ]
    by_rule = [
        {
            "line": rule.line,
            "text": rule.text,
            "fired": rule.fired,
            "met": rule.met,
            "found": rule.line in run.measures["found_lines"],
            "exact": rule.line in run.measures["exact_lines"],
        }
        for rule in game.grade([]).rules
    ]
    return {**run.measures, "by_rule": by_rule, "over_time": over_time}


def print_mechanics(document: Mapping[str, Any]) -> None:
    print("The mechanics remembered, after each step that changed them:")
    print_table(
        ["Step", *(name.replace("_", " ").capitalize() for name in COUNTS)],
        (row.values() for row in document["over_time"]),
    )
    print("\nEach rule at the end:")
    print_table(
        ["Line", "Rule", "Met", "Found"],
        (
            [
                rule["line"],
                rule["text"],
                "yes" if rule["met"] else "fired unseen" if rule["fired"] else "no",
                "exactly" if rule["exact"] else "with another condition" if rule["found"] else "no",
            ]
            for rule in document["by_rule"]
        ),
    )
    for fact in document["invented_facts"]:
        print(f"Invented: {fact}")
    # A run of format version 1 lists neither.
    for fact in document.get("unscored_facts", ()):
        print(f"Unscored: {fact}")
    for fact in document.get("partial_facts", ()):
        print(f"True, but only what its rule pays: {fact}")
    print(f"Mechanics: {summarise_mechanics(document)}")


def summarise_mechanics(counts: Mapping[str, float]) -> str:
    sentence = "found {found} of {rules} rules and {found_of_met} of the {met} met; invented {invented}"
    sentence += "; unscored {unscored}" if counts["unscored"] else ""
    return sentence.format_map({name: f"{round(counts[name], 1):g}" for name in COUNTS})
