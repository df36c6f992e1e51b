"""Flags, variables and the config file."""

import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest

from streamminer.cli.catalog import COMMANDS
from streamminer.cli.logs import reporting
from streamminer.cli.options import LogOptions, SearchOptions
from streamminer.cli.parser import parse
from streamminer.cli.settings import Settings
from streamminer.connectors.options import KafkaOptions
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.service.options import StreamOptions
from streamminer.web.options import HttpOptions

RUN_STRUCTS = (Query, InputOptions, StreamOptions, KafkaOptions, HttpOptions, SearchOptions)


def settings(*arguments, toml=None, **variables):
    if toml is not None:
        Path("options.toml").write_text(toml)
        variables["CONFIG"] = "options.toml"
    call = parse(arguments)
    environment = {f"STREAMMINER_{name}": value for name, value in variables.items()}
    return Settings(call.command, call.flags, environment)


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from streamminer.cli import main, catalog\n"
        "assert not any(main([name, '--help']) for name in catalog.COMMANDS)\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    heavy = {"numpy", "numba", "polars", "kafka", "starlette", "uvicorn", "rich"}
    assert not heavy & set(done.stderr.decode().split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_option_within_80_columns(cli, name):
    status, out, _ = cli(name, "--help")
    assert status == 0
    assert all(option.flag in out for option in COMMANDS[name].options.values())
    assert max(map(len, (out + cli().out).splitlines())) <= 80
    assert f"  {name} " in cli("--help").out


def test_run_has_every_field_of_every_struct_under_its_own_name():
    fields = [name for kind in RUN_STRUCTS for name in kind.__struct_fields__]
    assert len(fields) == len(set(fields))
    assert set(fields) <= set(COMMANDS["run"].options)


@pytest.mark.parametrize("name", sorted(COMMANDS["run"].options.keys() - {"config"}))
def test_flag_variable_and_key_mean_the_same(name):
    option = COMMANDS["run"].options[name]
    value = True if option.type is bool else option.choices[-1] if option.choices else 7
    flag = [option.flag] if value is True else [option.flag, str(value)]
    by_flag = settings("run", *flag).get(name)
    assert by_flag in (value, "7", ("7",))
    assert settings("run", **{name.upper(): str(value)}).get(name) == by_flag
    assert settings("run", toml=f"{name} = {json.dumps(value)}").get(name) == by_flag


def test_flags_beat_variables_which_beat_the_file():
    toml = "top = 1\nmin_length = 1\nmin_support = 1\nskip_bad = true\nno_header = true"
    flags = ["--top", "3", "--no-skip-bad", "--header"]
    given = settings("mine", "x", *flags, toml=toml, TOP="2", MIN_LENGTH="2", MIN_SUPPORT="")
    assert given.query(None) == Query(top=3, min_length=2, min_support=1)
    assert given.build(InputOptions) == InputOptions()


def test_repeatable_options_and_exact_amounts():
    toml = "\ufeffmin_utility = 0.10000000000000000001\nwith_items = ['a', 7]"
    query = settings("mine", "x", toml=toml, WITHOUT_ITEMS="salt, coarse").query(None)
    assert query.min_utility == "0.10000000000000000001"
    assert (query.with_items, query.without_items) == (("a", "7"), ("salt, coarse",))
    assert settings("mine", "x", WITH_ITEMS='["a", "b"]').get("with_items") == ("a", "b")
    assert settings("mine", "x", "--with", "007", "--with=-b").get("with_items") == ("007", "-b")


def test_named_queries_inherit_from_the_top_level():
    toml = "top = 5\nmin_length = 2\n[queries.a]\ntop = 9\nmin_support = 2\n[queries.b]\n"
    assert settings("run", "--min-support", "3", toml=toml).queries() == {
        "a": Query(top=9, min_length=2, min_support=3),
        "b": Query(top=5, min_length=2, min_support=3),
    }
    assert settings("run", "--top", "4").queries() == {None: Query(top=4)}


def test_no_refresh_and_threads_reach_the_search():
    given = settings("run", "--no-refresh", "--threads", "3", "--cluster", "tcp://127.0.0.1:1")
    execution = given.build(SearchOptions).execution()
    assert (execution.refresh, execution.threads) == (False, 3)
    assert execution.cluster == "tcp://127.0.0.1:1"
    assert settings("run").build(SearchOptions).execution().refresh


def test_a_flag_overrides_the_files_alternative():
    given = settings("query", "--url", "x", toml="state = 's'\nwindow = '1h'")
    assert given.one_of("state", "url") == "url"


def test_operands_may_stand_anywhere():
    assert parse(["mine", "a", "--top", "1", "-", "--", "--help"]).operands == ["a", "-", "--help"]


def test_variables_of_others_are_left_alone():
    others = {"DATA": "d", "CACHE_DIR": "c", "SERVICE_HOST": "h", "PORT": "p", "HTTP_PORT": "1"}
    assert settings("run", **others).given(HttpOptions) == {}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("mien x", "did you mean mine?"),
        ("mine", "too few arguments; usage: streamminer mine FILE..."),
        ("expand a b", "too many arguments"),
        ("mine sales.csv --min-utilty 5", "did you mean --min-utility?"),
        ("mine sales.csv --top", "--top: expected one argument"),
        ("mine sales.csv --top many", "--top must be a whole number: 'many'"),
        ("mine sales.csv --kind open", "--kind must be closed or all or maximal"),
        ("mine sales.csv --min-utility 0", "--top"),
        ("mine sales.csv --threads 0", "--threads must be from 1"),
        ("mine sales.csv --name x", "no query is named 'x'"),
        ("mine sales.csv --config none.toml", "none.toml: No such file"),
        ("mine none.csv", "none.csv"),
        ("query", "give --state or --url"),
        ("query --state a --url b", "give only one of --state, --url"),
        ("explain tea", "give --file or --state or --url"),
        ("rejects", "give --state"),
        ("run --state s", "give a SOURCE"),
        ("run sales.csv", "--state"),
        ("replay sales.csv", "give --to"),
        ("demo zoo", "shop or clickstream"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, arguments, cause):
    assert cause in cli(*arguments.split()).refusal()


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        (b"windw = '1h'", "c.toml: unknown option 'windw'; did you mean 'window'?"),
        (b"min-utility = 4", "did you mean 'min_utility'?"),
        (b"[query.a]\ntop = 1", "did you mean 'queries'?"),
        (b"[queries.a]\ntpo = 1", "queries.a: unknown option 'tpo'; did you mean 'top'?"),
        (b"[queries.a]\nwindow = 1", "move it above"),
        (b"[queries]\ntop = 1", "a table for each query"),
        (b"[queries.a]\nkind = 'maximal'", "queries.a: --kind maximal needs a threshold"),
        (b"top = [1]", "c.toml: top takes one value"),
        (b"top = true", "c.toml: top must be a whole number"),
        (b"top = 1.5", "c.toml: top must be a whole number"),
        (b"top = ", "not valid TOML"),
        (b"item = 'caf\xe9'", "not UTF-8"),
        (b"config = 'c.toml'", "cannot name another"),
    ],
)
def test_a_wrong_config_file_gets_one_line(cli, toml, cause):
    Path("c.toml").write_bytes(toml)
    assert cause in cli("run", "sales.csv", "--state", "s", "--config", "c.toml").refusal()
    assert not Path("s").exists()


def test_a_wrong_variable_is_named(cli, monkeypatch):
    monkeypatch.setenv("STREAMMINER_TOP", "many")
    assert "STREAMMINER_TOP must be" in cli("mine", "sales.csv").refusal()
    monkeypatch.setenv("STREAMMINER_MIN_UTILTY", "5")
    assert "did you mean STREAMMINER_MIN_UTILITY?" in cli("mine", "sales.csv").refusal()


@pytest.mark.parametrize(
    "arguments",
    [
        "run x --sasl-pasword hunter2",
        "run x --sasl-pasword=hunter2",
        "run x --state s --sasl-password hunter2",
        "run hunter2.csv --state s --http-token hunter2 --log-level debug",
        "run x --config broken.toml",
        "run x --config typed.toml",
    ],
)
def test_a_secret_is_never_printed(cli, arguments):
    Path("broken.toml").write_text("sasl_password = hunter2")
    Path("typed.toml").write_text("sasl_password = ['hunter2']")
    status, out, err = cli(*arguments.split())
    assert status == 2
    assert "hunter2" not in out + err


def logged(capfd, **options):
    with reporting() as reporter:
        reporter.configure(LogOptions(**options), ['hun"ter2'], stamped=True)
        fields = {"count": 3, "reason": 'bad \x1b[2J\nhun"ter2'}
        logging.getLogger("streamminer.service").warning("set aside", extra=fields)
        logging.getLogger("kafka.conn").error("retrying")
    return capfd.readouterr().err.splitlines()


def test_a_record_is_one_inert_line(capfd):
    (text,) = logged(capfd)
    assert text.endswith(r'Z warning set aside count=3 reason="bad \u001b[2J\n***"')
    (record,) = map(json.loads, logged(capfd, log_format="json"))
    assert record.pop("time").endswith("Z")
    assert record == {
        "level": "warning",
        "logger": "streamminer.service",
        "message": "set aside",
        "count": 3,
        "reason": "bad \x1b[2J\n***",
    }
    assert logged(capfd, log_level="error") == []
