"""Questions about one episode: why, why not, what interacted, and where two worlds part."""
