"""Writing a dataset shard by shard, here or on an executor, and going on from what is already there."""

import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from counterplay._files import StrPath, replacing, write_text
from counterplay._progress import Progress
from counterplay.causal import playing
from counterplay.causal.executors import as_finished
from counterplay.causal.interventions import LAST_STATE, Do
from counterplay.causal.model import Model, _setting
from counterplay.causal.observation.observers import CrowdedWarning
from counterplay.causal.observation.room import Room
from counterplay.causal.policies import AnyPolicy, is_random
from counterplay.causal.resolution import Change, resolve
from counterplay.causal.structure.quick_masks import QuickMasks
from counterplay.errors import CounterplayError, FileError, InterventionError, LimitError
from counterplay.ir import nodes as ir
from counterplay.native.cache import compiler_digest
from counterplay.rl.dataset._arrow import pq
from counterplay.rl.dataset._blocks import first_state
from counterplay.rl.dataset._columns import Columns, plan_columns, variables_set
from counterplay.rl.dataset._folder import FORMAT, GRAPH, LEVEL, MANIFEST, VERSION, Dataset, open_dataset
from counterplay.rl.dataset._meddling import settable
from counterplay.rl.dataset._recipe import KINDS, MASKS, Recipe
from counterplay.rl.dataset._shards import make_shard
from counterplay.rl.dataset._truth import column_edges

MAX_SHARDS, MAX_SHARD_ROWS = 1_000_000, 1_000_000
_MOST_IN_FLIGHT = 64
_ALWAYS_SHOWN = ("position", "orientation", "speed", "health", "resource")


def write_dataset(
    model: Model,
    path: StrPath,
    rows: int = 10_000,
    *,
    kind: str | None = None,
    do: Do = (),
    policy: AnyPolicy = "random",
    policy_name: str | None = None,
    seed: int = 0,
    ticks: int | None = None,
    variables: Iterable[str] | None = None,
    room: Room = None,
    masks: str = "quick",
    shard_rows: int = 5_000,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Write `rows` transitions, or pairs of them, into a folder. The same call resumes or extends it.

    `kind` is observational, interventional (the default with `do`) or counterfactual. Without `do`, the
    last two draw an intervention for each row. The files do not depend on `executor`. `policy_name` tells
    policies apart when resuming; by default it is the name of the function or class.
    """
    changes = resolve(model, do)
    kind = kind or ("interventional" if changes else "observational")
    _require_valid(kind, masks, rows, shard_rows, ticks, changes)
    setting = playing.for_every_episode(
        model, _setting(seed, "keyed"), [c.intervention for c in changes], ticks
    )
    columns = plan_columns(model, changes, variables, room)
    recipe = Recipe(
        model=model,
        kind=kind,
        policy=policy,
        seed=setting.seed,
        ticks=playing.horizon(ticks, LAST_STATE),
        masks=masks,
        do=setting,
        variables_set=tuple(variables_set(model, change) for change in changes),
        columns=columns,
        active=_active_kinds(model, changes, columns),
        sprite_fields=_sprite_fields(model),
        compiler=compiler_digest(),
    )
    if kind != "observational" and not changes:
        settable(recipe)
    name = "random" if is_random(policy) else policy_name or _name_of(policy)
    dataset = _prepare(Path(path), recipe, _manifest(recipe, name, int(rows), int(shard_rows)))
    _fill(dataset, recipe, executor, lambda done: progress(done, rows) if progress else None)
    _warn_of_gaps(dataset.summary())
    return dataset


def _require_valid(
    kind: str, masks: str, rows: int, shard_rows: int, ticks: int | None, changes: Sequence[Change]
) -> None:
    for name, value, valid in (("kind", kind, KINDS), ("masks", masks, MASKS)):
        if value not in valid:
            raise CounterplayError(f"unknown {name} {value!r}: choose from {', '.join(valid)}")
    if kind == "observational" and changes:
        raise InterventionError("an observational dataset has no interventions: choose another kind")
    if not (isinstance(shard_rows, Integral) and 1 <= shard_rows <= MAX_SHARD_ROWS):
        raise LimitError(f"a shard has from 1 to {MAX_SHARD_ROWS:,} rows, not {shard_rows}")
    if not (isinstance(rows, Integral) and 1 <= rows <= MAX_SHARDS * shard_rows):
        raise LimitError(
            f"with such shards, a dataset has from 1 to {MAX_SHARDS * shard_rows:,} rows, not {rows}"
        )
    if ticks is not None and ticks < 1:
        raise LimitError(f"an episode has at least 1 tick, not {ticks}")


def _name_of(policy: object) -> str:
    named = policy if hasattr(policy, "__qualname__") else type(policy)
    return f"{named.__module__}:{named.__qualname__}"  # type: ignore[attr-defined]


def _active_kinds(model: Model, changes: Sequence[Change], columns: Columns) -> tuple[str, ...]:
    kinds = model._program.kinds
    active = {*model._machine.layout.changing, *columns.homes}
    for change in changes:
        sprites = change.target and change.target.sprites
        active.update(kinds if change.sort == "cell" else sprites.kinds if sprites else ())
    return tuple(name for name in kinds if name in active)


def _sprite_fields(model: Model) -> dict[str, list[str]]:
    variables = model._structure.variables
    return {
        kind.name: [
            each.name
            for each in kind.fields
            if each.type is not ir.Type.KEY and each.name != "alive"
            if each.name.partition(".")[0] in _ALWAYS_SHOWN or f"{kind.name}.{each.name}" in variables
        ]
        for kind in model._machine.kinds
        if kind.is_sprite
    }


def _manifest(recipe: Recipe, policy: str, rows: int, shard_rows: int) -> dict[str, Any]:
    model = recipe.model
    assert model.level is not None
    return {
        "format": FORMAT,
        "version": VERSION,
        "rows": rows,
        "recipe": {
            "game": model.game.text,
            "level": model.level.text,
            "lenient": model._compiled.lenient,
            "settings": dict(model.game.settings),
            "kind": recipe.kind,
            "do": [str(each) for each in recipe.do.interventions],
            "policy": policy,
            "seed": recipe.seed,
            "ticks": recipe.ticks,
            "masks": recipe.masks,
            "shard_rows": shard_rows,
        },
        "actions": [list(menu) for menu in model.actions],
        "mask_names": [] if recipe.masks == "none" else list(QuickMasks(model).names),
        "columns": {column.name: column.variable for column in recipe.columns.all},
    }


def _prepare(path: Path, recipe: Recipe, manifest: dict[str, Any]) -> Dataset:
    if (path / MANIFEST).exists():
        _require_same(open_dataset(path), manifest)
    elif path.exists() and not (path.is_dir() and all(each.name[0] == "." for each in path.iterdir())):
        raise FileError(f"{path} exists and is not a dataset: give a new or empty folder")
    edges = column_edges(recipe.model, recipe.columns)
    manifest["edges"] = edges.num_rows
    write_text(path / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")
    for name, table in ((GRAPH, edges), (LEVEL, first_state(recipe.model, recipe.sprite_fields))):
        with replacing(path / name) as temporary:
            pq.write_table(table, temporary, compression="zstd")
    return Dataset(path, manifest)


def _require_same(existing: Dataset, manifest: dict[str, Any]) -> None:
    old = existing._manifest
    if not any(existing.path.glob("*/part-*.parquet")):
        return
    differing = [key for key, value in manifest["recipe"].items() if old["recipe"].get(key) != value]
    differing += [key for key in ("columns", "mask_names") if list(old[key]) != list(manifest[key])]
    if differing:
        raise FileError(
            f"{existing.path} holds a dataset that differs in its {', '.join(differing)}: "
            "give the same options to resume it, or another folder"
        )
    shorter = Dataset(existing.path, manifest)
    last = shorter._shard_count - 1
    is_cut = len(shorter._steps(last)) < len(existing._steps(last)) and existing._facts(last)
    later = (int(file.stem[5:]) > last for file in existing.path.glob(f"*/part-{'[0-9]' * 6}.parquet"))
    if manifest["rows"] < old["rows"] and (is_cut or any(later)):
        raise FileError(
            f"{existing.path} holds a dataset of {old['rows']:,} rows: ask for at least as many, "
            "or give another folder"
        )


def _fill(dataset: Dataset, recipe: Recipe, executor: Executor | None, report: Callable[[int], None]) -> None:
    missing = [index for index in range(dataset._shard_count) if not dataset._facts(index)]
    done = dataset._manifest["rows"] - sum(len(dataset._steps(index)) for index in missing)
    report(done)
    if executor:
        jobs = ((i, partial(make_shard, recipe, dataset._steps(i))) for i in missing)
        shards = as_finished(executor, jobs, _MOST_IN_FLIGHT)
    else:
        shards = ((i, make_shard(recipe, dataset._steps(i), lambda n: report(done + n))) for i in missing)
    for index, parts in shards:
        for part, data in parts.items():
            with replacing(dataset._file(part, index)) as temporary:
                temporary.write_bytes(data)
        done += len(dataset._steps(index))
        report(done)


def _warn_of_gaps(summary: dict[str, Any]) -> None:
    if summary["crowded"]:
        message = (
            f"in {summary['crowded']:,} rows, marked `crowded`, the table has no slot for some sprite "
            "(`sprites` has them all): give a larger room (--room)"
        )
        warnings.warn(message, CrowdedWarning, stacklevel=3)
    if summary["faults"]:
        message = f"{summary['faults']:,} ticks in which the reference engine would crash were left out"
        warnings.warn(message, stacklevel=3)
