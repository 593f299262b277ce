"""The sizes of an Arrow file's batches, which pyarrow gives only after it has unpacked them.

They are in each batch's header, a FlatBuffer that Arrow's Message.fbs and File.fbs lay out.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa


def batch_sizes(path: Path, *, is_stream: bool) -> Iterator[tuple[int, int]]:
    """The rows and the unpacked bytes of each. A dictionary has bytes but no rows."""
    with pa.memory_map(str(path)) as file:
        for message in pa.ipc.MessageReader.open_stream(file) if is_stream else _listed_messages(file.read_buffer()):
            if message.type == "schema":
                continue
            header, is_dictionary = message.metadata, message.type == "dictionary"
            batch = _follow(header, _field(header, _follow(header, 0), 2))  # Message.header
            if is_dictionary:
                batch = _follow(header, _field(header, batch, 1))  # DictionaryBatch.data
            length = _field(header, batch, 0)  # RecordBatch.length
            rows = _number(header, length, "q") if length and not is_dictionary else 0
            size = message.body.size if message.body else 0
            if _field(header, batch, 3):  # RecordBatch.compression: a buffer begins with its unpacked size, or -1
                buffers = _structs(header, _field(header, batch, 2), "qq")  # RecordBatch.buffers
                size = sum(max(_number(message.body, start, "q"), packed) for start, packed in buffers if packed)
            yield rows, size


def _listed_messages(data: pa.Buffer) -> Iterator[pa.Message]:
    end = data.size - 10  # the footer is followed by its length and "ARROW1"
    footer = _follow(data, end - _number(data, end, "i"))
    for index in (2, 3):  # Footer.dictionaries and Footer.recordBatches
        for start, _, _ in _structs(data, _field(data, footer, index), "qi4xq"):
            yield pa.ipc.read_message(data[start:])


def _number(data: pa.Buffer, position: int, kind: str) -> int:
    return struct.unpack_from(f"<{kind}", data, position)[0]


def _follow(data: pa.Buffer, position: int) -> int:
    return position + _number(data, position, "I")


def _field(data: pa.Buffer, table: int, index: int) -> int:
    """Where a table's field is, or 0 if it is left out."""
    offsets, slot = table - _number(data, table, "i"), 4 + 2 * index
    offset = _number(data, offsets + slot, "H") if slot < _number(data, offsets, "H") else 0
    return table + offset if offset else 0


def _structs(data: pa.Buffer, field: int, layout: str) -> Iterator[tuple[int, ...]]:
    if field:
        start = _follow(data, field)
        size = _number(data, start, "I") * struct.calcsize(f"<{layout}")
        yield from struct.iter_unpack(f"<{layout}", data[start + 4 : start + 4 + size])
