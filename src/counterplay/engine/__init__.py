"""The simulator: states, timelines, batches, names, interventions and observations."""
