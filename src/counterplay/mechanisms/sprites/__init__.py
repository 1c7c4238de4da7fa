"""The sprite classes. Importing this package registers them."""

from counterplay.mechanisms.sprites import avatars, chasers, simple, spawners, vehicles, walkers

__all__ = ["avatars", "chasers", "simple", "spawners", "vehicles", "walkers"]
