from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from streamminer.formats.reading.numbering import number_values
from streamminer.model.errors import InputError
from tests.input.reading import baskets, read, times

COLUMNS = {
    "receipt": [2, 1, 2],
    "time": ["2027-01-02 10:00:00", "2027-01-02 09:00:00", "2027-01-02 10:00:00"],
    "item": [7, 8, 9],
    "quantity": [2, 1, 3],
    "price": [0.1, 1.125, 0.7],
}
PANDAS, POLARS = pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS)
STAMPS = pd.to_datetime(PANDAS["time"])
FRAMES = {
    "pandas": PANDAS,
    "objects": PANDAS.astype(object),
    "strings": PANDAS.astype(str),
    "nullable": PANDAS.convert_dtypes(),
    "categories": PANDAS.astype("category"),
    "float codes": PANDAS.astype({"item": float, "receipt": float}),
    "mixed codes": PANDAS.assign(item=[7, "8", 9.0]),
    "decimals": PANDAS.assign(price=[Decimal(str(price)) for price in COLUMNS["price"]]),
    "indexed": PANDAS.assign(time=STAMPS).set_index(["receipt", "time"]),
    "zoned": PANDAS.assign(time=STAMPS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "date and time": PANDAS.assign(date=date(2027, 1, 2), time=[time(10), time(9), time(10)]),
    "empty row": PANDAS.reindex([0, 5, 1, 2]),
    "polars": POLARS,
    "lazy": POLARS.lazy(),
    "polars types": POLARS.with_columns(
        pl.col("item").cast(pl.String).cast(pl.Categorical),
        pl.col("price").cast(pl.Decimal(10, 3)),
        pl.col("quantity").cast(pl.UInt8),
        pl.col("time").str.to_datetime(time_zone="UTC", time_unit="ns"),
    ),
    "a basket a row": pd.DataFrame(
        {
            "id": [1, 2],
            "time": sorted(set(STAMPS)),
            "items": [{"8": 1.125}, {7: np.float32(0.2), 9: 2.1}],
        }
    ),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_kind_of_frame_gives_the_same_batch(kind):
    batch = read(FRAMES[kind])
    assert baskets(batch) == [{"8": "1.125"}, {"7": "0.2", "9": "2.1"}]
    assert times(batch) == ["2027-01-02T09:00:00Z", "2027-01-02T10:00:00Z"]
    assert list(batch.ids) == ["1", "2"]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("price", [1.0, np.nan, 2.0]),
        ("price", [1.0, np.inf, 2.0]),
        ("item", ["a", None, "b"]),
        ("receipt", [1.0, np.nan, 2.0]),
    ],
)
def test_a_gap_names_its_row(library, column, values):
    with pytest.raises(InputError, match="the data frame, row 2: "):
        read(library.DataFrame(COLUMNS | {column: values}))


def test_a_large_shuffled_frame_matches_a_group_by():
    random = np.random.default_rng(0)
    limits = {"receipt": 30_000, "item": 20_000, "utility": 100}
    frame = pl.DataFrame({name: random.integers(1, n, 60_000) for name, n in limits.items()})
    batch = read(frame)
    sums = frame.group_by("receipt", maintain_order=True).agg(pl.col("utility", "item").sum())
    items = np.array(batch.names).astype(int)[batch.items]
    assert list(batch.ids) == sums["receipt"].cast(pl.String).to_list()
    assert (np.add.reduceat(items, batch.offsets[:-1]) == sums["item"].to_numpy()).all()
    assert (
        np.add.reduceat(batch.utilities, batch.offsets[:-1]) // 10**6 == sums["utility"].to_numpy()
    ).all()


def test_values_with_one_hash_stay_apart(monkeypatch):
    real = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda values, seed: real(values, seed) * seed)
    assert number_values(pl.Series(["a", "b", "a"]))[0].tolist() == [0, 1, 0]
