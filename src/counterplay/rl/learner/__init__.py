"""A small deep Q-learner in NumPy, with and without the causal aids."""
