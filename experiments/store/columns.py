"""Columns that hold whatever a trial gave, exactly: numbers where that loses nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

_EXACT_IN_A_FLOAT = 2**53


def column_of(values: Sequence[Any]) -> "pd.Series[Any]":
    try:
        column: pd.Series[Any] = pd.Series(values)
    except OverflowError:  # An integer beside floats, and too large for one.
        return pd.Series(values, dtype=object)
    may_be_rounded = column.dtype.kind == "f" and (column.abs() >= _EXACT_IN_A_FLOAT).any()
    if may_be_rounded and any(type(x) is int and abs(x) > _EXACT_IN_A_FLOAT for x in values):
        return pd.Series(values, dtype=object)
    return column


def table_of(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = {key: column_of([row.get(key) for row in rows]) for key in keys}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))


def joined(parts: Sequence["pd.Series[Any]"]) -> "pd.Series[Any]":
    """One column from its consecutive parts."""
    if len({part.dtype for part in parts}) > 1:  # pandas would round some, or make True a 1.
        return column_of([value for part in parts for value in part.tolist()])
    return pd.concat(parts, ignore_index=True)


def as_parquet(table: pd.DataFrame) -> bytes:
    """A column of mixed kinds, or of integers beyond 64 bits, is written as text."""
    import pyarrow as pa

    texts = {}
    for name in table.columns[table.dtypes == "object"]:
        try:
            pa.array(table[name], from_pandas=True)
        except (pa.ArrowException, OverflowError):
            texts[name] = table[name].map(str, na_action="ignore")
    return table.assign(**texts).to_parquet(index=False)
