"""Plumbing that knows nothing of games: files, the output guard, executors, intervals and progress."""
