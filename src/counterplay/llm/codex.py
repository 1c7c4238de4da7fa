"""The Codex CLI, read through the JSON events of `codex exec`."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from counterplay.llm.interface import ModelError, OutageError, Reply, Request, Sent, Usage
from counterplay.llm.process import Finished, run_isolated
from counterplay.llm.quota import quota_error
from counterplay.llm.secrets import redact
from counterplay.llm.transcript import plain_text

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
_HOPELESS = re.compile(r"\b40[0134]\b|not logged in|unauthorized|not supported", re.IGNORECASE)
_USAGE_STATUS = 2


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
        if request.reasoning is not None:
            arguments += ["--config", f"model_reasoning_effort={json.dumps(request.reasoning)}"]
        with tempfile.TemporaryDirectory() as folder:
            if request.schema is not None:
                schema = Path(folder, "schema.json")
                schema.write_text(json.dumps(request.schema), encoding="utf-8")
                arguments += ["--output-schema", str(schema)]
            finished = run_isolated([*arguments, "-"], plain_text(request, state_schema=False), self._timeout)
        sent = Sent(schema=None if request.schema is None else "enforced", reasoning=request.reasoning)
        return self._reply(finished, f"{self._model} ({cli_version})", sent)

    def _reply(self, finished: Finished, version: str, sent: Sent) -> Reply:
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
            return Reply(text, usage, version, used_tools=used_tools, sent=sent)
        cause = redact(failure) or finished.complaint or "an empty reply"
        if quota := quota_error(f"{self.name}: {cause}", cause):
            raise quota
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
