"""Training distributions, test shifts and spurious cues, all made by intervention."""
