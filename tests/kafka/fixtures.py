"""One broker for the whole test run, and topics on it."""

import os

import pytest

from tests.kafka.broker import Broker, missing_tools
from tests.kafka.topics import Topics


@pytest.fixture(scope="session")
def broker():
    if reason := missing_tools():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with Broker(secure=True) as running:
        yield running


@pytest.fixture
def topics(broker):
    return Topics(broker)
