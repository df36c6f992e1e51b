"""Snapshots and other answers as bytes and tables, and back. This module loads nothing heavy."""

from typing import Literal

from streamminer.model.query import DEFAULT_TOP, Query

Encoding = Literal["json", "msgpack"]
Format = Literal["table", "json", "msgpack", "csv", "spmf"]

SCHEMA = 1
TABLE_ROWS = 1000


def shown_rows(query: Query) -> int:
    """How many itemsets a table lists, and so how many need a bond and a lift."""
    return min(query.top or DEFAULT_TOP, TABLE_ROWS)
