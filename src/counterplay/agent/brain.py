"""From a brain's name to the model that answers an agent's calls."""

from typing import Any

from counterplay.agent.rule_based import RulesModel
from counterplay.llm import LanguageModel, ModelError, open_model
from counterplay.llm.backends import NAMES


def open_brain(name: str, **options: Any) -> LanguageModel:
    """Open `rules`, the rule-based stand-in, or any model that `open_model` knows, with its options."""
    if name.strip().lower() == "rules":
        return RulesModel()
    if ":" not in name:
        raise ModelError(f"{name!r} is not a brain: write rules, {NAMES}")
    return open_model(name, **options)
