"""Where a table's rows are: from latitude and longitude, projected X and Y, or a geometry."""

import json
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array
from numosim_eval.errors import Choice, InputError
from numosim_eval.reading.table import Table, column_reader, encode, is_text, plain, shorten, to_array
from numosim_eval.reading.values import NUMBER, read_numbers, tidy

NO_MAP = "none"  # the answer of someone who does not know the system
_WAYS = (("latitude", "longitude"), ("geometry",), ("x", "y"))


class CoordinatesError(InputError):
    """Coordinates that cannot be used as a whole. They cost the map, and nothing else."""


def coordinate_columns(columns: dict[str, str]) -> list[str]:
    return next(([columns[role] for role in way] for way in _WAYS if set(way) <= set(columns)), [])


def lacking(columns: dict[str, str]) -> str:
    """Which coordinates a table that has too few is without."""
    for one, other in (("latitude", "longitude"), ("longitude", "latitude")):
        if one in columns:
            return f"a {one} ('{columns[one]}') but no {other} column"
    return "no latitude and longitude columns, and no geometry"


def require_crs(table: Table, columns: dict[str, str], crs: str | None) -> None:
    """Asks for the system of X and Y, without reading them."""
    if crs and crs.lower() != NO_MAP:
        _system(table, crs)
    elif not crs and _are_x_and_y(columns):
        raise _which_system(table, columns)


def read_coordinates(table: Table, columns: dict[str, str], crs: str | None) -> tuple[Array, Array]:
    """Latitude and longitude; NaN where missing or impossible."""
    names, own = coordinate_columns(columns), None
    if len(names) == 1:
        (x, y), own = _points(table, names[0]), _named_system(table, names[0])
    else:
        x, y = (_numbers(table, name) for name in (names if _are_x_and_y(columns) else names[::-1]))
    given = np.isfinite(x) & np.isfinite(y) & ((x != 0) | (y != 0))  # 0, 0 is how many tools write "no position"

    def mostly(flags: Array) -> bool:
        return bool(2 * np.count_nonzero(flags & given) > np.count_nonzero(given))

    is_projected = not own and (_are_x_and_y(columns) or mostly((np.abs(x) > 360) | (np.abs(y) > 180)))
    if is_projected and (not crs or crs.lower() == NO_MAP):
        raise _which_system(table, columns)
    if own or is_projected:
        x, y = _in_degrees(x, y, _system(table, own or crs))
    if mostly((np.abs(y) > 90) & (np.abs(y) <= 180) & (np.abs(x) <= 90)):
        raise swapped(table, f"its latitudes are beyond 90°, such as {y[given & (np.abs(y) > 90)][0]:g}")
    possible = given & (np.abs(y) <= 90) & (np.abs(x) <= 180)
    if is_projected and given.any() and not mostly(possible):
        raise _which_system(table, columns, f"not in {shorten(str(crs))}")
    return np.where(possible, y, np.nan), np.where(possible, x, np.nan)


def swapped(table: Table, evidence: str) -> CoordinatesError:
    return CoordinatesError(f"{table.name}: latitude and longitude look swapped: {evidence}. Swap them in the file.")


def _are_x_and_y(columns: dict[str, str]) -> bool:
    return coordinate_columns(columns) == [columns.get("x"), columns.get("y")]


def _which_system(table: Table, columns: dict[str, str], problem: str = "") -> CoordinatesError:
    names = " and ".join(f"'{name}'" for name in coordinate_columns(columns))
    problem = problem or "in a system that the file does not name"
    return CoordinatesError(
        f"{table.name}: the coordinates in {names} are {problem}. A map needs their CRS, such as EPSG:26916.",
        _CRS_CHOICES,
    )


_CRS_CHOICES = (Choice("Name the system", "crs", ""), Choice("Go on without a map", "crs", NO_MAP))


def _system(table: Table, crs: Any) -> Any:
    from pyproj import CRS  # slow to import
    from pyproj.exceptions import CRSError

    with suppress(CRSError):
        system = CRS.from_user_input(crs)
        if system.is_projected or system.is_geographic:
            return system
    raise CoordinatesError(
        f"{table.name}: '{shorten(str(crs))}' is not a coordinate system. Give one such as EPSG:26916.", _CRS_CHOICES
    )


def _in_degrees(x: Array, y: Array, system: Any) -> tuple[Array, Array]:
    from pyproj import Transformer

    # As lists, a single pair is not taken for two scalars, which NumPy warns about.
    pair = (x, y) if len(x) > 1 else (x.tolist(), y.tolist())
    longitude, latitude = Transformer.from_crs(system, 4326, always_xy=True).transform(*pair)
    return np.asarray(longitude), np.asarray(latitude)


def _named_system(table: Table, name: str) -> Any:
    """From GeoParquet's metadata, where no `crs` means degrees and a null one means unknown."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        return json.loads(table.metadata[b"geo"])["columns"][name].get("crs", "OGC:CRS84")
    return None


@column_reader
def _numbers(table: Table, name: str) -> Array:
    """A cell that is not a number costs its row alone."""
    if not is_text(plain(table.head[name])):
        return read_numbers(table, name)
    with suppress(pa.ArrowInvalid):
        return table.array(name, np.float64, lambda chunk: chunk.cast(pa.float64()))
    text = tidy(plain(table.column(name)))
    numbers = pc.if_else(pc.match_substring_regex(text, NUMBER), pc.replace_substring(text, ",", "."), None)
    return to_array(numbers.cast(pa.float64()), np.float64)


@column_reader
def _points(table: Table, name: str) -> tuple[Array, Array]:
    """From WKT, WKB or GeoArrow's x and y. Any other shape stands at the middle of its bounds."""
    import geopandas  # slow to import

    column = table.column(name)
    if pa.types.is_struct(column.type):
        x, y = (to_array(pc.struct_field(column, axis), np.float64) for axis in "xy")
        return x, y
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    written, codes = encode(column)
    # PostGIS writes SRID=4326; before its text, or WKB as hexadecimal digits.
    shapes = [v.rpartition(";")[2] if isinstance(v, str) else v if isinstance(v, bytes) else None for v in written]
    is_wkt = 2 * sum(isinstance(shape, str) and "(" in shape for shape in shapes) >= sum(map(bool, shapes))
    parse = geopandas.GeoSeries.from_wkt if is_wkt else geopandas.GeoSeries.from_wkb
    with warnings.catch_warnings(action="ignore"):
        west, south, east, north = parse(np.array(shapes, object), on_invalid="ignore").bounds.to_numpy().T
        return ((west + east) / 2)[codes], ((south + north) / 2)[codes]
