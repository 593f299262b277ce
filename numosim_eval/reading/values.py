"""Numbers and ids from a column, however the file spelled them."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array, blocks, fill, in_parallel, locate, run_starts, take
from numosim_eval.reading.names import role_of
from numosim_eval.reading.table import (
    Table,
    as_arrow,
    as_numpy,
    column_reader,
    encode,
    first_true,
    is_text,
    plain,
    shorten,
    to_array,
)

MISSING = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nat", "\\n"]
NUMBER = r"^[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity)$"
_WHOLE = re.compile(r"[-+]?\d{1,30}([.,]0{1,2}|\.0*)?|[-+]?\d(\.\d+)?[eE]\+\d\d")
_PADDED = re.compile(r"[-+]?0\d+")


class PaddedIds(np.ndarray):
    """Ids that remember their leading zeros, in case they are matched with ids that have both 007 and 7."""

    written: dict[str, str] | None = None  # such as {"7": "007"}


def tidy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text in lower case, without padding, and null where it spells 'no value'."""
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(column)), "−", "-")
    # Arrow imports pandas when handed a Python value, so neither the spellings nor the null are given as one.
    missing = pc.match_substring_regex(text, f"^({'|'.join(map(re.escape, MISSING))})$")
    return pc.if_else(missing, pa.nulls(1, text.type)[0], text)


def first_unlike(text: pa.ChunkedArray, pattern: str) -> int:
    """The first row with a value that does not match, or -1."""
    return first_true(pc.invert(pc.match_substring_regex(text, pattern)))


@column_reader
def read_numbers(table: Table, name: str) -> Array:
    """As float64, with NaN for no value."""
    head = plain(table.head[name])
    if (not is_text(head) and not pa.types.is_primitive(head.type)) or pa.types.is_temporal(head.type):
        raise table.bad_cell(name, 0, "which is not a number", "Give one number a row.")
    try:
        values, text = table.array(name, np.float64, lambda chunk: chunk.cast(pa.float64())), None
    except pa.ArrowInvalid:  # untidy text, or whole numbers past 2^53
        text = tidy(plain(table.column(name)).cast(pa.string()))
        if first_unlike(text, "^(true|false)$") < 0:
            return to_array(pc.equal(text, "true").cast(pa.float64()), np.float64)
        text = _with_decimal_points(table, name, text)
        if (row := first_unlike(text, NUMBER.replace(",", ""))) >= 0:
            raise table.bad_cell(name, row, "which is not a number", "Correct it, or leave the cell empty.") from None
        values = to_array(text, np.float64, lambda chunk: chunk.cast(pa.float64()))
    if (text is not None or is_text(head)) and role_of(name) not in ("latitude", "longitude"):
        _refuse_merged(table, name, plain(table.column(name)) if text is None else text, values)
    return values


def _refuse_merged(table: Table, name: str, text: pa.ChunkedArray, values: Array) -> None:
    """Numbers that differ as written but are one float64 would tie: 2^53 and 2^53 + 1, or 1e-400 and 0."""
    if (pc.max(pc.binary_length(text)).as_py() or 0) <= 15:  # float64 keeps 15 digits, except at its extremes
        doubtful = values[np.isinf(values) | (np.abs(values) < np.finfo(np.float64).tiny)]
    else:
        doubtful = values
    ordered = np.sort(doubtful)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeats):
        return
    repeats = repeats[run_starts(repeats)]
    spellings = text.filter(pc.is_in(as_arrow(values + 0.0), as_arrow(repeats + 0.0))).unique()  # -0.0 + 0.0 is 0.0
    if len(spellings) == len(repeats):
        return
    numbers = as_numpy(spellings.cast(pa.float64()))
    order = np.argsort(numbers)
    for pair in np.flatnonzero(numbers[order[1:]] == numbers[order[:-1]]):
        one, other = (spellings[position].as_py() for position in order[pair : pair + 2].tolist())
        if Decimal(one) != Decimal(other):
            raise table.error(
                f"'{name}' has both {shorten(one)} and {shorten(other)}, which are too close for a 64-bit float to "
                "tell apart, so they would tie. Save the ranks of the scores instead."
            )


def _with_decimal_points(table: Table, name: str, text: pa.ChunkedArray) -> pa.ChunkedArray:
    """A comma is the decimal mark, or separates thousands, if the whole column allows only that reading."""
    text = pc.replace_substring_regex(text, r"(\d)[ \x{a0}\x{202f}'’](\d\d\d)", r"\1\2")
    comma = first_true(pc.match_substring(text, ","))
    if comma < 0:
        return text

    def allows(thousands: str, decimal: str) -> bool:
        pattern = rf"^[-+]?([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d*)([{decimal}]\d*)?(e[-+]?\d+)?$|^[^.,]*$"
        return first_unlike(text, pattern) < 0

    separates, is_decimal = allows(",", "."), allows(".", ",")
    if separates == is_decimal:
        problem = "whose comma may or may not be a decimal mark"
        raise table.bad_cell(name, comma, problem, "Save the numbers with a decimal point and no thousands separator.")
    if separates:
        return pc.replace_substring(text, ",", "")
    return pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")


def by_value(value: Any) -> int | str | None:
    """7, 7.0, '7.0' and '7e+00' are all 7; other text is itself; None is no value."""
    text = str(value).strip().replace("−", "-")
    if _WHOLE.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        return int(number) if number == int(number) else text
    return None if text.lower() in MISSING else text


@column_reader
def read_ids(table: Table, name: str, *, allow_empty: bool = False) -> tuple[Array, Array]:
    """The distinct ids, ascending (int64 if all are integers, else text), and each row's position; -1 if empty."""
    head = plain(table.head[name])
    if pa.types.is_nested(head.type):
        raise table.bad_cell(name, 0, "which is not an id", "Give one id a row.")
    if pa.types.is_floating(head.type):
        width = 2 if pa.types.is_float16(table.head[name].type) else head.type.byte_width
        exact, column = 2 ** (np.finfo(f"f{width}").nmant + 1), plain(table.column(name))
        if (row := first_true(pc.greater(pc.abs(column.cast(pa.float64())), float(exact)))) >= 0:
            raise table.bad_cell(name, row, "too large for a float to hold exactly", "Save ids as integers or text.")
    if 4 * len(pc.run_end_encode(head.combine_chunks()).values) < len(head):
        ids, codes = _ids_in_runs(table, name)
    else:
        ids, codes = _distinct_ids(plain(table.column(name)))
    if not allow_empty and codes.min() < 0:
        table.require_filled(name, codes < 0)
    return ids, codes


def _ids_in_runs(table: Table, name: str) -> tuple[Array, Array]:
    """An agent's rows usually come together, so each run is read once."""
    parts = in_parallel(lambda rows: pc.run_end_encode(plain(table.read(name, rows))).chunks, table.parts)
    runs = [run for part in parts for run in part]
    ids, codes = _distinct_ids(pa.chunked_array([run.values for run in runs]))
    lengths = np.concatenate([np.diff(as_numpy(run.run_ends), prepend=0) for run in runs])
    ends, kind = np.cumsum(lengths), pa.run_end_encoded(pa.int64(), pa.int32())
    # np.repeat is several times slower, and Arrow's own constructor imports pandas.
    coded = pa.Array.from_buffers(kind, ends[-1], [None], children=[as_arrow(ends), as_arrow(codes)])
    return ids, fill(len(coded), np.int32, lambda rows: as_numpy(pc.run_end_decode(coded[rows])))


def _distinct_ids(column: pa.ChunkedArray) -> tuple[Array, Array]:
    if pa.types.is_signed_integer(column.type) and not column.null_count:
        return _integer_ids(column)
    if is_text(column) and not column.null_count:  # the two usual kinds of text, without a pass through Python
        if first_unlike(column, r"^(0|-?[1-9]\d{0,17})$") < 0:
            return _integer_ids(column.cast(pa.int64()))
        if first_unlike(column, r"^[A-Za-z][\w-]*\d[\w-]*$") < 0:
            names = column.unique().sort()
            return np.array(names.to_pylist(), object), to_array(pc.index_in(column, names), np.int32)
    written, codes = encode(column)
    values, padding = _told_apart([str(value).strip() for value in written])
    ids = [value for value in values if value is not None]
    integers = all(isinstance(value, int) and abs(value) < 2**63 for value in ids)
    distinct = sorted(set(ids) if integers else set(map(str, ids)))
    place = {value: position for position, value in enumerate(distinct)}
    position = np.array([-1 if v is None else place[v if integers else str(v)] for v in values], np.int32)
    found = np.array(distinct, np.int64 if integers else object)
    if padding:
        padded = found.view(PaddedIds)
        padded.written, found = padding, padded
    return found, take(position, codes)


def _told_apart(written: list[str]) -> tuple[list[int | str | None], dict[str, str]]:
    """Each spelling's id, and the leading zeros that were dropped. They stay where they alone tell two ids apart."""
    values = [by_value(text) for text in written]
    names = [text if _PADDED.fullmatch(text) else str(value) for text, value in zip(written, values, strict=True)]
    spellings = Counter(value for value, _ in set(zip(values, names, strict=True)))
    ids = [name if spellings[value] > 1 else value for value, name in zip(values, names, strict=True)]
    return ids, {str(each): name for each, name in zip(ids, names, strict=True) if str(each) != name}


def _integer_ids(column: pa.ChunkedArray) -> tuple[Array, Array]:
    lowest, highest = pc.min_max(column).as_py().values()
    if highest - lowest > 4 * len(column):
        ordered = np.sort(values := to_array(column, np.int64))
        ids = ordered[run_starts(ordered)]
        return ids, locate(ids, values)

    def offsets(chunk: pa.Array) -> Array:
        return np.subtract(as_numpy(chunk), lowest, dtype=np.int64)

    used = np.zeros(highest - lowest + 1, bool)  # dense ids: a look-up beats a sort and a search
    in_parallel(lambda rows: used.put(offsets(column[rows].combine_chunks()), True), blocks(len(column)))
    position = np.cumsum(used, dtype=np.int32) - 1
    return np.flatnonzero(used) + lowest, to_array(column, np.int32, lambda chunk: position.take(offsets(chunk)))


def as_text(ids: Any) -> Array:
    return np.array([str(value) for value in ids], object)


def translate(ids: Array, codes: Array, known: Array) -> Array:
    """Positions among `ids` as positions among `known`; -1 for strangers."""
    if np.array_equal(ids, known):
        return codes
    if ids.dtype.kind == known.dtype.kind == "i":
        found = locate(known, ids)
    else:
        written = getattr(ids, "written", None) or {}
        position = {name: index for index, name in enumerate(as_text(known))}
        found = np.array(
            [position.get(written.get(name, name), position.get(name, -1)) for name in as_text(ids)], np.int32
        )
    return take(np.append(found, np.int32(-1)), codes)
