"""What the package raises."""


class Error(Exception):
    """No score could be given. The message says why."""


class InputError(Error, ValueError):
    """The frames, files or options are not what was expected."""


class MissingFileError(Error, FileNotFoundError):
    """A video does not exist, or a node of the cluster cannot see it."""


class ScoreWarning(UserWarning):
    """A score may not mean what it seems to, or a pair of a list has none."""
