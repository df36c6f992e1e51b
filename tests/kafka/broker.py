"""Real Apache Kafka on loopback, from its Maven jars: `python -m tests.kafka.broker`."""

import argparse
import contextlib
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kafka import KafkaAdminClient

POM = Path(__file__).with_name("pom.xml")
USER, PASSWORD = "miner", "open-sesame-7319"
GUEST = "guest"
"""It has the same password, and may do only what ACLs allow."""
# A short-lived broker on few cores starts sooner without the optimising compiler.
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
JAVA += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]

SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 8388608,
    "log.cleaner.backoff.ms": 500,
    "log.retention.ms": -1,
    "log.index.size.max.bytes": 262144,
    "num.network.threads": 1,
    "num.io.threads": 3,
    # After a kill, the controller waits this long before it lets the broker back in.
    "broker.session.timeout.ms": 4000,
    "broker.heartbeat.interval.ms": 500,
}


def missing_tools():
    """Why no broker can run here, if none can."""
    needed = ["java"] if jar_folder().is_dir() else ["java", "mvn"]
    absent = [tool for tool in needed if not shutil.which(tool)]
    return f"a real Kafka broker needs Java 17 and Maven: no {absent[0]}" if absent else None


def jar_folder():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "streamminer"
    return cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"


def fetch_jars():
    jars = jar_folder()
    if not jars.is_dir():
        jars.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=jars.parent) as scratch:
            shutil.copy(POM, scratch)
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            run(["mvn", "-q", "-B", *goal, "-DoutputDirectory=libs"], scratch)
            with contextlib.suppress(OSError):  # another process got there first
                Path(scratch, "libs").rename(jars)
    return jars


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


class Broker:
    """With `secure`, it also has a SASL listener, and TLS listeners with certificates in
    `folder`: one for SASL, and one that wants a client certificate."""

    def __init__(self, port=None, secure=False):
        names = ["PLAINTEXT", "CONTROLLER"] + ["SASL_PLAINTEXT", "SASL_SSL", "SSL"] * secure
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.ports["PLAINTEXT"] = port or self.ports["PLAINTEXT"]
        self.servers = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        self.secure, self.process = secure, None

    def address(self, topic, listener="PLAINTEXT"):
        return f"kafka://127.0.0.1:{self.ports[listener]}/{topic}"

    def __enter__(self):
        self.java = [*JAVA, "-cp", f"{fetch_jars()}/*"]
        self.folder = Path(tempfile.mkdtemp(prefix="streamminer-kafka-"))
        try:
            self._format()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        with open(self.folder / "broker.log", "ab") as log:
            command = [*self.java, "kafka.Kafka", "server.properties"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + 120
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"no broker:\n{(self.folder / 'broker.log').read_text()}")
            time.sleep(0.1)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextlib.contextmanager
    def frozen(self):
        """An outage in which connections stay open and nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def _answers(self):
        try:
            socket.create_connection(("127.0.0.1", self.ports["PLAINTEXT"])).close()
        except OSError:
            return False
        KafkaAdminClient(bootstrap_servers=self.servers, reconnect_backoff_max_ms=200).close()
        return True

    def _format(self):
        listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items())
        protocols = [f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.ports]
        settings = SETTINGS | {
            "listeners": listeners,
            "listener.security.protocol.map": ",".join(protocols),
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "log.dirs": "data",
        }
        settings |= self._security() if self.secure else {}
        lines = (f"{name}={value}\n" for name, value in settings.items())
        (self.folder / "server.properties").write_text("".join(lines))
        scram = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        arguments = ["-t", "c3RyZWFtbWluZXItdGVzdA", "-c", "server.properties", "-S", scram]
        run([*self.java, "kafka.tools.StorageTool", "format", *arguments], self.folder)

    def _security(self):
        """One self-signed certificate serves as the authority, the broker's and the client's."""
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=streamminer-test"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        run(f"{request} {files}".split(), self.folder)
        both = [(self.folder / name).read_text() for name in ("key.pem", "cert.pem")]
        (self.folder / "both.pem").write_text("".join(both))
        module = "org.apache.kafka.common.security"
        plain = f'{module}.plain.PlainLoginModule required user_{USER}="{PASSWORD}"'
        plain += f' user_{GUEST}="{PASSWORD}";'
        settings = {
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{USER};User:CN=streamminer-test",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "both.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": "cert.pem",
            "listener.name.ssl.ssl.client.auth": "required",
        }
        for listener in ("listener.name.sasl_plaintext", "listener.name.sasl_ssl"):
            settings[f"{listener}.plain.sasl.jaas.config"] = plain
            scram = f"{module}.scram.ScramLoginModule required;"
            settings[f"{listener}.scram-sha-512.sasl.jaas.config"] = scram
        return settings


def main():
    parser = argparse.ArgumentParser(description="Run a throwaway Kafka broker until Ctrl-C.")
    parser.add_argument("--port", type=int, default=9092)
    port = parser.parse_args().port
    if reason := missing_tools():
        sys.exit(reason)
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        sys.exit(f"cannot listen on port {port}: {error.strerror}; give another with --port")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), Broker(port) as broker:
        print(f"Kafka is at {broker.address('TOPIC')}. Ctrl-C stops and deletes it.", flush=True)
        broker.process.wait()


if __name__ == "__main__":
    main()
