"""Search, the playing policy, and proofs that a level cannot be won."""
