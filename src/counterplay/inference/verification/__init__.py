"""Testing the causal graph by intervention: change one variable, play a tick, and see what changes."""
