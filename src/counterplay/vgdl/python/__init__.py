"""The syntax of py-vgdl and its forks, which read the same four sections in another way."""
