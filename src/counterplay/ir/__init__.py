"""The typed intermediate representation: its staging, passes, verifier, printer and evaluator. Private."""
