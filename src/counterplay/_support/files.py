"""Reading users' text and writing results without losing what was there."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from counterplay._support.guard import before_reading, before_writing
from counterplay.errors import FileError, LimitError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath, *, max_bytes: int | None = None) -> str:
    """The text of a UTF-8 file, without its byte-order mark and with LF line ends."""
    file = Path(path)
    before_reading(file)
    try:
        if max_bytes is not None and file.stat().st_size > max_bytes:
            raise LimitError(f"{file} is larger than the limit of {max_bytes:,} bytes")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{file} is not UTF-8 text (byte {error.start}): save it as UTF-8") from error


def read_document(
    path: StrPath,
    what: str,
    format_name: str,
    version: int,
    *,
    oldest: int | None = None,
    max_bytes: int | None = None,
) -> dict[str, Any]:
    """One of our own JSON files, known by its "format" and "version". `what` is such as `a saved policy`."""
    try:
        document = json.loads(read_text(path, max_bytes=max_bytes))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not {what}, since it is not one JSON document: {error}") from None
    if not isinstance(document, dict) or document.get("format") != format_name:
        raise FileError(f'{path} is not {what}: it lacks "format": "{format_name}"')
    if document.get("version") not in range(oldest or version, version + 1):
        raise FileError(
            f"{path} has version {document.get('version')!r}, and this Counterplay reads version {version}"
            + " and those before it" * bool(oldest)
        )
    return document


def is_file(text: str) -> bool:
    """For text that may be no path at all: `Path.is_file` raises on one that is too long."""
    return os.path.isfile(text)  # noqa: PTH113


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block succeeds. A link and a mode are kept."""
    given, target = Path(path), Path(os.path.realpath(path))
    before_writing(given)
    temporary = target.parent / f".{uuid.uuid4().hex[:12]}{given.suffix}"
    try:
        if given.exists() and not given.is_file():
            # A pipe or a device is written to, and never replaced.
            yield given
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if target.exists():
                temporary.touch(0o600)
            yield temporary
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {given}: {error.strerror or error}") from error


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
