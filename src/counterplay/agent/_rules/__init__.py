"""`rules`: a stand-in for a language model that knows TextWorld's wording.

It reads the very prompts that a model would get, answers in the same JSON, and keeps nothing between calls.
"""

from counterplay.agent._rules._model import RulesModel

__all__ = ["RulesModel"]
