"""VGDL text to typed games and levels, with located diagnostics."""

from counterplay.vgdl.action_file import ActionFile, format_action_file, read_action_file
from counterplay.vgdl.bundled import resolve_game, resolve_level
from counterplay.vgdl.codes import Code
from counterplay.vgdl.diagnostics import Diagnostic, Reading, Severity, VgdlError, VgdlWarning
from counterplay.vgdl.game import CharacterMapping, Game, Level, Rule, SpriteType, Termination
from counterplay.vgdl.game_reader import read_game
from counterplay.vgdl.level_reader import read_level
from counterplay.vgdl.source import Location
from counterplay.vgdl.vocabulary import Kind, Parameter, Signature, Vocabulary

__all__ = [
    "ActionFile",
    "CharacterMapping",
    "Code",
    "Diagnostic",
    "Game",
    "Kind",
    "Level",
    "Location",
    "Parameter",
    "Reading",
    "Rule",
    "Severity",
    "Signature",
    "SpriteType",
    "Termination",
    "VgdlError",
    "VgdlWarning",
    "Vocabulary",
    "format_action_file",
    "read_action_file",
    "read_game",
    "read_level",
    "resolve_game",
    "resolve_level",
]
