"""A column that is neither key, label nor score. Nothing depends on it, so nothing in it is an error."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array
from numosim_eval.reading.table import HEAD_ROWS, Table, is_text, plain


def aligned_column(name: str, table: Table, rows: Array | None) -> pa.Array:
    """A value for each unit, from its row of the table (-1: none). Text is stored once for each distinct value."""
    try:
        values = _values(table.column(name))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes that are not text
        values = pa.nulls(table.rows, pa.string())
    return values if rows is None else values.take(pa.array(rows, mask=rows < 0))


def _values(column: pa.ChunkedArray) -> pa.Array:
    head = plain(column[:HEAD_ROWS])
    if not is_text(head):
        return plain(column).combine_chunks()
    if _as_numbers(head) is not None and (numbers := _as_numbers(plain(column))) is not None:
        return numbers.combine_chunks()
    encoded = (column if pa.types.is_dictionary(column.type) else plain(column).dictionary_encode()).combine_chunks()
    blank = pc.index(words := encoded.dictionary.cast(pa.string()), "").as_py()
    codes = encoded.indices if blank < 0 else pc.if_else(pc.equal(encoded.indices, blank), None, encoded.indices)
    return pa.DictionaryArray.from_arrays(codes, words)


def _as_numbers(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """If every filled cell is one, and none is a code such as 007."""
    text = pc.if_else(pc.equal(text, ""), None, text)
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            numbers = text.cast(kind)
            return None if pc.any(pc.match_substring_regex(text, r"^0[\dxX]")).as_py() else numbers
    return None
