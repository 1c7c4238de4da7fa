"""Exact causal models of VGDL games."""
