"""The records of a file that is a JSON list or JSON Lines."""

import json
import re
from typing import Any

from counterplay._support.files import StrPath, read_text
from counterplay.errors import FileError

_NOT_SPACE = re.compile(r"\S")


def json_records(path: StrPath, *, max_bytes: int) -> list[Any]:
    text, position = read_text(path, max_bytes=max_bytes), 0
    records: list[Any] = []
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            records += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not JSON or JSON Lines: {error}") from error
    return records
