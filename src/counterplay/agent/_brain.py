"""From a brain's name to the model that answers an agent's calls."""

from counterplay.agent._rules import RulesModel
from counterplay.llm import LanguageModel, open_model


def open_brain(name: str, *, base_url: str | None = None) -> LanguageModel:
    """Open `rules`, the rule-based stand-in, or any model that `open_model` knows."""
    return RulesModel() if name.strip().lower() == "rules" else open_model(name, base_url=base_url)
