"""Writing one LLVM function as text."""

from collections.abc import Iterator
from contextlib import contextmanager

_RARE = ', !prof !{!"branch_weights", i32 1, i32 200}'


def signed(number: int) -> int:
    """The 64-bit pattern of `number`, as LLVM and NumPy write it."""
    return (number + 2**63) % 2**64 - 2**63


class FunctionText:
    def __init__(self) -> None:
        self._entry: list[str] = []
        self._lines: list[str] = []
        self._count = 0
        self.at_hand: dict[object, str] = {}
        """Values that have been computed on every path to here, so far as is known without a search."""

    def __len__(self) -> int:
        return len(self._lines)

    def fresh(self, sigil: str = "%v") -> str:
        self._count += 1
        return f"{sigil}{self._count}"

    def emit(self, instruction: str) -> None:
        self._lines.append(instruction)

    def value(self, instruction: str) -> str:
        self._count += 1
        self._lines.append(f"%v{self._count} = {instruction}")
        return f"%v{self._count}"

    def variable(self, kind: str) -> str:
        name = self.fresh()
        self._entry.append(f"{name} = alloca {kind}")
        return name

    def label(self) -> str:
        return self.fresh("b")

    def start(self, label: str) -> None:
        self._lines.append(f"{label}:")
        self.at_hand.clear()

    def jump(self, label: str) -> None:
        self._lines.append(f"br label %{label}")

    def enter(self, label: str) -> None:
        """Fall through into a new block."""
        self.jump(label)
        self.start(label)

    def proceed_if(self, condition: str, otherwise: str, *, is_rare: bool = False) -> None:
        onward = self.label()
        self._lines.append(f"br i1 {condition}, label %{onward}, label %{otherwise}{_RARE * is_rare}")
        self._lines.append(f"{onward}:")

    @contextmanager
    def when(self, condition: str, *, is_rare: bool = False) -> Iterator[None]:
        if condition == "true":
            yield
            return
        after = self.label()
        self.proceed_if(condition, after, is_rare=is_rare)
        yield
        self.enter(after)

    def finish(self, heading: str) -> str:
        return "\n".join([f"define {heading} {{", "entry:", *self._entry, *self._lines, "}"])
