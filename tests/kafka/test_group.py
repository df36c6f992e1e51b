import random
import signal
import threading
import uuid
from collections import defaultdict
from contextlib import ExitStack, closing

import pytest
from kafka import KafkaProducer

from streamminer.connectors.errors import BrokenStreamError, UnavailableError
from streamminer.connectors.kafka.group import Group
from streamminer.connectors.kafka.membership import Membership
from streamminer.connectors.kafka.records import Record
from streamminer.connectors.options import KafkaOptions, parse_topic
from streamminer.model.errors import InputError
from streamminer.model.query import Query
from streamminer.service import pacing
from streamminer.service.group import diary, worker
from tests.kafka.runs import START, Process, catch_up, running, sales, service_of, worth
from tests.kafka.topics import Topic, eventually


@pytest.fixture
def group(monkeypatch):
    """Small segments and eager commits, so that a short feed meets what a long one would."""
    monkeypatch.setattr(diary, "SEGMENT_MESSAGES", 15)
    monkeypatch.setattr(worker, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(pacing, "IDLE", 10**12)
    return {"group": uuid.uuid4().hex, "key_by": "key"}


def by_key(documents):
    series = defaultdict(list)
    for document in documents:
        series[document["key"]].append(document)
    return series


def single_instance(topics, source, state, **options):
    output = topics.new()
    catch_up(source, output, state=state, **options | {"group": None})
    return [document for document in output.documents(1) if document["key"] is not None]


def home(message, partitions=6):
    return int(message["key"].removeprefix("store-")) % partitions


def untidy(count):
    """With resends, voids, stragglers, a record from the far future and one that is no JSON."""
    draw, feed = random.Random(1), []
    for row, sale in enumerate(sales(count, stores=3)):
        lateness = draw.choice([0] * 8 + [300, 2400])
        feed.append(sale | {"id": f"r{row}", "time": sale["time"] - lateness})
        earlier = draw.choice([each for each in feed[-60:] if "items" in each])
        recent = next(each for each in feed[-8:] if "items" in each)
        feed += draw.choice([[]] * 6 + [[earlier], [{"void": recent["id"], "key": recent["key"]}]])
    feed[70:70] = [feed[0] | {"time": 9_000_000_000}, b"{"]
    return feed


def clicks(count):
    draw = random.Random(2)
    return [
        {"id": f"v{row // 12 + draw.randrange(3)}", "time": sale["time"], "key": sale["key"]}
        | sale["items"][0]
        for row, sale in enumerate(sales(count, stores=2))
    ]


@pytest.mark.parametrize(
    ("feed", "options"),
    [
        (untidy(200), {"window": "12", "every": "5", "dedupe": "20m"}),
        (untidy(200), {"window": "10m"}),
        (untidy(200), {"window": "30m", "every": "10m", "dedupe": "30", "only_on_change": True}),
        (clicks(200), {"window": "20m", "every": "10m", "events": True, "gap": "3m"}),
    ],
    ids=["counts", "tumbling", "sliding", "events"],
)
def test_each_new_owner_goes_on_as_one_instance_would(topics, tmp_path, group, feed, options):
    source, output, options = topics.new(), topics.new(), options | group
    for stop in range(60, len(feed) + 60, 60):
        with running(source, output, **options):
            for at in range(stop - 60, min(stop, len(feed)), 20):
                source.send(feed[at : at + 20])
                sent = min(at + 20, len(feed))
                eventually(lambda sent=sent: topics.committed(group["group"]) == sent)
    catch_up(source, output, **options)
    expected = single_instance(topics, source, tmp_path, **options)
    assert by_key(output.documents(len(expected))) == by_key(expected)
    assert len(expected) > 15
    if options["window"] == "10m":
        assert any(document["revision"] for document in expected)


def test_three_instances_under_kills_and_a_pause_equal_one(topics, tmp_path):
    source, output, name = topics.new(6), topics.new(2), uuid.uuid4().hex
    feed, lives = sales(9000, stores=12), iter(range(100))
    arguments = [source.address, "--to", output.address, "--group", name, "--key-by", "key"]
    arguments += ["--window", 100, "--every", 25, "--top", 5, "--group-timeout", 3]

    def send_until_published(start, stop):
        before = topics.committed(name)
        source.send(feed[start:stop], home)
        eventually(lambda: topics.committed(name) > before)

    with ExitStack() as stack:

        def start():
            return stack.enter_context(Process(tmp_path / f"{next(lives)}.log", *arguments))

        first, second, third = instances = [start() for _ in range(3)]
        for instance in instances:
            instance.wait_for("took over")
        send_until_published(0, 2000)
        first.kill()
        fourth = start()
        send_until_published(2000, 4000)
        fourth.wait_for("took over")
        send_until_published(4000, 5500)
        second.send_signal(signal.SIGSTOP)
        source.send(feed[5500:7000], home)
        eventually(lambda: topics.committed(name) == 7000)
        taken = second.log.read_text().count("took over")
        second.send_signal(signal.SIGCONT)
        send_until_published(7000, 8000)
        third.kill()
        second.wait_for("took over", taken + 1)
        source.send(feed[8000:], home)
        fourth.stop_within(5)
        second.stop_within(5)
    options = {"group": name, "key_by": "key", "window": "100", "every": "25"}
    catch_up(source, output, **options)
    expected = by_key(single_instance(topics, source, tmp_path / "state", **options))
    assert by_key(output.documents(sum(map(len, expected.values())))) == expected
    for key, transactions in by_key(feed).items():
        assert expected[key][-1]["window"]["total_utility"] == worth(transactions[-100:])


def test_a_former_owner_cannot_commit(topics, group):
    source, output, options = topics.new(), topics.new(), KafkaOptions()
    topic, name = parse_topic(source.address), group["group"]
    member = Group(name, topic, parse_topic(output.address), None, options, threading.Event())
    with closing(member), closing(Membership(topic, name, options)) as former:
        held = eventually(former.assignment)
        member.commit(held, [Record(output.name, 0, b"k", b'"in time"')], {0: 1})
        with closing(Membership(topic, name, options)) as newcomer:
            eventually(newcomer.assignment)
            with pytest.raises(UnavailableError):
                member.commit(held, [Record(output.name, 0, b"k", b'"too late"')], {0: 2})
            assert member.committed(0).offset == 1
    assert output.documents(1) == ["in time"]


def test_a_new_owner_waits_out_a_transaction_that_was_paused_before_its_commit(
    topics, group, monkeypatch
):
    source, output, options = topics.new(), topics.new(), KafkaOptions(group_timeout=1)
    topic, name = parse_topic(source.address), group["group"]
    former, heir = (
        Group(name, topic, parse_topic(output.address), None, options, threading.Event())
        for _ in range(2)
    )
    commit, seen = KafkaProducer.commit_transaction, []

    def pause_then_commit(producer):
        seen.append(heir.committed(0))
        commit(producer)

    monkeypatch.setattr(KafkaProducer, "commit_transaction", pause_then_commit)
    with closing(former), closing(heir), closing(Membership(topic, name, options)) as membership:
        record = Record(output.name, 0, b"k", b'"too late"')
        with pytest.raises(UnavailableError):
            former.commit(eventually(membership.assignment), [record], {0: 1})
    assert (seen, output.documents()) == ([None], [])


def test_a_key_on_two_partitions_is_reported_and_left_out_until_a_claim_is_withdrawn(topics, group):
    source, output, feed = topics.new(2), topics.new(), sales(60, stores=2)
    options = group | {"window": "10"}
    source.send(feed[:20], home)
    catch_up(source, output, **options)
    before = by_key(output.documents(1))
    source.send([feed[0] | {"key": "store-0"}], partition=1)
    with running(source, output, **options) as service:
        assert "'store-0' is on partitions 0 and 1" in eventually(lambda: service.status().problem)
    source.send(feed[20:], home)
    with pytest.raises(BrokenStreamError, match="'store-0' is on partitions 0 and 1"):
        catch_up(source, output, **options)
    after = by_key(output.documents(sum(map(len, before.values())) + 1))
    assert after["store-0"] == before["store-0"]
    assert len(after["store-1"]) > len(before["store-1"])

    with topics.producer() as producer:
        producer.send(f"streamminer-{group['group']}-keys", None, b'["store-0",1]').get()
    source.send([feed[0] | {"key": "store-0"}] * 10)
    catch_up(source, output, **options)
    resumed = eventually(lambda: by_key(output.documents())["store-0"][len(before["store-0"]) :])
    assert resumed[0]["sequence"] == len(before["store-0"]) + 1


@pytest.mark.parametrize(
    ("configs", "window", "cause"),
    [
        ({"retention.ms": "3600000"}, "2h", "retention .* 1h, is shorter than --window 2h"),
        ({"retention.ms": "3600000"}, None, "shorter than a window of everything"),
        ({"cleanup.policy": "compact"}, "100", "is compacted"),
    ],
)
def test_a_topic_that_cannot_give_a_window_back_is_refused(topics, group, configs, window, cause):
    with pytest.raises(InputError, match=cause):
        catch_up(topics.new(configs=configs), topics.new(), window=window, **group)


def test_only_a_window_that_has_aged_out_stops_a_new_owner(topics, group, monkeypatch):
    source, output, options = topics.new(), topics.new(), group | {"window": "30", "every": "10"}
    feed = sales(100)
    monkeypatch.setattr(worker, "RETENTION_SECONDS", 0)
    for at in range(0, 80, 20):
        source.send(feed[at : at + 20])
        catch_up(source, output, **options)
    source.age_out(40)
    source.send(feed[80:])
    with running(source, output, **options) as service:
        assert output.documents(10)[8]["window"]["total_utility"] == worth(feed[60:90])
        source.age_out(75)
        assert "shorter than the window" in eventually(lambda: service.status().problem)
    with pytest.raises(BrokenStreamError, match=r"shorter than the window.* before 75 has aged"):
        catch_up(source, output, **options)
    source.send(feed[:10])
    catch_up(source, output, **options, accept_changed_source=True)
    assert output.documents(11)[-1]["window"]["total_utility"] == worth(feed[80:] + feed[:10])


def test_a_new_query_is_taken_up_but_new_windows_profits_or_topics_are_refused(
    topics, group, tmp_path
):
    source, output, profits = topics.new(), topics.new(), tmp_path / "profits.csv"
    options = group | {"window": "2", "profits": profits}
    profits.write_text("item,profit\na,3\nb,1\n")
    for top in (1, 2):
        source.send([{"key": "k", "items": ["a", "b"]}, {"key": "k", "items": ["a"]}])
        catch_up(source, output, **options, top=top)
    assert [(d["sequence"], len(d["itemsets"])) for d in output.documents(2)] == [(1, 1), (2, 2)]
    with pytest.raises(InputError, match="runs with --every 2"):
        catch_up(source, output, **options | {"window": "3"})
    with pytest.raises(BrokenStreamError, match="not the topic that group"):
        catch_up(topics.new(), output, **options)
    profits.write_text("item,profit\na,4\nb,1\n")
    with pytest.raises(InputError, match="runs with --profits"):
        catch_up(source, output, **options)
    Topic(topics, f"streamminer-{group['group']}-state").recreate()
    with pytest.raises(BrokenStreamError, match="has offsets but no state"):
        catch_up(source, output, **options)


def test_what_is_set_aside_reaches_a_topic_once_and_questions_are_answered(topics, group):
    source, output, feed = topics.new(), topics.new(), sales(12)
    source.send([b"{", {"items": [{"item": "a", "utility": 1}], "time": START}, *feed])
    catch_up(source, output, window="5", **group)
    with running(source, output, window="5", **group) as service:
        assert eventually(service.keys) == ["store-0"]
        assert service.snapshot(key="store-0").sequence == 3
        assert service.query(Query(top=1), "store-0").total_utility == worth(feed[-5:])
        assert service.explain([feed[-1]["items"][0]["item"]], "store-0").support > 0
        assert (service.status().transactions, service.status().rejected) == (12, 2)
        with pytest.raises(InputError, match="no window of the whole stream"):
            service.query(Query())
    letters = Topic(topics, f"streamminer-{group['group']}-rejects").records()
    assert [letter.value[:1] for letter in letters] == [b"{", b"{"]
    assert b"no key" in dict(letters[1].headers)["streamminer.reason"]


def test_state_larger_than_a_message_is_handed_over_and_old_state_is_removed(topics, group):
    small = {"max.message.bytes": "1000", "cleanup.policy": "compact"}
    state = topics.new(configs=small, name=f"streamminer-{group['group']}-state")
    source, output, feed = topics.new(), topics.new(), sales(200)
    for at in range(0, 200, 50):
        source.send(feed[at : at + 50])
        catch_up(source, output, window="50", top=300, **group)
    documents = output.documents(4)
    assert [document["sequence"] for document in documents] == [1, 2, 3, 4]
    assert all(document["changes"]["left"] for document in documents[1:])
    left = [key for key, value in {r.key: r.value for r in state.records()}.items() if value]
    assert sum(b"result/" in key for key in left) > 1
    assert sum(key.endswith(b",0]") for key in left) == 3


def test_a_quiet_partition_closes_its_last_window_and_an_added_one_is_read(topics):
    source, output = topics.new(), topics.new()
    options = {"group": uuid.uuid4().hex, "key_by": "key", "window": "10m", "grace": "0s"}
    source.send(sales(3))
    with running(source, output, **options):
        source.add_partitions(2)
        source.send([sale | {"key": "new"} for sale in sales(2)], partition=1)
        found = by_key(output.documents(2))
    assert {key: found[key][0]["window"]["transactions"] for key in found} == {
        "store-0": 3,
        "new": 2,
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"key_by": None}, "give --key-by"),
        ({"to": "-"}, "kafka://host:port/topic as the source and for --to"),
        ({"retain": "1d"}, "--retain does not work with --group"),
        ({"group": "a b"}, "--group takes letters"),
    ],
)
def test_wrong_options_are_refused_before_any_connection(change, cause):
    options = {"source": "kafka://127.0.0.1:1/in", "to": "kafka://127.0.0.1:1/out", "window": "5"}
    with pytest.raises(InputError, match=cause):
        service_of(**options | {"group": "g", "key_by": "key"} | change)
