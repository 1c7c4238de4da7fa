"""A model's equations in words (A1), and a placebo of the same style and length (A0p)."""

import itertools
from collections.abc import Mapping, Sequence

from counterplay.study.finite_model import Equation, FiniteModel, equations_of
from counterplay.study.wording import Term, Wording

_LENGTH_TOLERANCE = 0.05

_Condition = tuple[int | None, ...]


def mechanism_lines(
    model: FiniteModel, terms: Mapping[str, Term], words: Wording, *, explicit: bool
) -> list[str]:
    equations = equations_of(model)
    # Numbered by first use, so that the names say nothing of the family's own letters.
    used = dict.fromkeys(parent for each in equations for parent in each.parents if parent in model.hidden)
    switches = {bit: Term(f"h{number}", words.switch) for number, bit in enumerate(used, 1)}
    lines = [_hidden(term, model.hidden[bit], words) for bit, term in switches.items()]
    lines += [_rule(equation, {**terms, **switches}, words) for equation in equations]
    if explicit:
        lines += [_reach(equation.variable, equations, terms, words) for equation in equations]
    return lines


def padded_texts(mechanisms: Sequence[list[str]], words: Wording) -> list[str]:
    """The placebo, then each mechanism, all within 5% in length."""
    texts = ["\n".join([words.say("mechanism"), *lines]) for lines in mechanisms]
    texts.insert(0, _placebo(max(map(len, texts), default=0), words))
    used = [0] * len(texts)
    while len(shortest := min(texts, key=len)) * (1 + _LENGTH_TOLERANCE) < (longest := max(map(len, texts))):
        index = texts.index(shortest)
        fitting = [filler for filler in words.fillers if len(shortest) + len(filler) < longest]
        fresh = [filler for filler in fitting if filler not in shortest]
        filler = fresh[0] if fresh else fitting[used[index] % len(fitting)] if fitting else words.fillers[-1]
        texts[index] += f"\n{filler}"
        used[index] += 1
    return texts


def _placebo(length: int, words: Wording) -> str:
    switches = [Term(f"h{number}", words.switch) for number in (1, 2)]
    lines = [words.say("placebo"), *(_hidden(switch, 0.5, words) for switch in switches)]
    for cause, effect in zip([*switches, *words.paperwork], words.paperwork, strict=False):
        copied = Equation(effect.name, (cause.name,), frozenset({(1,)}))
        line = _rule(copied, {cause.name: cause, effect.name: effect}, words)
        if len(lines) > 2 * len(switches) and len("\n".join([*lines, line])) > length:
            break
        lines.append(line)
    return "\n".join(lines)


def _hidden(switch: Term, chance: float, words: Wording) -> str:
    return words.say("hidden", name=switch.name, off=switch.values[0], on=switch.values[1], chance=chance)


def _rule(equation: Equation, terms: Mapping[str, Term], words: Wording) -> str:
    term = terms[equation.variable]
    if len(equation.true_for) in (0, 2 ** len(equation.parents)):
        return words.say("constant", variable=term.name, value=term.values[bool(equation.true_for)])
    cases = [
        words.say("and").join(
            words.say("is", variable=terms[parent].name, value=terms[parent].values[value])
            for parent, value in zip(equation.parents, condition, strict=True)
            if value is not None
        )
        for condition in _short_conditions(equation)
    ]
    zero, one = term.values
    return words.say("rule", variable=term.name, one=one, zero=zero, condition=words.say("or").join(cases))


def _short_conditions(equation: Equation) -> list[_Condition]:
    """A short disjunctive normal form; None marks a parent that does not matter in that case."""

    def rows(condition: _Condition) -> set[tuple[int, ...]]:
        return set(itertools.product(*((0, 1) if value is None else (value,) for value in condition)))

    candidates = itertools.product((1, 0, None), repeat=len(equation.parents))
    sufficient = {each: covered for each in candidates if (covered := rows(each)) <= equation.true_for}
    uncovered, chosen = set(equation.true_for), []
    while uncovered:
        best = max(sufficient, key=lambda each: (len(sufficient[each] & uncovered), len(sufficient[each])))
        chosen.append(best)
        uncovered -= sufficient[best]
    return chosen


def _reach(variable: str, equations: Sequence[Equation], terms: Mapping[str, Term], words: Wording) -> str:
    reached = [variable]
    for equation in equations:
        if set(equation.parents) & set(reached):
            reached.append(equation.variable)
    name, *others = (terms[each].name for each in reached)
    return words.say("reaches" if others else "reaches_nothing", variable=name, others=", ".join(others))
