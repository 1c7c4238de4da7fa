"""The options that the stages share, and what is done with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from counterplay.cli.commands.study.printing import announce
from counterplay.cli.model_options import ModelOptions
from counterplay.cli.output import progress, say

if TYPE_CHECKING:
    from counterplay.study import Study
    from counterplay.study.caller import Pause

_SUBJECTS = "openai:MODEL, local:MODEL, codex:MODEL, cmd:COMMAND or scripted:NAME."


class Twins(StrEnum):
    FINITE = "finite"
    VGDL = "vgdl"


TwinsOption = Annotated[
    Twins | None, Option(help="The protocol's finite models (the default), or pairs of games (exploratory).")
]
Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]
Subject = Annotated[str, Option(help=_SUBJECTS)]
Subjects = Annotated[list[str], Option("--subject", help=f"{_SUBJECTS} Repeat it for a second run.")]
Seed = Annotated[int | None, Option(min=0, help="Make the data repeatable; it also regenerates the labels.")]
Key = Annotated[Path | None, Option(help="The secret's file, outside DIR. Default: your data folder.")]
Families = Annotated[list[Path] | None, Option(help="A JSON file of further families.")]
Schema = Annotated[bool, Option("--schema", help="Hold replies to a JSON schema. For small models.")]
Provisional = Annotated[bool, Option("--provisional", help="Unseal after one run, and never add a second.")]


@dataclass(frozen=True)
class Registering:
    arabic: Annotated[
        bool, Option("--arabic", help="Add a run of each subject in Arabic business wording.")
    ] = False
    schema: Schema = False
    corpus: Annotated[
        list[Path] | None, Option(help="Text, JSON or JSON Lines to check for contamination.")
    ] = None
    embedder: Annotated[str | None, Option(help="An embedding model for that check.")] = None

    def register(self, study: "Study", subjects: list[str], model: ModelOptions) -> list[str]:
        """Register the subjects, check the corpora, and give the names of the runs."""
        from counterplay.study import Listener, register
        from counterplay.study.contamination import check_corpus, read_corpus

        if self.embedder and not self.corpus:
            raise typer.BadParameter("an embedder needs a --corpus to compare with", param_hint="--embedder")
        documents = [(path.name, read_corpus(path)) for path in self.corpus or ()]
        embedder = model.open_embedder(self.embedder) if self.embedder else None
        names = register(
            study,
            subjects,
            arabic=self.arabic,
            use_schema=self.schema,
            max_tokens=model.max_tokens,
            reasoning=model.reasoning,
        )
        for name, texts in documents:
            with progress("passages") as advance:
                check_corpus(study, name, texts, embedder, Listener(say, advance))
        return names


@dataclass(frozen=True)
class Calling(ModelOptions):
    max_calls: Annotated[
        int | None, Option(min=0, help="Pause after this many calls; 0 only prints the cost.")
    ] = None
    concurrency: Annotated[int, Option(min=1, max=64, help="Calls in flight at once.")] = 4
    wait: Annotated[bool, Option("--wait", help="Sleep until a quota resets, instead of pausing.")] = False
    accept_version: Annotated[
        bool, Option("--accept-version", help="Go on with the model's changed version.")
    ] = False

    @contextmanager
    def keywords(self, label: str) -> Iterator[dict[str, Any]]:
        """Those of every stage that calls a model, with its progress shown under `label`."""
        from counterplay.study import Limits, Listener

        with progress(label) as advance:
            yield {
                "limits": Limits(self.max_calls, self.concurrency, self.wait, self.accept_version),
                "listener": Listener(say, advance),
                "base_url": self.base_url,
                "timeout": self.timeout,
            }

    def collect(self, study: "Study", names: Sequence[str], subjects: Sequence[str]) -> list["Pause"]:
        """Collect the named runs in turn. They share one `max_calls`."""
        from counterplay.llm import redact
        from counterplay.study import collect
        from counterplay.study.registration import require_settings

        for name in names:
            require_settings(study.registered_run(name), max_tokens=self.max_tokens, reasoning=self.reasoning)
        # The stored name of a command has had its keys taken out, so the one just typed is used.
        typed = {redact(subject): subject for subject in subjects}
        pauses, left = [], self.max_calls
        for name in names:
            with replace(self, max_calls=left).keywords(name) as keywords:
                outcome = collect(study, name, typed.get(study.registered_run(name).subject), **keywords)
            pauses += announce(name, outcome.pause)
            left = None if left is None else left - outcome.calls
        return pauses


def refuse(needed: str, options: dict[str, object]) -> None:
    for name, is_given in options.items():
        if is_given:
            raise typer.BadParameter(f"it needs {needed}", param_hint=name)
