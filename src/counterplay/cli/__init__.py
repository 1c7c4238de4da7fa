"""The `counterplay` command. Each module in `commands` adds its own commands."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
import warnings
from typing import Annotated

import typer

from counterplay.cli import commands
from counterplay.cli.guarded import guard_commands
from counterplay.errors import CounterplayError

_HELP = """Exact causal models of VGDL games.

New here? List the bundled games with `games`, then try `run`, `why`, `whatif` and `explore` on one.

Example: counterplay compile paper
"""
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from counterplay import __version__

        print(f"counterplay {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def build_app(command: str = "") -> typer.Typer:
    """Given a command's name, it may leave out the others, which take time to load."""
    app = typer.Typer(
        help=_HELP,
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [command] if command in modules else modules:
        importlib.import_module(f"{commands.__name__}.{name}").register(app)
    guard_commands(app)
    return app


def _prepare_process() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # An equation's arrows must not stop a terminal or a pipe that cannot show them.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Searching the imported modules for cycles, as they load and again at exit, would slow a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Run the command; an input fault becomes one message and exit status 1."""
    if arguments is None:
        _prepare_process()
        arguments = sys.argv[1:]
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        try:
            build_app(*arguments[:1])(args=arguments, prog_name="counterplay")
        except CounterplayError as error:
            message = str(error)
            print(message if "error" in message.partition("\n")[0] else f"error: {message}", file=sys.stderr)
            sys.exit(1)
