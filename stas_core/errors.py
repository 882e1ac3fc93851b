"""The two failures that commands report in one line, without a traceback."""


class UserError(Exception):
    """Bad input or settings. The message names the file, the place and the remedy."""


class RunError(Exception):
    """Work that was asked for correctly and could not finish, such as a diverged training."""


class Diverged(RunError):
    """A training whose loss or weights are no longer finite. A sweep goes on without it."""
