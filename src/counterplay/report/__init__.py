"""Pictures and documents of models and episodes."""
