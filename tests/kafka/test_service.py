"""The service between real topics."""

import json
import os
import signal
from datetime import UTC, datetime, timedelta

import msgpack
import polars as pl
import pytest

import streamminer
from streamminer.cli import main
from streamminer.connectors.kafka.reader import read_messages
from streamminer.connectors.kafka.source import KafkaSource
from tests.kafka.broker import GUEST, PASSWORD, USER, free_ports
from tests.kafka.crash import STEPS
from tests.kafka.runs import START, Process, catch_up, running, sales, worth
from tests.kafka.soak import lines_of, soak
from tests.kafka.topics import allow, eventually
from tests.stream.support import contents


def totals(documents):
    return [(each["sequence"], each["window"]["total_utility"]) for each in documents]


def tumbling(feed, size):
    return [(at // size + 1, worth(feed[at : at + size])) for at in range(0, len(feed), size)]


def test_online_retail_replayed_gives_what_mine_gives_on_each_window(topics, data_dir, tmp_path):
    source, output, path = topics.new(), topics.new(), data_dir / "online_retail.csv.gz"
    columns = {"transaction": "InvoiceNo", "item": "StockCode"}
    columns |= {"quantity": "Quantity", "price": "UnitPrice"}
    flags = [text for name, value in columns.items() for text in (f"--{name}", value)]
    assert main(["replay", str(path), "--to", source.address, *flags]) == 0
    run = ["run", source.address, "--to", output.address, "--state", str(tmp_path)]
    assert main([*run, "--window", "30d", "--every", "7d", "--top", "50", "--until-caught-up"]) == 0

    rows = pl.read_csv(path, infer_schema=False).select(*columns.values(), "InvoiceDate")
    times = pl.col("InvoiceDate").str.to_datetime(time_zone="UTC").max().over("InvoiceNo")
    rows = rows.with_columns(times.alias("InvoiceDate"))
    output.documents(54)
    snapshots = list(streamminer.read_snapshots(output.address))
    end = datetime(2010, 12, 2, tzinfo=UTC)
    assert len(snapshots) == 55
    for sequence, snapshot in enumerate(snapshots, 1):
        inside = pl.col("InvoiceDate").is_between(end - timedelta(30), end, closed="left")
        expected = streamminer.mine(rows.filter(inside), top=50, **columns)
        assert (snapshot.sequence, snapshot.window.end) == (sequence, end.timestamp() * 1e6)
        assert snapshot.total_utility == expected.total_utility
        assert snapshot.complete and len(snapshot) == 50
        assert list(snapshot) == list(expected)
        end += timedelta(7)


def test_a_kill_after_each_commit_step_loses_and_doubles_nothing(topics, tmp_path):
    source, output, feed = topics.new(), topics.new(), sales(30 * len(STEPS))
    arguments = [source.address, "--to", output.address, "--state", tmp_path / "state"]
    for number, step in enumerate(STEPS):
        source.send(feed[30 * number : 30 * number + 30])
        program = ("-m", "tests.kafka.crash", step)
        with Process(tmp_path / "log", *arguments, "--window", 10, program=program) as process:
            assert process.wait(60) == -signal.SIGKILL, (step, process.log.read_text())
    status = catch_up(source, output, state=tmp_path / "state", window="10", top=100)
    assert status.transactions == len(feed)
    assert totals(output.documents(len(feed) // 10)) == tumbling(feed, 10)


@pytest.mark.parametrize("to_file", [False, True], ids=["topic", "file"])
def test_the_soak_in_short(topics, tmp_path, to_file):
    assert soak(topics, tmp_path, kills=3, transactions=15_000, to_file=to_file) > 0


def test_a_broker_killed_in_mid_stream_delays_work_and_loses_none(broker, topics, tmp_path):
    source, output, shared, feed = topics.new(), topics.new(), topics.new(), sales(3000)
    group = {"group": source.name, "key_by": "key", "window": "20"}
    with (
        running(source, output, state=tmp_path, window="20") as alone,
        running(source, shared, **group) as member,
    ):
        source.send(feed[:100])
        output.documents(5), shared.documents(5)
        source.send(feed[100:2000])
        broker.kill()
        try:
            for service in (alone, member):
                eventually(lambda it=service: "cannot reach Kafka" in (it.status().problem or ""))
        finally:
            broker.start()
        source.send(feed[2000:])
        assert totals(output.documents(150, 90)) == tumbling(feed, 20)
        assert totals(shared.documents(150, 90)) == tumbling(feed, 20)
        eventually(lambda: alone.status().problem is None and member.status().problem is None)


def test_sigterm_ends_it_within_5_s_with_the_broker_silent_or_gone(broker, topics, tmp_path):
    source, output, feed = topics.new(), topics.new(), sales(4000)
    source.send(feed)
    gone = f"kafka://127.0.0.1:{free_ports(1)[0]}"
    kept = ["--to", output.address, "--window", 10, "--top", 5]
    shared = [
        "--to",
        topics.new().address,
        "--window",
        10,
        "--group",
        source.name,
        "--key-by",
        "key",
    ]
    with (
        Process(tmp_path / "a", source.address, *kept, "--state", tmp_path / "state") as alone,
        Process(tmp_path / "b", source.address, *shared) as member,
        Process(
            tmp_path / "c", f"{gone}/in", "--to", f"{gone}/out", "--state", tmp_path / "d"
        ) as lost,
    ):
        lost.wait_for("cannot reach Kafka")
        member.wait_for("took over")
        assert output.documents(1)
        with broker.frozen():
            for process in (alone, member, lost):
                process.stop_within(5)
    catch_up(source, output, state=tmp_path / "state", window="10")
    assert totals(output.documents(400)) == tumbling(feed, 10)


def test_logs_in_and_shows_the_password_nowhere(broker, topics, tmp_path):
    source, output, feed = topics.new(), topics.new(), sales(10)
    source.send(feed)
    source_address, to = (broker.address(each.name, "SASL_SSL") for each in (source, output))
    arguments = [source_address, "--to", to, "--state", tmp_path / "state", "--until-caught-up"]
    arguments += ["--sasl-username", USER, "--tls-ca", broker.folder / "cert.pem"]
    environment = os.environ | {"STREAMMINER_SASL_PASSWORD": PASSWORD}
    with Process(tmp_path / "log", *arguments, "--log-level", "debug", env=environment) as process:
        assert process.wait(60) == 0, process.log.read_text()
    assert totals(output.documents(1)) == [(1, worth(feed))]
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in each for each in [*written, output.records()[0].value])


@pytest.mark.parametrize("fault", ["aged out", "deleted and made again"])
def test_it_stops_with_the_cause_and_a_way_forward_that_works(topics, tmp_path, capsys, fault):
    source, feed, out = topics.new(), sales(30), tmp_path / "out.jsonl"
    command = ["run", source.address, "--state", str(tmp_path / "state"), "--to", str(out)]
    command += ["--window", "10", "--until-caught-up"]
    source.send(feed[:10])
    assert main(command) == 0
    if fault == "aged out":
        source.send(feed[10:20])
        source.age_out(20)
    else:
        source.recreate()
    source.send(feed[20:])
    assert main(command) == 1
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert fault in last_line and "--accept-changed-source" in last_line
    assert main([*command, "--accept-changed-source"]) == 0
    assert totals(lines_of(out)) == tumbling(feed[:10] + feed[20:], 10)


def test_a_misspelt_topic_ends_a_run_that_was_meant_to_end(broker, tmp_path, capsys):
    assert (
        main(["run", broker.address("slaes"), "--state", str(tmp_path), "--until-caught-up"]) == 2
    )
    assert "slaes does not exist" in capsys.readouterr().err


def test_partitions_far_apart_give_the_windows_of_sorted_input(topics, tmp_path, monkeypatch):
    monkeypatch.setattr(f"{KafkaSource.__module__}.POLL_BATCHES", 2)
    source, feed = topics.new(4), sales(600)
    source.send(feed[400:], partition=0, batch_size=2000)
    source.send(feed[1:400:2], partition=1, batch_size=2000)
    source.send(feed[:400:2], partition=2, batch_size=2000)
    status = catch_up(source, str(tmp_path / "out.jsonl"), state=tmp_path / "state", window="10m")
    assert totals(lines_of(tmp_path / "out.jsonl")) == tumbling(feed, 20)
    assert status.late == 0


def test_idle_and_added_partitions_a_quiet_end_and_a_straggler(topics, tmp_path):
    source, output, feed = topics.new(2), topics.new(), sales(30)
    source.send(feed[:20])
    with running(source, output, state=tmp_path, window="10m", grace="0s") as service:
        assert totals(output.documents(1)) == [(1, worth(feed[:20]))]
        source.add_partitions(3)
        source.send([feed[0] | {"time": 9_000_000_000}, *feed[20:]], partition=2)
        assert totals(output.documents(2))[1] == (2, worth(feed[20:]))
        source.send(feed[:1], partition=1)
        revised = output.documents(3)[2]
        assert (service.status().late, service.status().rejected) == (1, 1)
    assert (revised["revision"], totals([revised])) == (1, [(1, worth(feed[:20] + feed[:1]))])


def test_aborted_and_resent_messages_do_not_count_and_poison_goes_to_dead_letters(topics, tmp_path):
    source, output, letters = topics.new(), topics.new(), topics.new()
    feed = [sale | {"id": str(row)} for row, sale in enumerate(sales(5))]
    with topics.producer(transactional_id=source.name) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(source.name, json.dumps(sales(1, seed=9)).encode()).get()
        producer.abort_transaction()
    source.send([feed[0], b"\xff\x00", None, msgpack.packb(feed[1]), feed[2:], feed[0]])
    eventually(source.records)
    options = {"state": tmp_path, "dead_letter": letters.address, "message_format": "msgpack"}
    for _ in range(2):
        status = catch_up(source, output, **options)
    assert (status.transactions, status.duplicates, status.rejected) == (5, 1, 1)
    [record], [letter] = eventually(output.records), eventually(letters.records)
    assert int(msgpack.unpackb(record.value)["window"]["total_utility"]) == worth(feed)
    assert letter.value == b"\xff\x00"
    assert dict(letter.headers)["streamminer.place"].startswith(
        f"{source.name} partition 0".encode()
    )


def test_a_record_timestamp_stands_in_for_a_missing_time(topics, tmp_path):
    source = topics.new()
    with topics.producer() as producer:
        for seconds in (0, 1, 600):
            producer.send(
                source.name, b'{"items":["a"]}', timestamp_ms=(START + seconds) * 1000
            ).get()
    catch_up(source, str(tmp_path / "out.jsonl"), state=tmp_path / "state", window="10m")
    assert totals(lines_of(tmp_path / "out.jsonl")) == [(1, 2), (2, 1)]


def test_requests_on_a_control_topic_are_answered_once_under_their_ids(topics, tmp_path):
    source, output, control, feed = topics.new(), topics.new(), topics.new(), sales(50)
    options = {"state": tmp_path, "control": control.address, "window": "50"}
    source.send(feed)
    with running(source, output, **options):
        output.documents(1)
        control.send(
            [{"request_id": "a", "top": 2, "min_length": 2}, {"request_id": "b", "tpo": 1}]
        )
        output.documents(3)
    control.send([{"request_id": "c", "top": 1}])
    catch_up(source, output, **options)
    output.documents(4)
    _, answer, refusal, later = map(json.loads, read_messages(output.address))
    assert [each["request_id"] for each in (answer, refusal, later)] == ["a", "b", "c"]
    assert "did you mean 'top'" in refusal["error"]
    snapshots = list(streamminer.read_snapshots(output.address))
    assert [each.request_id for each in snapshots] == [None, "a", "c"]
    assert list(snapshots[1]) == list(streamminer.mine(feed, top=2, min_length=2))


@pytest.mark.parametrize("cause", ["made again", "aged out", "denied access"])
def test_a_refused_start_changes_no_setting(broker, topics, tmp_path, cause):
    source, output = topics.new(), topics.new()
    source.send(sales(2))
    catch_up(source, output, state=tmp_path / "state", window="5")
    before, places, login = contents(tmp_path), [source, output], {}
    if cause == "made again":
        source.recreate()
    elif cause == "aged out":
        source.send(sales(2))
        source.age_out(3)
    else:
        allow(topics, "TOPIC", source.name, "READ")
        places = [broker.address(topic.name, "SASL_PLAINTEXT") for topic in places]
        login = {"sasl_username": GUEST, "sasl_password": PASSWORD}
    with pytest.raises(streamminer.StreamMinerError, match=cause):
        catch_up(*places, state=tmp_path / "state", window="7", **login)
    assert contents(tmp_path) == before
