"""Where the study, as run here, departs from the design that was first registered."""

from counterplay.study.thresholds import Thresholds

ONLY_LEAKAGE = (
    "Only leakage can give H0. Twins get identical A0 prompts with opposite correct answers, so an honest "
    "subject scores at most 0.5 there, and H0 needs 0.80. The gains and the abstentions carry the evidence."
)

ONLY_LEAKAGE_APART = (
    "Only leakage can give H0. Twins' A0 prompts come from one distribution and have opposite correct "
    "answers, so an honest subject expects at most 0.5 there, and H0 needs 0.80. The gains and the "
    "abstentions carry the evidence."
)

# The topic, what was registered, and what is done here.
_STANDING = (
    (
        "Resampling unit",
        "Environments, with percentile intervals.",
        "Families, with a t interval, because twins are mirrored and variants share structure.",
    ),
    (
        "Gain",
        "A gain in p, the share of correct answers.",
        "A gain in p and in q, which scores an abstention as a half. Otherwise abstaining in A0 and "
        "guessing elsewhere counts as a gain.",
    ),
    (
        "Held-out families",
        "Four families are held out.",
        "They are kept from development but analysed, and a gain must also be positive in them.",
    ),
    (
        "Variants",
        "Twenty families of six variants.",
        "Three settings of two twins each. Controls and development data are built to the registered counts.",
    ),
    (
        "Equivalence",
        "Approximate: two samples within a total variation of 0.05.",
        "Exact joints are equal, recording noise is one shared channel, and twins share one sample unless "
        "their records are drawn apart.",
    ),
    (
        "Queries",
        "Their number and form were left open.",
        "Six to an environment, each a stateless choice between the twins' exact probabilities.",
    ),
    (
        "Prompts",
        "Their disclosures were left open.",
        "Each names its coin and discloses noise and hidden causes, or no control is identifiable.",
    ),
    (
        "Arms",
        "The placebo's text and the allocation of trials were left open.",
        "Twins share a placebo within 5% of A1's length. A2's trials are spread evenly over the queried "
        "variables, and A3 has the same budget.",
    ),
    (
        "Abstention",
        "The share of abstentions.",
        "Also a certified score, which needs right answers on identifiable controls.",
    ),
    (
        "Next observation",
        "Accuracy on the next observation.",
        "Records are independent, so one value of a fresh record is masked. Dissociation has a stated rule.",
    ),
    (
        "Calibration",
        "Brier score and calibration error.",
        "Over definite answers, in ten bins, from log-probabilities or else from stated confidence.",
    ),
    (
        "Absolute rates",
        "Wilson intervals with a design effect of 2.5.",
        "The larger of 2.5 and the design effect estimated from families.",
    ),
    (
        "Secondary endpoints",
        "Benjamini-Hochberg at 0.10.",
        "One family: states, Brier score and calibration error against A0, and states against majority.",
    ),
    (
        "Failures",
        "Not covered.",
        "One reminder, then an invalid answer. An outage pauses the run; a missing call drops its pair.",
    ),
    (
        "Gates",
        "An audit whose text is not available.",
        "Eight gates stand in for it, the ceiling being added. A check that was not run does not block.",
    ),
    (
        "Verdict",
        "Three states, with no table.",
        "Verdicts refer to H1 and need replication in either direction. A second time point confirms only "
        "SUPPORTED.",
    ),
    (
        "Sealing",
        "The analysis code is hashed.",
        "What the code does on fixed probes is hashed, so that a study outlives an upgrade. So are "
        "thresholds, templates, prompts, labels and replies. This shows tampering, and cannot prevent it.",
    ),
    (
        "Arabic items",
        "The original scorers.",
        "Exact match, token F1 and chrF on normalised text.",
    ),
)


def standing_departures() -> list[dict[str, str]]:
    return [dict(zip(("topic", "registered", "here"), row, strict=True)) for row in _STANDING]


def changed_thresholds(thresholds: Thresholds) -> list[str]:
    usual = Thresholds().model_dump()
    return [
        f"The threshold {name} was registered as {value}; the protocol has {usual[name]}."
        for name, value in thresholds.model_dump().items()
        if value != usual[name]
    ]
