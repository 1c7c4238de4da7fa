"""The dynamic structural causal model of a game, derived from its IR.

IR ─ derivation ─► steps of equations ─┬─ versions, tracing ─► variables and edges ─► graphs, table
                                       └─ notation ─► text and LaTeX
"""
