"""The solver's inner loops, in the language of `native.lowlevel`."""
