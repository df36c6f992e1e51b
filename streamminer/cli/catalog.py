"""The commands, and which options each takes. It loads nothing heavy, for `--help`."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import Struct

from streamminer.cli import options as own
from streamminer.cli.fields import Option, options_of
from streamminer.connectors.options import KafkaOptions
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.service.options import StreamOptions
from streamminer.web.options import HttpOptions


@dataclass(frozen=True)
class Command:
    """`commands/NAME.py` carries it out."""

    name: str
    usage: str
    summary: str
    details: str
    sections: Mapping[str, list[Option]]
    least_operands: int = 0
    most_operands: float = 0
    operand: str | None = None
    """The option that a single operand stands for."""
    long_running: bool = False

    @functools.cached_property
    def options(self) -> dict[str, Option]:
        return {option.name: option for section in self.sections.values() for option in section}

    @property
    def flags(self) -> list[str]:
        return [option.flag for option in self.options.values()]


def _of(kind: type[Struct], *names: str) -> list[Option]:
    """The named options of a struct, or all of them."""
    options = options_of(kind)
    return [options[name] for name in names or options]


_GENERAL = {"general": _of(own.LogOptions)}
_THREADS = _of(own.SearchOptions, "threads")
_STATE = _of(StreamOptions, "state")
_SERVICE = _STATE + _of(own.ScopeOptions, "url") + _of(HttpOptions, "http_token")
_FILE_INPUT = _of(InputOptions) + _of(StreamOptions, "dedupe")
_ASKED = _of(own.ScopeOptions, "file") + _SERVICE + _of(own.ScopeOptions, "key")
_ASK_USAGE = "ITEM... (--file FILE | --state DIR | --url URL)"

_COMMANDS = [
    Command(
        "mine",
        "FILE...",
        "Find the high-utility itemsets in files.",
        "A FILE is a table of line items (CSV, TSV, Parquet, xlsx), JSON Lines or SPMF text, "
        "or - for standard input. With no threshold, it finds the best 100.",
        {
            "query": _of(Query) + _of(own.ScopeOptions, "name", "key"),
            "output": _of(own.SnapshotOutput),
            "input": _FILE_INPUT,
            "search": _of(own.SearchOptions, "threads", "cluster"),
        }
        | _GENERAL,
        least_operands=1,
        most_operands=math.inf,
    ),
    Command(
        "run",
        "SOURCE --state DIR",
        "Mine a stream, and publish a snapshot at each trigger.",
        "A file or standard input ends the run at its end; Kafka runs until stopped. "
        "Started again, it goes on where it was.",
        {
            "stream": _of(StreamOptions),
            "query": _of(Query),
            "input": _of(InputOptions),
            "Kafka": _of(KafkaOptions),
            "HTTP": _of(HttpOptions),
            "search": _of(own.SearchOptions),
        }
        | _GENERAL,
        most_operands=1,
        operand="source",
        long_running=True,
    ),
    Command(
        "query",
        "(--state DIR | --url URL)",
        "Mine a stream's window, or any stored span of time, now.",
        "It works while `run` is writing.",
        {
            "what to ask": _SERVICE + _of(own.ScopeOptions, "key", "since", "until"),
            "query": _of(Query) + _of(own.ScopeOptions, "name"),
            "output": _of(own.SnapshotOutput),
            "search": _THREADS,
        }
        | _GENERAL,
    ),
    Command(
        "expand",
        "SNAPSHOT",
        "Recover every high-utility itemset from a closed snapshot.",
        "SNAPSHOT is a JSON or MessagePack file, or - for standard input. "
        "Of a file of JSON Lines, the last is taken.",
        {
            "output": _of(own.SnapshotOutput),
            "search": _of(Query, "max_results", "time_limit") + _THREADS,
        }
        | _GENERAL,
        least_operands=1,
        most_operands=1,
    ),
    Command(
        "explain",
        _ASK_USAGE,
        "Show an itemset's utility, shares, trend and largest sales.",
        "It need not be a high-utility one.",
        {"what to ask": _ASKED, "output": _of(own.AnswerOutput), "input, with --file": _FILE_INPUT}
        | _GENERAL,
        least_operands=1,
        most_operands=math.inf,
    ),
    Command(
        "suggest",
        _ASK_USAGE,
        "Given a basket, list the items to offer next.",
        "Each has its confidence and expected added utility.",
        {
            "what to ask": _ASKED + _of(own.SuggestOptions),
            "output": _of(own.AnswerOutput),
            "input, with --file": _FILE_INPUT,
        }
        | _GENERAL,
        least_operands=1,
        most_operands=math.inf,
    ),
    Command(
        "status",
        "(--state DIR | --url URL)",
        "Show how a stream is doing.",
        "It works whether or not `run` is writing.",
        {"what to ask": _SERVICE, "output": _of(own.StatusOutput)} | _GENERAL,
    ),
    Command(
        "rejects",
        "--state DIR [--retry]",
        "List the messages that were set aside, and why.",
        "The newest come first.",
        {
            "what to ask": _STATE + _of(own.RejectsOptions),
            "output": _of(own.StatusOutput),
            "input, with --retry": _of(InputOptions),
        }
        | _GENERAL,
    ),
    Command(
        "replay",
        "FILE... --to kafka://HOST:PORT/TOPIC",
        "Feed files to a Kafka topic, at a rate or flat out.",
        "A FILE is anything that `mine` reads.",
        {
            "sending": _of(own.ReplayOptions),
            "input": _of(InputOptions),
            "Kafka": [o for o in _of(KafkaOptions) if o.name != "accept_changed_source"],
        }
        | _GENERAL,
        least_operands=1,
        most_operands=math.inf,
    ),
    Command(
        "demo",
        "[shop|clickstream]",
        "Watch a simulated business being mined live.",
        "A promotion starts after a few seconds; its bundle enters the table and climbs. "
        "It needs nothing else installed, and removes its data when it ends.",
        {"demo": _of(own.DemoOptions), "HTTP": _of(HttpOptions)} | _GENERAL,
        most_operands=1,
        operand="scenario",
    ),
]
COMMANDS = {command.name: command for command in _COMMANDS}
EVERY_OPTION = {name: option for c in _COMMANDS for name, option in c.options.items()}
