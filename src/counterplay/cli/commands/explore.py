"""`counterplay explore`: a game and an episode in one page."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay._support.files import write_text
from counterplay.cli.episode_options import EpisodeOptions
from counterplay.cli.episode_output import require_formats, summary
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.output import JsonFlag, print_json, progress, say

if TYPE_CHECKING:
    from counterplay.model import Episode

_DO_HELP = "What the counterfactual world changes, such as enemy#0.alive=false@0. May be repeated."


def register(app: typer.Typer) -> None:
    app.command()(explore)


@with_option_groups
def explore(
    source: EpisodeOptions,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.html", help="Write a page that opens offline."),
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Play, intervene and edit, on 127.0.0.1.")] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="For --serve; 0 takes a free one.")
    ] = 0,
    do: Annotated[list[str] | None, typer.Option("--do", metavar="TARGET=VALUE@WHEN", help=_DO_HELP)] = None,
    json: JsonFlag = False,
) -> None:
    """Show a game and an episode in one interactive page.

    The source, graph and equations stand beside the episode, a counterfactual and explanations. A served
    page also lets you play, edit the rules and paint the level.

    With no actions or policy, a file shows the random policy, and a served game starts at its first tick.

    Example: counterplay explore heist 0 --seed 1 -o heist.html
    """
    from counterplay.explorer.page import offline_page

    if output is None and not serve:
        raise typer.BadParameter("give -o FILE.html, or --serve")
    require_formats([output] if output else [], (".html", ".htm"))
    if source.actions is None and source.policy is None and not source.is_episode_file:
        if output and serve:
            raise typer.BadParameter("leave out -o: the served page's Download button saves what you play")
        source = replace(source, policy="random") if output else replace(source, ticks=source.ticks or 0)
    played = source.play()
    episode = played.episode
    other = episode.counterfactual(do, actions=played.plan, ticks=source.ticks) if do and output else None
    document = summary(episode) | {"file": output and str(output)}
    if output:
        with progress("explaining key events") as report:
            write_text(output, offline_page(episode, other, report))
        say(f"wrote {output}")
    if serve:
        _serve(episode, do or [], port, document if json else None)
    elif json:
        print_json(document)


def _serve(episode: "Episode", do: list[str], port: int, document: dict[str, object] | None) -> None:
    from counterplay.engine.interventions import as_interventions
    from counterplay.engine.resolution import bind
    from counterplay.explorer.server import Server

    # One for a later tick waits there, but one that names nothing is refused now.
    bind(episode.model, do, episode.interventions)
    with Server(episode, [str(each) for each in as_interventions(do)], port) as server:
        if document is None:
            print(f"Open {server.url} and play with the arrow keys. Ctrl+C stops the server.")
        else:
            print_json(document | {"url": server.url})
        sys.stdout.flush()
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            say("stopped")
