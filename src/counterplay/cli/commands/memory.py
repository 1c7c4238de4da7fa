"""`counterplay memory`: a memory of conversations and documents, in one file."""

import shutil
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from counterplay._support.files import is_file
from counterplay.cli.model_options import MODEL_NAMES, EmbedderOption, ModelOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.output import JsonFlag, print_json, print_table, progress, say
from counterplay.errors import FileError

if TYPE_CHECKING:
    from counterplay.llm import LanguageModel
    from counterplay.memory import Memory
    from counterplay.memory.records import Update
    from counterplay.memory.turns import Turn

_SHOWN = 200

MemoryFile = Annotated[Path, Argument(metavar="MEMORY", help="The memory's file.")]
Namespace = Annotated[str, Option(help="One file can keep several memories apart.")]


def register(app: typer.Typer) -> None:
    memory = typer.Typer(
        help="Remember conversations and documents.\n\nExample: counterplay memory add notes.db 'Hello.'",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for command in (add, ask, forget, show, serve):
        memory.command()(command)
    app.add_typer(memory, name="memory")


@dataclass(frozen=True)
class MemoryOptions(ModelOptions):
    namespace: Namespace = "default"
    brain: Annotated[str | None, Option(help=MODEL_NAMES)] = None
    embedder: EmbedderOption = None

    def model(self) -> "LanguageModel | None":
        from counterplay.llm import open_model

        return None if self.brain is None else open_model(self.brain, **self.model_keywords())

    def open(self, path: Path, reader: "LanguageModel | None" = None) -> "Memory":
        from counterplay.memory import Memory

        return Memory(
            path,
            reader,
            namespace=self.namespace,
            embedder=self.embedder,
            base_url=self.base_url,
            timeout=self.timeout,
        )

    def open_existing(self, path: Path) -> "Memory":
        if not path.is_file():
            raise FileError(f"there is no memory {path}: start one with `counterplay memory add`")
        memory = self.open(path)
        if (others := memory.namespaces()) and self.namespace not in others:
            memory.close()
            raise FileError(
                f"{path} has no namespace {self.namespace!r}: give --namespace {' or '.join(others)}"
            )
        return memory


@with_option_groups
def add(
    *,
    path: MemoryFile,
    text: Annotated[str | None, Argument(help="What to remember, or - for standard input.")] = None,
    files: Annotated[
        list[Path] | None,
        Option("--file", help="A document, or a conversation in .json or .jsonl. Repeat it."),
    ] = None,
    speaker: Annotated[str | None, Option(help="Who said or wrote it.")] = None,
    time: Annotated[str | None, Option(help="When, in any wording.")] = None,
    facts: Annotated[
        list[str] | None, Option("--fact", help="'SUBJECT | RELATION | OBJECT' that TEXT states. Repeat it.")
    ] = None,
    outdated: Annotated[list[str] | None, Option(help="A fact that TEXT makes untrue. Repeat it.")] = None,
    options: MemoryOptions,
    as_json: JsonFlag = False,
) -> None:
    """Store a text, a document or a conversation.

    With --brain, a model also extracts the facts and closes those that are outdated.

    Example: counterplay memory add notes.db 'I moved to Oslo.' --speaker Ana --time 2024-05-08
    """
    from counterplay.memory.turns import already_stored

    if (text is None) == (not files):
        raise typer.BadParameter("give either TEXT or --file")
    if files and (facts or outdated):
        raise typer.BadParameter("--fact and --outdated go with TEXT, not with --file")
    turns = _turns(text, files or [], speaker, time)
    stated, closed = _triplets(facts), _triplets(outdated)
    updates = []
    with options.open(path, options.model()) as memory, progress("Texts") as report:
        if skipped := already_stored(memory, turns) if files else 0:
            say(f"The memory already ends with the first {skipped:,} of these {len(turns):,} texts.")
        for done, turn in enumerate(turns[skipped:], skipped + 1):
            by_part = report if len(turns) == 1 else None
            updates.append(
                memory.observe(
                    turn.text,
                    speaker=turn.speaker,
                    time=turn.time,
                    facts=stated,
                    outdated=closed,
                    progress=by_part,
                )
            )
            report(done, len(turns))
    if as_json:
        print_json({"namespace": options.namespace, "updates": [update.to_json() for update in updates]})
    else:
        _print_updates(updates)


def _turns(text: str | None, files: list[Path], speaker: str | None, time: str | None) -> "list[Turn]":
    from counterplay.memory.turns import Turn, read_turns

    if text is None:
        turns = [turn for file in files for turn in read_turns(file)]
        return [Turn(turn.text, turn.speaker or speaker, turn.time or time) for turn in turns]
    if is_file(text):
        raise typer.BadParameter(f"{text} is a file: to store what it holds, write --file {text}")
    return [Turn(sys.stdin.read().strip() if text == "-" else text, speaker, time)]


def _triplets(texts: list[str] | None) -> list[list[str]] | None:
    for text in texts or ():
        if text.count("|") != 2:
            raise typer.BadParameter(f"write a fact as 'SUBJECT | RELATION | OBJECT', not {text!r}")
    return [text.split("|") for text in texts] if texts else None


def _print_updates(updates: "list[Update]") -> None:
    for update in updates:
        for verb, facts in (("Added", update.added), ("Closed", update.closed), ("Dropped", update.dropped)):
            for fact in facts:
                print(f"{verb}: {fact}")
    if len(updates) == 1:
        print(f"Stored step {updates[0].step}")
    elif updates:
        print(f"Stored steps {updates[0].step} to {updates[-1].step}")


@with_option_groups
def ask(
    *,
    path: MemoryFile,
    question: Annotated[str, Argument(help="A question, or a name.")],
    episodes: Annotated[int | None, Option(min=0, help="The most episodes to recall. [default: 10]")] = None,
    budget: Annotated[int | None, Option(min=1, help="The most tokens to recall. [default: 4000]")] = None,
    at: Annotated[int | None, Option(min=0, help="Recall as just after this step.")] = None,
    options: MemoryOptions,
    as_json: JsonFlag = False,
) -> None:
    """Recall what bears on a question.

    With --brain, a model answers from what is recalled.

    Example: counterplay memory ask notes.db 'Where does Ana live?'
    """
    from counterplay.memory.answering import answer

    with options.open_existing(path) as memory:
        recall = memory.recall(question, episodes=episodes, budget=budget, at=at)
    model = options.model()
    reply = answer(model, question, recall) if model else None
    if as_json:
        print_json({"answer": reply, **recall.to_json()})
    else:
        print(reply or str(recall) or "Nothing is remembered about that.")


def forget(
    path: MemoryFile,
    episode: Annotated[int | None, Option(min=1, help="The episode of this step.")] = None,
    name: Annotated[str | None, Option(help="Every episode that mentions this name, or an alias.")] = None,
    everything: Annotated[bool, Option("--all", help="The whole namespace.")] = False,
    namespace: Namespace = "default",
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase an episode, a name or a namespace for good.

    Example: counterplay memory forget notes.db --name Ana --dry-run
    """
    if [episode is not None, name is not None, everything].count(True) != 1:
        raise typer.BadParameter("give one of --episode, --name and --all, which is the whole --namespace")
    with MemoryOptions(namespace).open_existing(path) as memory:
        gone = memory.forget(
            episode=episode, name=name, namespace=namespace if everything else None, dry_run=dry_run
        )
    if as_json:
        print_json({**gone.to_json(), "dry_run": dry_run})
    else:
        steps = ", ".join(map(str, gone.episodes)) or "none"
        print(f"{'Would erase' if dry_run else 'Erased'} facts: {gone.facts:,}; steps: {steps}")


def show(
    path: MemoryFile,
    namespace: Namespace = "default",
    history: Annotated[bool, Option("--history", help="Also the facts that are no longer believed.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Draw the believed facts as .svg.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the episodes and the facts.

    Example: counterplay memory show notes.db -o graph.svg
    """
    if output and output.suffix.lower() != ".svg":
        raise typer.BadParameter("the picture is an .svg file", param_hint="--output")
    with MemoryOptions(namespace).open_existing(path) as memory:
        episodes, facts = memory.episodes(), memory.history() if history else memory.facts()
        namespaces = memory.namespaces()
        if output:
            memory.to_svg(output)
            say(f"wrote {output}")
    if as_json:
        listed = {
            "episodes": [each.to_json() for each in episodes],
            "facts": [each.to_json() for each in facts],
        }
        print_json({"namespace": namespace, "namespaces": namespaces, **listed})
        return
    print(f"Namespaces: {', '.join(namespaces) or 'none'}")
    print(f"In {namespace}, episodes: {len(episodes):,}; facts: {len(facts):,}")
    for episode in episodes:
        line = " ".join(episode.text.split())
        print(replace(episode, text=line if len(line) <= _SHOWN else f"{line[:_SHOWN]}...", outdated=()))
    if facts:
        rows = ([*fact.triplet, fact.opened, fact.closed or ""] for fact in facts)
        print_table(["Subject", "Relation", "Object", "From step", "Until"], rows)


@with_option_groups
def serve(
    *,
    path: MemoryFile,
    options: MemoryOptions,
    as_json: Annotated[
        bool, Option("--json", help="Print this server's entry for a client's configuration, and stop.")
    ] = False,
) -> None:
    """Offer the memory to an MCP client.

    It speaks on standard input and output, and has the tools remember, recall and forget.

    Example: counterplay memory serve notes.db --namespace ana
    """
    from counterplay.memory.mcp_server import mcp_server

    if as_json:
        given = [(name, value) for name, value in asdict(options).items() if value is not None]
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given]
        command = shutil.which("counterplay") or "counterplay"
        print_json({"command": command, "args": ["memory", "serve", str(path.absolute()), *flags]})
        return
    with options.open(path, options.model()) as memory:
        mcp_server(memory).run("stdio")
