"""Failures that users can act on. Each message is one line: the cause, then the way forward."""


class StreamMinerError(Exception):
    """A failure with a message for the user; the command line shows no traceback for it."""

    exit_status = 1


class InputError(StreamMinerError, ValueError):
    """A wrong call, or input that cannot be read."""

    exit_status = 2


class MoneyRangeError(InputError):
    """Utilities that 64-bit integers cannot hold at the chosen number of decimals."""


class CancelledError(StreamMinerError):
    """The caller stopped a search."""
