"""Write the digests that `counterplay conform` ships, from the reference engine's recordings alone.

python tools/make_digests.py ../shared/gvgai
"""

import json
import lzma
import sys
from collections.abc import Iterator
from pathlib import Path

from counterplay.engine.actions import action_code
from counterplay.validate import conformance as conformance


def digests(root: Path, trace: Path) -> Iterator[dict[str, object]]:
    with lzma.open(trace, "rt") as file:
        lines = map(json.loads, file)
        for header in lines:
            states, actions = conformance.StateHash(), []
            for line in (next(lines) for _ in range(header["ticks"] + 1)):
                states.add(
                    line["set"], line["del"], [line[key] for key in ("score", "winner", "ended", "draws")]
                )
                actions += line["actions"] or ()
            yield {
                **{key: header[key] for key in ("game", "level", "seed")},
                "game_hash": conformance.file_hash(root / "games" / header["game"]),
                "level_hash": conformance.file_hash(root / "games" / header["level"]),
                "actions": "".join(str(action_code(name)) for name in actions),
                "states": states.hex(),
            }


def main(root: Path) -> None:
    traces = sorted(root.glob("traces/*/*.jsonl.xz"))
    text = "".join(f"{json.dumps(digest)}\n" for trace in traces for digest in digests(root, trace))
    Path(conformance.__file__).with_name(conformance.DIGESTS).write_bytes(lzma.compress(text.encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
