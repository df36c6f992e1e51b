"""The command line's syntax and help."""

import argparse
import difflib
import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

import streamminer
from streamminer.cli.catalog import COMMANDS, Command
from streamminer.cli.fields import Option
from streamminer.model.errors import InputError

_HELP = ("-h", "--help")
_SHORT = {"output": ["-o"]}
_OVERVIEW = """\
usage: streamminer COMMAND [options]

Finds the sets of items that together make the most money, exactly, in files
and on live streams.

commands:
{commands}

`streamminer COMMAND --help` lists a command's options; --version prints the
version. To begin, try `streamminer demo` or `streamminer mine sales.csv`.
"""


class Call(NamedTuple):
    command: Command
    operands: list[str]
    flags: dict[str, Any]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")


def parse(arguments: Sequence[str]) -> Call | str:
    """A call to make, or the text that was asked for."""
    name, *rest = arguments or ["--help"]
    if name == "--version":
        return f"streamminer {streamminer.__version__}\n"
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in (*_HELP, "help"):
        lines = (f"  {command.name:<9}{command.summary}" for command in COMMANDS.values())
        return _OVERVIEW.format(commands="\n".join(lines))
    if name.startswith("-") and COMMANDS.keys() & rest:
        raise InputError("the command comes first, then its options: streamminer COMMAND [options]")
    if name not in COMMANDS:
        raise InputError(_unknown("command", name.partition("=")[0], COMMANDS, "streamminer"))
    end = rest.index("--") if "--" in rest else len(rest)
    if set(_HELP) & set(rest[:end]):
        return _parser(name).format_help()
    return _call(COMMANDS[name], rest[:end], rest[end + 1 :])


def _call(command: Command, arguments: list[str], literal: list[str]) -> Call:
    parser = _parser(command.name)
    flags, operands = parser.parse_known_args(arguments)
    for operand in operands:
        if operand.startswith("-") and operand != "-":
            raise InputError(_unknown_option(operand, command))
    operands += literal
    if not command.least_operands <= len(operands) <= command.most_operands:
        problem = "too few" if len(operands) < command.least_operands else "too many"
        raise InputError(f"{problem} arguments; usage: {parser.prog} {command.usage}")
    if command.operand and operands:
        setattr(flags, command.operand, operands.pop())
    return Call(command, operands, vars(flags))


def _unknown_option(given: str, command: Command) -> str:
    flag = given.partition("=")[0]  # What follows may be a password.
    if takers := [other.name for other in COMMANDS.values() if flag in other.flags]:
        return f"{command.name} takes no {flag}; it is an option of {', '.join(takers)}"
    return _unknown("option", flag, command.flags, f"streamminer {command.name}")


def _unknown(what: str, given: str, known: Iterable[str], program: str) -> str:
    near = difflib.get_close_matches(given, list(known), n=1, cutoff=0.7)
    hint = f"did you mean {near[0]}?" if near else f"see {program} --help"
    return f"unknown {what} {given}; {hint}"


@functools.cache
def _parser(name: str) -> _Parser:
    command = COMMANDS[name]
    parser = _Parser(
        prog=f"streamminer {name}",
        usage=f"%(prog)s {command.usage}",
        description=f"{command.summary} {command.details}",
        epilog="An option such as --log-level can also be set by STREAMMINER_LOG_LEVEL, "
        "or by log_level in the --config file.",
        formatter_class=functools.partial(argparse.HelpFormatter, max_help_position=26),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=False,
    )
    for title, options in command.sections.items():
        section = parser.add_argument_group(title)
        for option in options:
            _add(section, option)
    return parser


def _add(section: argparse._ArgumentGroup, option: Option) -> None:
    add = functools.partial(section.add_argument, dest=option.name)
    if option.type is not bool:
        metavar = option.metavar or "|".join(option.choices) or _placeholder(option)
        action = "append" if option.repeatable else "store"
        flags = [*_SHORT.get(option.name, []), option.flag]
        add(*flags, action=action, metavar=metavar, help=_help(option))
    elif option.default:
        add(option.flag, action=argparse.BooleanOptionalAction, help=_help(option))
    else:
        add(option.flag, action="store_true", help=_help(option))
        # Rarely needed: only to override a variable or the config file.
        opposite = f"--no-{option.flag[2:]}".replace("--no-no-", "--")
        add(opposite, action="store_false", help=argparse.SUPPRESS)


def _help(option: Option) -> str:
    text = option.description
    if option.secret:
        text += f" Other users can see a command line: prefer {option.variable}."
    elif option.type is not bool and option.default not in (None, ()):
        text += f" Default: {option.default}."
    return text.replace("%", "%%")


def _placeholder(option: Option) -> str:
    return "N" if option.type is int else option.name.rpartition("_")[2].upper()
