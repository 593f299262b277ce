"""What pandas and geopandas keep beside a column rather than in it: an index, a zone, a period, a geometry."""

import json
import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.model.clock import MINUTE, offset_text
from numosim_eval.reading.table import INDEX, Table, as_arrow, distinct_names

# A period is a count of these since 1970. pandas has had two names for most.
_PERIOD_UNITS = {"D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s", "ms": "ms", "us": "us"}


def restored(table: Table) -> Table:
    """With plain types only. Doing it to a saved copy of the result changes nothing."""
    notes = json.loads(table.metadata.get(b"pandas", b"{}"))
    geometries = json.loads(table.metadata.get(b"geo", b"{}")).get("columns", {})
    zones = {
        distinct_names([str(column.get("field_name") or column["name"])])[0]: zone
        for column in notes.get("columns", [])
        if (zone := (column.get("metadata") or {}).get("timezone"))
    }
    # Other writers may carry pandas' notes over to times that were made local since.
    in_utc = ("UTC", None) if notes.get("creator", {}).get("library") == "fastparquet" else ("UTC",)
    for field in table.head.schema:
        if frequency := _frequency(field):
            table.convert(field.name, partial(_period_starts, frequency=frequency))
        elif isinstance(field.type, pa.BaseExtensionType):
            table.convert(field.name, _storage)
        elif pa.types.is_dictionary(field.type) and pa.types.is_string_view(field.type.value_type):
            kind = pa.dictionary(field.type.index_type, pa.string())  # Arrow cannot decode Polars' categories
            table.convert(field.name, partial(pa.ChunkedArray.cast, target_type=kind))
        elif pa.types.is_timestamp(field.type) and field.type.tz in in_utc and field.name in zones:
            kind = pa.timestamp(field.type.unit, _zone_name(zones[field.name]))
            table.convert(field.name, partial(pa.ChunkedArray.cast, target_type=kind))
        if field.name in geometries and pa.types.is_struct(table.head[field.name].type):
            table.convert(field.name, _points_as_text)
    for index in notes.get("index_columns", []):
        if isinstance(index, dict):
            add_range_index(table, index["name"], range(index["start"], index["stop"], index["step"]))
    return table


def add_range_index(table: Table, name: object, values: range) -> None:
    """pandas stores an evenly spaced index as a note, not as a column, even when it holds the agent ids."""

    def read(rows: slice) -> pa.ChunkedArray:
        some = values[rows]
        return pa.chunked_array([as_arrow(np.arange(some.start, some.stop, some.step))])

    column = str(name or INDEX)
    if (name or (values.start, values.step) != (0, 1)) and len(values) == table.rows and column not in table.names:
        table.put(0, column, read)


def _zone_name(written: str) -> str:
    if fixed := re.fullmatch(r"pytz\.FixedOffset\((-?\d+)\)", written):
        return offset_text(int(fixed[1]) * MINUTE)
    return re.sub(r"^UTC(?=[+-])|^.*zoneinfo/|'\)$", "", written)


def _frequency(field: pa.Field) -> str | None:
    """A period is a type of its own once pandas has taught it to Arrow, and until then a note on integers."""
    if getattr(field.type, "extension_name", "") == "pandas.period":
        return str(field.type.freq)
    notes = field.metadata or {}
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    return None


def _storage(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not isinstance(column.type, pa.BaseExtensionType):
        return column
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def _period_starts(column: pa.ChunkedArray, frequency: str) -> pa.ChunkedArray:
    """A period longer than a day becomes words, so that a week or a month is never judged as its first day."""
    counts, unit = _storage(column), _PERIOD_UNITS.get(re.sub(r"^\d+(?!\d|D)", "", frequency))
    if unit is None:
        return pc.binary_join_element_wise(f"period[{frequency}]", counts.cast(pa.string()), " ")
    if unit == "D":
        return counts.cast(pa.int32()).cast(pa.date32())
    ticks = np.timedelta64(1, unit) // np.timedelta64(1, "us")  # type: ignore[call-overload]
    return pc.multiply_checked(counts, int(ticks)).cast(pa.timestamp("us"))


def _points_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """GeoParquet may hold points as x and y."""
    x, y = (pc.struct_field(column, axis).cast(pa.string()) for axis in "xy")
    return pc.binary_join_element_wise("POINT (", x, " ", y, ")", "")
