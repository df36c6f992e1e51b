"""The processes that each deployment starts, read from its own files."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"
TOKEN = "a-token-for-this-test"


class Process(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    config: str = ""
    """The text of /etc/streamminer/streamminer.toml."""
    paths: tuple[str, ...] = ()
    """What its probes get."""
    health_command: tuple[str, ...] = ()


def compose(*overrides):
    services = {}
    for name in ("compose.yaml", *overrides):
        for service, added in yaml.safe_load((DEPLOY / name).read_text())["services"].items():
            before = services.get(service, {})
            environment = before.get("environment", {}) | added.get("environment", {})
            services[service] = before | added | {"environment": environment}
    del services["kafka"]
    return {name: _compose_process(service) for name, service in services.items()}


def _compose_process(service):
    command = service["command"]
    mounted = [v.partition(":")[0] for v in service.get("volumes", ()) if "/etc/streamminer/" in v]
    return Process(
        shlex.split(command) if isinstance(command, str) else command,
        {name: re.sub(r"\$\{.*\}", TOKEN, value) for name, value in service["environment"].items()},
        "".join((DEPLOY / path).read_text() for path in mounted),
        health_command=tuple(service.get("healthcheck", {}).get("test", ())[1:]),
    )


def objects(*names):
    texts = ((DEPLOY / "kubernetes" / name).read_text() for name in names)
    return [each for text in texts for each in yaml.safe_load_all(text)]


def kubernetes(*names):
    found = objects(*names)
    maps = {each["metadata"]["name"]: each["data"] for each in found if each["kind"] == "ConfigMap"}
    workloads = [each for each in found if each["kind"] in ("StatefulSet", "Deployment")]
    return {
        each["metadata"]["name"]: _pod_process(each["spec"]["template"]["spec"], maps)
        for each in workloads
    }


def _pod_process(pod, maps):
    (container,) = pod["containers"]
    environment = {variable["name"]: TOKEN for variable in container.get("env", ())}
    for source in container.get("envFrom", ()):
        environment |= maps.get(source["configMapRef"]["name"], {})
    mounted = [maps[each["configMap"]["name"]] for each in pod["volumes"] if "configMap" in each]
    probes = [value for name, value in container.items() if name.endswith("Probe")]
    return Process(
        container["command"],
        environment,
        "".join(files["streamminer.toml"] for files in mounted),
        tuple(probe["httpGet"]["path"] for probe in probes if "httpGet" in probe),
    )


def systemd():
    unit = (DEPLOY / "systemd" / "streamminer.service").read_text()
    command = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1])
    return {"unit": Process(command, {}, (DEPLOY / "systemd" / "streamminer.toml").read_text())}
