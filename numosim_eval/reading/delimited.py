"""Text tables. Every cell is read as text: a column's role decides its type, never a sample."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from numosim_eval.errors import InputError
from numosim_eval.reading.headers import HEAD_LINES, PADDING, find_layout
from numosim_eval.reading.packing import open_bytes
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import INDEX, Table, as_arrow, first_true, shorten
from numosim_eval.reading.text import STEP, Survey, beginning, line_end, survey


def read_delimited(source: Source) -> Table:
    layout = find_layout(source.name, list(islice(io.StringIO(beginning(source)), HEAD_LINES)))
    found = survey(source, len(layout.names), skip=layout.skip, mark=line_end(source))
    text = _as_utf8(source, found)
    if layout.is_padded:
        copy = pa.BufferOutputStream()
        copy.write(re.sub(PADDING.encode(), b"", text.to_pybytes()))
        text = copy.getvalue()
    data = _parse(source.name, text, layout.separator, layout.skip, len(layout.names), found.longest)
    table = text_table(source.name, data.rename_columns(layout.names), lambda row: layout.skip + 1 + row)
    if len(data) < found.rows:
        _refuse_swallowed_rows(table, layout.separator, len(layout.names))
    if layout.has_row_names and table.column(INDEX).equals(_counting(table.rows)):
        table.head = table.head.drop_columns(INDEX)  # R's default, which says nothing of the rows
    return table


def _counting(rows: int) -> pa.ChunkedArray:
    return pa.chunked_array([as_arrow(np.arange(1, rows + 1))]).cast(pa.string())


def _as_utf8(source: Source, found: Survey) -> pa.Buffer:
    text = pa.allocate_buffer(found.size)
    with open_bytes(source) as stream, memoryview(text) as room:
        for first in range(0, found.size, STEP):  # asked for all at once, a packed stream would make a second copy
            stream.readinto(room[first : first + STEP].cast("B"))
    source.require_unchanged()
    if found.encoding == "utf_8":
        return text
    return pa.transcoding_input_stream(pa.BufferReader(text), found.encoding, "utf8").read_buffer()


def _parse(name: str, text: pa.Buffer, separator: str, skip: int, width: int, longest: int) -> pa.Table:
    """The quick way first; then, on one thread, the way that allows stray blank lines and cells of several lines.

    Arrow's threads get no Python object: one that lets go of it while Python exits aborts the process.
    """
    positions = [str(position) for position in range(width)]
    ragged: list[str] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(separator + " \t\x1a"):
            ragged.append(row.text)
        return "error" if ragged else "skip"

    def read(handler: Callable[[pyarrow.csv.InvalidRow], str] | None) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                use_threads=not handler, skip_rows=skip, column_names=positions, block_size=max(8 << 20, longest)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                ignore_empty_lines=False,
                newlines_in_values=bool(handler),
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=width > 1,  # alone on its line, "" is how pandas writes no score
            ),
        )

    with suppress(pa.ArrowInvalid):
        return read(None)
    try:
        return read(on_ragged)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{name}: the line '{shorten(ragged[0])}' does not have the header's {width} columns. "
            "The file may be cut short, or a value holds the separator. Mend or remove that line."
        ) from None


def _refuse_swallowed_rows(table: Table, separator: str, width: int) -> None:
    """A quote that is never closed takes the rows after it into its cell.

    Of three columns, the cell `6 inch⏎4,1,d` holds a whole row. `a⏎b,c,step 2` does not, as no part is a number,
    and neither does a printed array, `[1, 2,⏎ 3, 4, 5]`, whose lines are indented.
    """
    cell = rf"[^{separator}\n]*"
    whole_row = rf"\n([^ {separator}\n]{cell})?([{separator}]{cell}){{{width - 1}}}(\n|$)"
    number = rf"\n(.*[{separator}])? *[-+\d.,eE]*\d *([{separator}\r\n]|$)"
    for name in table.names:
        holds_row, holds_number = (pc.match_substring_regex(table.column(name), p) for p in (whole_row, number))
        if (row := first_true(pc.and_(holds_row, holds_number))) >= 0:
            raise table.error(f"a quote on {table.where(row)}, in '{name}', is not closed. Close or remove it.")


def text_table(name: str, data: pa.Table, line_of: Callable[[int], int]) -> Table:
    """Without empty rows, unnamed empty columns or pandas' header `0`; rows keep their line numbers."""
    if all(column.null_count for column in data.columns):
        filled = pc.indices_nonzero(reduce(pc.or_, (column.is_valid() for column in data.columns)).combine_chunks())
        if len(filled) < len(data):
            return text_table(name, data.take(filled), lambda row: line_of(filled[row].as_py()))
    used = [i for i, column in enumerate(data.column_names) if column.strip() or data[i].null_count < len(data)]
    data = data.select(used)
    if data.column_names == ["", "0"]:
        data = data.rename_columns([INDEX, "score"])
    if len(used) == 1 and len(data) > 1 and line_of(0) == 1:
        return _bare_column(name, data, line_of)
    return Table.of(name, data, line_of)


def _bare_column(name: str, data: pa.Table, line_of: Callable[[int], int]) -> Table:
    """pandas heads an unnamed column with its number, and would have written a score of zero as `0.0`."""
    first = data[0][0].as_py() or ""
    stands_out = first.isdigit() and first_true(pc.match_substring_regex(data[0][1:], r"^\s*[-+]?\d+\s*$")) < 0
    if stands_out and first == "0":
        table = Table.of(name, data.slice(1), lambda row: line_of(row + 1))
        table.zero_taken_as_header = True
    else:
        table = Table.of(name, data, line_of)
        table.first_may_be_header = stands_out or first == "0"
    return table
