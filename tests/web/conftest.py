import shutil
from contextlib import ExitStack

import pytest

from tests.web.running import Running

OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


@pytest.fixture
def start(tmp_path):
    """Starts a service that stops with the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Running(tmp_path, **options))


# Playwright holds the thread's event loop, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("browser tests need Chromium on PATH (on Debian: apt-get install chromium)")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFF_THE_NETWORK)
        yield browser
        browser.close()


@pytest.fixture
def page(start, chromium):
    """Fails its test on a console error that `page.allowed` does not list.

    It asks for `start` so as to close before the service does.
    """
    page = chromium.new_page(locale="en-US", reduced_motion="reduce")
    page.allowed, page.requested, errors = [], [], []
    page.on("console", lambda said: said.type in ("error", "warning") and errors.append(said.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: page.requested.append(request.url))
    yield page
    unexpected = [text for text in errors if not any(part in text for part in page.allowed)]
    page.context.close()
    assert unexpected == []
