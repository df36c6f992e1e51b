"""The service on a thread or in a process of its own, and feeds for it."""

import random
import signal
import subprocess
import sys

from streamminer.connectors.options import KafkaOptions
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions
from streamminer.model.options import build_options
from streamminer.model.query import Query
from streamminer.service.group.service import GroupService
from streamminer.service.options import StreamOptions
from streamminer.service.service import Service
from tests.kafka.topics import eventually
from tests.stream import support

START = 1_750_000_800
"""A whole ten minutes, in Unix seconds, well in the past."""


def sales(count, seed=0, stores=1, step=30):
    """They have no ids, so the service could not hide one that it had read twice."""
    draw = random.Random(seed)
    return [
        {
            "time": START + row * step,
            "key": f"store-{draw.randrange(stores)}",
            "items": [
                {"item": item, "utility": draw.randint(1, 99)}
                for item in draw.sample("abcdefghijkl", draw.randint(1, 4))
            ],
        }
        for row in range(count)
    ]


def worth(transactions):
    return sum(line["utility"] for each in transactions for line in each["items"])


def service_of(source, to, **options):
    def part(kind):
        return {name: options.pop(name) for name in kind.__struct_fields__ if name in options}

    query = Query.of(**{"top": 5} | part(Query))
    parts = {
        "input_options": InputOptions.of(**part(InputOptions)),
        "kafka": build_options(KafkaOptions, part(KafkaOptions)),
        "execution": Execution(threads=1),
    }
    addresses = {"source": source, "to": to}
    addresses = {name: getattr(each, "address", each) for name, each in addresses.items()}
    settings = build_options(StreamOptions, options | addresses)
    return (GroupService if settings.group else Service)(settings, {None: query}, **parts)


def catch_up(source, to, **options):
    with service_of(source, to, until_caught_up=True, **options) as service:
        service.run()
        return service.status()


def running(source, to, **options):
    return support.running(service_of(source, to, **options))


class Process(subprocess.Popen):
    """`streamminer run`, killed when its block ends."""

    def __init__(self, log, *arguments, program=("-m", "streamminer"), **settings):
        self.log = log
        with open(log, "wb") as errors:
            command = [sys.executable, *program, "run", *map(str, arguments), "--threads", "1"]
            super().__init__(command, stderr=errors, **settings)

    def __exit__(self, *_):
        self.kill()
        self.wait()

    def wait_for(self, text, times=1):
        def has_said():
            ended, said = self.poll() is not None, self.log.read_text()
            assert said.count(text) >= times or not ended, said
            return said.count(text) >= times

        eventually(has_said)

    def stop_within(self, seconds):
        self.send_signal(signal.SIGTERM)
        assert self.wait(seconds) == 0, self.log.read_text()
        assert "Traceback" not in self.log.read_text()
