"""IR to machine code, and the worlds that it runs on."""
