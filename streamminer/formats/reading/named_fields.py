"""The fields that options name. One message may lack a field; if all do, its name is wrong."""

from collections.abc import Mapping

from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.input_options import InputOptions

Found = Mapping[str, bool]
"""Whether any message has had the field. It is kept by option and field, such as `--key-by store`,
as a restart may name another."""


def found_in(batch: Batch, options: InputOptions, before: Found | None = None) -> dict[str, bool]:
    """What is known after this batch of messages."""
    before = before or {}
    if not len(batch):
        return dict(before)
    has = {
        "--key-by": batch.keys is not None and any(batch.keys),
        "--transaction": batch.ids is not None and any(batch.ids),
        "--time": bool((batch.times != NO_TIME).any()),
    }
    return {name: before.get(name, False) or has[option] for name, option, _ in _named(options)}


def absence(options: InputOptions, *found: Found) -> str | None:
    """Words for the fields that have been looked for, and never found."""
    complaints = [
        f"no message has the field {field!r}; see {option}"
        for name, option, field in _named(options)
        if {each[name] for each in found if name in each} == {False}
    ]
    return "; ".join(complaints) or None


def _named(options: InputOptions) -> list[tuple[str, str, str]]:
    fields = {
        "--key-by": options.key_by,
        "--transaction": " and ".join(options.transaction),
        "--time": " and ".join(options.time),
    }
    return [(f"{option} {field}", option, field) for option, field in fields.items() if field]
