"""The model and what can be asked of it: episodes, graphs, equations, interventions and explanations."""
