"""Building terms in their simplest form. Every rewrite keeps the value, so none can hide an edge."""

from collections.abc import Callable, Iterable, Mapping

from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.scm.terms import (
    FALSE,
    NO_OPTIONS,
    ONE,
    ORIGIN,
    QUANTIFIERS,
    TRUE,
    ZERO,
    Binder,
    Sort,
    Table,
    Term,
    const,
    make,
    sprite,
)

_TESTS = frozenset({"eq", "ne", "lt", "le", "gt", "ge", "overlap", "outside"})
_WHOLE = frozenset({"trunc", "quotient", "route", "tag", "stride", "glide", "sign"})
_REAL = frozenset({"div", "single", "sqrt", "sin", "cos", "atan2", "length", "unit"})
_OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_MINUS_ONE = const(-1)
_AXES = frozenset({(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)})
_NOTHING = (ZERO, ORIGIN, NO_OPTIONS)


def apply(op: str, *arguments: Term) -> Term:
    match op:
        case "and":
            return all_of(arguments)
        case "or":
            return any_of(arguments)
        case "not":
            return negate(arguments[0])
        case "select":
            return choose(*arguments)
        case "real":
            return arguments[0]
    if op in OPERATIONS and all(each.op == "const" and each is not NO_OPTIONS for each in arguments):
        return const(OPERATIONS[op](*(each.detail for each in arguments)))
    return _shortcut(op, arguments) or make(op, arguments, None, _sort(op, arguments))


def _sort(op: str, arguments: Iterable[Term]) -> Sort:
    if op in _TESTS:
        return Sort.TRUTH
    if op in _WHOLE or op in _REAL:
        return Sort.WHOLE if op in _WHOLE else Sort.REAL
    sorts = [each.sort for each in arguments]
    return Sort.REAL if Sort.REAL in sorts else sorts[0]


def _shortcut(op: str, arguments: tuple[Term, ...]) -> Term | None:
    first, last = arguments[0], arguments[-1]
    match op:
        case "add" if first in _NOTHING:
            return last
        case "add" | "sub" if last in _NOTHING:
            return first
        case "add" if (first.op, last.op) == ("x", "y") and first.arguments == last.arguments:
            match first.arguments[0]:
                case Term("abs", (Term("sub", ends),)):
                    return apply("distance", *ends)
        case "sub" if first.op == "add" and first.arguments[0] is last and first.sort is Sort.WHOLE:
            return first.arguments[1]
        case "sub" if first is last and _is_a_place(first):
            return ORIGIN
        case "unit" if first is ORIGIN:
            return ORIGIN
        case "ne" if first.op == "pair" and last is ORIGIN:
            if (parts := tuple(map(_unsigned, first.arguments))) != first.arguments:
                return apply("ne", apply("pair", *parts), ORIGIN)
        case "mul" if ONE in arguments:
            return last if first is ONE else first
        case "mul" if first in (ZERO, ORIGIN) and last.sort is Sort.WHOLE:
            return first
        case "trunc" if first.sort is Sort.WHOLE:
            return first
        case "neg" if first.op == "neg":
            return first.arguments[0]
        case "x" | "y" if first.op == "pair":
            return first.arguments[op == "y"]
        case "pair" if (first.op, last.op) == ("x", "y") and first.arguments == last.arguments:
            return first.arguments[0]
        case "sqrt":
            match first:
                case Term("add", (Term("mul", (a, b)), Term("mul", (c, d)))) if a is b and c is d:
                    return apply("length", apply("pair", a, c))
        case "eq" | "ne" if first is last and first.sort is not Sort.REAL:
            return const(op == "eq")
        case "eq" | "ne" if last.op == "const" and _never_equals(first, last):
            return const(op == "ne")
        case "eq" | "ne" if last.op == "const" and first.op == "select" and _decides_a_case(first, last):
            condition, then, otherwise = first.arguments
            return choose(condition, apply(op, then, last), apply(op, otherwise, last))
    return None


def _is_a_place(term: Term) -> bool:
    """Whether it is sure to be a pair of finite numbers, such as the centre of a sprite."""
    match term:
        case Term("add", (corner, Term("mul", (size, Term("const", _, 0.5))))):
            return _is_a_place(corner) and _is_a_place(size)
    return term.op == "read" and term.detail.field.type is ir.Type.POINT


def _unsigned(number: Term) -> Term:
    """A number that is zero just where this one is."""
    match number:
        case Term("select", (_, Term("neg", (turned,)), kept)) if turned is kept:
            return kept
    return number


def _decides_a_case(choice: Term, constant: Term) -> bool:
    """Whether comparing a choice with a constant has a known answer in one of its cases."""
    cases = choice.arguments[1:]
    if choice.sort is Sort.WHOLE and any(each.op == "const" for each in cases):
        return True
    return any(each.op == "lookup" and _never_equals(each, constant) for each in cases)


def _never_equals(term: Term, constant: Term) -> bool:
    if term.op == "select":
        return term.size < 200 and all(_never_equals(each, constant) for each in term.arguments[1:])
    if term.op == "lookup":
        return constant.detail not in term.detail.entries
    return term.op == "const" and term is not constant


def lookup(table: Table, index: Term) -> Term:
    entries = [const(entry) for entry in table.entries]
    if index.op == "const":
        return entries[index.detail if 0 <= index.detail < len(entries) else -1]
    return make("lookup", (index,), table, _sort("lookup", entries))


def negate(term: Term) -> Term:
    if term.op == "const":
        return const(not term.detail)
    if term.op == "not":
        return term.arguments[0]
    if term.op == "or":
        return make("and", tuple(_flat("and", map(negate, term.arguments))), None, Sort.TRUTH)
    # An order between reals has no opposite, because of NaN.
    if term.op in ("eq", "ne") or (term.op in _OPPOSITE and _sort("", term.arguments) is Sort.WHOLE):
        return make(_OPPOSITE[term.op], term.arguments, None, Sort.TRUTH)
    return make("not", (term,), None, Sort.TRUTH)


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.arguments if term.op == "and" else () if term is TRUE else (term,)


def all_of(terms: Iterable[Term]) -> Term:
    return _junction("and", terms, TRUE, FALSE)


def any_of(terms: Iterable[Term]) -> Term:
    joined = _junction("or", terms, FALSE, TRUE)
    return _outside(joined) or joined


def _flat(op: str, terms: Iterable[Term]) -> dict[Term, None]:
    return dict.fromkeys(part for term in terms for part in (term.arguments if term.op == op else (term,)))


def _junction(op: str, terms: Iterable[Term], neutral: Term, absorbing: Term) -> Term:
    parts = _flat(op, terms)
    parts.pop(neutral, None)
    if len(parts) < 2:
        return next(iter(parts), neutral)
    if absorbing in parts:
        return absorbing
    # Each part matters only where the others are neutral.
    known = dict.fromkeys(parts, neutral) | {negate(part): absorbing for part in parts}
    for part in parts:
        if negate(part) in parts:
            return absorbing
        inner = part.arguments[0] if part.op == "not" else part
        if inner.op in ("and", "or") and any(each in known for each in inner.arguments):
            reduced = apply(inner.op, *(known.get(each, each) for each in inner.arguments))
            reduced = reduced if inner is part else negate(reduced)
            return _junction(op, [reduced if each is part else each for each in parts], neutral, absorbing)
    return make(op, tuple(parts), None, Sort.TRUTH)


def _outside(term: Term) -> Term | None:
    match term:
        case Term(
            "or", (_, _, Term("gt", (Term("x", (Term("add", (corner, size)),)), Term("x", (limit,)))), _)
        ):
            far = apply("add", corner, size)
            before = [apply("lt", apply(axis, corner), ZERO) for axis in "xy"]
            beyond = [apply("gt", apply(axis, far), apply(axis, limit)) for axis in "xy"]
            if term.arguments == (*before, *beyond):
                return apply("outside", corner, size, limit)
    return None


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition.op == "const":
        return then if condition.detail else otherwise
    if condition.op == "not":
        return choose(condition.arguments[0], otherwise, then)
    then, otherwise = given(condition, then), given(negate(condition), otherwise)
    if then is otherwise:
        return then
    if then.sort is Sort.TRUTH:
        return _choose_truth(condition, then, otherwise)
    if (needed := _unless_equal(condition, then, otherwise)) is not condition:
        return choose(needed, then, otherwise)
    if otherwise.op == "select" and _agrees(condition, then, otherwise):
        return otherwise
    if then.sort is Sort.OPTIONS and then.op == "add" and then.arguments[0] is otherwise:
        return apply("add", otherwise, choose(condition, then.arguments[1], NO_OPTIONS))
    if condition.op == "or" and then.op == "read" and otherwise.op not in ("read", "select"):
        return choose(negate(condition), otherwise, then)
    if merged := _merge_cases(condition, then, otherwise):
        return merged
    if (needed := _without_idle_tests(condition, then, otherwise)) is not condition:
        return choose(needed, then, otherwise)
    arguments = (condition, then, otherwise)
    return _named_function(*arguments) or make("select", arguments, None, _sort("", arguments[1:]))


def _are_equal(condition: Term, first: Term, second: Term) -> bool:
    """Whether a condition says so."""
    pairs = (first, second), (second, first)
    return any(test.op == "eq" and test.arguments in pairs for test in conjuncts(condition))


def _agrees(condition: Term, value: Term, choice: Term) -> bool:
    """Whether both cases of a choice have a value, where a condition holds."""
    return all(each is value or _are_equal(condition, value, each) for each in choice.arguments[1:])


def _unless_equal(condition: Term, then: Term, otherwise: Term) -> Term:
    """No test is needed of whether the two cases are equal."""
    if _are_equal(condition, then, otherwise):
        return FALSE
    pairs = (then, otherwise), (otherwise, then)
    tests = conjuncts(condition)
    needed = [test for test in tests if not (test.op == "ne" and test.arguments in pairs)]
    return condition if len(needed) == len(tests) else all_of(needed)


def given(condition: Term, term: Term) -> Term:
    """The term where `condition` holds, as far as its outermost tests show."""
    known = conjuncts(condition)
    while term.op == "select":
        tests = conjuncts(term.arguments[0])
        if all(test in known for test in tests):
            term = term.arguments[1]
        elif negate(term.arguments[0]) in known or any(negate(test) in known for test in tests):
            term = term.arguments[2]
        else:
            break
    if term.sort is Sort.TRUTH and term.op != "const":
        return TRUE if term in known else FALSE if negate(term) in known else term
    return term


def _choose_truth(condition: Term, then: Term, otherwise: Term) -> Term:
    if then.op == "const":
        return any_of([otherwise, condition]) if then is TRUE else all_of([otherwise, negate(condition)])
    if otherwise.op == "const":
        return any_of([negate(condition), then]) if otherwise is TRUE else all_of([condition, then])
    for op, neutral in (("and", TRUE), ("or", FALSE)):
        left, right = (each.arguments if each.op == op else (each,) for each in (then, otherwise))
        if common := [part for part in left if part in right]:
            rests = (apply(op, neutral, *(x for x in side if x not in common)) for side in (left, right))
            return apply(op, *common, choose(condition, *rests))
    return make("select", (condition, then, otherwise), None, Sort.TRUTH)


def _merge_cases(condition: Term, then: Term, otherwise: Term) -> Term | None:
    """One choice for two nested ones that share a case."""
    for outer, nested, shared in ((condition, then, otherwise), (negate(condition), otherwise, then)):
        if nested.op == "select":
            inner, first, second = nested.arguments
            if second is shared:
                return choose(all_of([outer, inner]), first, shared)
            if first is shared and nested is otherwise:
                return choose(any_of([condition, inner]), shared, second)
            if first is shared:
                return choose(all_of([outer, negate(inner)]), second, shared)
    return None


def _without_idle_tests(condition: Term, then: Term, otherwise: Term) -> Term:
    """A move by a product needs no test that a factor is not zero."""
    if then.op != "add" or then.arguments[0] is not otherwise:
        return condition
    move = then.arguments[1]
    product = move.arguments[0] if move.op == "trunc" else move
    if product.op != "mul" or move.sort is not Sort.WHOLE:
        return condition
    has_direction = apply("ne", product.arguments[0], ORIGIN)
    return all_of(
        test
        for test in conjuncts(condition)
        if test is not has_direction
        and not (test.op == "ne" and test.arguments[0] in product.arguments and test.arguments[1] in _NOTHING)
    )


def _named_function(condition: Term, then: Term, otherwise: Term) -> Term | None:
    """The choices that the equations' glossary has a word for."""
    match condition, then, otherwise:
        case Term("eq", (Term("length", (vector,)) as norm, zero)), _, Term("div", parts):
            if zero is ZERO and then is ORIGIN and parts == (vector, norm):
                return apply("unit", vector)
        case Term("ne", (pixels, zero)), Term("trunc", (Term("mul", (cells, block)),)), Term(
            "trunc", (speed,)
        ):
            if pixels is then and zero is ZERO and block.op == "read" and block.detail.field.per_level:
                if cells is choose(apply("ne", speed, ZERO), speed, ONE):
                    return apply("stride", speed, block)
                if cells is choose(apply("eq", speed, _MINUS_ONE), ONE, speed):
                    return apply("glide", speed, block)
        case Term("gt", (number, zero)), _, Term("select", cases) if zero is ZERO and then is ONE:
            if cases == (apply("lt", number, ZERO), _MINUS_ONE, ZERO):
                return apply("sign", number)
    return None


def without_cancelling(term: Term, is_never_negative: Callable[[Term], bool]) -> Term:
    """The direction of a move along an axis is that axis, however long the stride."""
    if term.op != "unit" or term.arguments[0].op != "mul":
        return term
    direction, pixels = term.arguments[0].arguments
    is_an_axis = direction.op == "lookup" and _AXES.issuperset(direction.detail.entries)
    if is_an_axis and pixels.op == "stride" and is_never_negative(pixels.arguments[0]):
        return choose(apply("ne", pixels, ZERO), direction, ORIGIN)
    return term


def as_update(after: Term, before: Term) -> tuple[Term, Term]:
    """A test and a value such that `after` is the value where the test holds, and `before` elsewhere."""
    others = [each for each in after.arguments if each is not before]
    if after.op == "select" and after.arguments[2] is before:
        return after.arguments[0], after.arguments[1]
    if after.op == "select" and after.arguments[1] is before:
        return negate(after.arguments[0]), after.arguments[2]
    if after.op == "and" and before in after.arguments:
        return negate(all_of(others)), FALSE
    if after.op == "or" and before in after.arguments:
        return any_of(others), TRUE
    return TRUE, after


def exists(binder: Binder, condition: Term) -> Term:
    outer, inner = split_tests(binder, condition)
    return all_of([outer, make("exists", (inner,), binder, Sort.TRUTH)])


def total(binder: Binder, condition: Term, amount: Term) -> Term:
    """The sum of `amount`, or all of its options, over the sprites that meet a condition."""
    nothing = NO_OPTIONS if amount.sort is Sort.OPTIONS else ZERO
    if amount.op == "select" and amount.arguments[2] is nothing:
        return total(binder, all_of([condition, amount.arguments[0]]), amount.arguments[1])
    if amount.op == "mul" and amount.arguments[0].op == "const" and amount.sort is Sort.WHOLE:
        return apply("mul", amount.arguments[0], total(binder, condition, amount.arguments[1]))
    outer, inner = split_tests(binder, condition)
    if sprite(binder) in amount.atoms or nothing is NO_OPTIONS:
        whole = make("sum", (inner, amount), binder, amount.sort)
    else:
        whole = apply("mul", amount, make("count", (inner,), binder, Sort.WHOLE))
    return choose(outer, whole, nothing)


def split_tests(binder: Binder, condition: Term) -> tuple[Term, Term]:
    """The tests that do not concern a binder, and those that do."""
    tests, variable = conjuncts(condition), sprite(binder)
    return (
        all_of(test for test in tests if variable not in test.atoms),
        all_of(test for test in tests if variable in test.atoms),
    )


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """The term with some of its atoms replaced, all at once."""
    done = dict(values)

    def visit(node: Term) -> Term:
        if node not in done:
            if node.atoms.isdisjoint(values):
                return node
            done[node] = rebuild(node, tuple(map(visit, node.arguments)))
        return done[node]

    return visit(term)


def rebuild(term: Term, arguments: tuple[Term, ...]) -> Term:
    """The term's operation on other arguments."""
    if term.op == "lookup":
        return lookup(term.detail, arguments[0])
    if term.op == "exists":
        return exists(term.detail, arguments[0])
    if term.op == "least" and arguments[0] is FALSE:
        return arguments[2]
    if term.op in ("count", "sum") and (arguments[0] is FALSE or arguments[-1] in (ZERO, NO_OPTIONS)):
        return NO_OPTIONS if term.sort is Sort.OPTIONS else ZERO
    if term.op in QUANTIFIERS or term.op in ("draw", "option"):
        return make(term.op, arguments, term.detail, term.sort)
    return apply(term.op, *arguments)
