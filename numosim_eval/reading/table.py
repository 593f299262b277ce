"""A file's columns before they have a meaning, and the limits on its size."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from numosim_eval.arrays import BLOCK, Array, blocks, in_parallel
from numosim_eval.errors import Choice, InputError

INDEX = "(index)"  # the name given to a first column, or a pandas index, that has none
LIMITS = {"bytes": 8 * 10**9, "bytes unpacked": 8 * 10**9, "rows": 200_000_000, "columns": 500, "cells": 10**9}
HEAD_ROWS = 1000
_UNNAMED = ("Unnamed: ", "__index_level_", "__null_dask_index__")
Reader = TypeVar("Reader", bound=Callable[..., Any])


def column_reader(read: Reader) -> Reader:
    """For a function of a table and a column's name: a type that Arrow cannot convert is bad input."""

    @functools.wraps(read)
    def guarded(table: "Table", name: str, *arguments: Any, **options: Any) -> Any:
        try:
            return read(table, name, *arguments, **options)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OverflowError) as error:
            raise table.error(
                f"'{name}' holds {shorten(str(table.head[name].type))} values that cannot be read "
                f"({shorten(str(error))}). Save it as plain numbers, text or times."
            ) from None

    return cast(Reader, guarded)


@dataclass(eq=False)
class Table:
    name: str
    head: pa.Table
    parts: Sequence[slice]  # runs of rows that can be read on their own
    read: Callable[[str, slice], pa.ChunkedArray]  # one part of one column
    line_of: Callable[[int], int] | None = None  # for text and spreadsheets
    metadata: dict[bytes, bytes] = field(default_factory=dict)
    zero_taken_as_header: bool = False  # its first line, 0, was left out; only a count of the units can confirm that
    first_may_be_header: bool = False  # its first value could also be the number that pandas gives a column

    @classmethod
    def of(cls, name: str, data: pa.Table, line_of: Callable[[int], int] | None = None) -> "Table":
        metadata = data.schema.metadata or {}  # renaming drops it
        data = data.rename_columns(distinct_names(data.column_names))
        parts = blocks(data.num_rows, 4 * BLOCK)
        return cls(name, data.slice(0, HEAD_ROWS), parts, lambda column, rows: data[column][rows], line_of, metadata)

    @property
    def rows(self) -> int:
        return self.parts[-1].stop if self.parts else 0

    @property
    def names(self) -> list[str]:
        return self.head.column_names

    def column(self, name: str) -> pa.ChunkedArray:
        return joined(in_parallel(lambda rows: self.read(name, rows), self.parts))

    def array(self, name: str, dtype: DTypeLike, convert: Callable[[pa.Array], Any]) -> Array:
        """Like `to_array`, but each part is let go once it is converted, so the column is never held twice."""
        result = np.empty(self.rows, dtype)
        in_parallel(lambda rows: _copy(plain(self.read(name, rows)).chunks, convert, result[rows]), self.parts)
        return result

    def take(self, rows: Array) -> pa.Table:
        return pa.table({name: self.column(name).take(rows) for name in self.names})

    def put(self, position: int, name: str, values: Callable[[slice], pa.ChunkedArray]) -> None:
        """Add a column, given as a function of a run of rows."""
        read = self.read
        self.read = lambda wanted, rows: values(rows) if wanted == name else read(wanted, rows)
        self.head = self.head.add_column(position, name, values(slice(0, len(self.head))))

    def convert(self, name: str, change: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> None:
        """Change a column whenever it is read."""
        read = self.read
        self.read = lambda wanted, rows: change(read(wanted, rows)) if wanted == name else read(wanted, rows)
        self.head = self.head.set_column(self.names.index(name), name, change(self.head[name]))

    def where(self, row: int) -> str:
        return f"line {self.line_of(row):,}" if self.line_of else f"row {row + 1:,}"

    @column_reader
    def cell(self, column: str, row: int) -> str:
        value = self.column(column)[int(row)]
        return "" if not value.is_valid else shorten(str(value))

    def error(self, message: str, choices: Sequence[Choice] = ()) -> InputError:
        return InputError(f"{self.name}: {message}", choices)

    def bad_cell(self, column: str, row: int, problem: str, fix: str) -> InputError:
        return self.error(f"{self.where(row)} has '{self.cell(column, row)}' in '{column}', {problem}. {fix}")

    def require_filled(self, column: str, empty: Any) -> None:
        if empty.any():
            where = self.where(int(np.argmax(empty)))
            raise self.error(f"'{column}' is empty on {where}. Fill it in, or remove the row.")


def shorten(text: str, length: int = 80) -> str:
    """For quoting a file in a message: one line, with no control characters."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"


def distinct_names(names: Sequence[str]) -> list[str]:
    result: dict[str, None] = {}
    for position, written in enumerate(names):
        name = stem = written.strip()
        if not name or (position, name) == (0, "index") or name.startswith(_UNNAMED):
            name = stem = (
                INDEX if position == 0 or name.startswith(("__", "Unnamed: 0")) else f"(column {position + 1})"
            )
        copy = 1
        while name in result:
            copy += 1
            name = f"{stem} ({copy})"
        result[name] = None
    return list(result)


def check_size(name: str, **sizes: int) -> None:
    sizes["cells"] = sizes.get("rows", 0) * sizes.get("columns", 0)
    for what, size in ((key.replace("_", " "), size) for key, size in sizes.items()):
        if size > LIMITS[what]:
            advice = "the keys and scores" if what == "columns" else "the keys and scores of the test weeks"
            raise InputError(f"{name} is too large: over the limit of {LIMITS[what]:,} {what}. Keep only {advice}.")


def pickle_refused(name: str) -> InputError:
    return InputError(
        f"{name} holds a pickle, which could run code when opened, so it is never read. "
        'Export the table with: df.to_parquet("scores.parquet")'
    )


@contextmanager
def damage_reported(name: str, *, is_file: bool = True) -> Iterator[None]:
    """Around a library's parsing, which raises errors of many kinds for a broken file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except PermissionError:
        raise InputError(f"{name} cannot be read: permission is denied. Change its permissions, or copy it.") from None
    except Exception as error:
        cause = shorten(str(error), 160)
        if not is_file:
            raise InputError(f"{name} cannot be read as a table ({cause}). Give a DataFrame or a flat array.") from None
        raise InputError(f"{name} is damaged, or not what its name says ({cause}). Save or copy it again.") from None


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories and lists of one become their values; bytes, decimals and columns of nothing become text."""
    if isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not column.null_count:
        column = pc.list_flatten(column) if pc.unique(pc.list_value_length(column)).to_pylist() == [1] else column
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_float16(column.type):  # before version 26, Arrow cannot compare them
        column = column.cast(pa.float32())
    kinds = (pa.types.is_null, pa.types.is_decimal, pa.types.is_binary, pa.types.is_string_view, pa.types.is_time)
    return column.cast(pa.string()) if any(kind(column.type) for kind in kinds) else column


def as_numpy(values: Any) -> Array:
    """Through DLPack where it can be: Arrow's own conversion imports pandas, which outlasts scoring a small file."""
    if not isinstance(values, pa.Array) or values.null_count:
        return np.asarray(values)
    return np.from_dlpack(values.cast(pa.uint8()) if pa.types.is_boolean(values.type) else values)


def as_arrow(values: Array) -> pa.Array:
    """Numbers, likewise without pandas."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def as_arrow_text(cells: Sequence[str]) -> pa.Array:
    """Text, likewise without pandas. An empty cell has no value."""
    encoded = [cell.encode(errors="replace") for cell in cells]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    buffers = np.packbits(lengths > 0, bitorder="little"), np.append(0, np.cumsum(lengths)), b"".join(encoded)
    return pa.Array.from_buffers(pa.large_string(), len(cells), list(map(pa.py_buffer, buffers))).cast(pa.string())


def to_array(column: pa.ChunkedArray, dtype: DTypeLike, convert: Callable[[pa.Array], Any] = lambda c: c) -> Array:
    """Convert and copy a column chunk by chunk, on every core."""
    result = np.empty(len(column), dtype)
    in_parallel(lambda rows: _copy(column[rows].chunks, convert, result[rows]), blocks(len(column)))
    return result


def _copy(chunks: list[pa.Array], convert: Callable[[pa.Array], Any], room: Array) -> None:
    for chunk in filter(len, chunks):
        room[: len(chunk)], room = as_numpy(convert(chunk)), room[len(chunk) :]


def joined(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def first_true(flags: pa.ChunkedArray) -> int:
    """The first such row, or -1."""
    rows = pc.indices_nonzero(flags.combine_chunks())
    return rows[0].as_py() if len(rows) else -1


def encode(column: pa.ChunkedArray) -> tuple[list[Any], Array]:
    """A column's distinct values, and each row's position among them."""
    encoded = column.dictionary_encode(null_encoding="encode")
    return encoded.chunks[-1].dictionary.to_pylist(), to_array(encoded, np.int32, lambda chunk: chunk.indices)
