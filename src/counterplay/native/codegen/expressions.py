"""Expressions as LLVM, with the meaning that `ir.arithmetic` gives them."""

import functools

from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import INT_MAX, INT_MIN
from counterplay.native.codegen.frame import SCALARS, Frame, Parts, literal
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import birth_tag, taped
from counterplay.native.runtime.routing import first_step
from counterplay.native.toolchain import IS_X86

# By operation: the instruction for ints, and for reals.
_BY_COMPONENT = {
    "add": ("add {t} {0}, {1}", "fadd {t} {0}, {1}"),
    "sub": ("sub {t} {0}, {1}", "fsub {t} {0}, {1}"),
    "mul": ("mul {t} {0}, {1}", "fmul {t} {0}, {1}"),
    "div": ("", "fdiv {t} {0}, {1}"),
    "quotient": ("sdiv {t} {0}, {1}", ""),
    "remainder": ("srem {t} {0}, {1}", "frem {t} {0}, {1}"),
    "neg": ("sub {t} 0, {0}", "fneg {t} {0}"),
    "abs": ("call i32 @llvm.abs.i32(i32 {0}, i1 false)", "call double @llvm.fabs.f64(double {0})"),
    "eq": ("icmp eq {t} {0}, {1}", "fcmp oeq {t} {0}, {1}"),
    "ne": ("icmp ne {t} {0}, {1}", "fcmp une {t} {0}, {1}"),
    "lt": ("icmp slt {t} {0}, {1}", "fcmp olt {t} {0}, {1}"),
    "le": ("icmp sle {t} {0}, {1}", "fcmp ole {t} {0}, {1}"),
    "gt": ("icmp sgt {t} {0}, {1}", "fcmp ogt {t} {0}, {1}"),
    "ge": ("icmp sge {t} {0}, {1}", "fcmp oge {t} {0}, {1}"),
    "and": ("and i1 {0}, {1}", ""),
    "or": ("or i1 {0}, {1}", ""),
    "not": ("xor i1 {0}, true", ""),
    "select": ("select i1 {0}, {t} {1}, {t} {2}",) * 2,
    "real": ("sitofp i32 {0} to double", ""),
    "trunc": ("", "call i32 @llvm.fptosi.sat.i32.f64(double {0})"),
    "sqrt": ("", "call double @llvm.sqrt.f64(double {0})"),
    "sin": ("", "call double @sin(double {0})"),
    "cos": ("", "call double @cos(double {0})"),
    "atan2": ("", "call double @atan2(double {0}, double {1})"),
}


def evaluate(frame: Frame, expression: ir.Expr) -> Parts:
    if isinstance(expression, ir.Local):
        return frame.get(expression)
    if isinstance(expression, ir.Const):
        return literal(expression.value, expression.type)
    if isinstance(expression, ir.Load):
        if expression.sprite is None and expression.field.name in ("block", "cell"):
            return (frame.block_size,) * (2 if expression.type is ir.Type.POINT else 1)
        return frame.load(expression.sprite, expression.field)
    if isinstance(expression, ir.Op):
        if expression.name == "overlap" and (retest := _overlap_again(frame, expression)):
            return (retest,)
        return _operation(frame, expression, [evaluate(frame, each) for each in expression.arguments])
    if isinstance(expression, ir.Lookup):
        return _lookup(frame, expression)
    count = frame.pool_word(expression.kind, r.COUNT)
    return (frame.text.value(f"trunc i64 {count} to i32"),)


def _apply(frame: Frame, name: str, scalar: str, *operands: str) -> str:
    return frame.text.value(_BY_COMPONENT[name][scalar == "double"].format(*operands, t=scalar))


def _operation(frame: Frame, operation: ir.Op, arguments: list[Parts]) -> Parts:
    scalar = SCALARS[operation.arguments[-1].type]
    match operation.name:
        case "pair":
            return arguments[0] + arguments[1]
        case "x" | "y":
            return (arguments[0][operation.name == "y"],)
        case "min" | "max":
            (left,), (right,) = arguments
            beats = _apply(frame, "lt" if operation.name == "min" else "gt", scalar, right, left)
            return (_apply(frame, "select", scalar, beats, right, left),)
        case "trunc" if IS_X86 and frame.module.optimised and _varies_by_sprite(operation):
            return _trunc_pair(frame, arguments[0])
        case "add" if operation.type is ir.Type.POINT and frame.module.may_saturate:
            return tuple(_saturating_sum(frame, *parts) for parts in zip(*arguments, strict=True))
        case "taped":
            return tuple(_taped(frame, scalar, arguments, part) for part in range(len(arguments[3])))
        case "single":
            rounded = frame.text.value(f"fptrunc double {arguments[0][0]} to float")
            return (frame.text.value(f"fpext float {rounded} to double"),)
        case "overlap":
            return (overlap(frame, *arguments),)
        case "tag":
            tag = frame.call(birth_tag, *arguments[0], *arguments[1], frame.wide(arguments[2][0]))
            return (frame.text.value(f"trunc i64 {tag} to i32"),)
        case "route":
            step = frame.call(
                first_step, "%context", frame.world, *map(frame.wide, arguments[0] + arguments[1])
            )
            return (frame.text.value(f"trunc i64 {step} to i32"),)
    parts = tuple(
        _apply(frame, operation.name, scalar, *(each[part % len(each)] for each in arguments))
        for part in range(max(map(len, arguments)))
    )
    if len(parts) == 2 and operation.type is ir.Type.BOOL:
        return (_apply(frame, "and" if operation.name == "eq" else "or", "i1", *parts),)
    return parts


def _taped(frame: Frame, scalar: str, arguments: list[Parts], part: int) -> str:
    (key,), (owner,), (partner,), parts = arguments
    widen, narrow = ("bitcast",) * 2 if scalar == "double" else ("zext", "trunc")
    place = frame.text.value(f"add i64 {key}, {part}")
    bits = frame.text.value(f"{widen} {scalar} {parts[part]} to i64")
    bits = frame.call(taped, "%context", frame.world, place, owner, partner, bits)
    return frame.text.value(f"{narrow} i64 {bits} to {scalar}")


def _saturating_sum(frame: Frame, left: str, right: str) -> str:
    """A branch that is never taken costs a move less than a selection does."""
    text, result = frame.text, frame.text.variable("i32")
    checked = text.value(f"call {{i32, i1}} @llvm.sadd.with.overflow.i32(i32 {left}, i32 {right})")
    total, overflows = (text.value(f"extractvalue {{i32, i1}} {checked}, {part}") for part in range(2))
    text.emit(f"store i32 {total}, ptr {result}")
    with text.when(overflows, is_rare=True):
        # LLVM turns the branch back into a selection unless it holds something with an effect.
        text.emit("call void @llvm.sideeffect()")
        is_rising = _apply(frame, "gt", "i32", right, "0")
        text.emit(
            f"store i32 {_apply(frame, 'select', 'i32', is_rising, str(INT_MAX), str(INT_MIN))}, ptr {result}"
        )
    return text.value(f"load i32, ptr {result}")


def _varies_by_sprite(trunc: ir.Op) -> bool:
    """Whether this scales a direction that is not constant. What is constant is better hoisted."""
    match trunc.arguments:
        case (ir.Op("mul", (direction, _), ir.Type.VECTOR),):
            return not isinstance(direction, ir.Const)
    return False


def _trunc_pair(frame: Frame, pair: Parts) -> Parts:
    """The processor's own conversion gives the least int for a NaN and for whatever is out of range."""
    text, results = frame.text, [frame.text.variable("i32") for _ in pair]
    wholes = []
    for part, result in zip(pair, results, strict=True):
        vector = text.value(f"insertelement <2 x double> poison, double {part}, i64 0")
        wholes.append(text.value(f"call i32 @llvm.x86.sse2.cvttsd2si(<2 x double> {vector})"))
        text.emit(f"store i32 {wholes[-1]}, ptr {result}")
    is_odd = [_apply(frame, "eq", "i32", whole, str(INT_MIN)) for whole in wholes]
    with text.when(_apply(frame, "or", "i1", *is_odd), is_rare=True):
        text.emit("call void @llvm.sideeffect()")
        for part, result in zip(pair, results, strict=True):
            text.emit(f"store i32 {_apply(frame, 'trunc', 'double', part)}, ptr {result}")
    return tuple(text.value(f"load i32, ptr {result}") for result in results)


def overlap(frame: Frame, corner: Parts, size: Parts, other_corner: Parts, other_size: Parts) -> str:
    if set(size + other_size) == {frame.block_size}:
        reach = _apply(frame, "sub", "i64", frame.wide(frame.block_size), "1")
        width = _apply(frame, "add", "i64", reach, reach)
        starts = [_apply(frame, "add", "i64", frame.wide(part), reach) for part in corner]
        gaps = [
            _apply(frame, "sub", "i64", start, frame.wide(part))
            for start, part in zip(starts, other_corner, strict=True)
        ]
        return _apply(frame, "and", "i1", *(frame.text.value(f"icmp ule i64 {gap}, {width}") for gap in gaps))
    tests = [_apply(frame, "gt", "i32", each, "0") for each in size + other_size if each != frame.block_size]
    for axis in range(2):
        gap = _apply(frame, "sub", "i64", frame.wide(corner[axis]), frame.wide(other_corner[axis]))
        tests.append(_apply(frame, "lt", "i64", gap, frame.wide(other_size[axis])))
        tests.append(_apply(frame, "gt", "i64", gap, _apply(frame, "neg", "i64", frame.wide(size[axis]))))
    return functools.reduce(lambda left, right: _apply(frame, "and", "i1", left, right), tests)


def _overlap_again(frame: Frame, test: ir.Op) -> str | None:
    """Retest a hit without fetching the sprite, if the box has not moved since it was found."""
    match test.arguments:
        case (moved, ir.Load(None, size), ir.Load(ir.Local() as hit, ir.POSITION), _) if (
            size.per_level and hit in frame.found_at
        ):
            corner, result = evaluate(frame, moved), frame.text.variable("i1")
            changes = [
                _apply(frame, "ne", "i32", *pair) for pair in zip(corner, frame.found_at[hit], strict=True)
            ]
            frame.text.emit(f"store i1 true, ptr {result}")
            with frame.text.when(_apply(frame, "or", "i1", *changes)):
                others = (evaluate(frame, each) for each in test.arguments[1:])
                frame.text.emit(f"store i1 {overlap(frame, corner, *others)}, ptr {result}")
            return frame.text.value(f"load i1, ptr {result}")
    return None


def _lookup(frame: Frame, lookup: ir.Lookup) -> Parts:
    text, scalar, last = frame.text, SCALARS[lookup.type], str(len(lookup.table) - 1)
    (index,) = evaluate(frame, lookup.index)
    inside = text.value(f"icmp ult i32 {index}, {last}")
    index = _apply(frame, "select", "i32", inside, index, last)
    parts = []
    for column in zip(*(literal(entry, lookup.type) for entry in lookup.table), strict=True):
        entry = text.value(
            f"getelementptr {scalar}, ptr {frame.module.table(scalar, list(column))}, i32 {index}"
        )
        parts.append(text.value(f"load {scalar}, ptr {entry}"))
    return tuple(parts)
