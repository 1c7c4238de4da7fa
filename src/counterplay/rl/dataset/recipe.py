"""All that decides a dataset's rows. It is sent to whoever makes a shard."""

from dataclasses import dataclass

from counterplay.engine.policies import AnyPolicy
from counterplay.engine.timeline import Setting
from counterplay.model import Model
from counterplay.rl.dataset.columns import Columns

KINDS = ("observational", "interventional", "counterfactual")
MASKS = ("quick", "exact", "none")


@dataclass(frozen=True, repr=False)
class Recipe:
    model: Model
    kind: str
    policy: AnyPolicy
    seed: int
    ticks: int
    masks: str
    do: Setting
    """With no interventions, each row that needs one draws its own."""
    variables_set: tuple[list[str], ...]
    """By each of those interventions."""
    columns: Columns
    active: tuple[str, ...]
    """The kinds that can change. The rest are scenery."""
    sprite_fields: dict[str, list[str]]
    """By kind, the fields that its rows show."""
    compiler: bytes
