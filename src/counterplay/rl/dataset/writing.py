"""Writing a dataset shard by shard, here or on an executor, and going on from what is already there."""

import json
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from counterplay._support.files import StrPath, replacing, write_text
from counterplay._support.progress import Progress
from counterplay._support.sources import source_digest
from counterplay.engine import playing
from counterplay.engine.episode_file import version_for
from counterplay.engine.interventions import Do
from counterplay.engine.observation.observers import CrowdedWarning
from counterplay.engine.observation.room import Room
from counterplay.engine.policies import AnyPolicy, is_random
from counterplay.engine.resolution import Change, bind
from counterplay.engine.timeline import Setting
from counterplay.errors import CounterplayError, FileError, InterventionError, LimitError
from counterplay.ir import nodes as ir
from counterplay.model import Model
from counterplay.rl.dataset.arrow import pq
from counterplay.rl.dataset.columns import Columns, plan_columns, room_in, variables_set
from counterplay.rl.dataset.dataset import Dataset, open_dataset
from counterplay.rl.dataset.folder import FORMAT, GRAPH, LEVEL, MANIFEST, VERSION
from counterplay.rl.dataset.random_interventions import settable
from counterplay.rl.dataset.recipe import KINDS, MASKS, Recipe
from counterplay.rl.dataset.resuming import require_same_options, require_same_rows
from counterplay.rl.dataset.sampling import require_applied
from counterplay.rl.dataset.shards import make_shards, widened
from counterplay.rl.dataset.sprites import first_state
from counterplay.rl.dataset.truth import column_edges
from counterplay.scm.quick_masks import quick_masks

MAX_SHARDS, MAX_SHARD_ROWS = 1_000_000, 1_000_000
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
    policy_version: str | None = None,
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
    policies apart when resuming; by default it is the name of the function or class. Resuming plays the
    stored rows again to check the policy, unless `policy_version` vouches that it is as it was.
    """
    model, changes = bind(model, do)
    kind = kind or ("interventional" if changes else "observational")
    _require_valid(kind, masks, rows, shard_rows, ticks, changes)
    setting = playing.for_every_episode(
        model, Setting.of(seed, "keyed"), [c.intervention for c in changes], ticks
    )
    folder, existing = Path(path), _existing(Path(path))
    plan = partial(plan_columns, model, changes, None if variables is None else _listed(variables), room)
    columns = plan(room_in(existing.columns) if existing else {})
    recipe = Recipe(
        model=model,
        kind=kind,
        policy=policy,
        seed=setting.seed,
        ticks=playing.horizon(model, ticks),
        masks=masks,
        do=setting,
        variables_set=tuple(variables_set(model, change) for change in changes),
        columns=columns,
        active=_active_kinds(model, changes, columns),
        sprite_fields=_sprite_fields(model),
        compiler=model.compiled.compiler,
    )
    if kind != "observational" and not changes:
        settable(recipe)
    name = "random" if is_random(policy) else policy_name or _name_of(policy)
    version = name if is_random(policy) else policy_version
    maker = {"counterplay": source_digest(), "policy": version, "elastic": sorted(columns.elastic)}
    manifest = _manifest(recipe, name, int(rows), int(shard_rows)) | {"maker": maker}
    progress = progress or (lambda *_: None)
    if changes:
        shards = (range(rows)[start : start + shard_rows] for start in range(0, rows, shard_rows))
        require_applied(recipe, changes, shards, progress)
    if existing:
        require_same_options(existing, manifest)
        require_same_rows(existing, maker, recipe, executor, progress)
    dataset = _write(folder, manifest, recipe, executor, progress)
    if needed := _room_lacking(dataset, columns):
        recipe = replace(recipe, columns=plan(columns.room | needed))
        dataset = _write(folder, manifest | {"columns": _names(recipe.columns)}, recipe, executor, progress)
    _warn_of_gaps(dataset.summary())
    return dataset


def _listed(variables: Iterable[str]) -> Iterable[str]:
    return list(variables) if isinstance(variables, Iterator) else variables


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
    kinds = model.program.kinds
    active = {*model.machine.layout.changing, *columns.homes}
    for change in changes:
        sprites = change.target and change.target.sprites
        active.update(kinds if change.sort == "cell" else sprites.kinds if sprites else ())
    return tuple(name for name in kinds if name in active)


def _sprite_fields(model: Model) -> dict[str, list[str]]:
    variables = model.structure.variables
    return {
        kind.name: [
            each.name
            for each in kind.fields
            if each.type is not ir.Type.KEY and each.name != "alive"
            if each.name.partition(".")[0] in _ALWAYS_SHOWN or f"{kind.name}.{each.name}" in variables
        ]
        for kind in model.machine.kinds
        if kind.is_sprite
    }


def _manifest(recipe: Recipe, policy: str, rows: int, shard_rows: int) -> dict[str, Any]:
    model = recipe.model
    assert model.level is not None
    return {
        "format": FORMAT,
        "version": version_for(model.compiled.dialect, VERSION),
        "rows": rows,
        "recipe": {
            "game": model.game.text,
            "level": model.level.text,
            "lenient": model.compiled.lenient,
            "settings": dict(model.game.settings),
            **model.compiled.dialect.record,
            "kind": recipe.kind,
            "do": [str(each) for each in recipe.do.interventions],
            "policy": policy,
            "seed": recipe.seed,
            "ticks": recipe.ticks,
            "masks": recipe.masks,
            "shard_rows": shard_rows,
        },
        "actions": [list(menu) for menu in model.actions],
        "mask_names": [] if recipe.masks == "none" else list(quick_masks(model.structure).names),
        "columns": _names(recipe.columns),
    }


def _names(columns: Columns) -> dict[str, str]:
    return {column.name: column.variable for column in columns.all}


def _existing(path: Path) -> Dataset | None:
    """The dataset in a folder, if it has begun to hold rows."""
    if (path / MANIFEST).exists():
        dataset = open_dataset(path)
        return dataset if any(path.glob("*/part-*.parquet")) else None
    if path.exists() and not (path.is_dir() and all(each.name[0] == "." for each in path.iterdir())):
        raise FileError(f"{path} exists and is not a dataset: give a new or empty folder")
    return None


def _write(
    path: Path, manifest: dict[str, Any], recipe: Recipe, executor: Executor | None, progress: Progress
) -> Dataset:
    edges = column_edges(recipe.model, recipe.columns)
    dataset = Dataset(path, manifest | {"edges": edges.num_rows}, recipe.model.compiled.dialect.files)
    write_text(path / MANIFEST, json.dumps(dataset._manifest, indent=1, ensure_ascii=False) + "\n")
    for name, table in ((GRAPH, edges), (LEVEL, first_state(recipe.model, recipe.sprite_fields))):
        with replacing(path / name) as temporary:
            pq.write_table(table, temporary, compression="zstd")
    missing = {i: dataset._steps(i) for i in range(dataset._shard_count) if not _keep(dataset, i)}
    rows = manifest["rows"]
    kept = rows - sum(map(len, missing.values()))
    for index, parts in make_shards(recipe, missing, executor, lambda done: progress(kept + done, rows)):
        for part, data in parts.items():
            _write_bytes(dataset._file(part, index), data)
    return dataset


def _keep(dataset: Dataset, index: int) -> bool:
    """Whether a shard need not be played again. One that only lacks empty slots gets them here."""
    facts, names = dataset._stored_facts(index), dataset._manifest["columns"]
    if not facts or facts["steps"] != len(dataset._steps(index)):
        return False
    is_narrow = facts["columns"] < len(names)
    if facts["crowded"]:
        return "room" in facts and not is_narrow
    if is_narrow:
        _write_bytes(file := dataset._file("table", index), widened(file, list(names)))
    return True


def _write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def _room_lacking(dataset: Dataset, columns: Columns) -> dict[str, int]:
    needed: Counter[str] = Counter()
    for index in range(dataset._shard_count):
        needed |= Counter((dataset._facts(index) or {}).get("room"))
    return {kind: needed[kind] for kind in columns.elastic if needed[kind] > columns.room[kind]}


def _warn_of_gaps(summary: dict[str, Any]) -> None:
    if summary["crowded"]:
        message = (
            f"in {summary['crowded']:,} rows, marked `crowded`, the table has no slot for some sprite "
            "(`sprites` has them all): give no room (--room), and the table widens to fit"
        )
        warnings.warn(message, CrowdedWarning, stacklevel=3)
    if summary["faults"]:
        message = f"{summary['faults']:,} ticks in which the reference engine would crash were left out"
        warnings.warn(message, stacklevel=3)
