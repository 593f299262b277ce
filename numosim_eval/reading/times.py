"""Times from a column: typed, epoch, ISO, US or European. What cannot be told apart gives several readings."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array
from numosim_eval.model.clock import DAY, HOUR, MINUTE, SECOND, Clock, named_clock, observed_clock, parse_offset
from numosim_eval.reading.table import Table, as_numpy, column_reader, encode, is_text, plain, to_array
from numosim_eval.reading.values import NUMBER, first_unlike, read_numbers, tidy

NO_TIME = np.iinfo(np.int64).min
FIX = "Write times as ISO dates, such as 2024-01-29 08:30:00-08:00."
_ZONE = r"(?:z|utc|gmt)|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?"
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.+?)(?:(?:t|, *| +)(?P<hour>\d\d?):(?P<minute>\d\d)"
    rf"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s*(?P<half>[ap]m)? *(?P<zone>{_ZONE})?)?$"
)
_NAMED_MONTHS = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]
_DAY_ORDERS = (["%Y %m %d", "%Y%m%d", *_NAMED_MONTHS], ["%m %d %Y", "%m %d %y"], ["%d %m %Y", "%d %m %y"], ["%y %m %d"])


@dataclass(eq=False)
class Times:
    values: Array  # instants if the times have a zone, else wall times; NO_TIME where empty
    find_clock: Callable[[], Clock] | None = None

    @property
    def has_zone(self) -> bool:
        return self.find_clock is not None

    @cached_property
    def clock(self) -> Clock:
        return self.find_clock() if self.find_clock else named_clock("UTC")


@column_reader
def read_times(table: Table, name: str, *, allow_empty: bool = False, day_column: str | None = None) -> list[Times]:
    """One reading, or two if day and month could be either way round. `day_column` completes bare times of day."""
    kind = plain(table.head[name]).type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        zone = getattr(kind, "tz", None)
        readings = [Times(table.array(name, np.int64, _microseconds), (lambda: named_clock(zone)) if zone else None)]
    elif not is_text(column := plain(table.column(name))) or _begins_with_numbers(column):
        readings = _from_numbers(table, name, column)
    else:
        if day_column and first_unlike(column[:1], r"^\s*\d\d?:\d\d") < 0:
            days = pc.replace_substring(plain(table.column(day_column)).cast(pa.string()), " 00:00:00", "")
            column = pc.binary_join_element_wise(days, column.cast(pa.string()), " ")
        readings = _from_iso(column) or _from_text(table, name, tidy(column))
    if not allow_empty and readings[0].values.min() == NO_TIME:
        table.require_filled(name, readings[0].values == NO_TIME)
    return readings


def _begins_with_numbers(text: pa.ChunkedArray) -> bool:
    first = text[:1000].drop_null()
    return len(first) > 0 and first_unlike(tidy(first), NUMBER) < 0


def _microseconds(times: pa.Array, kind: pa.DataType | None = None) -> Array:
    times = times.cast(kind) if kind else times
    in_nanoseconds = getattr(times.type, "unit", "") == "ns"
    if not in_nanoseconds:
        times = times.cast(pa.timestamp("us", getattr(times.type, "tz", None)))
    ticks = as_numpy(times.view(pa.int64()).fill_null(NO_TIME) if times.null_count else times.view(pa.int64()))
    if in_nanoseconds:
        return np.where(ticks == NO_TIME, ticks, ticks // 1000) if times.null_count else ticks // 1000
    return ticks


def _from_numbers(table: Table, name: str, column: pa.ChunkedArray) -> list[Times]:
    try:
        whole = to_array(column.cast(pa.int64()).fill_null(NO_TIME), np.int64)
        empty, fraction = whole == NO_TIME, np.zeros(1)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        numbers = read_numbers(table, name)
        empty = ~(np.abs(numbers) < 2**63)
        fraction, floors = np.modf(np.where(empty, 0, numbers))
        whole = floors.astype(np.int64)
    if empty.all():
        return [Times(np.full(len(whole), NO_TIME))]
    lowest, highest = whole[~empty].min(), whole[~empty].max()
    if lowest >= 19000101 and highest <= 21001231 and not fraction.any():
        return _from_text(table, name, pa.chunked_array([pa.array(whole, mask=empty).cast(pa.string())]))
    if lowest >= 20_000 and highest <= 80_000:
        raise table.bad_cell(name, int(np.argmin(empty)), "which looks like a spreadsheet's day number", FIX)
    # Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a date before the year 5000.
    tick = next((tick for tick in (SECOND, 1000, 1) if highest < 10**17 // tick), None)
    values = whole * tick + np.round(fraction * tick).astype(np.int64) if tick else whole // 1000
    return [Times(np.where(empty, NO_TIME, values), lambda: named_clock("UTC"))]


def _from_iso(column: pa.ChunkedArray) -> list[Times]:
    """The quick way, for a column that is all ISO."""
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            column[:100].cast(pa.timestamp("us", zone))
            instants = to_array(column, np.int64, partial(_microseconds, kind=pa.timestamp("us", zone)))
            return [Times(instants, (lambda: _written_clock(column, instants)) if zone else None)]  # noqa: B023
    return []


def _written_clock(column: pa.ChunkedArray, instants: Array) -> Clock:
    endings, codes = encode(pc.utf8_slice_codeunits(column, -6))
    zones = [re.search(r"[+-][\d:]+$", ending or "") for ending in endings]
    given = instants != NO_TIME
    offsets = np.array([parse_offset(zone[0] if zone else "Z") or 0 for zone in zones])[codes]
    return observed_clock(instants[given], offsets[given]) if given.any() else named_clock("UTC")


def _from_text(table: Table, name: str, text: pa.ChunkedArray) -> list[Times]:
    encoded = pc.replace_substring_regex(text, r"[\x{a0}\x{202f}]", " ").dictionary_encode("encode")
    distinct, rows = encoded.chunks[-1].dictionary, to_array(encoded, np.int32, lambda chunk: chunk.indices)
    empty = np.asarray(distinct.is_null())
    parts = pc.extract_regex(distinct.fill_null("0"), _PARTS)

    def number(part: str) -> Array:
        digits = parts.field(part)
        digits = pc.utf8_slice_codeunits(pc.utf8_rpad(digits, 6, "0"), 0, 6) if part == "fraction" else digits
        return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()))

    def refuse(bad: Array, problem: str) -> None:
        if (bad := bad & ~empty).any():
            raise table.bad_cell(name, int(np.argmax(bad[rows])), problem, FIX)

    hour, minute, second, half = number("hour"), number("minute"), number("second"), np.asarray(parts.field("half"))
    refuse((hour > np.where(half == "", 24, 12)) | (minute > 59) | (second > 60), "which is not a time")
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    time_of_day = hour * HOUR + minute * MINUTE + second * SECOND + number("fraction")

    zones, zone_codes = encode(pa.chunked_array([parts.field("zone")]))
    offset = np.array([parse_offset(zone) or 0 for zone in zones])[zone_codes]
    zoned = np.array([bool(zone) for zone in zones])[zone_codes]

    days, day_codes = encode(pa.chunked_array([parts.field("day")]))
    if len(days) > 100_000:
        refuse(~empty, "which is not a date or time")
    orders = [np.array([_day_number(day, formats) for day in days])[day_codes] for formats in _DAY_ORDERS]
    fewest_faults = min(orders, key=lambda numbers: np.count_nonzero(numbers == NO_TIME))
    refuse(fewest_faults == NO_TIME, "which is not a date or time written like the other rows")
    refuse(~zoned & zoned.any(), "with no zone, though other rows have one")
    readings: list[Times] = []
    for numbers in (numbers for numbers in orders if (numbers != NO_TIME)[~empty].all()):
        values = np.where(empty, NO_TIME, numbers * DAY + time_of_day - offset)
        clock = observed_clock(values[~empty], offset[~empty]) if zoned.any() else None
        if not any(np.array_equal(values[rows], reading.values) for reading in readings):
            readings.append(Times(values[rows], _constant(clock) if clock else None))
    return readings


def _constant(clock: Clock) -> Callable[[], Clock]:
    return lambda: clock


def _day_number(written: str, formats: list[str]) -> int:
    """Dots mean day first, and a two-digit year comes first only with hyphens."""
    if ("." in written and formats[0].startswith("%m")) or ("-" not in written and formats[0].startswith("%y")):
        return NO_TIME
    words = " ".join(written.translate(str.maketrans("-/.,", "    ")).split())
    for pattern in formats:
        with suppress(ValueError):
            return (datetime.strptime(words, pattern).date() - date(1970, 1, 1)).days
    return NO_TIME
