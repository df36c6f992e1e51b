"""How the service runs. It loads nothing heavy, for `--help`."""

import math
from typing import Annotated

from msgspec import Meta

from streamminer.model.errors import InputError
from streamminer.model.options import about
from streamminer.model.times import parse_duration
from streamminer.windows.options import Size, WindowOptions, parse_extent

MAX_RESULTS = 100_000
TIME_LIMIT = 60.0
"""The service's defaults for a query that states no limits."""


class StreamOptions(WindowOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Make one from users' values with `build_options`."""

    source: Annotated[
        str | None, about("A file, - for standard input, or kafka://host:port/topic.", "SOURCE")
    ] = None
    state: Annotated[
        str | None, about("The folder that keeps transactions and snapshots.", "DIR")
    ] = None
    to: Annotated[
        str, about("- for standard output, a .jsonl file, or kafka://host:port/topic.", "SINK")
    ] = "-"
    every: Annotated[
        Size, about("The trigger: a count or a span of event time. By default --window.", "SIZE")
    ] = None
    grace: Annotated[str, about("How long a time window stays open for stragglers.", "SPAN")] = "1m"
    retain: Annotated[
        Size, about("Trim stored history to this span or count. By default keep all.", "SIZE")
    ] = None
    until_caught_up: Annotated[
        bool, Meta(description="Stop once all that the topic held at the start is published.")
    ] = False
    only_on_change: Annotated[
        bool, Meta(description="Publish a snapshot only if its itemsets differ from the last.")
    ] = False
    skip_to_newest: Annotated[
        bool, Meta(description="When behind, skip triggers that a newer one has overtaken.")
    ] = False
    control: Annotated[
        str | None, about("A topic of queries, which are answered on the output.", "URL")
    ] = None
    dead_letter: Annotated[
        str | None, about("A topic that gets a copy of each message set aside.", "URL")
    ] = None
    group: Annotated[
        str | None, about("Share a keyed topic's partitions with this consumer group.", "NAME")
    ] = None
    max_queries: Annotated[
        int, Meta(description="How many queries on demand may be running or waiting.")
    ] = 8
    query_time_limit: Annotated[
        float, about("The longest search that a query on demand may ask for.", "SECONDS")
    ] = TIME_LIMIT

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_extent(self.every, "--every")
        parse_extent(self.retain, "--retain")
        parse_duration(self.grace, "--grace")
        if self.max_queries < 1:
            raise InputError("--max-queries must be 1 or more")
        if not 0 < self.query_time_limit < math.inf:
            raise InputError("--query-time-limit must be a number of seconds above 0")
