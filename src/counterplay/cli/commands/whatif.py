"""`counterplay whatif`: an episode with the same luck, had something been otherwise."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.episode_options import EpisodeOptions, refuse_options
from counterplay.cli.episode_output import in_words, require_formats, save, summary
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import DoOption
from counterplay.cli.output import JsonFlag, print_json, progress
from counterplay.cli.policies import open_policy
from counterplay.errors import InterventionError

if TYPE_CHECKING:
    from counterplay.model import Episode

_TRACE_HELP = "Observed states and actions with no seed (.jsonl or .jsonl.xz): infer the noise that fits."
_INFER_HELP = "Ignore the episode's seed, and infer the noise from its states."
_OUTPUT_HELP = "Save both worlds side by side (.gif, .png), or the counterfactual episode (.json)."


def register(app: typer.Typer) -> None:
    app.command()(whatif)


@with_option_groups
def whatif(
    source: EpisodeOptions,
    do: DoOption = None,
    trace: Annotated[str | None, typer.Option("--trace", metavar="FILE", help=_TRACE_HELP)] = None,
    number: Annotated[int, typer.Option("--episode", min=0, help="Which episode of the trace.")] = 0,
    infer: Annotated[bool, typer.Option("--infer", help=_INFER_HELP)] = False,
    samples: Annotated[int, typer.Option(min=1, help="Samples of the inferred noise.")] = 1000,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Replay an episode with the same luck under interventions. With --policy, the player reacts.

    Example: counterplay whatif paper 1 --policy random --seed 1 --do enemy#0.alive=false@0
    """
    from counterplay.engine.resolution import bind

    if not do:
        raise InterventionError("say what to change, as in --do enemy#0.alive=false@0")
    require_formats(output or [], (".gif", ".png", ".json"))
    plan, ticks, seed = None, source.ticks, source.seed or 0
    if trace:
        refuse_options(trace, actions=source.actions, noise=source.noise)
        model = source.model()
    else:
        is_recorded = source.actions is not None or source.is_episode_file
        played = (replace(source, policy=None, ticks=None) if is_recorded else source).play()
        factual, model, plan = played.episode, played.episode.model, played.plan
        played.require_as_recorded()
    agent = None if source.policy is None else open_policy(source.policy, model)
    if not (trace or infer):
        _report(factual, factual.counterfactual(do, policy=agent, ticks=ticks, actions=plan), output, json)
        return
    # Inference takes a while, so a mistyped intervention is refused first.
    bind(model, do)
    with progress("inferring the noise") as report:
        posterior = model.abduct(trace or factual, episode=number, progress=report)
    with progress("sampling") as report:
        found = posterior.counterfactual(
            do, samples=samples, seed=seed, policy=agent, ticks=ticks, progress=report
        )
    factual = posterior.sample(seed)
    for path in output or ():
        other = factual.counterfactual(do, policy=agent, ticks=ticks)
        save(path, {"observed": factual, "one sampled counterfactual": other})
    if json:
        seen = {key: value for key, value in summary(factual).items() if key != "seed"}
        print_json(
            {"factual": seen, "distribution": found.to_json(), "log_likelihood": posterior.log_likelihood}
        )
    else:
        print(f"Observed: {in_words(factual)}\nHad {', '.join(do)}:\n{found}")


def _report(factual: "Episode", other: "Episode", output: list[Path] | None, json: bool) -> None:
    added = ", ".join(map(str, other.interventions[len(factual.interventions) :]))
    parting = factual.divergence(other)
    for path in output or ():
        save(path, {"factual": factual, f"had {added}": other})
    if json:
        worlds = {"factual": summary(factual), "counterfactual": summary(other)}
        print_json(worlds | {"divergence": parting.to_json()})
    else:
        print(f"Factual: {in_words(factual)}\nHad {added}: {in_words(other)}\n{parting}")
