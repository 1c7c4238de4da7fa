"""`counterplay bench`."""

import dataclasses
import itertools
import warnings
from enum import StrEnum
from typing import Annotated

import typer

from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameArgument, GameOptions, OptionalLevelArgument
from counterplay.cli.output import JsonFlag, print_json, print_table, progress
from counterplay.errors import LimitError, PlayError


class Observation(StrEnum):
    NONE = "none"
    GRID = "grid"
    PLANES = "planes"
    EGOCENTRIC = "egocentric"
    OBJECTS = "objects"
    VARIABLES = "variables"
    PIXELS = "pixels"


def register(app: typer.Typer) -> None:
    app.command()(bench)


@with_option_groups
def bench(
    game: GameArgument,
    level: OptionalLevelArgument = None,
    worlds: Annotated[
        list[int] | None, typer.Option(min=1, help="Worlds in the batch.  [default: 256]")
    ] = None,
    threads: Annotated[list[int] | None, typer.Option(min=1, help="Threads.  [default: 1]")] = None,
    scale: Annotated[
        list[int] | None, typer.Option(min=1, max=100, help="Copies of the level.  [default: 1]")
    ] = None,
    observe: Annotated[list[Observation] | None, typer.Option(help="Also write observations.")] = None,
    sweep: Annotated[bool, typer.Option("--sweep", help="Vary each of those four in turn.")] = False,
    seconds: Annotated[float, typer.Option(min=0.001, max=600, help="How long to time each row.")] = 1.0,
    *,
    game_options: GameOptions,
    as_json: JsonFlag = False,
) -> None:
    """Measure ticks a second, memory a world and compile time.

    It times a batch, and then environments, pixels, model.step and datasets. To time batches alone,
    repeat --worlds, --threads, --scale or --observe to get a row for each combination.

    Example: counterplay bench paper 0 --worlds 1 --worlds 256
    """
    from counterplay.engine import timing
    from counterplay.rl.timing import Paths, Share

    model = game_options.compile(game, 0 if level is None else level)
    cases = list(
        itertools.product(worlds or [256], threads or [1], scale or [1], observe or [Observation.NONE])
    )
    if sweep:
        size, workers, copies, seen = cases[0]
        cases += [(each, workers, copies, seen) for each in (1, 16, 256, 1024)]
        cases += [(size, 2, copies, seen), (size, workers, 4, seen), (size, workers, 10, seen)]
        cases += [(size, workers, copies, each) for each in Observation]
    cases = list(dict.fromkeys(cases))
    speeds: list[timing.Speed] = []
    shares: list[Share] = []
    left_out: list[str] = []
    paths, wanted = Paths(model), [] if worlds or threads or scale or observe or sweep else Paths.usual()
    with progress("timing") as report:
        compiling = timing.time_compile(model)
        for size, workers, copies, seen in cases:
            report(len(speeds), len(cases) + len(wanted))
            kind = None if seen is Observation.NONE else seen.value
            speeds.append(
                timing.time_steps(
                    model, worlds=size, threads=workers, scale=copies, observation=kind, seconds=seconds
                )
            )
        for path in wanted:
            report(len(speeds) + len(shares), len(cases) + len(wanted))
            try:
                shares.append(paths.share(path, seconds / 2))
            except (LimitError, PlayError) as error:
                left_out.append(f"{path} is not timed: {error}")
    for reason in left_out:
        warnings.warn(reason, stacklevel=1)
    if as_json:
        print_json(
            {
                "ticks_per_second": speeds[0].ticks_per_second,
                "bytes_per_world": speeds[0].bytes_per_world,
                "compile_seconds": compiling.to_batch,
                "compile_seconds_to_run": compiling.to_run,
                "rows": [dataclasses.asdict(speed) for speed in speeds],
                "paths": [dataclasses.asdict(share) for share in shares],
            }
        )
        return
    print_table(
        ["worlds", "threads", "level copies", "sprites", "observation", "ticks a second", "memory a world"],
        [
            (
                *(each.worlds, each.threads, each.scale, each.sprites, each.observation or "none"),
                *(f"{each.ticks_per_second:,.0f}", f"{each.bytes_per_world / 1000:,.0f} kB"),
            )
            for each in speeds
        ],
    )
    if shares:
        rows = [(each.path, f"{each.rate:,.0f}", f"{each.share:.3f}", each.of) for each in shares]
        print_table(["path", "ticks, pictures or rows a second", "share", "of"], rows)
    print(f"Cold compile time: {compiling.to_run:.2f} s to run, {compiling.to_batch:.2f} s to step a batch.")
