"""The benchmarks run, and count no wrong answer. Nothing here depends on how fast they are."""

import hashlib
import json
import sys
from xml.etree import ElementTree

import pytest

from benchmarks.__main__ import main
from benchmarks.answers import Answer, Checker, read_answer, same_itemsets
from benchmarks.bench import WrongAnswerError
from benchmarks.chart import chart
from benchmarks.results import FASTER, Result, with_mean
from streamminer import mine

RIGHT = Answer(2, hashlib.sha256(b"10 9:43\n4:34\n").hexdigest()[:16])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("STREAMMINER_DATA", raising=False)
    monkeypatch.delenv("STREAMMINER_BENCH_EFIM", raising=False)
    small = ["--scale", "0.004", "--repeats", "1", "--slides", "2", "--output", str(tmp_path)]
    return lambda *arguments: main([*arguments, *small])


@pytest.mark.parametrize(
    "text",
    [
        "4 #SUP: 3 #UTIL: 34\n9 10  #SUP: 3 #UTIL: 43\n",
        "10 9#UTIL: 43\n4#UTIL: 34",
        "9\t10:43\n4:34\n",
    ],
)
def test_each_miners_format_gives_the_same_digest(text, tmp_path):
    (path := tmp_path / "found.txt").write_text(text)
    assert read_answer(path) == RIGHT


@pytest.mark.parametrize("text", ["9\t10:44\n4:34\n", "9\t11:43\n4:34\n", "4:34\n", "", None])
def test_a_wrong_answer_is_refused_even_after_a_right_one(text, tmp_path):
    checker, path = Checker(RIGHT), tmp_path / "found.txt"
    path.write_text("9\t10:43\n4:34\n")
    checker.check(path, "a peer")
    if text is not None:
        path.write_text(text)
    with pytest.raises(WrongAnswerError, match="a peer"):
        checker.check(path, "a peer")


def test_snapshots_are_the_same_only_if_names_and_utilities_are():
    def of(name, utility):
        return mine([{"items": [{"item": name, "utility": utility}]}])

    assert same_itemsets(of("tea", 1), of("tea", 1))
    assert not same_itemsets(of("tea", 1), of("jam", 1))
    assert not same_itemsets(of("tea", 1), of("tea", 2))


def test_a_fast_but_wrong_peer_fails_the_run(run, tmp_path, monkeypatch, capsys):
    peer = tmp_path / "efim"
    script = "import sys; open(sys.argv[2], 'w').write('1:1'); print('ExecutionTime in seconds: 1')"
    peer.write_text(f"#!{sys.executable}\n{script}")
    peer.chmod(0o755)
    monkeypatch.setenv("STREAMMINER_BENCH_EFIM", str(peer))
    assert run("efim") == 1
    assert "WRONG: the C++ EFIM gave" in capsys.readouterr().out
    assert not (tmp_path / "efim.json").exists()


def test_suites_run_on_simulated_data_and_say_what_they_skip(run, tmp_path, capsys):
    suites = ["alone", "months", "threads", "add", "memory", "csv", "refresh", "fallback", "wide"]
    groups = [f"medium {group}" for group in ("python", "cli", "input", "stream")]
    assert run("efim", *suites, "--only", "shop all", "shop top", "to 2025-06-09", *groups) == 0
    assert "skipped: set STREAMMINER_BENCH_EFIM" in capsys.readouterr().out
    for suite in set(suites) - {"threads"}:
        results = json.loads((tmp_path / f"{suite}.json").read_text())
        assert min(result["value"] for result in results) > 0
    assert "large shop top, slide 0.1%" in (tmp_path / "chart.svg").read_text()


def test_a_mean_is_geometric_and_a_loss_shows_as_one():
    races = [Result("a <b>", 8, FASTER, least=1), Result("c", 0.5, FASTER, least=1)]
    results = list(with_mean(races, least=2.5))
    assert results[-1].value == pytest.approx(2)
    assert [result.verdict for result in results] == ["met >= 1", "MISSED >= 1", "MISSED >= 2.5"]
    drawn = ElementTree.fromstring(chart({"title": results}))
    bars = [(bar.get("class"), float(bar.get("width"))) for bar in drawn if bar.get("rx")]
    unit = bars[1][1]
    assert bars == [
        ("win", pytest.approx(3 * unit, abs=0.5)),
        ("loss", unit),
        ("win", pytest.approx(unit, abs=0.5)),
    ]
    assert "a <b>" in drawn.itertext()
