"""Worlds as arrays: planes of cells, a list of objects, the causal variables, or pictures."""
