"""Opens what a service's options name: its source, its sink and its other topics."""

import logging
import os
import threading
from dataclasses import dataclass

from streamminer.connectors.opening import open_dead_letters, open_requests, open_sink, open_source
from streamminer.connectors.options import KafkaOptions, is_kafka
from streamminer.connectors.sink import Sink
from streamminer.connectors.source import Position, Source
from streamminer.formats.reading.decoded import Notify
from streamminer.model.input_options import InputOptions
from streamminer.service.options import StreamOptions

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Connections:
    options: StreamOptions
    reading: InputOptions
    kafka: KafkaOptions
    stop: threading.Event
    notify: Notify | None

    def check_source(self) -> None:
        """Refuse a misspelt address. No broker is asked, and nothing is read."""
        if self.options.source != "-" and not os.path.exists(str(self.options.source)):
            self.source(None).close()

    def check_sink(self) -> None:
        if not is_kafka(self.options.to):
            self.sink(writer_id="").close()

    def source(self, position: Position | None) -> Source:
        return open_source(
            str(self.options.source),
            position,
            input_options=self.reading,
            kafka=self.kafka,
            stop=self.stop,
            notify=self.notify or log.info,
            until_caught_up=self.options.until_caught_up,
        )

    def sink(self, writer_id: str) -> Sink:
        return open_sink(self.options.to, writer_id=writer_id, kafka=self.kafka, stop=self.stop)

    def dead_letters(self, writer_id: str) -> Sink:
        address = str(self.options.dead_letter)
        return open_dead_letters(address, writer_id=writer_id, kafka=self.kafka, stop=self.stop)

    def requests(self, position: Position | None) -> Source:
        return open_requests(str(self.options.control), position, kafka=self.kafka, stop=self.stop)
