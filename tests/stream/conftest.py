import pytest

from streamminer.connectors.files import sources


@pytest.fixture
def small_records(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 2000)
