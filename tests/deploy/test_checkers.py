"""Each file in deploy/ passes its own tool's check."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
from distributed.system import MEMORY_LIMIT
from distributed.worker_memory import parse_memory_limit

from streamminer.service.status import Status
from streamminer.web.metrics import Metrics
from tests.deploy.manifests import DEPLOY, TOKEN, compose, kubernetes, objects


def run(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    environment = os.environ | {"STREAMMINER_HTTP_TOKEN": TOKEN}
    done = subprocess.run([tool, *arguments], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("variant", ["compose.yaml", "compose.group.yaml", "compose.dask.yaml"])
def test_compose_files(variant):
    files = [f"--file={DEPLOY / name}" for name in dict.fromkeys(["compose.yaml", variant])]
    services = run("docker-compose", *files, "config", "--services").split()
    assert set(services) == {"kafka", *compose(variant)}


@pytest.mark.parametrize("name", ["statefulset.yaml", "group.yaml", "dask.yaml"])
def test_kubernetes_objects_fit_the_schema(name):
    for each in objects(name):
        assert kubernetes_validate.validate(each, "1.34", strict=True)


@pytest.mark.parametrize(
    ("processes", "share"), [(kubernetes("dask.yaml"), 1), (compose("compose.dask.yaml"), 0.4)]
)
def test_a_dask_workers_memory_does_not_shrink_on_a_machine_of_many_cores(processes, share):
    given = re.search(r"--memory-limit[= ](\S+)", " ".join(processes["dask-worker"].command))
    limit = parse_memory_limit(given[1] if given else "auto", 2, 64, logger=logging.getLogger())
    assert limit == int(share * MEMORY_LIMIT)


def test_the_systemd_unit(tmp_path):
    unit = (DEPLOY / "systemd" / "streamminer.service").read_text()
    # The checker wants the program to exist.
    moved = tmp_path / "streamminer.service"
    moved.write_text(unit.replace("/opt/streamminer/bin/streamminer", sys.executable))
    assert "streamminer.service" not in run("systemd-analyze", "verify", moved)


def test_prometheus_config_and_alerts(tmp_path):
    folder = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus")
    (folder / "streamminer-token").write_text(TOKEN)
    assert "10 rules found" in run("promtool", "check", "config", folder / "prometheus.yml")
    assert "SUCCESS" in run(
        "promtool", "test", "rules", Path(__file__).with_name("alert_cases.yml")
    )


def test_alerts_and_the_manual_name_only_metrics_that_exist():
    scraped = Metrics(lambda: Status(state="running")).scrape().body.decode()
    served = set(re.findall(r"^# TYPE (\w+)", scraped, re.MULTILINE))
    for path in (DEPLOY / "prometheus" / "alerts.yml", DEPLOY.parent / "docs" / "operations.md"):
        named = set(re.findall(r"\bstreamminer_\w+", path.read_text()))
        assert named and named <= served


def test_the_image_is_not_root_and_starts_the_command_that_is_tested():
    steps = [line.split(" ", 1) for line in (DEPLOY / "Dockerfile").read_text().splitlines()]
    last = dict(step for step in steps if len(step) == 2)
    assert last["USER"] == "10001:10001"
    assert json.loads(last["CMD"]) == compose()["miner"].command
