"""What generated code and Python both call, written in the language of `lowlevel`. It knows no game."""
