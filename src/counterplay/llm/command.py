"""Any command that reads a prompt on standard input and answers on standard output."""

import functools
import hashlib
import os
import shlex
import shutil
from pathlib import Path

from counterplay._support.files import is_file
from counterplay.llm.interface import (
    ModelError,
    OutageError,
    Reply,
    Request,
    Sent,
    Usage,
    estimate_tokens,
)
from counterplay.llm.process import run_isolated
from counterplay.llm.quota import quota_error
from counterplay.llm.secrets import redact
from counterplay.llm.transcript import plain_text

_HASHED_BYTES = 1 << 24


def _words(command: str, separator: str = os.sep) -> list[str]:
    """As a shell splits it. Where a backslash separates folders, it escapes nothing."""
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    reader.escape = reader.escape.replace(separator, "")
    return list(reader)


class CommandModel:
    def __init__(self, command: str, timeout: float) -> None:
        self.name = redact(f"cmd:{command}")
        self._timeout = timeout
        try:
            program, *rest = _words(command)
        except ValueError as error:
            raise ModelError(f"cannot read the command {self.name!r}: {error}") from None
        found = shutil.which(program)
        if found is None:
            raise ModelError(f"{self.name}: there is no program {redact(program)!r}")
        # The command starts in an empty directory, where relative paths would lead nowhere.
        self._arguments = [str(Path(word).absolute()) if is_file(word) else word for word in (found, *rest)]

    def complete(self, request: Request) -> Reply:
        prompt = plain_text(request, state_schema=True)
        version = self.version
        settings = {"COUNTERPLAY_MAX_TOKENS": request.max_tokens, "COUNTERPLAY_REASONING": request.reasoning}
        variables = {name: str(value) for name, value in settings.items() if value is not None}
        finished = run_isolated(self._arguments, prompt, self._timeout, variables)
        text = finished.output.strip()
        if finished.status:
            complaint = finished.complaint or redact(text)[-300:]
            message = f"{self.name} exited with status {finished.status}: {complaint}"
            raise quota_error(message, f"{finished.complaint}\n{text}") or OutageError(message)
        if not text:
            raise OutageError(f"{self.name} printed nothing. {finished.complaint}".strip())
        usage = Usage(estimate_tokens(prompt), estimate_tokens(text), estimated=True)
        sent = Sent(None if request.schema is None else "stated", None, request.max_tokens, request.reasoning)
        return Reply(text, usage, version, sent=sent)

    @property
    def version(self) -> str:
        """A command reports no version, so it is known by its words, its program and its script."""
        digest = hashlib.sha256(self.name.encode(errors="replace"))
        for word in self._arguments[:2]:
            if is_file(word):
                facts = Path(word).stat()
                digest.update(_file_digest(word, facts.st_size, facts.st_mtime_ns))
        return f"command {digest.hexdigest()[:12]}"


@functools.lru_cache(maxsize=16)
def _file_digest(path: str, size: int, modified: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return hashlib.sha256(b"%d " % size + file.read(_HASHED_BYTES)).digest()
    except OSError:
        return b"%d %d" % (size, modified)
