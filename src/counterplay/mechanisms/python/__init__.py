"""The dialects of py-vgdl and of its fork infer-vgdl. They share every mechanism that is the same in both."""
