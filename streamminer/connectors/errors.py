"""The ways in which a source or sink fails."""

from streamminer.model.errors import StreamMinerError


class UnavailableError(StreamMinerError):
    """An outage or a full disk. Nothing is lost: wait a little and make the same call again."""


class MissingTopicError(UnavailableError):
    """A service waits for it to be created; a run that is meant to end does not."""


class BrokenStreamError(StreamMinerError):
    """Going on would lose or repeat data, so a person must decide."""


def changed_source(cause: str) -> BrokenStreamError:
    return BrokenStreamError(
        f"{cause}; to keep the stored data and go on from the start of what is there now, "
        "run once with --accept-changed-source, or else start afresh with a new --state folder "
        "or --group"
    )
