"""What every instance of a group has to agree on, and what it needs of the topic."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from streamminer.connectors.kafka.topics import Rules
from streamminer.connectors.options import is_kafka
from streamminer.formats.reading.files import read_bytes
from streamminer.model.arrays import Flags
from streamminer.model.batch import Batch
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.model.times import format_duration
from streamminer.service.options import StreamOptions
from streamminer.service.screening import Screen
from streamminer.store.marks import Settings
from streamminer.windows.plan import Plan

_TABLES = ("profits", "catalog")
_NEEDS_A_STORE = ("control", "retain", "skip_to_newest")


class KeyedScreen(Screen):
    """No window takes a transaction without a key, as there is none for the whole stream."""

    def _faults(self, batch: Batch, kept: Flags, now: int) -> Iterator[tuple[int, str]]:
        yield from super()._faults(batch, kept, now)
        keys = np.full(len(batch), None) if batch.keys is None else batch.keys
        for row in np.flatnonzero(kept & ~keys.astype(np.bool_)).tolist():
            kept[row] = False
            yield row, "it has no key, which --group needs; see --key-by"


@dataclass(frozen=True, slots=True)
class Terms:
    settings: Settings
    fixed: Mapping[str, str]
    """The options that a new owner must share to get the same windows out of the topic."""
    only_on_change: bool


def check_options(options: StreamOptions, reading: InputOptions) -> None:
    if not (is_kafka(options.source or "") and is_kafka(options.to)):
        raise InputError("--group needs kafka://host:port/topic as the source and for --to")
    if not reading.key_by:
        raise InputError("--group shares out keys, such as stores: give --key-by")
    for name in _NEEDS_A_STORE:
        if getattr(options, name):
            raise InputError(f"{_flag(name)} does not work with --group, which keeps no store")


def terms_of(settings: Settings, options: StreamOptions, scratch: Path) -> Terms:
    """The tables are copied to `scratch`, so that saving over one changes nothing in mid-run."""
    plan, reading = settings.plan, settings.input
    usual, given = map(msgspec.structs.asdict, (InputOptions(), reading))
    fixed = {name: value for name, value in given.items() if value != usual[name]}
    fixed |= {"window": plan.window.text, "every": plan.every.text, "dedupe": settings.dedupe}
    fixed["grace"] = format_duration(plan.grace)
    for name in _TABLES:
        if path := getattr(reading, name):
            copy, content = scratch / f"{name}-{Path(path).name}", read_bytes(path)
            copy.write_bytes(content)
            fixed[name] = f"(a table with checksum {hashlib.sha256(content).hexdigest()[:12]})"
            reading = msgspec.structs.replace(reading, **{name: str(copy)})
    stated = {name: str(value) for name, value in fixed.items() if value is not None}
    return Terms(msgspec.structs.replace(settings, input=reading), stated, options.only_on_change)


def check_same(before: Mapping[str, str], now: Mapping[str, str], group: str) -> None:
    for name in sorted({*before, *now}):
        if before.get(name) != now.get(name):
            was = (
                f"with {_flag(name)} {before[name]}" if name in before else f"without {_flag(name)}"
            )
            raise InputError(
                f"group {group} runs {was}, and a change would alter the windows that it rebuilds "
                "from the topic; keep that setting, or give a new --group"
            )


def check_topic(rules: Rules, plan: Plan, topic: str) -> None:
    """A count of transactions has no age that is known beforehand, so it is checked as it goes."""
    if not rules.known:
        raise InputError(
            f"--group has to check the retention of {topic}; grant DescribeConfigs on it"
        )
    if rules.compacted:
        raise InputError(
            f"{topic} is compacted, which keeps one transaction a key, and --group rebuilds "
            "windows from the topic; set its cleanup.policy to delete"
        )
    if rules.retention_ms is None or plan.window.count:
        return
    retention = rules.retention_ms * 1000
    if not plan.window.span or retention < plan.window.span + plan.grace:
        window = f"--window {plan.window.text}" if plan.window else "a window of everything"
        raise InputError(
            f"the retention of {topic}, {format_duration(retention)}, is shorter than {window}, "
            "which --group rebuilds from it; raise its retention.ms or give a shorter --window"
        )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
