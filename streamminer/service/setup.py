"""From the user's options to the rules that the service follows."""

import os
from collections.abc import Mapping

import msgspec

from streamminer.connectors.options import is_kafka, parse_topic
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.model.query import DEFAULT_MAX_RESULTS, Query
from streamminer.model.times import parse_duration
from streamminer.service.options import MAX_RESULTS, TIME_LIMIT, StreamOptions
from streamminer.store.marks import Settings
from streamminer.windows.options import parse_extent
from streamminer.windows.plan import Plan


def plan_of(options: StreamOptions, reading: InputOptions) -> Plan:
    window = parse_extent(options.window, "--window")
    every = parse_extent(options.every, "--every") or window
    # A count of transactions goes by arrival, so it has no stragglers to wait for.
    grace = 0 if window.count and every.span else parse_duration(options.grace)
    return Plan(
        window=window,
        every=every,
        grace=grace,
        timezone=reading.timezone,
        keyed=bool(reading.key_by),
        decimals=reading.decimals,
    )


def settings_of(
    options: StreamOptions, queries: Mapping[str | None, Query], reading: InputOptions
) -> Settings:
    _check_addresses(options)
    if options.retain is not None and options.window is None:
        raise InputError("--retain needs --window: a window of everything can spare nothing")
    # A retry may start in another directory.
    tables = {name: getattr(reading, name) for name in ("profits", "catalog")}
    paths = {name: os.path.abspath(path) for name, path in tables.items() if path}
    return Settings(
        plan=plan_of(options, reading),
        input=msgspec.structs.replace(reading, **paths),
        dedupe=options.dedupe,
        queries=tuple(queries.items()) or ((None, Query()),),
        source=options.source and _absolute(options.source),
        sink=_absolute(options.to),
    )


def with_limits(query: Query, longest: float | None = None) -> Query:
    """The service's default limits. `longest` bounds what a query on demand may ask for."""
    max_results, time_limit = query.max_results or MAX_RESULTS, query.time_limit or TIME_LIMIT
    if longest is not None:
        max_results, time_limit = min(max_results, DEFAULT_MAX_RESULTS), min(time_limit, longest)
    return msgspec.structs.replace(query, max_results=max_results, time_limit=time_limit)


def _check_addresses(options: StreamOptions) -> None:
    topics = {"--control": options.control, "--dead-letter": options.dead_letter}
    for option, address in topics.items():
        if address is not None and not is_kafka(address):
            raise InputError(f"{option} must be kafka://host:port/topic")
    used: dict[str, str] = {}
    for option, address in {"the source": options.source, "--to": options.to, **topics}.items():
        if address is not None and address != "-":
            place = str(parse_topic(address)) if is_kafka(address) else os.path.realpath(address)
            if used.setdefault(place, option) != option:
                raise InputError(f"{option} is the same as {used[place]}; give each its own")


def _absolute(address: str) -> str:
    return address if address == "-" or "://" in address else os.path.abspath(address)
