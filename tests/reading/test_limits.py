"""Small files that would unpack past a limit are refused in little memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from numosim_eval import InputError
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import LIMITS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

# The cap also counts what allocators merely reserve, so it is loose, and the peak in use is checked too.
CAPPED = """
import re, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
from numosim_eval import InputError
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
try:
    print(read_table(Source.of(sys.argv[1])).rows, "rows")
except InputError as error:
    print(error)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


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
    "returns.csv.gz": (lambda path: repeated(path, b"score\r", b"1\r", 201_000_000), "limit of 200,000,000 rows"),
    "one_line.csv.gz": (lambda path: repeated(path, b"score,note\n1,", b"a", 10**9), "limit of 50,000,000 bytes"),
    "commas.csv.gz": (lambda path: repeated(path, b"score", b",a", 10**9), "limit of 500 columns"),
    "array.json.gz": (lambda path: repeated(path, b"[", b'{"a":1},', 201_000_000), "limit of 200,000,000 rows"),
    "keys.jsonl": (lambda path: varying_keys(path, lambda number: {f"k{number}": 1}), "limit of 500 columns"),
    "nested.jsonl": (lambda path: varying_keys(path, lambda number: {"more": {f"k{number}": 1}}), "50000 rows"),
    "long.npz": (long_npz, "limit of 200,000,000 rows"),
    "long.zip": (zip_of_long_text, "limit of 200,000,000 rows"),
    "long.arrows": (
        lambda path: arrow(path, pa.ipc.new_stream, pa.record_batch({"score": np.zeros(10**7, "f4")}), 21),
        "limit of 200,000,000 rows",
    ),
    "packed.feather": (one_batch_of_long_cells, "limit of 8,000,000,000 bytes unpacked"),
    "parts": (parts, "limit of 200,000,000 rows"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_answer_comes_within_half_a_gigabyte(tmp_path, name):
    write, answer = FILES[name]
    write(tmp_path / name)
    run = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / name], capture_output=True, text=True, check=False)
    assert answer in run.stdout, run.stderr
    assert int(run.stdout.split()[-1]) < 500_000


def test_a_gzip_is_too_large_only_by_its_real_size(tmp_path, monkeypatch):
    noise = "".join(f"{score}\n" for score in np.random.default_rng(0).random(10_000))
    text = ("score\n" + "0.5\n" * 600_000 + noise).encode()  # its start packs far better than its end
    (path := tmp_path / "run.csv.gz").write_bytes(gzip.compress(text))
    monkeypatch.setitem(LIMITS, "bytes unpacked", len(text))
    assert read_table(Source.of(path)).rows == 610_000
    monkeypatch.setitem(LIMITS, "bytes unpacked", len(text) - 1)
    with pytest.raises(InputError, match="too large"):
        read_table(Source.of(path))
