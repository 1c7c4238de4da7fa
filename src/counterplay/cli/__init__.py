"""The `counterplay` command. Each module in `commands` adds its own commands."""

import importlib
import pkgutil
import sys
import warnings
from typing import Annotated

import typer

from counterplay.cli import commands
from counterplay.errors import CounterplayError


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"counterplay {version('counterplay')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Exact causal models of VGDL games. Example: counterplay compile paper",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command; an input fault becomes one message and exit status 1."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        try:
            build_app()(args=arguments, prog_name="counterplay")
        except CounterplayError as error:
            message = str(error)
            print(message if "error" in message.partition("\n")[0] else f"error: {message}", file=sys.stderr)
            sys.exit(1)
