"""The IR as text, for people who work on the compiler."""

from collections import Counter
from collections.abc import Iterator

from counterplay.ir import nodes as ir

_INFIX = {
    "or": ("or", 1),
    "and": ("and", 2),
    "eq": ("==", 4),
    "ne": ("!=", 4),
    "lt": ("<", 4),
    "le": ("<=", 4),
    "gt": (">", 4),
    "ge": (">=", 4),
    "add": ("+", 5),
    "sub": ("-", 5),
    "mul": ("*", 6),
    "div": ("/", 6),
}


def format_program(program: ir.Program) -> str:
    kinds = [
        f"kind {name}: {', '.join(each.name for each in kind.fields)}" for name, kind in program.kinds.items()
    ]
    return "\n".join([*kinds, *(f"\n{format_procedure(each)}" for each in program.procedures)]) + "\n"


def format_procedure(procedure: ir.Procedure) -> str:
    title = f"{procedure.phase} '{procedure.name}'" + (f" (line {procedure.line})" if procedure.line else "")
    return "\n".join(_Printer().nested(title, procedure.body))


class _Printer:
    def __init__(self) -> None:
        self._names: dict[ir.Local, str] = {}
        self._uses: Counter[str] = Counter()

    def nested(self, heading: str, block: ir.Block) -> Iterator[str]:
        yield f"{heading}:"
        for statement in block:
            yield from (f"    {line}" for line in self._statement(statement))

    def _statement(self, statement: ir.Statement) -> Iterator[str]:
        show = self._expression
        match statement:
            case ir.Assign(target, value):
                yield f"{show(target)} = {show(value)}"
            case ir.Store(sprite, field, value):
                yield f"{show(ir.Load(sprite, field))} <- {show(value)}"
            case ir.If(condition, then, otherwise):
                yield from self.nested(f"if {show(condition)}", then)
                yield from self.nested("else", otherwise) if otherwise else ()
            case ir.While(condition, body):
                yield from self.nested(f"while {show(condition)}", body)
            case ir.ForEach(sprite, body):
                yield from self.nested(f"for {show(sprite)} in {sprite.kind}", body)
            case ir.ForTouching(_, position, size, arms):
                for arm in arms:
                    box = f"{show(position)}, {show(size)}"
                    yield from self.nested(
                        f"for {show(arm.sprite)} in {arm.sprite.kind} touching {box}", arm.body
                    )
            case ir.Create(sprite, values):
                fields = ", ".join(f"{field.name}={show(value)}" for field, value in values)
                yield f"{show(sprite)} = create {sprite.kind}({fields})"
            case ir.Draw(target, chance=chance) if chance:
                yield f"{show(target)} ~ flip({show(chance)})"
            case ir.Draw(target, site):
                yield f"{show(target)} ~ {site.law.value}({site.probability or site.options or ''})"
            case ir.Offer(value):
                yield f"offer {show(value)}"
            case ir.Skip(steps):
                yield f"skip {steps}"
            case ir.Fire(line):
                yield f"fire line {line}"
            case ir.Fault(message):
                yield f"fault {message!r}"
            case ir.Sweep():
                yield "sweep"

    def _expression(self, expression: ir.Expr, context: int = 0) -> str:
        match expression:
            case ir.Local(name):
                if expression not in self._names:
                    self._uses[name] += 1
                    self._names[expression] = name + (str(self._uses[name]) if self._uses[name] > 1 else "")
                return self._names[expression]
            case ir.Const(value):
                return repr(value)
            case ir.Load(sprite, field):
                return f"{self._expression(sprite) if sprite else 'world'}.{field.name}"
            case ir.Lookup(name, _, index):
                return f"{name}[{self._expression(index)}]"
            case ir.Population(kind):
                return f"population({kind})"
            case ir.Op(name, (left, right)) if name in _INFIX:
                symbol, level = _INFIX[name]
                text = f"{self._expression(left, level)} {symbol} {self._expression(right, level + 1)}"
                return f"({text})" if level < context else text
        return f"{expression.name}({', '.join(map(self._expression, expression.arguments))})"
