"""How long a file past a limit takes to refuse, and in how much memory: scored alone, and added to a project."""

import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from zlib_ng import gzip_ng

from benchmarks.inputs import scratch
from benchmarks.measure import Row, process, seconds
from tests.driver import COMMAND
from tests.oversized import FILES

PIECE = 1_000_000  # rows
PIECES = 201


def _text(*, is_noisy: bool) -> bytes:
    """Rows of 38 bytes, so that the limit on rows is reached only just before that on bytes."""
    scores = np.random.default_rng(0).random(PIECE) * is_noisy
    return "".join(f"{row // 85:06},1704067200,{score:.17f}\n" for row, score in enumerate(scores)).encode()


def _repeated(path: Path, pack: Callable[[bytes], bytes] = bytes) -> None:
    piece = pack(_text(is_noisy=True))
    with path.open("wb") as file:
        file.writelines([pack(b"agent_id,start,score\n"), *[piece] * PIECES])


def _new_zip(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


def _zipped_text(path: Path) -> None:
    with _new_zip(path) as archive, archive.open("run.csv", "w", force_zip64=True) as file:
        file.writelines([b"agent_id,start,score\n", *[_text(is_noisy=False)] * PIECES])


def _zipped_parquet(path: Path) -> None:
    piece, inner = pa.table({"score": np.zeros(PIECE)}), path.with_suffix(".parquet")
    with pq.ParquetWriter(inner, piece.schema, compression="none", use_dictionary=False) as writer:
        for _ in range(PIECES):
            writer.write_table(piece)
    with _new_zip(path) as archive:
        archive.write(inner, inner.name)


WRITERS = {name: write for name, (write, answer) in FILES.items() if "limit" in answer} | {
    "parquet.zip": _zipped_parquet,
    "text.zip": _zipped_text,
    "noise.csv": _repeated,
    "noise.csv.gz": partial(_repeated, pack=gzip_ng.compress),
}


def _write(path: Path) -> None:
    WRITERS[path.name](path)


def rows() -> Iterator[Row]:
    for name in WRITERS:
        with scratch() as folder:
            with ProcessPoolExecutor(1) as writer:  # a child's peak memory starts from its parent's
                writer.submit(_write, path := folder / name).result()
            size = sum(each.stat().st_size for each in (path, *path.rglob("*")))
            commands = (["score", path], ["add", path, "--project", folder / "project"])
            runs = [process(COMMAND, *words, repeats=1, exit_code=2) for words in commands]
        took, memory = max(run.seconds for run in runs), max(run.gigabytes for run in runs)
        measured = f"{seconds(took)}, {memory:.2f} GB"
        yield Row(f"`{name}`, {size / 1e6:,.1f} MB", measured, "5 s, 0.5 GB", took < 5 and memory < 0.5)
