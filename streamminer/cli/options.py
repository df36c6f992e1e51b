"""The options that only the command line has. The others are defined beside what they govern."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

from streamminer.formats.writing import Format
from streamminer.model.errors import InputError
from streamminer.model.execution import Execution
from streamminer.model.options import about

MAX_THREADS = 1024


_Output = Annotated[
    str | None, about("Write to this file, in the format that its suffix names.", "FILE")
]
_FORMAT = Meta(description="How to write the result. By default a table.")


class LogOptions(Struct, frozen=True, kw_only=True):
    config: Annotated[str | None, about("A TOML file of options.", "FILE")] = None
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        Meta(description="How much to say on standard error."),
    ] = "info"
    log_format: Annotated[Literal["text", "json"], Meta(description="How to say it.")] = "text"


class SearchOptions(Struct, frozen=True, kw_only=True):
    threads: Annotated[int | None, Meta(description="By default, one for each core.")] = None
    cluster: Annotated[
        str | None, about("Search on this dask.distributed scheduler's workers.", "ADDRESS")
    ] = None
    refresh: Annotated[
        bool,
        Meta(description="Update the last answer where that is quicker than a full search."),
    ] = True

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise InputError(f"--threads must be from 1 to {MAX_THREADS:,}")

    def execution(self) -> Execution:
        return Execution(threads=self.threads, cluster=self.cluster, refresh=self.refresh)


class ScopeOptions(Struct, frozen=True, kw_only=True):
    file: Annotated[
        tuple[str, ...], about("Ask the transactions in this file. Repeatable.", "FILE")
    ] = ()
    url: Annotated[str | None, about("Ask the service at http://HOST:PORT.", "URL")] = None
    name: Annotated[str | None, about("Use this named query of the config file.", "NAME")] = None
    key: Annotated[str | None, about("Only this store or site: a value of --key-by.", "KEY")] = None
    since: Annotated[
        str | None, about("Mine stored history from this time on, not the window.", "TIME")
    ] = None
    until: Annotated[
        str | None, about("Mine stored history before this time, not the window.", "TIME")
    ] = None


class SnapshotOutput(Struct, frozen=True, kw_only=True):
    format: Annotated[Literal[Format, "html"] | None, _FORMAT] = None
    output: _Output = None


class AnswerOutput(Struct, frozen=True, kw_only=True):
    format: Annotated[Literal["table", "json", "msgpack", "csv"] | None, _FORMAT] = None
    output: _Output = None


class StatusOutput(Struct, frozen=True, kw_only=True):
    format: Annotated[Literal["table", "json"] | None, _FORMAT] = None
    output: _Output = None


class SuggestOptions(Struct, frozen=True, kw_only=True):
    top: Annotated[int, Meta(description="How many items to offer.")] = 10
    by: Annotated[
        Literal["utility", "confidence"],
        Meta(description="Rank by expected added utility, or by the chance of a sale."),
    ] = "utility"
    min_support: Annotated[
        int, Meta(description="Only items sold with the basket at least this many times.")
    ] = 1


class RejectsOptions(Struct, frozen=True, kw_only=True):
    retry: Annotated[
        bool, Meta(description="Feed them in again, with any input options given here.")
    ] = False
    limit: Annotated[int | None, Meta(description="List only this many, the newest.")] = None

    def __post_init__(self) -> None:
        if self.limit is not None and not 1 <= self.limit < 2**62:
            raise InputError("--limit must be 1 or more, and below 2^62")


class ReplayOptions(Struct, frozen=True, kw_only=True):
    to: Annotated[str | None, about("The topic: kafka://host:port/topic.", "URL")] = None
    rate: Annotated[float | None, about("Transactions a second. By default flat out.", "N")] = None
    per_message: Annotated[int, Meta(description="Transactions in each message.")] = 1
    partitions: Annotated[
        int | None, Meta(description="Of the topic, if it has to be created. By default 1.")
    ] = None


class DemoOptions(Struct, frozen=True, kw_only=True):
    scenario: Annotated[Literal["shop", "clickstream"], Meta(description="What to simulate.")] = (
        "shop"
    )
    rate: Annotated[float, about("Transactions a second.", "N")] = 250
    endless: Annotated[
        bool | None, Meta(description="Go on until Ctrl-C, as it does on a terminal.")
    ] = None
    seed: Annotated[int, Meta(description="The same seed gives the same transactions.")] = 0

    def __post_init__(self) -> None:
        if not 1 <= self.rate < math.inf:
            raise InputError("--rate must be a number of transactions a second, 1 or more")
        if self.seed < 0:
            raise InputError("--seed must be 0 or more")
