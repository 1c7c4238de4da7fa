"""The explorer: a game's source, graph and equations beside an episode, in one page.

Python works everything out. The page's script only draws it, and links the parts.
"""
