"""Policies by name: `random`, `search`, a saved policy's file, or `module:function`."""

import importlib
import random
import sys
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from counterplay._support.files import is_file
from counterplay._support.guard import before_reading
from counterplay.errors import ActionError

if TYPE_CHECKING:
    from counterplay.engine.actions import Action
    from counterplay.engine.policies import AnyPolicy
    from counterplay.engine.state import State
    from counterplay.model import Model

_CHOICES = "random, search, a saved policy's file, or MODULE:FUNCTION"
_GLOBAL_GENERATORS = threading.Lock()

PolicyOption = Annotated[
    str | None, typer.Option("--policy", metavar="POLICY", help=f"Who plays: {_CHOICES}.")
]


def open_policy(name: str, model: "Model") -> "AnyPolicy":
    """The result can be pickled, so that it may play on a cluster."""
    if name == "random":
        return "random"
    if name == "search":
        return _search()
    if ":" in name and not is_file(name):
        return _imported(name)
    if is_file(name):
        return _saved(Path(name), model)
    raise ActionError(f"there is no policy or file named {name!r}: give {_CHOICES}")


def _search() -> "AnyPolicy":
    from counterplay.validate import SearchPolicy

    return SearchPolicy()


def _saved(path: Path, model: "Model") -> "AnyPolicy":
    from counterplay.rl.learner.policy import load_policy

    policy = load_policy(path)
    policy.require_fit(model)
    return policy


def _imported(name: str) -> "AnyPolicy":
    from counterplay.engine.policies import BatchedPolicy

    found = _find(name, str(Path.cwd()))
    if isinstance(found, BatchedPolicy):
        return found
    if not callable(found):
        raise ActionError(f"{name} is not a policy: it is neither callable nor has act(batch)")
    return _UsersPolicy(name, str(Path.cwd()))


@cache
def _find(name: str, folder: str) -> Any:
    """MODULE is importable from `folder`, or is the path of a Python file."""
    module, _, attribute = name.rpartition(":")
    if module.endswith(".py"):
        folder, module = str(Path(folder, module).parent), Path(module).stem
    if not module or module.startswith("."):
        raise ActionError(f"write a policy as MODULE:FUNCTION, not {name!r}")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        home = importlib.import_module(module)
    except Exception as error:
        raise ActionError(f"cannot import the policy {name}: {type(error).__name__}: {error}") from error
    if file := getattr(home, "__file__", None):
        before_reading(Path(file))
    if not hasattr(home, attribute):
        own = [key for key, value in vars(home).items() if callable(value) and not key.startswith("_")]
        raise ActionError(f"{module} has no {attribute!r}; it has {', '.join(own) or 'no functions'}")
    found = getattr(home, attribute)
    return found() if isinstance(found, type) else found


class _UsersPolicy:
    """Seeds the global generators before each decision, so that an agent which uses them has keyed noise."""

    def __init__(self, name: str, folder: str) -> None:
        self._name, self._folder = name, folder

    def __call__(self, state: "State") -> "Action":
        import numpy as np

        seed = int(state.rng().integers(2**32))
        with _GLOBAL_GENERATORS:
            random.seed(seed)
            np.random.seed(seed)
            return _find(self._name, self._folder)(state)
