"""One digest of runs, a batch on two threads and its observations: python benchmarks/fingerprint.py

It is the same on every system, so it checks a port.
"""

import hashlib
import platform

import numpy as np

import counterplay as cp

WORLDS, TICKS = 8, 60


def main() -> None:
    digest = hashlib.sha256()
    for game in ("paper", "heist", "causeway", "embers", "orchard", "vigil"):
        model = cp.compile(game)
        for noise in ("keyed", "gvgai"):
            for state in model.run(policy="random", seed=1, noise=noise, ticks=TICKS).states:
                digest.update(repr((state, state.sprites)).encode())
        batch = model.batch(WORLDS, seed=2, threads=2)
        menus = [len(each) for each in model.actions]
        for actions in np.random.RandomState(0).randint(0, menus, (TICKS, WORLDS, model.players), np.int64):
            for result in (*batch.step(actions), *map(batch.observe, ("grid", "objects", "variables"))):
                digest.update(result.tobytes())
    print(platform.system(), platform.machine(), digest.hexdigest()[:32])


if __name__ == "__main__":
    main()
