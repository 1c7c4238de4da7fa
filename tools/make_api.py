"""Write docs/api.md from the public names' signatures and docstrings.

python tools/make_api.py          the page
python tools/make_api.py --pin    also tests/public_api.txt, after a deliberate change to the interface
"""

import ast
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).parents[1]
PAGE, PIN = ROOT / "docs" / "api.md", ROOT / "tests" / "public_api.txt"

# By public module, the types that it gives or takes but does not export, as `MODULE:CLASS` under
# `counterplay`. Names after the class are its only public members.
MODULES = {
    "counterplay": [
        "vgdl:Game file text settings",
        "vgdl:Level file text width height",
        "vgdl:Diagnostic severity code message location suggestion",
        "vgdl:Location file line column",
        "engine.policies:BatchedPolicy",
        "engine.batch:Rollouts",
        "engine.observation.observers:Observer shape dtype names",
        "engine.draws:Noise",
        "scm.equations:Equations",
        "scm.equations:Equation",
        "scm.table:Table to_json",
        "inference.verification.findings:Verification",
        "inference.verification.findings:Witness source target to_json",
        "inference.effects:Effect",
        "inference.sweeps:Curve",
        "_support.intervals:Estimate",
        "model:Posterior",
        "inference.abduction.posterior:Distribution",
        "explain.answers:Step",
        "explain.answers:Cause",
        "explain.answers:Tally",
        "explain.answers:TurningPoint last_winnable is_proved action events remedy plan parts_at wins_at",
        "explain.blame_answer:Blame",
        "explain.blame_answer:Mistake",
        "explain.answers:Divergence",
        "explain.answers:Link",
        "explain.masks:Masks",
    ],
    "counterplay.validate": [
        "validate.verdict:Verdict",
        "validate.verdict:Witness",
        "validate.verdict:WinRate",
        "validate.differences.result:GameDiff",
        "validate.differences.result:Distinction",
        "validate.differences.result:Edge",
        "validate.differences.result:Start",
        "validate.grader.result:Grade",
        "validate.grader.result:Agreement found missed invented invalid precision recall f1",
        "validate.grader.result:Accuracy",
    ],
    "counterplay.rl": [
        "rl.env:EnvOptions",
        "rl.learner.policy:LearnedPolicy act save",
        "rl.learner.training:Result",
    ],
    "counterplay.rl.dataset": ["rl.dataset.dataset:Dataset"],
    "counterplay.rl.scoring": [
        "rl.scoring.results:Score",
        "rl.scoring.results:Figures shd precision recall f1 correct learned true",
        "rl.scoring.results:Mistake",
    ],
    "counterplay.llm": [],
    "counterplay.memory": [
        f"memory.records:{name}" for name in ("Update", "Dropped", "Forgotten", "Recall", "Fact", "Episode")
    ],
    "counterplay.memory.qa": [
        "memory.qa.questions:Question",
        "memory.qa.questions:Paragraph",
        "memory.qa.evaluation:Result",
    ],
    "counterplay.agent": [
        "agent.run:Run",
        "agent.run:Step number observation plan explore reason action score "
        "calls prompt_tokens reply_tokens faults measures then exits dropped",
        "agent.comparison:Standing",
    ],
    "counterplay.agent.vgdl": ["agent.vgdl.grading:Grade", "agent.vgdl.grading:RuleGrade"],
    "counterplay.agent.textworld": [],
    "counterplay.study": [
        "study.collection:Outcome",
        "study.caller:Pause",
        "study.vgdl.proof:TwinQuery ticks answers gap",
    ],
}
_MADE_BY_THE_LIBRARY = {"Batch", "Episode", "Explanation", "Model", "Sprite", "State"}
_ONLY_MEMBERS = {
    "Batch": "model reset step load fork rollout observe observer truncated faults outcomes seeds state",
    "SB3VecEnv": "reset",
    "Episode": "model seed states actions interventions noise "
    "counterfactual save why why_not blame divergence graph masks",
    "Model": "game level players actions with_level with_level_text "
    "run step batch effect sweep abduct graph equations table verify",
    "State": "tick scores outcomes counters ended truncated reached_limit draws sprites avatars rng",
    "Intervention": "target value first last relation parse is_held",
    "FiniteModel": "joint probability",
    "Settings": "agent step_limit token_budget paper_setup drop garble seed list_exits max_failures",
}
SHORTHANDS = {
    "StrPath": "A path, as a string or a `Path`.",
    "Action": "An action's name or, with two players, a pair of names.",
    "Do": "An `Intervention` or its text, or any number of them.",
    "Value": "A truth value, a number, a word or a pair of numbers.",
    "AnyPolicy": 'A `Policy`, a `BatchedPolicy` or `"random"`.',
    "GameSettings": "Values for the parameters of a GameSpace, by name.",
    "StepNoise": "A seed, or draws by name, such as `episode.noise`.",
    "Observed": "An episode, a trace file, or `(states, actions)`.",
    "Severity": "`error` or `warning`, as a string.",
    "Code": "One of the [codes of diagnostics](diagnostics.md), as a string.",
    "Winnable": "`yes`, `no` or `unknown`.",
    "Levels": "A level's path, number or `Model`; or several, to draw from.",
    "Room": "Slots for spawned sprites: a number for every type, numbers by type, or None for the default.",
    "ByAgent": "An observation for each player, by its name.",
    "Infos": "An `info` for each player, by its name.",
    "Learned": "A graph's file, a networkx graph, or pairs of names.",
    "Vectors": "A float32 array with a row for each text.",
    "Measure": "A function from a `Memory` to figures by name, such as a game's `audit`.",
    "Forced": "Values that variables are set to, by name.",
    "Option": "`A` or `B`.",
    "Progress": "A function that is called with the amount done and the total.",
}

_INTRODUCTION = """\
# Python API

**This page is the public interface**, with the command line and the stored formats. Import only from the
modules that head its sections. Every other module, name and attribute is private, whether or not it starts
with an underscore, and can change in any release.

- A class that is shown with no parameters is a protocol, or is made by the library and has
  no public constructor.
- A *type that is not exported* is one that you are given, or a protocol that you meet. Its members here are
  public; its name and home are not.
- `to_json()` gives plain data for `json.dumps`, in the shape that the commands print with `--json`.
- Environments and wrappers also have all that Gymnasium or PettingZoo asks of them.

`tools/make_api.py` generates this page, and `tests/public_api.txt` pins its names and signatures.

| Shorthand | Meaning |
| --- | --- |
"""


@dataclass(frozen=True)
class Entry:
    name: str
    signature: str = ""
    doc: str = ""
    needs_doc: bool = True
    members: tuple["Entry", ...] = ()


@cache
def _tree(module: ModuleType | None) -> ast.Module:
    assert module is not None
    return ast.parse(inspect.getsource(module))


def _node(thing: Any) -> Any:
    return next(
        each for each in _tree(inspect.getmodule(thing)).body if getattr(each, "name", "") == thing.__name__
    )


def _annotation(node: ast.expr) -> str:
    class Unquote(ast.NodeTransformer):
        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            return ast.parse(node.value, mode="eval").body if isinstance(node.value, str) else node

        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            return node if ast.unparse(node.value) == "Literal" else self.generic_visit(node)

    return ast.unparse(Unquote().visit(ast.parse(ast.unparse(node), mode="eval")))


class _Text(str):
    __repr__ = str.__str__


def _signature(function: Any, node: ast.FunctionDef) -> str:
    """The annotations as they are written, which keeps their shorthands, and the defaults' values."""
    written = {each.arg: each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    parameters = [
        each.replace(annotation=_Text(_annotation(annotation)))
        for name, each in inspect.signature(function).parameters.items()
        if (annotation := written.get(name))
    ]
    result = f" -> {_annotation(node.returns)}" if node.returns and node.name != "__init__" else ""
    return f"{inspect.Signature(parameters)}{result}".removesuffix(" -> None")


def _statements(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
    """Each with the string that follows it, which is an attribute's docstring."""
    for statement, after in zip(body, [*body[1:], None], strict=True):
        is_doc = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
        yield statement, inspect.cleandoc(after.value.value) if is_doc else ""


def _default(node: ast.expr) -> str:
    """A field's, without the call that a mutable one needs."""
    return re.sub(r"[fF]ield\(default_factory=(\w+)\)", r"\1()", ast.unparse(node))


def _own_members(owner: type, *, with_defaults: bool) -> Iterator[Entry]:
    for node, doc in _statements(_node(owner).body):
        if isinstance(node, ast.AnnAssign):
            default = f" = {_default(node.value)}" if node.value and with_defaults else ""
            yield Entry(ast.unparse(node.target), f": {_annotation(node.annotation)}{default}", doc, False)
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            stored = (each for each in ast.walk(node) if isinstance(each, ast.Attribute))
            for each in stored:
                if isinstance(each.ctx, ast.Store) and ast.unparse(each.value) == "self":
                    yield Entry(each.attr, needs_doc=False)
        elif isinstance(node, ast.FunctionDef) and (node.name == "__call__" or node.name[0] != "_"):
            if any(ast.unparse(each).endswith(".setter") for each in node.decorator_list):
                continue
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            shown = (
                f": {_annotation(node.returns)}"
                if is_property
                else _signature(getattr(owner, node.name), node)
            )
            yield Entry(
                node.name,
                shown,
                ast.get_docstring(node) or "",
                node.name not in ("__call__", "to_json"),
            )


def _class(cls: type, *, is_built_by_users: bool, only: list[str]) -> Entry:
    ours = [each for each in cls.__mro__ if each.__module__.startswith("counterplay")]
    theirs = {
        name
        for each in cls.__mro__
        if each.__module__.startswith(("gymnasium", "pettingzoo"))
        for name in (*vars(each), *inspect.get_annotations(each))
    } | {"env"}  # Older versions of Gymnasium do not declare it.
    members: dict[str, Entry] = {}
    for each in (member for owner in ours for member in _own_members(owner, with_defaults=is_built_by_users)):
        is_private = each.name[0] == "_" and each.name != "__call__"
        if not is_private and (each.doc or each.name not in theirs) and (not only or each.name in only):
            known = members.setdefault(each.name, each)
            members[each.name] = known if known.doc or not each.doc else each
    assert set(only) <= set(members), f"{cls.__name__} lacks {set(only) - set(members)}"
    signature = ""
    if issubclass(cls, BaseException):
        signature = f"({cls.__bases__[0].__name__})"
    elif is_built_by_users and not getattr(cls, "_is_protocol", False):
        made = (
            each for owner in ours for each in _node(owner).body if getattr(each, "name", "") == "__init__"
        )
        if constructor := next(made, None):
            signature = _signature(cls.__init__, constructor)
        else:
            fields = ", ".join(name for name, each in members.items() if not each.needs_doc)
            signature = f"({fields})" if is_dataclass(cls) or issubclass(cls, tuple) else f"(*, {fields})"
    return Entry(
        cls.__name__, signature, ast.get_docstring(_node(cls)) or "", members=tuple(members.values())
    )


def exported(module_name: str) -> Iterator[Entry]:
    module = importlib.import_module(module_name)
    things = [getattr(module, name) for name in module.__all__]
    for thing in sorted(things, key=lambda each: (inspect.isclass(each), _is_error(each))):
        if inspect.isclass(thing):
            is_own = module_name == "counterplay" and thing.__name__ in _MADE_BY_THE_LIBRARY
            yield _class(
                thing, is_built_by_users=not is_own, only=_ONLY_MEMBERS.get(thing.__name__, "").split()
            )
        else:
            yield Entry(thing.__name__, _signature(thing, _node(thing)), inspect.getdoc(thing) or "")


def _is_error(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, BaseException)


def unexported(module_name: str) -> Iterator[Entry]:
    for place, *only in map(str.split, MODULES[module_name]):
        home, _, name = place.partition(":")
        cls = getattr(importlib.import_module(f"counterplay.{home}"), name)
        yield _class(cls, is_built_by_users=False, only=only)


def pin() -> str:
    lines = []
    for module in MODULES:
        for joint, entries in ((".", exported(module)), (" uses ", unexported(module))):
            for entry in entries:
                lines.append(f"{module}{joint}{entry.name}{entry.signature}")
                lines += [f"    {each.name}{each.signature}" for each in entry.members]
    return "\n".join(lines) + "\n"


def _described(entry: Entry, heading: str) -> Iterator[str]:
    yield f"{heading} `{entry.name}`\n"
    if entry.signature:
        yield f"`{entry.name}{entry.signature}`\n"
    yield f"{entry.doc}\n"
    for each in entry.members:
        yield f"- `{each.name}{each.signature}`" + f"<br>{' '.join(each.doc.split())}" * bool(each.doc)
    if entry.members:
        yield ""


def page() -> str:
    lines = [_INTRODUCTION + "".join(f"| `{name}` | {meaning} |\n" for name, meaning in SHORTHANDS.items())]
    for module in MODULES:
        summary = (importlib.import_module(module).__doc__ or "").partition("\n")[0]
        lines += [f"## `{module}`\n", f"{summary}\n"]
        lines += [line for entry in exported(module) for line in _described(entry, "###")]
        if MODULES[module]:
            lines.append("### Types that are not exported\n")
            lines += [line for entry in unexported(module) for line in _described(entry, "####")]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    if "--pin" in sys.argv:
        PIN.write_text(pin(), encoding="utf-8")
