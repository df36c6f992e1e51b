import logging
import subprocess
from contextlib import closing

import pytest

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.options import KafkaOptions
from streamminer.model.errors import InputError, StreamMinerError
from tests.kafka.broker import GUEST, PASSWORD, USER
from tests.kafka.runs import catch_up, sales
from tests.kafka.samples import read, source_of
from tests.kafka.topics import allow

LOGIN = {"sasl_username": USER, "sasl_password": PASSWORD}


def refusal(address, **options):
    with (
        closing(source_of(address, **options)) as source,
        pytest.raises(StreamMinerError) as raised,
    ):
        source.poll(0.05)
    return raised.value


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [("SASL_PLAINTEXT", "PLAIN"), ("SASL_SSL", "SCRAM-SHA-512"), ("SSL", None)],
)
def test_logs_in_and_logs_no_secret(broker, topics, caplog, listener, mechanism):
    topic = topics.new()
    topic.send([b"a"])
    options = LOGIN | {"sasl_mechanism": mechanism}
    if mechanism is None:
        options = {"tls_cert": f"{broker.folder}/cert.pem", "tls_key": f"{broker.folder}/key.pem"}
    if "SSL" in listener:
        options["tls_ca"] = f"{broker.folder}/cert.pem"
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "kafka")
    with closing(source_of(broker.address(topic.name, listener), **options)) as source:
        assert read(source, 1)[0] == [b"a"]
    assert PASSWORD not in caplog.text + repr(KafkaOptions(**options))


def test_a_missing_permission_is_named_and_the_documented_ones_are_enough(broker, topics, tmp_path):
    source, output = topics.new(), topics.new()
    source.send(sales(4))
    places = [broker.address(topic.name, "SASL_PLAINTEXT") for topic in (source, output)]
    options = LOGIN | {"sasl_username": GUEST, "window": "4"}
    allow(topics, "TOPIC", source.name, "READ")
    allow(topics, "TOPIC", output.name, "READ", "WRITE")
    with pytest.raises(StreamMinerError, match=r"denied access .*TransactionalId"):
        catch_up(*places, state=tmp_path, **options)
    allow(topics, "TRANSACTIONAL_ID", "streamminer-", "WRITE")
    allow(topics, "GROUP", "streamminer-", "READ")
    allow(topics, "TOPIC", "streamminer-shops-", "CREATE", "READ", "WRITE")
    allow(topics, "GROUP", "shops", "READ")
    catch_up(*places, state=tmp_path, **options)
    group = options | {"group": "shops", "key_by": "key"}
    with pytest.raises(StreamMinerError, match="DescribeConfigs"):
        catch_up(*places, **group)
    allow(topics, "TOPIC", source.name, "DESCRIBE_CONFIGS")
    catch_up(*places, **group)
    assert [document["key"] for document in output.documents(2)] == [None, "store-0"]


def test_a_wrong_password_stops_it_and_is_not_repeated(broker):
    error = refusal(broker.address("t", "SASL_PLAINTEXT"), **LOGIN | {"sasl_password": "wrong-77"})
    assert not isinstance(error, UnavailableError)
    assert "refused the login" in str(error)
    assert "wrong-77" not in str(error)


def test_a_mechanism_that_the_broker_lacks_is_named(broker):
    error = refusal(broker.address("t", "SASL_PLAINTEXT"), **LOGIN, sasl_mechanism="SCRAM-SHA-256")
    assert "offers no SCRAM-SHA-256 login" in str(error)


def test_an_unknown_authority_is_refused_before_the_password_is_sent(broker):
    error = refusal(broker.address("t", "SASL_SSL"), **LOGIN, tls=True)
    assert not isinstance(error, UnavailableError)
    assert "is not trusted" in str(error)


def test_a_revoked_certificate_is_refused(broker, tmp_path):
    (tmp_path / "index").touch()
    (tmp_path / "ca.cnf").write_text(
        "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256"
    )
    cert, key = f"{broker.folder}/cert.pem", f"{broker.folder}/key.pem"
    for job in (["-revoke", cert], ["-gencrl", "-crldays", "1", "-out", "crl.pem"]):
        command = ["openssl", "ca", "-config", "ca.cnf", "-cert", cert, "-keyfile", key, *job]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    options = LOGIN | {"tls_ca": cert, "tls_crl": f"{tmp_path}/crl.pem"}
    assert "revoked" in str(refusal(broker.address("t", "SASL_SSL"), **options))


@pytest.mark.parametrize("option", ["tls_ca", "tls_cert", "tls_crl"])
def test_a_missing_file_is_named_before_any_connection(option):
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')} absent.pem"):
        source_of("kafka://127.0.0.1:1/t", **{option: "absent.pem"})
