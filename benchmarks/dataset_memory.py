"""Peak memory and speed of `counterplay dataset` at some number of rows, and at ten times as many.

Usage: python benchmarks/dataset_memory.py GAME [--rows N] [OPTIONS OF THE COMMAND]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = [sys.executable, "-c", "from counterplay.cli import main; main()", "dataset"]


def measure(game: str, rows: int, options: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*COMMAND, game, "0", "-o", folder, "--rows", str(rows), *options]
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("the command failed")
        size = sum(path.stat().st_size for path in Path(folder).rglob("*.parquet"))
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds = usage.ru_utime + usage.ru_stime
    return f"{rows:,} rows: peak {peak:.0f} MiB, {seconds:.1f} s of CPU, {size / 2**20:.1f} MiB on disk"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--rows", type=int, default=10_000)
    own, options = parser.parse_known_args()
    # This one fills the code cache, so that neither measurement includes compiling.
    measure(own.game, 1, options)
    for rows in (own.rows, 10 * own.rows):
        print(measure(own.game, rows, options), flush=True)


if __name__ == "__main__":
    main()
