"""The `streamminer` command."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from streamminer.cli import process
from streamminer.cli.logs import Reporter, reporting
from streamminer.cli.options import LogOptions
from streamminer.cli.parser import parse
from streamminer.cli.settings import Settings
from streamminer.model.errors import StreamMinerError

log = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status.

    Without `arguments` it reads `sys.argv` and takes charge of the process, signals included.
    With them it is an ordinary call, which a warm process can repeat.
    """
    if arguments is not None:
        return _run(arguments)
    with process.owned():
        return _run(sys.argv[1:])


def _run(arguments: Sequence[str]) -> int:
    with reporting() as reporter:
        try:
            return _dispatch(arguments, reporter)
        except BrokenPipeError:
            # The reader has seen enough, as with `| head`.
            return 1
        except BaseException as error:  # polars panics are not Exceptions
            if isinstance(error, KeyboardInterrupt) or process.interrupted.is_set():
                log.warning("interrupted")
                return 1
            log.error("%s", _describe(error), exc_info=reporter.level == logging.DEBUG)
            return error.exit_status if isinstance(error, StreamMinerError) else 1


def _dispatch(arguments: Sequence[str], reporter: Reporter) -> int:
    call = parse(arguments)
    if isinstance(call, str):
        print(call, end="", flush=True)
        return 0
    settings = Settings(call.command, call.flags, os.environ)
    reporter.configure(settings.build(LogOptions), settings.secrets(), call.command.long_running)
    # Only now, and only this command's: these modules load numpy, numba and the rest.
    module = import_module(f"streamminer.cli.commands.{call.command.name}")
    status: int = module.execute(call.operands, settings)
    return status


def _describe(error: BaseException) -> str:
    if isinstance(error, StreamMinerError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; ask for less, with a higher --min-utility or a lower --max-results"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error} (--log-level debug shows where)"
