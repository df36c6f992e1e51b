"""Explanations and suggestions in any format, and back."""

import csv
import io
from typing import IO, Any, TypeVar

import msgspec

from streamminer.formats.writing import Encoding, Format
from streamminer.formats.writing.values import codec_of, encode_value, plain
from streamminer.model.answers import Explanation, Suggestion, Suggestions, TrendPoint
from streamminer.model.errors import InputError
from streamminer.model.text import csv_name

Answer = TypeVar("Answer", Explanation, Suggestions)


def encode_answer(answer: Explanation | Suggestions, encoding: Encoding = "json") -> bytes:
    return encode_value(answer, encoding)


def decode_answer(data: bytes, kind: type[Answer]) -> Answer:
    try:
        answer: Answer = codec_of(data).decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the {kind.__name__.lower()} cannot be read: {error}") from None
    return answer


def write_answer(answer: Explanation | Suggestions, format: Format, file: IO[bytes]) -> None:
    """CSV has the rows that an answer has: an explanation's trend, or the suggestions."""
    if format == "table":
        # Loaded here, as rich is slow to import.
        from streamminer.formats.writing.answer_tables import answer_table
        from streamminer.formats.writing.terminal import print_to

        print_to(file, answer_table(answer))
    elif format in ("json", "msgpack"):
        file.write(encode_answer(answer, format) + (b"\n" if format == "json" else b""))
    elif format == "csv":
        file.write(_csv(answer).encode())
    else:
        raise InputError(f"this answer has no {format} form; use table, json, msgpack or csv")


def _csv(answer: Explanation | Suggestions) -> str:
    rows: list[dict[str, Any]]
    if isinstance(answer, Explanation):
        columns, rows = list(TrendPoint.__struct_fields__), plain(answer.trend, False)
    else:
        columns, rows = list(Suggestion.__struct_fields__), plain(answer.suggestions, False)
        columns[1:1] = ["label"] * bool(answer.labels)
        for row in rows:
            # In brackets, as in a snapshot, so that a spreadsheet keeps the name as text.
            row["label"] = f"[{csv_name(answer.labels.get(row['item'], row['item']))}]"
            row["item"] = f"[{csv_name(row['item'])}]"
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
