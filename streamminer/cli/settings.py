"""Merges flags, environment variables and the config file, which win in that order."""

import difflib
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from streamminer.cli.catalog import EVERY_OPTION, Command
from streamminer.cli.fields import VARIABLE_PREFIX, options_of
from streamminer.model.errors import InputError
from streamminer.model.options import Options, build_options, refuse_unknown
from streamminer.model.query import Query

QUERIES = "queries"
"""The config file's table of named queries."""
_NEAR_MATCH = 0.85

Values = dict[str, Any]


class Settings:
    """One file or environment can serve every command: each takes the options that it has."""

    def __init__(self, command: Command, flags: Values, environment: Mapping[str, str]) -> None:
        self._options = options = command.options
        self.flags = {
            name: options[name].read(value, options[name].flag) for name, value in flags.items()
        }
        self._variables = self._read_variables(environment)
        self.config_path: str | None = (self._variables | self.flags).get("config")
        table = _load(self.config_path) if self.config_path else {}
        self._queries = _read_queries(table.pop(QUERIES, {}), f"{self.config_path}: {QUERIES}")
        self._file = self._read_table(table)
        self._values = self._file | self._variables | self.flags

    def get(self, name: str) -> Any:
        """The value given, or None."""
        return self._values.get(name)

    def choices(self, name: str) -> tuple[str, ...]:
        return self._options[name].choices

    def given(self, kind: type[Options]) -> Values:
        return _only(self._values, kind)

    def build(self, kind: type[Options], **overrides: Any) -> Options:
        return build_options(kind, self.given(kind) | overrides)

    def query(self, name: str | None) -> Query:
        """A named query's table stands between the file's top level and the variables."""
        if name is None:
            return self.build(Query)
        if name not in self._queries:
            known = ", ".join(self._queries) or "none"
            raise InputError(f"no query is named {name!r}; the --config file has {known}")
        values = self._file | self._queries[name] | self._variables | self.flags
        try:
            return build_options(Query, _only(values, Query))
        except InputError as error:
            raise InputError(f"{self.config_path}: {QUERIES}.{name}: {error}") from None

    def queries(self) -> dict[str | None, Query]:
        """The named queries, or else the one without a name."""
        names: Iterable[str | None] = self._queries or [None]
        return {name: self.query(name) for name in names}

    def one_of(self, *names: str) -> str:
        """Which of these alternatives is given. A flag overrides another's variable or key."""
        flags = [self._options[name].flag for name in names]
        for layer in (self.flags, self._variables, self._file):
            given = [name for name in names if name in layer]
            if len(given) > 1:
                raise InputError(f"give only one of {', '.join(flags)}")
            if given:
                return given[0]
        raise InputError(f"give {' or '.join(flags)}")

    def secrets(self) -> list[str]:
        secret = [name for name, option in self._options.items() if option.secret]
        return [self._values[name] for name in secret if self._values.get(name)]

    def _read_variables(self, environment: Mapping[str, str]) -> Values:
        ours = [name for name in environment if name.startswith(VARIABLE_PREFIX)]
        _refuse_misspelt(ours)
        values = {}
        for option in self._options.values():
            if option.variable in ours and (text := environment[option.variable]):
                given = _as_list(text) if option.repeatable else text
                values[option.name] = option.read(given, option.variable)
        return values

    def _read_table(self, table: Values) -> Values:
        if table:
            _refuse_unknown_keys(table, [*EVERY_OPTION, QUERIES], str(self.config_path))
        if "config" in table:
            raise InputError(f"{self.config_path}: a config file cannot name another")
        return {
            name: self._options[name].read(value, f"{self.config_path}: {name}")
            for name, value in table.items()
            if name in self._options
        }


def _only(values: Values, kind: type[Options]) -> Values:
    return {name: value for name, value in values.items() if name in kind.__struct_fields__}


def _load(path: str) -> Values:
    import tomllib

    try:
        return tomllib.loads(Path(path).read_text("utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"cannot read the config file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as a TOML file must be") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _read_queries(tables: Any, origin: str) -> dict[str, Values]:
    if not isinstance(tables, dict) or not all(isinstance(own, dict) for own in tables.values()):
        raise InputError(f"{origin} must hold a table for each query, as in [{QUERIES}.bundles]")
    options, queries = options_of(Query), {}
    for name, table in tables.items():
        if misplaced := [key for key in table if key in EVERY_OPTION and key not in options]:
            raise InputError(
                f"{origin}.{name}: {misplaced[0]!r} is no part of a query; "
                f"move it above the first [{QUERIES}.…] line"
            )
        _refuse_unknown_keys(table, options, f"{origin}.{name}")
        queries[name] = {
            key: options[key].read(value, f"{origin}.{name}.{key}") for key, value in table.items()
        }
    return queries


def _refuse_unknown_keys(table: Values, known: Iterable[str], origin: str) -> None:
    try:
        refuse_unknown(table, known)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def _refuse_misspelt(variables: Iterable[str]) -> None:
    """Only near misses: others share the prefix, as Kubernetes' STREAMMINER_SERVICE_HOST does."""
    for variable in variables:
        name = variable.removeprefix(VARIABLE_PREFIX).lower()
        near = difflib.get_close_matches(name, EVERY_OPTION, n=1, cutoff=_NEAR_MATCH)
        if near and (meant := EVERY_OPTION[near[0]].variable) != variable:
            raise InputError(f"unknown variable {variable}; did you mean {meant}?")


def _as_list(text: str) -> Any:
    """A JSON array, or else one value: item names may hold commas."""
    try:
        values = json.loads(text, parse_float=str)
    except (ValueError, RecursionError):
        return text
    return values if isinstance(values, list) else text
