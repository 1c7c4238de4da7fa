"""Making a level winnable, by edits of its cells or one change to the rules."""
