import csv
import io
import json
import re
from decimal import Decimal
from pathlib import Path

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamminer.model.errors import InputError, StreamMinerError
from streamminer.model.query import Query
from streamminer.web import archive
from streamminer.web.client import Client
from streamminer.web.requests import MAX_BODY_BYTES, QueryRequest
from tests import oracle
from tests.web.running import Running, wait_until
from tests.web.samples import basket

ROWS = [
    ("north", {"tea": 3, "cake": 5}),
    ("south", {"tea": 3, "cake": 10, "jam": 2}),
    ("north", {"soup": 7}),
    ("south", {"tea": 6, "jam": 2}),
    ("north", {"tea": 3, "jam": 4, "7": 1}),
    ("south", {"bread": 30, "jam": 2}),
]
LIVE = [row for _, row in ROWS[2:]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    queries = {"best": Query(), "pairs": Query(min_length=2, measures=True)}
    options = {"window": 4, "every": 2, "token": "secret", "inputs": {"key_by": "key"}}
    with Running(tmp_path_factory.mktemp("shop"), queries=queries, **options) as running:
        messages = [
            basket(key, **row) | {"id": f"r{at}", "time": f"2025-01-0{at + 1}T12:00:00Z"}
            for at, (key, row) in enumerate(ROWS)
        ]
        running.send(b"\xff not json", *messages, snapshots=10)
        yield running


def listed(document):
    return [
        (tuple(one["items"]), one["utility"], one["support"], tuple(one["item_utilities"]))
        for one in document["itemsets"]
    ]


def expected(rows, **query):
    found = oracle.mine(rows, **query)
    assert found
    return [(tuple(items), total, support, tuple(parts)) for items, total, support, parts in found]


def test_a_snapshot_is_what_the_sink_got(shop):
    served = shop.http.get("/snapshot?key=").json()
    assert listed(served) == expected(LIVE, top=100)
    wait_until(lambda: not shop.service.status().unpublished)
    assert served in map(json.loads, shop.output.read_text().splitlines())


@pytest.mark.parametrize(
    ("asked", "rows", "query"),
    [
        ("sequence=1", [0, 1], {}),
        ("name=pairs", [2, 3, 4, 5], {"min_length": 2}),
        ("key=north", [0, 2], {}),
    ],
)
def test_snapshots_by_sequence_name_and_key(shop, asked, rows, query):
    right = expected([ROWS[at][1] for at in rows], top=100, **query)
    assert listed(shop.http.get(f"/snapshot?{asked}").json()) == right
    assert listed(shop.http.get(f"/itemsets?{asked}").json()) == right
    table = csv.DictReader(io.StringIO(shop.http.get(f"/snapshot?{asked}&format=csv").text))
    assert [int(row["utility"]) for row in table] == [utility for _, utility, *_ in right]


@pytest.mark.parametrize(
    ("body", "rows", "query"),
    [
        ({"min_utility": "20%", "kind": "all"}, [2, 3, 4, 5], {"min_utility": 11, "kind": "all"}),
        ({"top": 2, "key": "south"}, [1, 3, 5], {"top": 2}),
        ({"with_items": 7}, [2, 3, 4, 5], {"top": 100, "with_items": ("7",)}),
        ({"since": "2025-01-01", "until": "2025-01-03"}, [0, 1], {"top": 100}),
    ],
)
def test_a_query_equals_the_oracle(shop, body, rows, query):
    answer = shop.http.post("/query", json=body).json()
    assert listed(answer) == expected([ROWS[at][1] for at in rows], **query)
    assert answer["sequence"] is None


def test_money_is_exact_both_ways(start):
    running = start()
    running.send(b'{"items": [{"item": "gold", "utility": "123456789012.123456"}]}')
    for threshold, size in [("123456789012.123456", 1), ("123456789012.123457", 0)]:
        answer = running.http.post("/query", content=f'{{"min_utility": {threshold}}}')
        found = answer.json(parse_float=Decimal)["itemsets"]
        assert [one["utility"] for one in found] == [Decimal(threshold)] * size


def test_a_kept_answer_pages_and_downloads(shop):
    kept = shop.http.post("/answers", json={"kind": "all", "min_utility": 1}).json()["id"]
    right = expected(LIVE, kind="all", min_utility=1)
    assert listed(shop.http.get(f"/itemsets?answer={kept}&offset=2&limit=3").json()) == right[2:5]
    table = csv.DictReader(io.StringIO(shop.http.get(f"/snapshot?answer={kept}&format=csv").text))
    assert [int(row["utility"]) for row in table] == [utility for _, utility, *_ in right]


def test_history_changes_keys_and_rejects(shop):
    history = shop.http.get("/snapshots").json()
    assert (history["first"], history["last"]) == (1, 3)
    newest = shop.http.get("/changes?bundles=true").json()[0]
    assert (newest["sequence"], newest["left"]) == (3, [{"items": ["cake", "tea"], "utility": 21}])
    assert sorted(shop.http.get("/keys").json()) == ["north", "south"]
    [reject] = shop.http.get("/rejects").json()
    assert (reject["position"], reject["excerpt"]) == ("message 0", "\\xff not json")


def test_the_client_asks_every_question(shop):
    client = Client(shop.url, "secret")
    assert json.loads(client.status())["transactions"] == 6
    assert listed(json.loads(client.query(Query(top=3)))) == expected(LIVE, top=3)
    explained = json.loads(client.explain(["tea", "jam"]))
    assert (explained["utility"], explained["support"]) == (15, 2)
    assert sum(point["utility"] for point in explained["trend"]) == 20
    [offer] = json.loads(client.suggest(["tea"], key="south", top=1))["suggestions"]
    assert (offer["item"], offer["confidence"], offer["expected_utility"]) == ("cake", 0.5, 5)


def test_the_client_words_each_failure(shop, start):
    with pytest.raises(InputError, match="wrong token"):
        Client(shop.url).status()
    with pytest.raises(InputError, match="west"):
        Client(shop.url, "secret").query(Query(), key="west")
    for url in ["ftp://localhost", "http://", "http://me:secret@localhost", "localhost:port"]:
        with pytest.raises(InputError, match="must look like"):
            Client(url)
    ended = start()
    ended.stop()
    with pytest.raises(StreamMinerError, match="no answer from"):
        Client(ended.url).status()


def test_metrics_tell_the_status(shop):
    families = text_string_to_metric_families(shop.http.get("/metrics").text)
    value = {
        (sample.name.removeprefix("streamminer_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
    right = {"transactions_total": 6, "window_transactions": 4, "rejected_total": 1, "ready": 1}
    right |= {"late_total": 0, "duplicates_total": 0, "lag_messages": 0, "triggers_waiting": 0}
    assert {name: value[name,] for name in right} == right
    status = shop.service.status()
    ways = [value["snapshots_total", way] for way in ("refresh", "search")]
    assert ways == [status.refreshed, status.searched]
    assert sum(ways) == 10
    assert value["snapshot_age_seconds",] > 0 < value["last_search_seconds",]


def test_the_manual_lists_every_metric_and_endpoint(shop):
    manual = (Path(__file__).parents[2] / "docs" / "http.md").read_text()
    names = re.findall(r"# TYPE streamminer_(\w+)", shop.http.get("/metrics").text)
    paths = shop.http.get("/openapi.json").json()["paths"]
    assert [name for name in [*names, *paths] if f"{name}`" not in manual] == []


def test_the_form_has_every_option_of_a_query(shop):
    fields = re.findall(r'<(?:input|select) name="(\w+)"', shop.http.get("/").text)
    assert {*fields, "key"} == set(QueryRequest.__struct_fields__)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/query", '{"tpo": 1}', 400, "did you mean 'top'"),
        ("/query", '{"top": 0}', 400, "1 or more"),
        ("/query", '{"top": 1e999999999999999999999}', 400, "JSON object"),
        ("/query", '{"min_utility": "lots"}', 400, "an amount"),
        ("/query", '{"with_items": {"a": 1}}', 400, "with_items"),
        ("/query", '{"since": "soon"}', 400, "soon"),
        ("/query", "[1]", 400, "JSON object"),
        ("/query", b'{"key": "\xff"}', 400, "JSON object"),
        pytest.param("/query", '{"top":' + "[" * 100_000, 400, "JSON object", id="deep"),
        pytest.param("/query", " " * (MAX_BODY_BYTES + 1), 413, "at most", id="large"),
        ("/query?top=1", "{}", 400, "JSON body"),
        ("/explain", "{}", 400, "items"),
        ("/suggest", '{"items": ["tea"], "top": 0}', 400, "top"),
        ("/query", None, 405, "Method"),
        ("/snapshot?sequence=9", None, 404, "no snapshot 9"),
        ("/itemsets?sequence=9", None, 404, "no snapshot 9"),
        ("/snapshot?answer=gone", None, 404, "no longer kept"),
        ("/itemsets?limit=1001", None, 400, "limit"),
        ("/static/%2e%2e/guard.py", None, 404, "Not Found"),
    ],
)
def test_a_wrong_call_gets_one_clear_line(shop, path, body, status, cause):
    response = shop.http.request("GET" if body is None else "POST", path, content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]


def closed(schema):
    """A field that the document does not mention is then an error too."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {name: closed(part) for name, part in schema.items()} | extra


def test_openapi_describes_every_answer_and_who_needs_the_token(shop):
    document = shop.http.get("/openapi.json").json()
    components = closed({"components": document["components"]})
    assert {"/", "/snapshot", "/status", "/metrics", "/query"} < set(document["paths"])
    for path, operations in document["paths"].items():
        [(method, operation)] = operations.items()
        body = None
        if "requestBody" in operation:
            body = {"items": ["tea"]} if path in ("/explain", "/suggest") else {"measures": True}
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            jsonschema.Draft202012Validator(schema | components).validate(body)
        for token, outcome in [("secret", 200), ("wrong", 401 if operation["security"] else 200)]:
            headers = {"Authorization": f"Bearer {token}"}
            with shop.http.stream(method, path, json=body, headers=headers) as response:
                assert response.status_code == outcome, path
                media_type = response.headers["content-type"].partition(";")[0]
                described = operation["responses"]["200" if outcome == 200 else "default"]
                schema = described["content"][media_type]["schema"]
                if media_type == "application/json":
                    validator = jsonschema.Draft202012Validator(schema | components)
                    validator.validate(json.loads(response.read()))


def test_a_first_page_decodes_only_so_much_history(start, monkeypatch):
    running = start(every=1)
    running.send(*[basket(tea=3)] * 3, snapshots=3)
    monkeypatch.setattr(archive, "DECODED_BYTES", 1)
    pages = [running.http.get("/itemsets").json()["itemsets"][0] for _ in range(3)]
    assert [page["recent"] for page in pages] == [[9], [6, 9], [3, 6, 9]]
    assert [page["previous_utility"] for page in pages] == [6, 6, 6]
