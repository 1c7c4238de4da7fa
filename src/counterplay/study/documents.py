"""Validated records, and reading them from JSON with errors that a user can act on."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from counterplay.errors import FileError


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


_R = TypeVar("_R", bound=BaseModel)


def parse(kind: type[_R], text: str | bytes, source: object) -> _R:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise FileError(f"{source}: {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(str(part) for part in fault["loc"])
    if place == "version":
        return f"format version {fault['input']!r} is not one that this Counterplay can read"
    return f"{place}: {fault['msg']}" if place else fault["msg"]


def canonical(document: Any) -> str:
    """One spelling for each JSON value, so that it can be hashed."""
    return json.dumps(document, sort_keys=True, separators=(",", ":"))
