"""NumPy's files, and what Python holds: arrays, Series, DataFrames, dicts, and Arrow or Polars tables."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array
from numosim_eval.errors import InputError
from numosim_eval.reading.column_types import add_range_index, restored
from numosim_eval.reading.names import is_known, sounds_like_score
from numosim_eval.reading.packing import open_bytes, open_zip
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import Table, as_arrow, check_size, distinct_names, pickle_refused

LONGEST_HEADER = 100_000  # enough for a record array with more columns than the limit


def read_npy(source: Source) -> Table:
    def load(_: str) -> Array:
        with open_bytes(source) as file:
            return np.lib.format.read_array(file, allow_pickle=False, max_header_size=LONGEST_HEADER)

    with open_bytes(source) as file:
        outline = _outline(source.name, file)
    return _from_arrays(source.name, {"score": outline}, load)


def read_npz(source: Source) -> Table:
    with open_bytes(source) as file:
        _refuse_pickle(source.name, file)
    outlines = {}
    with open_zip(source) as archive:
        for member in archive.namelist():
            with archive.open(member) as packed:
                outlines[member.removesuffix(".npy")] = _outline(source.name, packed)
    with np.load(source.path, allow_pickle=False, max_header_size=LONGEST_HEADER) as arrays:
        return _from_arrays(source.name, outlines, arrays.__getitem__)


def _refuse_pickle(name: str, file: IO[bytes]) -> None:
    if file.read(1) == b"\x80":  # how a pickle begins
        raise pickle_refused(name)
    file.seek(0)


def _outline(name: str, file: IO[bytes]) -> Array:
    """An array with the shape and type of the saved one, which takes no memory."""
    _refuse_pickle(name, file)
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file, max_header_size=LONGEST_HEADER)
    if dtype.hasobject:
        raise pickle_refused(name)
    check_size(name, bytes_unpacked=dtype.itemsize)
    return np.broadcast_to(np.zeros((), dtype), shape)


def _from_arrays(name: str, outlines: dict[str, Array], load: Callable[[str], Array]) -> Table:
    """Arrays of another shape, such as settings or embeddings saved alongside, are not part of the table."""
    flat = {key: np.atleast_1d(array.squeeze()) for key, array in outlines.items() if array.ndim}
    if any(sounds_like_score(key) and array.ndim == 1 for key, array in flat.items()):
        flat = {key: array for key, array in flat.items() if array.ndim == 1}
    known = {key: array for key, array in flat.items() if is_known(key)} or flat
    shapes = {array.shape for array in known.values()}
    if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
        found = ", ".join(f"{key} {array.shape}" for key, array in known.items())
        raise InputError(f"{name}: the arrays must be flat and equally long, one value a unit; found {found}.")
    wanted = {key: array for key, array in flat.items() if array.shape in shapes}
    check_size(
        name,
        rows=max(map(len, wanted.values()), default=0),
        columns=sum(len(array.dtype.names or [key]) for key, array in wanted.items()),
        bytes_unpacked=sum(array.nbytes for array in wanted.values()),
    )
    columns: dict[str, Array] = {}
    for key in wanted:
        array = load(key).reshape(-1)
        columns |= {field: array[field] for field in array.dtype.names} if array.dtype.names else {key: array}
    return Table.of(name, pa.table({key: _from_numpy(v) for key, v in columns.items() if v.size == len(v)}))


def _from_numpy(values: Array) -> pa.Array:
    values = values.reshape(-1).astype(values.dtype.newbyteorder("="))  # a copy, which the caller cannot change
    if values.dtype.kind in "iuf" and values.itemsize <= 8 and not np.ma.isMaskedArray(values):
        return as_arrow(values)
    if values.dtype.kind in "fc" and values.itemsize > 8:  # text keeps every digit
        values = values.astype(str)
    if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] in ("h", "m"):
        values = values.astype("datetime64[s]")
    return _from_objects(values) if values.dtype.hasobject else pa.array(values)


def _from_objects(values: Any) -> pa.Array:
    """As text, unless they are of one plain kind. Arrow would round mixed numbers, and drop the zones of times."""
    import pandas as pd  # slow to import, and rarely needed

    missing = np.asarray(pd.isna(values)) | np.ma.getmaskarray(values)
    first = values[np.argmin(missing)] if len(values) else None
    if isinstance(first, str | bytes | list | np.ndarray):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values, from_pandas=True)
    return pa.array(list(map(str, values)), pa.string(), mask=missing)


def _from_list(values: Any) -> Any:
    """NumPy and pandas would make floats of a list that mixes them with whole numbers, however large."""
    if isinstance(values, list | tuple) and any(isinstance(v, int) and abs(v) > 2**53 for v in values):
        return np.array(values, object)
    return values


def read_frame(source: Source) -> Table:
    import pandas as pd  # whoever passes a frame has paid for it

    frame = source.frame
    if isinstance(frame, Mapping) and all(map(np.isscalar, frame.values())):
        frame = pd.Series(_from_list(list(frame.values())), list(frame))
    elif isinstance(frame, Mapping):
        frame = pd.DataFrame({name: _from_list(values) for name, values in frame.items()})
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("score" if frame.name is None else frame.name)
    if isinstance(frame, pd.DataFrame):
        return _from_pandas(source.name, frame)
    if getattr(frame, "columns", None) is not None:  # an Arrow or Polars table
        return restored(Table.of(source.name, pa.table(frame)))
    array = frame if np.ma.isMaskedArray(frame) else np.asarray(_from_list(frame))
    return _from_arrays(source.name, {"score": array}, lambda _: array)


def _from_pandas(name: str, frame: Any) -> Table:
    import pandas as pd

    index, is_range = frame.index, isinstance(frame.index, pd.RangeIndex)
    columns = [(str(title), column) for title, column in frame.items()]
    for level, title in enumerate([] if is_range else index.names):
        if title is None or title not in frame.columns:  # set_index(drop=False) leaves it in both
            columns.append(("__index_level_" if title is None else str(title), index.get_level_values(level)))
    names = distinct_names([title for title, _ in columns])
    arrays = dict(zip(names, (column.array for _, column in columns), strict=True))
    geometries = {
        title: {"encoding": "WKB", "crs": values.crs.to_json_dict() if values.crs else None}
        for title, values in arrays.items()
        if values.dtype.name == "geometry"
    }
    table = restored(Table.of(name, pa.table({title: _from_series(values) for title, values in arrays.items()})))
    if geometries:
        active = getattr(frame, "active_geometry_name", None)
        primary = active if active in geometries else next(iter(geometries))
        table.metadata = {b"geo": json.dumps({"primary_column": primary, "columns": geometries}).encode()}
    if is_range:
        add_range_index(table, index.name, range(index.start, index.stop, index.step))
    return table


def _from_series(values: Any) -> pa.Array | pa.ChunkedArray:
    """From a column's pandas array."""
    import pandas as pd

    if values.dtype.name == "geometry":
        import geopandas

        return pa.array(geopandas.GeoSeries(values).to_wkb(), pa.binary())
    if isinstance(values, pd.Categorical):  # Arrow would drop the zone of its categories
        return _from_series(values.categories.array).take(pa.array(values.codes, mask=values.codes < 0))
    if values.dtype.name != "object":
        with suppress(pa.ArrowException, TypeError):  # such as long doubles and sparse columns
            return pa.array(pd.Series(values, copy=False))
    return _from_objects(np.asarray(values).astype(object, copy=False))
