"""What a block of the IR could change if it ran."""

from dataclasses import dataclass

from counterplay.ir import nodes as ir
from counterplay.ir import walk


@dataclass(frozen=True)
class WriteSet:
    stores: tuple[tuple[ir.Local | None, ir.Field], ...]
    """To the world, and to sprites that are chosen outside the block."""
    sweeping: tuple[ir.Slot, ...]
    """To sprites that the block's own loops choose."""
    created: tuple[str, ...]
    assigned: tuple[ir.Local, ...]
    offers: bool
    transforms: bool
    """Whether a newborn can take over its parent's lineage."""

    @property
    def only_looks(self) -> bool:
        return not (self.stores or self.sweeping or self.created)


def write_set(block: ir.Block) -> WriteSet:
    statements = list(walk.statements(block))
    creations = [each for each in statements if isinstance(each, ir.Create)]
    newborn = {each.sprite for each in creations}
    chosen = {each.sprite for each in statements if isinstance(each, ir.ForEach)}
    chosen |= {arm.sprite for each in statements if isinstance(each, ir.ForTouching) for arm in each.arms}
    stores = [
        each
        for each in statements
        if isinstance(each, ir.Store) and each.field.causal and each.sprite not in newborn
    ]
    return WriteSet(
        tuple({(each.sprite, each.field): None for each in stores if each.sprite not in chosen}),
        tuple({ir.slot_of(each): None for each in stores if each.sprite in chosen}),
        tuple({each.sprite.kind: None for each in creations}),
        tuple({each.target: None for each in statements if isinstance(each, ir.Assign | ir.Draw)}),
        any(isinstance(each, ir.Offer) for each in statements),
        any(each.succeeds for each in creations),
    )


class WriteSets:
    """Those of one program's blocks, each worked out once."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[ir.Block, WriteSet]] = {}

    def __getitem__(self, block: ir.Block) -> WriteSet:
        if id(block) not in self._known:
            self._known[id(block)] = block, write_set(block)
        return self._known[id(block)][1]
