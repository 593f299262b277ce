"""The order of a labelled table's rows, and which of them only repeat another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array, is_rising, is_sorted, pack, take
from numosim_eval.reading.table import Table, column_reader, encode, is_text
from numosim_eval.reading.values import by_value


@dataclass(frozen=True, eq=False)
class Order:
    rows: Array | None = None  # the file's rows that are kept, in order; None if that is all of them, as they stand
    merged: Array | None = None  # each file row's position among those, if any was merged with another
    notes: tuple[str, ...] = ()

    def of(self, values: Array) -> Array:
        return values if self.rows is None else take(values, self.rows)


def order_rows(agent: Array, time: Array, details: Sequence[Array], table: Table, merge_on: list[str] | None) -> Order:
    """By agent, time, then the last of the details first.

    With `merge_on`, rows that are alike in all of those, and in these columns too, become one.
    """
    if is_rising(agent, time):
        return Order()
    (key,) = pack((agent, time))
    order = np.argsort(key, kind="stable" if is_sorted(agent) else None).astype(np.int32)
    key = take(key, order)
    repeats = np.flatnonzero(key[1:] == key[:-1])
    if not len(repeats):
        return Order(order)
    tied = np.union1d(repeats, repeats + 1)
    rows = order[tied]
    traits = [*(_ranks(table, name, rows) for name in merge_on or ()), *(each[rows] for each in details), key[tied]]
    within = np.lexsort([rows, *traits])
    order[tied] = rows[within]
    is_first = np.ones(len(order), bool)
    if merge_on is not None:
        is_first[tied[1:]] = np.any([each[within][1:] != each[within][:-1] for each in traits], axis=0)
    copies = len(order) - np.count_nonzero(is_first)
    counts = {
        "Labelled rows that repeat another in every role, and count once": copies,
        "Labelled rows that share a key with an earlier one, and count separately": len(repeats) - copies,
    }
    notes = tuple(f"{what}: {count:,}." for what, count in counts.items() if count)
    if not copies:
        return Order(order, None, notes)
    merged = np.empty(len(order), np.int32)
    merged[order] = np.cumsum(is_first) - 1
    return Order(order[is_first], merged, notes)


@column_reader
def _ranks(table: Table, name: str, rows: Array) -> Array:
    """Equal for equal values, and the same whatever the order of the file."""
    column = table.column(name).take(rows)
    if pa.types.is_nested(column.type) or pa.types.is_dictionary(column.type):
        column = pa.chunked_array([[str(value) for value in column.to_pylist()]])
    values, codes = encode(column)
    texts = [str(by_value(value) if is_text(column) else value) for value in values]
    return np.unique(np.array(texts, object), return_inverse=True)[1][codes]
