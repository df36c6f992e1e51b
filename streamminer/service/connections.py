"""Opens what a service's options name: its source, its sink and its other topics."""

import logging
import threading
from contextlib import closing, suppress
from dataclasses import dataclass

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.opening import open_dead_letters, open_requests, open_sink, open_source
from streamminer.connectors.options import KafkaOptions, is_kafka
from streamminer.connectors.sink import Mark, Sink
from streamminer.connectors.source import Position, Source
from streamminer.formats.reading.decoded import Notify
from streamminer.model.input_options import InputOptions
from streamminer.service.options import StreamOptions
from streamminer.store.marks import Head

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Connections:
    options: StreamOptions
    reading: InputOptions
    kafka: KafkaOptions
    stop: threading.Event
    notify: Notify | None

    def check_topics(self, writer_id: str) -> None:
        """Raise what the topics beside the source would refuse. An outage is no refusal."""
        options = self.options
        outputs = ((options.to, self.sink), (options.dead_letter, self.dead_letters))
        for address, open_output in outputs:
            if is_kafka(address or ""):
                with suppress(UnavailableError), closing(open_output(writer_id)) as sink:
                    sink.resume(Mark())
        if options.control:
            with suppress(UnavailableError), closing(self.requests(None)) as requests:
                requests.poll(0)

    def source(self, head: Head) -> Source:
        return open_source(
            str(self.options.source),
            head.position,
            input_options=self.reading,
            kafka=self.kafka,
            stop=self.stop,
            notify=self.notify or log.info,
            until_caught_up=self.options.until_caught_up,
            priced=head.priced,
        )

    def sink(self, writer_id: str) -> Sink:
        return open_sink(self.options.to, writer_id=writer_id, kafka=self.kafka, stop=self.stop)

    def dead_letters(self, writer_id: str) -> Sink:
        address = str(self.options.dead_letter)
        return open_dead_letters(address, writer_id=writer_id, kafka=self.kafka, stop=self.stop)

    def requests(self, position: Position | None) -> Source:
        return open_requests(str(self.options.control), position, kafka=self.kafka, stop=self.stop)
