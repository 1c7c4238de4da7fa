"""Compiling the runtime's language to LLVM."""

import ast
from collections.abc import Callable, Container, Iterable
from types import ModuleType
from typing import Any

from counterplay.ir.syntax import definition_of
from counterplay.native.lowlevel import DECLARATIONS, Intrinsic, Word
from counterplay.native.text import FunctionText, signed

Routine = Callable[..., Any]

_BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "udiv",
    ast.Mod: "urem",
    ast.LShift: "shl",
    ast.RShift: "lshr",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_TESTS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}


def symbol(routine: Routine) -> str:
    return f"{routine.__module__.rpartition('.')[2]}.{routine.__name__}"


def lower(
    routines: Iterable[Routine], *, checked: bool, as_library: bool, imported: Container[str] = ()
) -> str:
    """The routines and all that they call. Outside a library, those that are not inlined are imported.

    In one, only those whose symbols are `imported` are.
    """
    exported = list(routines)
    pending, texts, declarations = list(exported), {}, {DECLARATIONS}
    while pending:
        routine = pending.pop()
        if routine in texts:
            continue
        names = [each.arg for each in definition_of(routine).args.args]
        heading = f"i64 @{symbol(routine)}({', '.join(f'i64 %{name}' for name in names)}) nounwind"
        linkage = routine.__dict__["linkage"]
        if linkage == "noinline" and (not as_library or symbol(routine) in imported):
            texts[routine] = f"declare {heading}"
            continue
        lowering = _Lowering(routine, checked)
        scope = "" if as_library and routine in exported else "internal "
        texts[routine] = lowering.run(names).finish(f"{scope}{heading} {linkage}")
        pending.extend(lowering.callees)
        declarations |= lowering.declarations
    return "\n".join([*sorted(declarations), *texts.values()])


class _Lowering:
    def __init__(self, routine: Routine, checked: bool) -> None:
        self._routine = routine
        self._checked = checked
        self._text = FunctionText()
        self._variables: dict[str, str] = {}
        self._loops: list[tuple[str, str]] = []
        self.callees: list[Routine] = []
        self.declarations: set[str] = set()

    def run(self, parameters: list[str]) -> FunctionText:
        for name in parameters:
            self._assign(ast.Name(name), f"%{name}")
        self._block(definition_of(self._routine).body)
        self._text.emit("ret i64 0")
        return self._text

    def _block(self, body: list[ast.stmt]) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        text = self._text
        match statement:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self._value(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, result in zip(targets, [self._value(each) for each in values], strict=True):
                    self._assign(target, result)
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AugAssign(target, operator, value):
                self._assign(target, self._value(ast.BinOp(target, operator, value)))
            case ast.If(test, body, orelse):
                otherwise, after = text.label(), text.label()
                text.proceed_if(self._test(test), otherwise)
                self._block(body)
                text.jump(after)
                text.start(otherwise)
                self._block(orelse)
                text.enter(after)
            case ast.While(test, body):
                self._loop(test, body, [])
            case ast.For(ast.Name() as index, ast.Call(ast.Name("range"), bounds), body):
                start, stop, *step = [ast.Constant(0), *bounds] if len(bounds) == 1 else bounds
                limit = ast.Name(text.fresh("limit"))
                self._assign(limit, self._value(stop))
                self._assign(index, self._value(start))
                advance = ast.AugAssign(index, ast.Add(), step[0] if step else ast.Constant(1))
                self._loop(ast.Compare(index, [ast.Lt()], [limit]), body, [advance])
            case ast.Return(value):
                text.emit(f"ret i64 {self._value(value) if value else 0}")
                text.start(text.label())
            case ast.Break() | ast.Continue():
                text.jump(self._loops[-1][isinstance(statement, ast.Break)])
                text.start(text.label())
            case _:
                raise TypeError(f"{self._routine.__name__}: cannot lower `{ast.unparse(statement)}`")

    def _loop(self, test: ast.expr, body: list[ast.stmt], advance: list[ast.stmt]) -> None:
        text = self._text
        top, onward, after = text.label(), text.label(), text.label()
        text.enter(top)
        text.proceed_if(self._test(test), after)
        self._loops.append((onward, after))
        self._block(body)
        self._loops.pop()
        text.enter(onward)
        self._block(advance)
        text.jump(top)
        text.start(after)

    def _assign(self, target: ast.expr, value: str) -> None:
        if isinstance(target, ast.Name):
            if target.id not in self._variables:
                self._variables[target.id] = self._text.variable("i64")
            self._text.emit(f"store i64 {value}, ptr {self._variables[target.id]}")
            return
        word, pointer = self._word(target)
        narrow = value if word.size == 8 else self._text.value(f"trunc i64 {value} to i{8 * word.size}")
        self._text.emit(f"store i{8 * word.size} {narrow}, ptr {pointer}")

    def _word(self, node: ast.expr) -> tuple[Word, str]:
        assert isinstance(node, ast.Subscript)
        word = self._constant(node.value)
        base = self._text.value(f"inttoptr i64 {self._value(node.slice)} to ptr")
        return word, self._text.value(f"getelementptr i8, ptr {base}, i64 {word.offset}")

    def _constant(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            owner: ModuleType | Word = self._constant(node.value)
            return getattr(owner, node.attr)
        assert isinstance(node, ast.Name), ast.unparse(node)
        return self._routine.__globals__[node.id]

    def _test(self, node: ast.expr) -> str:
        return self._text.value(f"icmp ne i64 {self._value(node)}, 0")

    def _value(self, node: ast.expr) -> str:
        text = self._text
        match node:
            case ast.Constant(int(number)):
                return str(signed(number))
            case ast.Name(name) if name in self._variables:
                return text.value(f"load i64, ptr {self._variables[name]}")
            case ast.Name() | ast.Attribute():
                return str(signed(self._constant(node)))
            case ast.Subscript():
                word, pointer = self._word(node)
                loaded = text.value(f"load i{8 * word.size}, ptr {pointer}")
                widening = f"{'sext' if word.signed else 'zext'} i{8 * word.size} {loaded} to i64"
                return loaded if word.size == 8 else text.value(widening)
            case ast.BinOp(left, operator, right):
                return text.value(f"{_BINARY[type(operator)]} i64 {self._value(left)}, {self._value(right)}")
            case ast.UnaryOp(ast.USub(), operand):
                return text.value(f"sub i64 0, {self._value(operand)}")
            case ast.UnaryOp(ast.Not(), operand):
                return self._value(ast.Compare(operand, [ast.Eq()], [ast.Constant(0)]))
            case ast.Compare(left, [test], [right]):
                holds = text.value(f"icmp {_TESTS[type(test)]} i64 {self._value(left)}, {self._value(right)}")
                return text.value(f"zext i1 {holds} to i64")
            case ast.Compare(left, [test, *tests], [middle, *others]):
                links: list[ast.expr] = [
                    ast.Compare(left, [test], [middle]),
                    ast.Compare(middle, tests, others),
                ]
                return self._value(ast.BoolOp(ast.And(), links))
            case ast.BoolOp(operator, [first, *rest]):
                return self._either(operator, first, rest)
            case ast.IfExp(test, then, otherwise):
                result = ast.Name(text.fresh("choice"))
                self._statement(ast.If(test, [ast.Assign([result], then)], [ast.Assign([result], otherwise)]))
                return self._value(result)
            case ast.Call(function, arguments):
                return self._call(function, [self._value(each) for each in arguments])
        raise TypeError(f"{self._routine.__name__}: cannot lower `{ast.unparse(node)}`")

    def _either(self, operator: ast.boolop, first: ast.expr, rest: list[ast.expr]) -> str:
        result = ast.Name(self._text.fresh("either"))
        self._assign(result, self._value(first))
        undecided = result if isinstance(operator, ast.And) else ast.UnaryOp(ast.Not(), result)
        with self._text.when(self._test(undecided)):
            self._assign(result, self._value(rest[0] if len(rest) == 1 else ast.BoolOp(operator, rest)))
        return self._value(result)

    def _call(self, function: ast.expr, arguments: list[str]) -> str:
        listed = ", ".join(f"i64 {each}" for each in arguments)
        if isinstance(function, ast.Name) and function.id in ("min", "max"):
            return self._text.value(f"call i64 @llvm.s{function.id}.i64({listed})")
        callee = self._constant(function)
        if isinstance(callee, Intrinsic):
            result = self._text.fresh()
            self.declarations.add(callee.declaration)
            self._text.emit(callee.code.format(*arguments, r=result, checked=int(self._checked)))
            return result
        self.callees.append(callee)
        return self._text.value(f"call i64 @{symbol(callee)}({listed})")
