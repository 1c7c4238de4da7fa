"""Seeded games like the AriGraph paper's. Each generator takes a difficulty, 0 to 2, and its luck."""

from counterplay.agent.textworld.generators.clean import clean
from counterplay.agent.textworld.generators.cook import cook
from counterplay.agent.textworld.generators.hunt import hunt

GENERATORS = {"hunt": hunt, "cook": cook, "clean": clean}
