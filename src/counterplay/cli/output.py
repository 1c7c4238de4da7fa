"""What commands print: results on standard output, progress on standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]

_SECONDS_BETWEEN_LOGGED_LINES = 10


def say(message: str) -> None:
    """Tell the user something that is no part of the result."""
    print(message, file=sys.stderr, flush=True)


def say_written(*paths: Path | None) -> None:
    for path in filter(None, paths):
        say(f"wrote {path}")


def print_json(document: object) -> None:
    """JSON is UTF-8, so where the output is not, it is written in ASCII with escapes."""
    is_utf8 = (sys.stdout.encoding or "utf-8").lower().replace("-", "") == "utf8"
    print(json.dumps(document, indent=2, ensure_ascii=not is_utf8))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, ruled: bool = False) -> None:
    """Print a table whose cells stay text, whatever markup they hold."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SQUARE if ruled else box.SIMPLE_HEAD, show_lines=ruled, show_edge=ruled)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`: a bar on a terminal, and a line now and then elsewhere."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(label), total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    next_line = time.monotonic() + 2

    def log(done: int, total: int) -> None:
        nonlocal next_line
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + _SECONDS_BETWEEN_LOGGED_LINES
            say(f"{label}: {done:,} of {total:,}")

    yield log
