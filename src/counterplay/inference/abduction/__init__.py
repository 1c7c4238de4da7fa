"""Inferring the noise of an episode of which only the states and the actions are known."""
