"""`rules`: a stand-in for a language model that knows the wording of TextWorld and of the VGDL view.

It reads the very prompts that a model would get, and answers in the same JSON.
"""

from counterplay.agent.rule_based.model import RulesModel

__all__ = ["RulesModel"]
