"""Small files that would unpack past a limit: how each is written, and what reading it must say."""

import gzip
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.utils import get_column_letter


def repeated(path, start, row, count):
    """A gzip may be many joined together, so one piece is packed once."""
    each = 2**23 // len(row)
    path.write_bytes(gzip.compress(start) + gzip.compress(row * each) * (count // each + 1))


def wide(path, columns, rows):
    header = ",".join(["score", *(f"c{number}" for number in range(columns - 1))])
    repeated(path, f"{header}\n".encode(), b"0," * (columns - 1) + b"0\n", rows)


def long_npz(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (300_000_000,)})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("score.npy", header.getvalue())  # its values are never reached


def zip_of_long_text(path):
    repeated(inner := path.with_name("run.csv.gz"), b"score\n", b"0.5\n", 201_000_000)
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(inner, inner.name)


def wide_sheet(path):
    """With no stated dimensions, as streaming writers leave it, so that openpyxl would parse it all to find them."""
    Workbook().save(blank := io.BytesIO())
    row = "".join(f'<c r="{get_column_letter(column)}#"><v>1</v></c>' for column in range(1, 601))
    with zipfile.ZipFile(blank) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name in set(parts.namelist()) - {"xl/worksheets/sheet1.xml"}:
            book.writestr(name, parts.read(name))
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>')
            for line in range(1, 10_000):
                sheet.write(f'<row r="#">{row}</row>'.replace("#", str(line)).encode())
            sheet.write(b"</sheetData></worksheet>")


def arrow(path, new, batch, count):
    with new(path, batch.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        for _ in range(count):
            writer.write_batch(batch)


def one_batch_of_long_cells(path):
    cells = pa.Array.from_buffers(pa.binary(1000), 20_000, [None, pa.py_buffer(bytes(20_000_000))])
    arrow(path, pa.ipc.new_file, pa.record_batch([cells] * 401, list(map(str, range(401)))), 1)


def parts(path):
    path.mkdir()
    pq.write_table(pa.table({"score": np.zeros(2_000_000, np.int8)}), first := path / "first.parquet")
    for number in range(100):
        (path / f"{number}.parquet").write_bytes(first.read_bytes())


def varying_keys(path, row):
    path.write_text("".join(json.dumps({"score": 0.5, **row(number)}) + "\n" for number in range(50_000)))


FILES = {
    "wide.csv.gz": (lambda path: wide(path, 600, 2_000_000), "limit of 500 columns"),
    "cells.csv.gz": (lambda path: wide(path, 400, 3_000_000), "limit of 1,000,000,000 cells"),
    "bytes.csv.gz": (
        lambda path: repeated(path, b"score,note\n", b"1," + b"a" * 97 + b"\n", 81_000_000),
        "limit of 8,000,000,000 bytes unpacked",
    ),
    "returns.csv.gz": (lambda path: repeated(path, b"score\r", b"1\r", 201_000_000), "limit of 200,000,000 rows"),
    "one_line.csv.gz": (lambda path: repeated(path, b"score,note\n1,", b"a", 10**9), "limit of 50,000,000 bytes"),
    "commas.csv.gz": (lambda path: repeated(path, b"score", b",a", 10**9), "limit of 500 columns"),
    "array.json.gz": (lambda path: repeated(path, b"[", b'{"a":1},', 201_000_000), "limit of 200,000,000 rows"),
    "keys.jsonl": (lambda path: varying_keys(path, lambda number: {f"k{number}": 1}), "limit of 500 columns"),
    "nested.jsonl": (lambda path: varying_keys(path, lambda number: {"more": {f"k{number}": 1}}), "50000 rows"),
    "wide.xlsx": (wide_sheet, "limit of 500 columns"),
    "long.npz": (long_npz, "limit of 200,000,000 rows"),
    "long.zip": (zip_of_long_text, "limit of 200,000,000 rows"),
    "long.arrows": (
        lambda path: arrow(path, pa.ipc.new_stream, pa.record_batch({"score": np.zeros(10**7, "f4")}), 21),
        "limit of 200,000,000 rows",
    ),
    "packed.feather": (one_batch_of_long_cells, "limit of 8,000,000,000 bytes unpacked"),
    "parts": (parts, "limit of 200,000,000 rows"),
}
