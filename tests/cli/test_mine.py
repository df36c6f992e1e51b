"""`mine` and `expand`, and where their results go."""

import csv
import errno
import gzip
import json
import os
import shlex
from pathlib import Path

import msgspec
import pytest

from streamminer.cli import results
from tests.cli.calls import baskets, found

JSON = ("--format", "json")


@pytest.fixture(autouse=True)
def small(scratch):
    Path("small.jsonl").write_text(baskets({"a": 5, "b": 1}, {"a": 2, "b": 2, "c": 1}, {"c": 9}))


def test_foodmart_has_the_papers_closed_itemsets_and_expands_to_all(cli, data_dir):
    mine = ("mine", data_dir / "foodmart.txt.gz", "--min-utility", "0.02%")
    assert "4,704 closed itemsets" in cli(*mine).out
    assert cli(*mine, "-o", "closed.json").status == 0
    assert len(json.loads(Path("closed.json").read_text())["itemsets"]) == 4_704
    expanded = cli("expand", "closed.json", "--format", "spmf").out.splitlines()
    assert len(set(expanded)) == len(expanded) == 124_589
    assert expanded == cli(*mine, "--kind", "all", "--format", "spmf").out.splitlines()


def test_results_go_to_standard_output_and_hints_to_standard_error(cli):
    result = cli(
        "mine", "sales.csv", "--top", "2", "--with", "brie", "--without", "crackers", *JSON
    )
    assert {items for items, *_ in found(result.document())} == {("brie",), ("brie", "red wine")}
    assert "receipt" in result.err
    assert cli("mine", "sales.csv", "--log-level", "warning").err == ""


def test_the_table_has_measures_and_fits_80_columns(cli):
    table = cli("mine", "sales.csv", "--min-length", "2").out
    assert "Bond" in table
    assert max(map(len, table.splitlines())) <= 80


def test_each_format_gives_the_same_answer(cli):
    def written(name):
        assert cli("mine", "small.jsonl", "--min-utility", "10", "-o", name)[:2] == (0, "")
        return Path(name).read_bytes()

    expected = [(("c",), 10, 2), (("a", "b"), 10, 2)]
    assert found(json.loads(written("out.JSON"))) == expected
    assert found(json.loads(gzip.decompress(written("out.json.gz")))) == expected
    packed = found(msgspec.msgpack.decode(written("out.msgpack")))
    assert packed == [(items, str(utility), support) for items, utility, support in expected]
    assert written("out.spmf") == b"c #SUP: 2 #UTIL: 10\na b #SUP: 2 #UTIL: 10\n"
    rows = csv.DictReader(written("out.csv").decode().splitlines())
    assert [(tuple(json.loads(row["items"])), int(row["utility"]), 2) for row in rows] == expected
    assert written("out.html").lower().startswith(b"<!doctype html")


def test_the_suffix_beats_a_variable_but_not_a_flag(cli, monkeypatch):
    monkeypatch.setenv("STREAMMINER_FORMAT", "spmf")
    cli("mine", "small.jsonl", "-o", "a.json")
    cli("mine", "small.jsonl", "-o", "b.txt", *JSON)
    assert json.loads(Path("a.json").read_text()) == json.loads(Path("b.txt").read_text())


def test_key_by_gives_the_whole_and_each_key(cli):
    mine = ("mine", "sales.csv", "--key-by", "store", "--top", "3")
    whole, *stores = cli(*mine, *JSON).documents()
    assert [store["key"] for store in stores] == ["Hillcrest", "Old Town", "Riverside"]
    assert whole["key"] is None
    assert sum(store["window"]["transactions"] for store in stores) == 1000
    assert cli(*mine, "--key", "Old Town", *JSON).document() == stores[1]
    assert len(list(csv.DictReader(cli(*mine, "--format", "csv").out.splitlines()))) == 12


def test_a_named_query_of_the_config_file(cli):
    Path("c.toml").write_text("window = '1h'\n[queries.pairs]\ntop = 1\nmin_length = 2")
    snapshot = cli("mine", "small.jsonl", "--config", "c.toml", "--name", "pairs", *JSON).document()
    assert found(snapshot) == [(("a", "b"), 10, 2)]


def test_a_limit_gives_status_3_and_says_so(cli):
    Path("huge.jsonl").write_text(baskets({f"i{n}": 10 for n in range(60)}))
    mine = ("mine", "huge.jsonl", "--min-utility", "100")
    cli(*mine, "-o", "closed.json")
    for call in ((*mine, "--kind", "all"), ("expand", "closed.json")):
        result = cli(*call, "--max-results", "2000", *JSON)
        assert (result.status, result.document()["complete"]) == (3, False)
        assert "Incomplete" in result.err


def test_expand_refuses_what_it_cannot_recover(cli):
    cli("mine", "small.jsonl", "--min-utility", "1", "--max-length", "1", "-o", "part.json")
    assert "expand" in cli("expand", "part.json").refusal()
    assert "sales.csv" in cli("expand", "sales.csv").refusal()


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("sales.csv", "would overwrite an input"),
        ("link.csv", "would overwrite an input"),
        ("hard.csv", "would overwrite an input"),
        ("profits.csv", "would overwrite an input"),
        ("out.xlsx", "names no format"),
        ("none/out.csv", "there is no folder"),
        ("folder.csv", "is a folder"),
    ],
)
def test_a_wrong_output_is_refused_before_any_work(cli, target, cause):
    os.symlink("sales.csv", "link.csv")
    os.link("sales.csv", "hard.csv")
    os.mkdir("folder.csv")
    Path("profits.csv").write_text("item,profit\n")
    before = Path("sales.csv").read_bytes()
    result = cli("mine", "sales.csv", "--profits", "profits.csv", "-o", target)
    assert cause in result.refusal()
    assert len(result.err.splitlines()) == 1
    assert Path("sales.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (OSError(errno.ENOSPC, "No space left"), "error: cannot write out.json: No space left\n"),
        (KeyboardInterrupt(), "warning: interrupted\n"),
        (KeyError("x"), "error: unexpected KeyError: 'x' (--log-level debug shows where)\n"),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_no_other(cli, monkeypatch, failure, said):
    def fail_midway(snapshots, format, file, threads):
        file.write(b"half")
        raise failure

    Path("out.json").write_text("old")
    before = set(os.listdir())
    monkeypatch.setattr(results, "write_snapshots", fail_midway)
    assert cli("mine", "small.jsonl", "-o", "out.json", "--log-level", "warning") == (1, "", said)
    assert (set(os.listdir()), Path("out.json").read_text()) == (before, "old")


def test_replacing_a_file_keeps_its_mode_and_its_link(cli):
    Path("private.json").touch(0o600)
    os.symlink("private.json", "latest.json")
    assert cli("mine", "small.jsonl", "-o", "latest.json").status == 0
    assert Path("latest.json").is_symlink()
    assert Path("private.json").stat().st_mode & 0o777 == 0o600
    assert json.loads(Path("private.json").read_text())["complete"]


def test_a_named_pipe_is_written_to_and_not_replaced(cli):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert cli("mine", "small.jsonl", "-o", "pipe", *JSON).status == 0
        assert json.loads(reader.read())["complete"]
    assert Path("pipe").is_fifo()


def postage(count):
    return [{"post & packing": 50, f"item {n}": 1} for n in range(count)]


def wholesale(count):
    """Baskets in fours, each of which lacks one of the items that the others have."""
    return [{f"{row // 4}-{n}": 9 for n in range(4) if n != row % 4} for row in range(count)]


def best_sellers(count):
    return [{f"item {a}": 2, f"item {b}": 2} for a in range(count) for b in range(a)] * 5


@pytest.mark.parametrize(
    ("noise", "cause"),
    [
        (postage(30) * 5, "post & packing is in 20 of these 20 itemsets"),
        (wholesale(30), "come from a few baskets"),
        (best_sellers(10), "only join best-sellers"),
    ],
)
def test_a_table_without_bundles_hints_at_options_that_find_them(cli, noise, cause):
    Path("noisy.jsonl").write_text(baskets(*noise, *[{"gin": 1, "tonic": 1}] * 5))
    mine = ("mine", "noisy.jsonl", "--top", "20")
    first = cli(*mine)
    assert cause in first.err
    assert "hint" not in first.out + cli(*mine, *JSON).err
    assert "gin" not in first.out
    better = cli(*mine, *shlex.split(first.err.partition(", add ")[2]))
    assert "hint" not in better.err
    assert "gin 50% + tonic 50%" in better.out


def test_postage_that_passes_a_bond_is_pointed_out_in_a_short_table(cli):
    Path("post.jsonl").write_text(baskets(*postage(3) * 5, *[{"gin": 1, "tonic": 1}] * 5))
    options = ("--top", "3", "--min-length", "2", "--min-bond", "0.2")
    added = shlex.split(cli("mine", "post.jsonl", *options).err.partition(", add ")[2])
    assert added == ["--without=post & packing"]
    assert "gin 50% + tonic 50%" in cli("mine", "post.jsonl", *options, *added).out
    assert "hint" not in cli("mine", "sales.csv", *options).err


def test_a_file_without_a_suffix_gets_the_table(cli):
    assert "wrote a table" in cli("mine", "small.jsonl", "-o", "result").err
    assert Path("result").read_text() == cli("mine", "small.jsonl").out


def test_another_commands_option_is_not_taken_for_a_misspelling(cli):
    refusal = cli("mine", "small.jsonl", "--window=5").refusal()
    assert refusal == "error: mine takes no --window; it is an option of run"


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        (("mine", "small.jsonl", "--with", "B"), "'B'; did you mean 'b'?"),
        (("explain", "a", "Cheddar", "--file", "small.jsonl"), "'Cheddar'; did you mean 'c'?"),
        (("suggest", "chedar", "--file", "small.jsonl"), "'chedar'; did you mean 'c'?"),
        (("explain", "a", "wine", "--file", "small.jsonl"), ""),
    ],
)
def test_a_label_or_a_near_miss_gets_the_items_name(cli, question, meant):
    Path("catalog.csv").write_text("item,name\na,Apple\nb,Bread\nc,Cheddar\n")
    status, _, err = cli(*question, "--catalog", "catalog.csv")
    assert (status, err.partition("hint: no item is named ")[2].strip()) == (0, meant)


def test_a_trend_leaves_out_the_nights(cli):
    times = ["2025-03-01T10:00", "2025-03-04T11:00"]
    Path("days.jsonl").write_text("\n".join(json.dumps({"time": t, "items": ["a"]}) for t in times))
    trend = cli("explain", "a", "--file", "days.jsonl").out.partition("Trend")[2]
    assert [line[:10] for line in trend.splitlines()[3:]] == ["2025-03-01", "2025-03-04"]


def test_expand_says_which_of_several_keys_it_took(cli):
    cli("mine", "sales.csv", "--key-by", "store", "--top", "1", "-o", "keys.json")
    result = cli("expand", "keys.json", "--format", "spmf")
    assert "last snapshot key=Riverside" in result.err
    assert "#SUP: 10 #UTIL: 208.6\n" in result.out


def test_options_before_the_command_are_put_in_their_place(cli):
    assert "the command comes first" in cli("--top", "3", "mine", "small.jsonl").refusal()
