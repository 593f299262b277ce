"""One reader for each file format. Sizes are checked before the data is read, and nothing is ever unpickled."""

import io
import json
import re
import warnings
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Mapping
from itertools import accumulate, islice, pairwise
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from numosim_eval.arrays import BLOCK, Array
from numosim_eval.errors import InputError, option
from numosim_eval.reading.delimited import HEAD_LINES, find_header, read_delimited, survey, text_table
from numosim_eval.reading.names import is_known
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import HEAD_ROWS, INDEX, Table, check_size, damage_reported, distinct_names

PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")


def read_table(source: Source) -> Table:
    source.require_unchanged()
    with damage_reported(source.name):
        table = _with_range_index(_read_file(source) if source.frame is None else _read_frame(source))
    if not table.rows or not table.names:
        raise InputError(f"{source.name} is empty: it has no rows. Export it again.")
    return table


def _read_file(source: Source) -> Table:
    if not source.path.is_file():
        raise InputError(
            f"{source.name} is a folder, not a file. Name the score file; a dataset goes in {option('data')}."
        )
    size = source.path.stat().st_size
    if not size:
        raise InputError(f"{source.name} is empty. Export it again.")
    check_size(source.name, bytes=size)
    suffix = PurePath(source.format_name.removesuffix(".gz")).suffix
    if suffix in PICKLES:
        raise _pickle_refused(source.name)
    if suffix not in READERS:
        raise InputError(f"{source.name} is not a kind of file that can be read. Use one of: {', '.join(SUFFIXES)}.")
    return READERS[suffix](source)


def _pickle_refused(name: str) -> InputError:
    return InputError(
        f"{name} holds a pickle, which could run code when opened, so it is never read. "
        'Export the table with: df.to_parquet("scores.parquet")'
    )


def _read_parquet(source: Source) -> Table:
    with pq.ParquetFile(source.path) as file:
        metadata, schema = file.metadata, file.schema_arrow
        groups = range(metadata.num_row_groups)
        unpacked = sum(metadata.row_group(group).total_byte_size for group in groups)
        check_size(source.name, rows=metadata.num_rows, columns=len(schema), bytes_unpacked=unpacked)
        first = next(file.iter_batches(HEAD_ROWS), None)
    names = distinct_names(schema.names)
    ends = list(accumulate(metadata.row_group(group).num_rows for group in groups))
    cuts = sorted({0, *{end // BLOCK: end for end in ends}.values()})  # small row groups are read several at a time

    def read(name: str, rows: slice) -> pa.ChunkedArray:
        position = names.index(name)
        written = schema.names[position]
        source.require_unchanged()
        with damage_reported(source.name), pq.ParquetFile(source.path, metadata=metadata, pre_buffer=False) as file:
            alike = file.read_row_groups(
                groups[bisect_left(ends, rows.start + 1) : bisect_left(ends, rows.stop) + 1],
                [written],
                use_threads=False,
            )
        return alike.column(schema.names[:position].count(written))

    head = pa.Table.from_batches([first] if first else [], schema).rename_columns(names)
    return Table(source.name, head, [slice(*pair) for pair in pairwise(cuts)], read, metadata=schema.metadata or {})


def _read_feather(source: Source) -> Table:
    with pa.OSFile(str(source.path)) as file:
        reader = pa.ipc.open_file(file)
        check_size(source.name, rows=reader.count_rows(), columns=len(reader.schema))
        batches, unpacked = [], 0
        for position in range(reader.num_record_batches):  # the format does not state its unpacked size
            batches.append(reader.get_batch(position))
            check_size(source.name, bytes_unpacked=(unpacked := unpacked + batches[-1].nbytes))
    return Table.of(source.name, pa.Table.from_batches(batches, reader.schema))


def _read_json_lines(source: Source) -> Table:
    stream, encoding, lines = survey(source)
    with stream:
        text = pa.transcoding_input_stream(stream, encoding.replace("utf_8", "utf_8_sig"), "utf8").read_buffer()
    head = io.StringIO(text[: 1 << 20].to_pybytes().decode(errors="ignore"))
    try:
        records = [json.loads(line) for line in islice(head, HEAD_LINES) if line.strip()]
    except json.JSONDecodeError:
        records = []
    if not records or not all(map(_is_record, records)):
        raise InputError(
            f"{source.name} is damaged, or is not JSON Lines, which has one row on each line. "
            'Export it with: df.to_json("scores.jsonl", orient="records", lines=True)'
        )
    # Text stays text: left to itself, Arrow turns times into UTC and forgets that they had a zone.
    texts = {key: pa.string() for record in records for key, value in record.items() if isinstance(value, str)}
    check_size(source.name, rows=lines, columns=max(map(len, records), default=0))
    options = pyarrow.json.ParseOptions(explicit_schema=pa.schema(texts))
    return Table.of(source.name, pyarrow.json.read_json(pa.BufferReader(text), parse_options=options))


def _is_record(line: object) -> bool:
    return isinstance(line, dict) and not all(isinstance(value, dict | list) for value in line.values())


def _read_spreadsheet(source: Source) -> Table:
    import openpyxl  # slow to import, and rarely needed

    _check_archive(source)
    sheets = []
    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows: list[list[str]] = []
            for cells in sheet.iter_rows(values_only=True):
                rows.append(["" if cell is None else str(cell) for cell in cells])
                check_size(source.name, rows=len(rows), columns=len(cells))
            sheets += [rows] if any(map(any, rows)) else []
    named = [rows for rows in sheets if any(is_known(cell) for row in rows[:20] for cell in row if len(cell) < 30)]
    if len(sheets := named or sheets) > 1:
        raise InputError(f"{source.name} has {len(sheets)} sheets that could be the table. Save one sheet a file.")
    width = max((len(row) for rows in sheets for row in rows), default=0)
    rows = [row + [""] * (width - len(row)) for rows in sheets for row in rows]
    skip, names = find_header(source.name, rows[:HEAD_LINES])
    columns = [pa.array([row[position] or None for row in rows[skip:]], pa.string()) for position in range(width)]
    return text_table(source.name, pa.table(columns, names), skip)


def _check_archive(source: Source) -> None:
    with zipfile.ZipFile(source.path) as archive:
        check_size(source.name, bytes_unpacked=sum(member.file_size for member in archive.infolist()))


def _read_numpy(source: Source) -> Table:
    with source.path.open("rb") as file:
        if file.read(1) == b"\x80":  # how a pickle begins
            raise _pickle_refused(source.name)
    try:
        if source.format_name.endswith(".npy"):
            return _from_arrays(source.name, {"score": np.load(source.path, mmap_mode="r", allow_pickle=False)})
        _check_archive(source)
        with np.load(source.path, allow_pickle=False) as archive:
            return _from_arrays(source.name, dict(archive))
    except ValueError as error:
        raise _pickle_refused(source.name) if re.search("Object arrays|Python objects", str(error)) else error from None


def _from_arrays(name: str, arrays: dict[str, Array]) -> Table:
    """Arrays of unknown name and another length, such as settings saved alongside, are not part of the table."""
    arrays = {key: np.atleast_1d(array.squeeze()) for key, array in arrays.items() if array.ndim}
    known = {key: array for key, array in arrays.items() if is_known(key)} or arrays
    if len({len(array) for array in known.values()}) > 1 or any(array.ndim > 1 for array in known.values()):
        shapes = ", ".join(f"{key} {array.shape}" for key, array in known.items())
        raise InputError(f"{name}: the arrays must be flat and equally long, one value a unit; found {shapes}.")
    shapes_of_columns = {array.shape for array in known.values()}
    columns: dict[str, Array] = {}
    for key, array in arrays.items():
        if array.shape in shapes_of_columns:
            check_size(name, rows=len(array), columns=len(array.dtype.names or arrays))
            columns |= {field: array[field] for field in array.dtype.names} if array.dtype.names else {key: array}
    native = {key: np.array(values, values.dtype.newbyteorder("=")) for key, values in columns.items()}
    return Table.of(name, pa.table(native))


def _read_frame(source: Source) -> Table:
    import pandas as pd  # slow to import, and whoever passes a frame has paid for it

    frame = source.frame
    if isinstance(frame, Mapping):
        frame = pd.Series(frame) if all(map(np.isscalar, frame.values())) else pd.DataFrame(frame)
    if isinstance(frame, np.ma.MaskedArray):
        frame = np.ma.filled(frame.astype(float), np.nan)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("score" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        if getattr(frame, "columns", None) is not None:  # an Arrow or Polars table
            return Table.of(source.name, pa.table(frame))
        return _from_arrays(source.name, {"score": np.asarray(frame)})
    frame = frame.set_axis(distinct_names([str(name) for name in frame.columns]), axis=1)
    if set(frame.index.names) <= set(frame.columns):  # set_index(drop=False)
        frame = frame.reset_index(drop=True)
    mixed = {name: "str" for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)}
    return Table.of(source.name, pa.Table.from_pandas(frame.astype(mixed)))


def _with_range_index(table: Table) -> Table:
    """pandas stores an evenly spaced index as a note, not as a column, even when it holds the agent ids."""
    for index in json.loads(table.metadata.get(b"pandas", b"{}")).get("index_columns", []):
        if isinstance(index, dict) and (index["name"] or (index["start"], index["step"]) != (0, 1)):
            name, values = str(index["name"] or INDEX), range(index["start"], index["stop"], index["step"])
            if len(values) == table.rows and name not in table.names:
                _add_column(table, name, pa.chunked_array([np.arange(values.start, values.stop, values.step)]))
    return table


def _add_column(table: Table, name: str, values: pa.ChunkedArray) -> None:
    read = table.read
    table.read = lambda wanted, rows: values[rows] if wanted == name else read(wanted, rows)
    table.head = table.head.add_column(0, name, values[: len(table.head)])


READERS: dict[str, Callable[[Source], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ""), read_delimited),
    **dict.fromkeys((".parquet", ".pq"), _read_parquet),
    **dict.fromkeys((".feather", ".arrow"), _read_feather),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json_lines),
    ".xlsx": _read_spreadsheet,
    **dict.fromkeys((".npy", ".npz"), _read_numpy),
}
SUFFIXES = [suffix for suffix in READERS if suffix]
