"""The rules of VGDL, each stated once, and the dialects that are made of them."""
