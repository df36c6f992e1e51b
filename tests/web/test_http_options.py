import pytest

from streamminer.model.errors import InputError
from streamminer.model.options import build_options
from streamminer.web.options import HttpOptions


@pytest.mark.parametrize(
    ("given", "address"),
    [
        (8080, ("127.0.0.1", 8080)),
        ("8080", ("127.0.0.1", 8080)),
        ("LocalHost:1", ("localhost", 1)),
        ("[::1]:0", ("::1", 0)),
    ],
)
def test_loopback_needs_no_token(given, address):
    assert build_options(HttpOptions, {"http": given}).address() == address


@pytest.mark.parametrize("address", ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "miner.example:80"])
def test_any_other_address_needs_a_token(address):
    with pytest.raises(InputError, match="needs a token"):
        build_options(HttpOptions, {"http": address})
    assert HttpOptions(http=address, http_token="secret").address()[1] == 80


@pytest.mark.parametrize("address", ["", "localhost", ":80", "65536", "-1", "http://a:1", "::1:80"])
def test_a_wrong_address_is_refused(address):
    with pytest.raises(InputError, match="must be PORT"):
        build_options(HttpOptions, {"http": address, "http_token": "secret"})


def test_the_token_is_never_shown():
    assert "secret" not in repr(HttpOptions(http=80, http_token="secret"))
    for token in ["", "secret\n", "secret é"]:
        with pytest.raises(InputError, match="printable ASCII") as refused:
            HttpOptions(http_token=token)
        assert "secret" not in str(refused.value)


def test_a_host_is_only_a_name():
    with pytest.raises(InputError, match="no scheme or port"):
        HttpOptions(http_hosts=("https://miner.example",))
