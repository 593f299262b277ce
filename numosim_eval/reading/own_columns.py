"""A column that is neither key, label nor score. Nothing depends on it, so nothing in it is an error."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array
from numosim_eval.reading.table import Table, is_text, plain


def aligned_column(name: str, table: Table, rows: Array | None) -> pa.Array:
    """A value for each unit, from its row of the table (-1: none). Text is stored once for each distinct value."""
    try:
        column = plain(table.column(name))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes that are not text
        column = pa.chunked_array([pa.nulls(table.rows, pa.string())])
    values = _from_text(column) if is_text(column) else column.combine_chunks()
    return values if rows is None else values.take(pa.array(rows, mask=rows < 0))


def _from_text(column: pa.ChunkedArray) -> pa.Array:
    """Numbers, if every cell is one and none is a code such as 007."""
    column = pc.if_else(pc.equal(column, ""), None, column)
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            numbers = column.cast(kind)
            if not pc.any(pc.match_substring_regex(column, r"^0[\dxX]")).as_py():
                return numbers.combine_chunks()
    return column.cast(pa.large_string()).combine_chunks().dictionary_encode()
