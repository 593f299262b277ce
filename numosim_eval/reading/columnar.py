"""Parquet, alone or as a folder of parts, and Arrow. Their sizes are in their metadata, so limits come first."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from numosim_eval.arrays import BLOCK
from numosim_eval.errors import InputError, option
from numosim_eval.reading.arrow_sizes import batch_sizes
from numosim_eval.reading.column_types import restored
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import (
    HEAD_ROWS,
    INDEX,
    Table,
    as_arrow,
    as_arrow_text,
    check_size,
    damage_reported,
    distinct_names,
    joined,
    shorten,
)

PARQUET = (".parquet", ".pq", ".geoparquet")


def read_arrow(source: Source) -> Table:
    with pa.OSFile(str(source.path)) as file:
        is_stream = file.read_at(6, 0) != b"ARROW1"
        file.seek(0)
        reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
        rows = unpacked = 0
        for batch_rows, batch_bytes in batch_sizes(source.path, is_stream=is_stream):
            rows, unpacked = rows + batch_rows, unpacked + batch_bytes
            check_size(source.name, rows=rows, columns=len(reader.schema), bytes_unpacked=unpacked)
        return restored(Table.of(source.name, reader.read_all()))


def _unpacked_size(metadata: pq.FileMetaData) -> int:
    return sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))


def read_parquet(source: Source, head_rows: int = HEAD_ROWS) -> Table:
    with pq.ParquetFile(source.path) as file:
        metadata, schema = file.metadata, file.schema_arrow
        check_size(source.name, rows=metadata.num_rows, columns=len(schema), bytes_unpacked=_unpacked_size(metadata))
        first = next(file.iter_batches(head_rows), None) if head_rows else None
    names, groups = distinct_names(schema.names), range(metadata.num_row_groups)
    ends = list(accumulate(metadata.row_group(group).num_rows for group in groups))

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
    return restored(Table(source.name, head, _runs(ends), read, metadata=schema.metadata or {}))


def _runs(ends: list[int]) -> list[slice]:
    """Small pieces are read several at a time."""
    return [slice(*pair) for pair in pairwise(sorted({0, *{end // BLOCK: end for end in ends}.values()}))]


def read_parquet_folder(source: Source) -> Table:
    tables = _read_parts(source)
    if not tables:
        return Table.of(source.name, pa.table({}))
    schema = _common_schema(source.name, tables)
    starts = [0, *accumulate(table.rows for table in tables)]
    check_size(source.name, rows=starts[-1], columns=len(schema))
    pieces = [(table, rows) for table in tables for rows in table.parts]
    ends = list(accumulate(rows.stop - rows.start for _, rows in pieces))

    def read(name: str, rows: slice) -> pa.ChunkedArray:
        wanted = pieces[bisect_right(ends, rows.start) : bisect_right(ends, rows.stop)]
        return joined([table.read(name, piece).cast(schema.field(name).type) for table, piece in wanted])

    heads = [table.head.select(schema.names).cast(schema) for table in tables if len(table.head)]
    metadata = {key: value for key, value in tables[0].metadata.items() if key != b"pandas"}  # that was of one part
    return Table(source.name, pa.concat_tables(heads)[:HEAD_ROWS], _runs(ends), read, metadata=metadata)


def _read_parts(source: Source) -> list[Table]:
    """Those with rows, in the order of their names, with part-2 before part-10."""
    paths = [path.relative_to(source.path) for path in source.path.rglob("*") if path.suffix.lower() in PARQUET]
    paths = [path for path in paths if not any(map(_is_bookkeeping, path.parts)) and (source.path / path).is_file()]
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()))
    if not paths:
        raise InputError(
            f"{source.name} is a folder with no Parquet parts in it. Name the file; a dataset goes in {option('data')}."
        )
    parts = {path: Source(f"{source.name}/{path.as_posix()}", source.path / path) for path in paths}
    total: Counter[str] = Counter()
    for part in parts.values():
        part.require_unchanged()
        with damage_reported(part.name):
            metadata = pq.read_metadata(part.path)
        total.update(rows=metadata.num_rows, bytes=part.path.stat().st_size, bytes_unpacked=_unpacked_size(metadata))
        check_size(source.name, columns=len(metadata.schema.to_arrow_schema()), **total)
    tables, head_rows = [], HEAD_ROWS
    for path, part in parts.items():
        with damage_reported(part.name):
            table = read_parquet(part, head_rows)
        if table.rows:
            _add_partition_keys(table, path)
            tables.append(table)
            head_rows = max(head_rows - table.rows, 0)
    return tables


def _is_bookkeeping(name: str) -> bool:
    """Such as Spark's _temporary."""
    return name.startswith((".", "_")) and "=" not in name


def _add_partition_keys(table: Table, path: Path) -> None:
    """A folder named `agent_id=7` stands for a column that its parts leave out."""
    for key, equals, written in (unquote(folder).partition("=") for folder in path.parent.parts):
        if equals and key not in table.names:
            _add_constant(table, key, "" if written == "__HIVE_DEFAULT_PARTITION__" else written)


def _add_constant(table: Table, name: str, text: str) -> None:
    value = as_arrow_text([text])[0]
    table.put(len(table.names), name, lambda rows: pa.chunked_array([pa.repeat(value, rows.stop - rows.start)]))


def _common_schema(name: str, tables: list[Table]) -> pa.Schema:
    if any(INDEX in table.names for table in tables):  # the first piece of a frame has the index that goes unsaid
        for table in (table for table in tables if INDEX not in table.names):
            table.put(0, INDEX, lambda rows: pa.chunked_array([as_arrow(np.arange(rows.start, rows.stop))]))
    try:
        schema = pa.unify_schemas([table.head.schema for table in tables], promote_options="permissive")
        odd = [(table, column) for table in tables for column in schema.names if column not in table.names]
        if not odd:
            return schema
        difference = f"{odd[0][0].name} has no '{odd[0][1]}'"
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        difference = str(error)
    raise InputError(
        f"{name} is a folder whose files are not the parts of one table ({shorten(difference, 160)}). "
        f"Name one file; a dataset goes in {option('data')}."
    )
