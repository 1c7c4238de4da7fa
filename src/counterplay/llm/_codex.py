"""The Codex CLI, read through the JSON events of `codex exec`."""

import json
import re
import shutil
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from counterplay.llm._interface import ModelError, OutageError, QuotaError, Reply, Request, Usage
from counterplay.llm._process import Finished, run_isolated
from counterplay.llm._secrets import redact
from counterplay.llm._transcript import plain_text

_FLAGS = ("--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--sandbox", "read-only")
_TOOL_FEATURES = (
    "shell_tool",
    "unified_exec",
    "view_image",
    "image_generation",
    "apps",
    "plugins",
    "multi_agent",
    "browser_use",
    "computer_use",
    "goals",
    "sleep_tool",
)
# Settings, since --disable refuses a feature that the installed version does not know.
_SETTINGS = ('web_search="disabled"', *(f"features.{name}=false" for name in _TOOL_FEATURES))
# Any other item counts as a tool, so that one added to the CLI later is not missed.
_HARMLESS_ITEMS = ("agent_message", "reasoning", "error")
_QUOTA = re.compile(r"usage limit|quota|rate.?limit|too many requests|out of credits", re.IGNORECASE)
_HOPELESS = re.compile(r"\b40[0134]\b|not logged in|unauthorized|not supported", re.IGNORECASE)
_USAGE_STATUS = 2
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


class CodexModel:
    def __init__(self, model: str, timeout: float) -> None:
        self.name = f"codex:{model}"
        self._model = model
        self._timeout = timeout
        program = shutil.which("codex")
        if program is None:
            raise ModelError(f"{self.name} needs the Codex CLI, and `codex` is not on PATH")
        self._program = str(Path(program).absolute())

    def complete(self, request: Request) -> Reply:
        # Asked every time, because the CLI can be updated in the middle of a long run.
        cli_version = run_isolated([self._program, "--version"], "", self._timeout).output.strip()
        arguments = [self._program, "exec", *_FLAGS, f"--model={self._model}"]
        for setting in _SETTINGS:
            arguments += ["--config", setting]
        with tempfile.TemporaryDirectory() as folder:
            if request.schema is not None:
                schema = Path(folder, "schema.json")
                schema.write_text(json.dumps(request.schema), encoding="utf-8")
                arguments += ["--output-schema", str(schema)]
            finished = run_isolated([*arguments, "-"], plain_text(request, state_schema=False), self._timeout)
        return self._reply(finished, f"{self._model} ({cli_version})")

    def _reply(self, finished: Finished, version: str) -> Reply:
        text, usage, used_tools, failure = "", None, False, ""
        for event in _events(finished.output):
            match event:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": str(message)}}:
                    text = message
                case {"item": {"type": kind}} if kind not in _HARMLESS_ITEMS:
                    used_tools = True
                case {"type": "turn.completed", "usage": dict(counts)}:
                    usage = Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0))
                case {"type": "turn.failed", "error": {"message": str(message)}}:
                    failure = message
                case {"type": "error", "message": str(message)}:
                    failure = message
        # An error event before a completed turn was only a reconnection.
        if usage is not None and (text.strip() or used_tools):
            return Reply(text, usage, version, used_tools=used_tools)
        cause = redact(failure) or finished.complaint or "an empty reply"
        if _QUOTA.search(cause):
            raise QuotaError(f"{self.name}: {cause}", reset_time(cause))
        hopeless = finished.status == _USAGE_STATUS or _HOPELESS.search(cause)
        raise (ModelError if hopeless else OutageError)(f"{self.name}: {cause}")


def _events(output: str) -> list[Any]:
    events = []
    for line in output.split("\n"):
        try:
            events.append(json.loads(line))
        except ValueError:
            continue
    return events


def reset_time(message: str) -> float | None:
    """When a usage limit lifts. The CLI words it as a delay, a local time today, or a local date."""
    if delay := re.search(r"try again in (.*)", message, re.IGNORECASE):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(day|hour|minute|second)", delay[1])
        return time.time() + sum(float(count) * _SECONDS_IN[unit] for count, unit in parts) if parts else None
    moment = re.search(r"again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", message, re.IGNORECASE)
    if moment is None:
        return None
    day = f"{moment[1]} {moment[2]}" if moment[1] else datetime.now().strftime("%b %d %Y")
    try:
        # The message drops the seconds, so the limit may last until the next minute.
        return datetime.strptime(f"{day} {moment[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    except ValueError:
        return None
