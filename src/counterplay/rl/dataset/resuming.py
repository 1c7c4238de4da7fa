"""Whether the shards in a folder are those that a recipe would make."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

from counterplay._support.progress import Progress
from counterplay.errors import FileError
from counterplay.rl.dataset.arrow import pa, pq
from counterplay.rl.dataset.dataset import Dataset
from counterplay.rl.dataset.folder import read_table
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.shards import make_shards
from counterplay.vgdl.text import split_lines


def require_same_options(existing: Dataset, manifest: dict[str, Any]) -> None:
    old = existing._manifest
    stored, new = (_what_decides(each["recipe"]) for each in (old, manifest))
    differing = [key for key, value in new.items() if stored.get(key) != value]
    differing += [key for key in ("columns", "mask_names") if list(old[key]) != list(manifest[key])]
    if differing:
        raise FileError(
            f"{existing.path} holds a dataset that differs in its {', '.join(differing)}: "
            "give the same options to resume it, or another folder"
        )
    shorter = Dataset(existing.path, manifest)
    last = shorter._shard_count - 1
    is_cut = len(shorter._steps(last)) < len(existing._steps(last)) and existing._stored_facts(last)
    later = (int(file.stem[5:]) > last for file in existing.path.glob(f"*/part-{'[0-9]' * 6}.parquet"))
    if manifest["rows"] < old["rows"] and (is_cut or any(later)):
        raise FileError(
            f"{existing.path} holds a dataset of {old['rows']:,} rows: ask for at least as many, "
            "or give another folder"
        )


def _what_decides(recipe: dict[str, Any]) -> dict[str, Any]:
    """A game's comments decide nothing, so long as its rules keep their lines."""
    game = [line.partition("#")[0].rstrip() for line in split_lines(recipe["game"])]
    return {"mechanisms": None} | recipe | {"game": game}


def require_same_rows(
    existing: Dataset, maker: dict[str, Any], recipe: Recipe, executor: Executor | None, progress: Progress
) -> None:
    """Unless their maker is known to be today's, the stored shards are played again and compared.

    No digest of a policy's code could do this: it may import a helper, or read its weights from a file.
    """
    if maker["policy"] is not None and existing._manifest.get("maker") == maker:
        return
    stored = {
        index: existing._steps(index)[: facts["steps"]]
        for index in range(existing._shard_count)
        if (facts := existing._stored_facts(index))
    }
    total = sum(map(len, stored.values()))
    for index, parts in make_shards(recipe, stored, executor, lambda done: progress(done, total)):
        if not _holds(existing, index, parts):
            raise FileError(
                f"shard {index} of {existing.path} is not what is played now, so the policy or "
                "Counterplay has changed: go back to the one that made it, or give another folder"
            )


def _holds(dataset: Dataset, index: int, parts: Mapping[str, bytes]) -> bool:
    """The stored table may be narrower, and so crowded where the new one is not."""
    for part, data in parts.items():
        file = dataset._file(part, index)
        if file.read_bytes() == data:
            continue
        # Arrow's threads could still hold these bytes as Python exits, and would then abort the process.
        old, new = read_table(file), pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
        names = [name for name in old.column_names if name != "crowded"]
        if not (set(names) <= set(new.column_names) and old.select(names).equals(new.select(names))):
            return False
    return True
