"""What every test shares: the data sets, repeatable property tests, and no skips in CI."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.kafka.fixtures"]

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    # The first example may compile kernels.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets and their right answers."""
    folder = os.environ.get("STREAMMINER_DATA")
    if not folder or not Path(folder, "expected.tsv").is_file():
        pytest.skip("set STREAMMINER_DATA to the folder that holds the public data sets")
    return Path(folder).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In parallel, one worker runs each file, and one all that share the broker."""
    for item in items:
        group = "broker" if "broker" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))


def _fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason} (a skip is a failure when CI is set)"
    return report
