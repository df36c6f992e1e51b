"""The guard round an application that does nothing, so that no address need be opened."""

import asyncio

import httpx
import pytest
from starlette.responses import Response

from streamminer.web.guard import Guard
from streamminer.web.options import HttpOptions

LOCAL = HttpOptions(http=8080)
PUBLIC = HttpOptions(http="0.0.0.0:8080", http_token="secret", http_hosts=("Miner.example",))
TOKEN = {"authorization": "Bearer secret"}


def call(options, headers, path="/status"):
    transport = httpx.ASGITransport(Guard(Response(), options))
    request = httpx.Request("GET", f"http://localhost:8080{path}", headers=headers)
    return asyncio.run(transport.handle_async_request(request))


@pytest.mark.parametrize(
    ("host", "local", "public"),
    [
        ("localhost:8080", 200, 200),
        ("LOCALHOST", 200, 200),
        ("127.0.0.1:9000", 200, 200),
        ("[::1]:8080", 200, 200),
        ("192.0.2.7:8080", 400, 200),
        ("miner.example", 400, 200),
        ("other.example:8080", 400, 400),
        ("localhost.other.example", 400, 400),
        ("127.0.0.1.other.example", 400, 400),
        ("localhost:8080@other.example", 400, 400),
        ("", 400, 400),
    ],
)
def test_the_host_is_checked(host, local, public):
    for path in ("/", "/status"):
        assert call(LOCAL, {"host": host}, path).status_code == local
        assert call(PUBLIC, {"host": host} | TOKEN, path).status_code == public


@pytest.mark.parametrize(
    ("headers", "path", "status"),
    [
        ({"origin": "http://localhost:8080"}, "/query", 200),
        ({"origin": "https://miner.example"}, "/query", 200),
        ({"origin": "http://miner.example:81", "host": "miner.example:80"}, "/query", 403),
        ({"origin": "http://localhost:3000"}, "/query", 403),
        ({"origin": "https://other.example"}, "/query", 403),
        ({"origin": "null"}, "/query", 403),
        ({"sec-fetch-site": "same-site"}, "/status", 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, "/status", 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"}, "/", 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, "/", 200),
    ],
)
def test_another_site_may_only_link_to_the_dashboard(headers, path, status):
    response = call(PUBLIC, headers | TOKEN, path)
    assert response.status_code == status
    assert not [name for name in response.headers if name.startswith("access-control")]


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (b"Bearer secret", 200),
        (b"bearer secret", 200),
        (b"Bearer secre", 401),
        (b"Bearer secret2", 401),
        (b"Bearer \xe9", 401),
        (b"Basic secret", 401),
        (b"", 401),
    ],
)
def test_the_token_is_checked(authorization, status):
    assert call(PUBLIC, {"authorization": authorization}).status_code == status


def test_refusals_too_carry_the_policy():
    policy = call(PUBLIC, {}).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
