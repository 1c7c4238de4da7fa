"""Worlds as arrays: a grid, a list of objects, or the causal variables."""
