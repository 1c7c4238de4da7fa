"""What can be told about a game from its IR, without playing it."""
