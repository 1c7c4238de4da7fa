"""`counterplay whatif`: an episode with the same luck, had something been otherwise."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli import episodes
from counterplay.cli.options import LenientFlag, OptionalLevelArgument, SetOption
from counterplay.cli.output import JsonFlag, print_json, progress
from counterplay.cli.policies import PolicyOption, open_policy
from counterplay.errors import InterventionError

if TYPE_CHECKING:
    from counterplay.causal.episode import Episode

_TRACE_HELP = "Observed states and actions with no seed (.jsonl or .jsonl.xz): infer the noise that fits."
_INFER_HELP = "Ignore the episode's seed, and infer the noise from its states."
_OUTPUT_HELP = "Save both worlds side by side (.gif, .png), or the counterfactual episode (.json)."


def register(app: typer.Typer) -> None:
    app.command()(whatif)


def whatif(
    game: episodes.SourceArgument,
    level: OptionalLevelArgument = None,
    do: episodes.DoOption = None,
    actions: episodes.ActionsOption = None,
    policy: PolicyOption = None,
    seed: episodes.SeedOption = None,
    noise: episodes.NoiseOption = None,
    ticks: episodes.TicksOption = None,
    trace: Annotated[str | None, typer.Option("--trace", metavar="FILE", help=_TRACE_HELP)] = None,
    number: Annotated[int, typer.Option("--episode", min=0, help="Which episode of the trace.")] = 0,
    infer: Annotated[bool, typer.Option("--infer", help=_INFER_HELP)] = False,
    samples: Annotated[int, typer.Option(min=1, help="Samples of the inferred noise.")] = 1000,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
    lenient: LenientFlag = False,
    settings: SetOption = None,
    json: JsonFlag = False,
) -> None:
    """Replay an episode with the same luck under interventions. With --policy, the player reacts.

    Example: counterplay whatif paper 1 --policy random --seed 1 --do enemy#0.alive=false@0
    """
    if not do:
        raise InterventionError("say what to change, as in --do enemy#0.alive=false@0")
    episodes.require_formats(output or [], (".gif", ".png", ".json"), game, level, actions)
    plan = None
    if trace:
        episodes.refuse_options(trace, actions=actions, noise=noise)
        model = episodes.open_model(game, level, lenient, settings)
    else:
        is_recorded = actions is not None or episodes.is_episode_file(game)
        played = episodes.play(
            game,
            level,
            actions=actions,
            policy=None if is_recorded else policy,
            seed=seed,
            noise=noise,
            ticks=None if is_recorded else ticks,
            lenient=lenient,
            settings=settings,
        )
        factual, model, plan = played.episode, played.episode.model, played.plan
        played.require_as_recorded()
    agent = None if policy is None else open_policy(policy, model)
    if not (trace or infer):
        _report(factual, factual.counterfactual(do, policy=agent, ticks=ticks, actions=plan), output, json)
        return
    # Inference takes a while, so a mistyped intervention is refused first.
    model.batch(1, do=do)
    with progress("inferring the noise") as report:
        posterior = model.abduct(trace or factual, episode=number, progress=report)
    with progress("sampling") as report:
        found = posterior.counterfactual(
            do, samples=samples, seed=seed or 0, policy=agent, ticks=ticks, progress=report
        )
    factual = posterior.sample(seed or 0)
    for path in output or ():
        other = factual.counterfactual(do, policy=agent, ticks=ticks)
        episodes.save(path, {"observed": factual, "one sampled counterfactual": other})
    if json:
        seen = {key: value for key, value in episodes.summary(factual).items() if key != "seed"}
        print_json(
            {"factual": seen, "distribution": found.to_dict(), "log_likelihood": posterior.log_likelihood}
        )
    else:
        print(f"Observed: {episodes.in_words(factual)}\nHad {', '.join(do)}:\n{found}")


def _report(factual: "Episode", other: "Episode", output: list[Path] | None, json: bool) -> None:
    added = ", ".join(map(str, other.interventions[len(factual.interventions) :]))
    parting = factual.divergence(other)
    for path in output or ():
        episodes.save(path, {"factual": factual, f"had {added}": other})
    if json:
        worlds = {"factual": episodes.summary(factual), "counterfactual": episodes.summary(other)}
        print_json(worlds | {"divergence": parting.to_dict()})
    else:
        print(f"Factual: {episodes.in_words(factual)}\nHad {added}: {episodes.in_words(other)}\n{parting}")
