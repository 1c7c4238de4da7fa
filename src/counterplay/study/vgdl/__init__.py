"""VGDL twins: two rule sets that look alike while the player does nothing, and part under intervention.

templates ─► chains (exact distributions) ─► proof and queries ─► wording ─► dataset
"""
