"""Each deployment's own commands and configs, against the real broker.

Only addresses, topic names and folders are changed, so that all stays on loopback and apart.
"""

import os
import re
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from streamminer.simulator.simulation import Simulation
from tests.deploy.manifests import compose, kubernetes, systemd
from tests.kafka.broker import free_ports
from tests.kafka.topics import Topic, eventually


def without(processes, *names):
    return {name: process for name, process in processes.items() if name not in names}


DEPLOYMENTS = {
    "compose with dask": without(compose("compose.dask.yaml"), "shop"),
    "compose group": without(compose("compose.group.yaml"), "shop", "miner"),
    "statefulset with dask": kubernetes("statefulset.yaml", "dask.yaml"),
    "kubernetes group": kubernetes("group.yaml"),
    "systemd": systemd(),
}


class Site:
    def __init__(self, topics, folder):
        self.folder, self.prefix = folder, uuid.uuid4().hex[:8]
        http, dask = free_ports(2)
        self.url = f"http://127.0.0.1:{http}"
        self.moves = {
            r"kafka://\w+:9092/": topics.broker.address(self.prefix),
            r"store-miners": self.prefix,
            r"0\.0\.0\.0|dask-scheduler": "127.0.0.1",
            r"(?<=127\.0\.0\.1:)8080\b": str(http),
            r"\b8786\b": str(dask),
            r"/(var/lib|etc)/streamminer": str(folder),
            r"/opt/streamminer/bin/": "",
        }

    def moved(self, text):
        for pattern, replacement in self.moves.items():
            text = re.sub(pattern, replacement, text)
        return text

    def environment(self, process):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        own = {name: self.moved(value) for name, value in process.environment.items()}
        return os.environ | own | {"PATH": path}

    @contextmanager
    def started(self, process):
        if process.config:
            (self.folder / "streamminer.toml").write_text(self.moved(process.config))
        command, environment = map(self.moved, process.command), self.environment(process)
        child = subprocess.Popen(command, cwd=self.folder, env=environment, process_group=0)
        try:
            yield child
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()

    def answers(self, path):
        with suppress(httpx.TransportError):
            return httpx.get(self.url + path, trust_env=False).status_code == 200


@pytest.mark.parametrize("name", DEPLOYMENTS)
def test_the_miner_publishes_answers_its_probes_and_stops_cleanly(name, topics, tmp_path):
    site, processes = Site(topics, tmp_path), DEPLOYMENTS[name]
    # About three hours of sales: enough for a trigger of each deployment.
    sales = Simulation(rate=0.05).baskets(520).to_transactions()
    topics.new(name=f"{site.prefix}sales").send(sales if "group" not in name else sales[:60])
    output = topics.new(name=site.prefix + "store-" * ("group" in name) + "snapshots")
    with ExitStack() as stack:
        children = {key: stack.enter_context(site.started(p)) for key, p in processes.items()}
        (miner,) = (key for key, process in processes.items() if "run" in process.command)

        def published():
            assert [child.poll() for child in children.values()] == [None] * len(children)
            return [snapshot for snapshot in output.documents() if snapshot["itemsets"]]

        assert eventually(published, 120)[0]["complete"]
        for path in ("/healthz", *processes[miner].paths):
            eventually(lambda path=path: site.answers(path))
        if command := processes[miner].health_command:
            environment = site.environment(processes[miner])
            subprocess.run(map(site.moved, command), env=environment, check=True)
        children[miner].terminate()
        assert children[miner].wait(15) == 0


def test_the_compose_shop_makes_its_topic_and_feeds_it(topics, tmp_path):
    site = Site(topics, tmp_path)
    with site.started(compose()["shop"]), topics.admin() as admin:
        eventually(lambda: f"{site.prefix}sales" in admin.list_topics())
        sales = Topic(topics, f"{site.prefix}sales")
        assert all(sale["items"] for sale in sales.documents(at_least=20))
        assert len({record.partition for record in sales.records()}) > 1
