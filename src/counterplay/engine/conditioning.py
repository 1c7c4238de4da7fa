"""Keyed noise, conditioned on the choices that were really made."""

from collections.abc import Sequence

import numpy as np

from counterplay.errors import InterventionError
from counterplay.ir import journal, noise
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Forcing

ROLLS = 2**53


def conditioned(site: ir.Site, address: int, choice: int, options: Sequence[int], seed_key: int) -> Forcing:
    """Makes the keyed draw at `address` a sample of its posterior, given that it gave `choice`.

    For an offered draw, `choice` and `options` are identities.
    """
    if site.law is ir.Law.OFFERED:
        # Lucks are exchangeable, so handing the best of them to the choice is an exact posterior sample.
        winner = options[noise.keyed_pick(noise.mix(address + seed_key), options)]
        return Forcing(address, choice, swapped_with=winner)
    if site.law is ir.Law.FLIP:
        threshold = noise.flip_threshold(site.probability, 53)
        low, high = (0, threshold) if choice else (threshold, ROLLS)
    else:
        low, high = (-(-(value << 32) // site.options) << 21 for value in (choice, choice + 1))
    return Forcing(address, choice, rolls=(low, high - low))


def conditions_of(rows: np.ndarray, sites: Sequence[ir.Site], seed: int) -> list[Forcing]:
    """Those under which keyed noise repeats the draws of a journal that the reference's stream gave."""
    seed_key, conditions, options = noise.seed_key(seed), [], []
    for sort, tick, index, owner, partner, _, identity in rows.tolist():
        if sort == journal.OPTION:
            options.append(identity)
            continue
        site = sites[index]
        if site.is_open:
            raise InterventionError(
                "an episode on gvgai noise in which a chance was set has no counterfactuals: "
                "play it on keyed noise, or set the chance in the counterfactual"
            )
        if site.seeded:
            address = noise.address(site.key, owner, partner, tick)
            conditions.append(conditioned(site, address, identity, options, seed_key))
        options = []
    return conditions
