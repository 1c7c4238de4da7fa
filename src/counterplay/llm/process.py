"""Running a program with no shell, in an empty directory, under a time limit."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from counterplay.llm.interface import ModelError, OutageError
from counterplay.llm.secrets import redact


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    complaint: str


def run_isolated(
    arguments: Sequence[str], text: str, timeout: float, variables: Mapping[str, str] | None = None
) -> Finished:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        try:
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=empty,
                env={**os.environ, **(variables or {})},
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"cannot start {arguments[0]}: {error.strerror}") from None
        with process, _ended_with_us(process):
            try:
                output, errors = process.communicate(text.encode(errors="replace"), timeout)
            except subprocess.TimeoutExpired:
                raise OutageError(
                    f"{arguments[0]} gave no reply in {timeout:g} seconds (see --timeout)"
                ) from None
            finally:
                _kill_with_children(process)
    complaint = redact(errors.decode(errors="replace").strip())[-300:]
    return Finished(process.returncode, output.decode("utf-8-sig", errors="replace"), complaint)


@contextlib.contextmanager
def _ended_with_us(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """A watchdog kills the program's group once our end of a pipe closes, whatever signal ended us."""
    if sys.platform == "win32":
        yield
        return
    script = f"read _; kill -s KILL -- -{process.pid}"
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()
            watchdog.wait()


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
