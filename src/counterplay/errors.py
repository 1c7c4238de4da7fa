"""The exceptions that Counterplay raises when its input is at fault."""


class CounterplayError(Exception):
    """The base of every input fault. Its message is written for the user."""


class FileError(CounterplayError):
    """A file is missing, unreadable, or not in the format that was asked for."""


class LimitError(CounterplayError):
    """The input is past one of the documented limits."""


class MissingExtraError(CounterplayError):
    """A feature needs an optional dependency that is not installed."""


class ActionError(CounterplayError):
    """An action or a policy is not one that the game can play."""


class InterventionError(CounterplayError):
    """An intervention or a question names something that the model lacks."""


class MechanismError(CounterplayError):
    """A file of your own mechanisms cannot be run or compiled. The message names its line."""


class PlayError(CounterplayError):
    """The game reached a state in which the reference engine would crash or hang."""
