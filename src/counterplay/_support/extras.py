"""Optional dependencies, imported on first use."""

import importlib
from types import ModuleType

from counterplay.errors import MissingExtraError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is missing): pip install 'counterplay[{extra}]'"
        ) from error
