"""The service's status as Prometheus metrics."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.responses import Response

from streamminer.service.status import Status

PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"
PREFIX = "streamminer_"


class Metrics(Collector):
    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def scrape(self) -> Response:
        return Response(generate_latest(self._registry), media_type=PROMETHEUS_TEXT)

    def collect(self) -> Iterator[Metric]:
        status = self._status()
        for name, value, about in _gauges(status):
            # What is not known has no sample: a 0 would read as "caught up" or "fresh".
            yield GaugeMetricFamily(PREFIX + name, about, None if value is None else float(value))
        for name, value, about in _counters(status):
            yield CounterMetricFamily(PREFIX + name, about, value)
        made = CounterMetricFamily(
            PREFIX + "snapshots", "Triggers answered, by refresh or full search.", labels=["method"]
        )
        made.add_metric(["refresh"], status.refreshed)
        made.add_metric(["search"], status.searched)
        yield made


def _gauges(status: Status) -> list[tuple[str, float | None, str]]:
    last = status.last_snapshot_at
    age = None if last is None else (datetime.now(UTC) - last).total_seconds()
    return [
        ("ready", status.state == "running", "1 once the window is rebuilt, until the end."),
        ("delayed", status.problem is not None, "1 while there is a problem; see /status."),
        ("lag_messages", status.lag, "Unread in the source: messages, or a file's bytes or rows."),
        ("backlog_transactions", status.backlog, "Stored but not yet indexed."),
        ("triggers_waiting", status.triggers_waiting, "Due but not yet mined."),
        ("unpublished_snapshots", status.unpublished, "Stored but not yet in the sink."),
        ("throughput", status.throughput, "Transactions stored a second, lately."),
        ("window_transactions", status.window_transactions, "In the whole stream's window."),
        ("keys", status.keys, "Keys that have a window."),
        ("open_baskets", status.open_baskets, "Baskets still collecting events."),
        ("set_aside_messages", status.set_aside, "Rejected, and not taken in by a retry."),
        ("snapshot_age_seconds", age, "Since the latest snapshot was made."),
        ("last_search_seconds", status.last_search_seconds, "What the latest snapshot took."),
        ("last_snapshot_refreshed", status.last_refreshed, "1 if by refresh, 0 if by search."),
    ]


def _counters(status: Status) -> list[tuple[str, float, str]]:
    return [
        ("transactions", status.transactions, "Transactions taken in."),
        ("late", status.late, "Transactions that came after their window had closed."),
        ("duplicates", status.duplicates, "Resent transactions, which count once."),
        ("rejected", status.rejected, "Messages set aside."),
        ("voided", status.voided, "Transactions that a void took out."),
        ("unmatched_voids", status.unmatched_voids, "Voids that found no transaction."),
        ("incomplete_snapshots", status.incomplete, "Snapshots that a limit cut short."),
        ("skipped_triggers", status.skipped_triggers, "Triggers skipped to catch up."),
        ("search_seconds", status.search_seconds, "Time spent answering triggers."),
    ]
