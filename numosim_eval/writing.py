"""Files that we write: whole or not at all, and safe to open in a spreadsheet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from numosim_eval import release
from numosim_eval.arrays import Array
from numosim_eval.errors import InputError
from numosim_eval.files import whole_file
from numosim_eval.model.clock import SECOND, offset_text
from numosim_eval.model.units import Days, Units

KEY_COLUMNS = {"staypoint": "start_datetime", "trip": "departure", "point": "timestamp"}


@contextmanager
def output_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Like `whole_file`, but never over an input or a dataset's file."""
    given = {each.resolve() for each in inputs}
    if path.name in release.FILES.values() or path.resolve() in given or path.suffix == ".sqlite":
        raise InputError(f"{path} is one of the input files, or has a dataset file's name. Choose another name.")
    try:
        with whole_file(path) as draft:
            yield draft
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose a file in a folder that exists."
        ) from None


def key_table(units: Units, which: Array | slice = slice(None)) -> pa.Table:
    """The keys that name units in a score file, on the dataset's clock."""
    dataset = units.dataset
    ids = pa.array(dataset.ids).take(units.agent[which])
    columns = {"agent_id": ids} if dataset.has_agents else {"row": pc.add(ids, 1)}
    if isinstance(units, Days):
        columns["date"] = pa.array(units.day[which], pa.date32())
    elif (time := units.time(which)) is not None:
        offsets = dataset.clock.offsets
        zone = None if not dataset.clock.has_zone else offset_text(offsets[0]) if len(offsets) == 1 else "UTC"
        whole_seconds = not (time % SECOND).any()
        times = pa.array(time, pa.timestamp("us", zone))
        columns[KEY_COLUMNS[units.level]] = times.cast(pa.timestamp("s", zone)) if whole_seconds else times
    return pa.table(columns)


def template(units: Units) -> pa.Table:
    return key_table(units).append_column("score", pa.array(np.full(len(units), np.nan), from_pandas=True))


def csv_bytes(table: pa.Table) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(text: pa.ChunkedArray) -> pa.ChunkedArray:
        is_number = pc.match_substring_regex(text, r"^[-+]?(\d+[.,]?\d*([eE][-+]?\d+)?|inf)$")
        return pc.if_else(is_number, text, pc.replace_substring_regex(text, r"^(\s*[-=+@]|[\t\r])", r"'\1"))

    def written(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_temporal(column.type):
            return column
        if pa.types.is_nested(column.type):
            column = pa.chunked_array([[str(value) for value in column.to_pylist()]], pa.string())
        return inert(column.cast(pa.string()))

    sink = pa.BufferOutputStream()
    names = inert(pa.array(table.column_names)).to_pylist()
    pyarrow.csv.write_csv(pa.table([written(column) for column in table.columns], names), sink)
    return sink.getvalue().to_pybytes()


def frame_csv(frame: Any) -> bytes:
    """A DataFrame, at full precision."""
    return csv_bytes(pa.Table.from_pandas(frame, preserve_index=False))


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, use_dictionary=["agent_id"])
    return sink.getvalue().to_pybytes()
