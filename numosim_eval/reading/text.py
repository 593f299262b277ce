"""A text file before it is parsed: its first lines, its encoding, and its size, found without holding it."""

import io
from dataclasses import dataclass

import charset_normalizer
import numpy as np

from numosim_eval.errors import InputError
from numosim_eval.reading.packing import open_bytes
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import check_size

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
LONGEST_ROW = 50_000_000  # bytes
STEP = 1 << 20


@dataclass(frozen=True)
class Survey:
    encoding: str
    size: int  # unpacked
    rows: int
    longest: int  # no row has more bytes than this


def beginning(source: Source) -> str:
    """The first few megabytes, up to the end of a line if there is one."""
    with open_bytes(source) as stream:
        data, is_cut = stream.read(4 * STEP), bool(stream.read(1))
    if not data:
        raise InputError(f"{source.name} is empty. Export it again.")
    encoding = _encoding(source.name, data[:STEP], is_cut=len(data) > STEP)
    text = io.TextIOWrapper(io.BytesIO(data), encoding, "ignore").read().removeprefix("\ufeff")
    if "\x00" in text[:10_000]:
        raise _not_text(source.name)
    return text[: text.rfind("\n") + 1] or text if is_cut else text


def survey(source: Source, columns: int, *, skip: int = 0, mark: str = "\n", marks_a_row: int = 1) -> Survey:
    """Rows are counted by a letter that each has. Refuses as soon as the file passes a limit."""
    size = marks = unmarked = longest = 0
    sample, is_plain, last = b"", True, 0
    block = bytearray(STEP)
    with open_bytes(source) as stream:
        while count := stream.readinto(block):
            del block[count:]
            if not size or (is_plain and not block.isascii()):
                sample, is_plain = bytes(block), block.isascii()
            # NumPy is several times quicker than bytes.count.
            found = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(mark)))
            size, marks, last = size + count, marks + found, block[-1]
            unmarked = 0 if found else unmarked + count
            longest = max(longest, unmarked)
            check_size(source.name, bytes_unpacked=size, rows=marks // marks_a_row - skip, columns=columns)
            check_row(source.name, longest)
    unfinished = mark in "\r\n" and last not in b"\r\n"
    encoding = _encoding(source.name, sample, is_cut=size > len(sample))
    return Survey(encoding, size, marks // marks_a_row + unfinished - skip, longest + 2 * STEP)


def line_end(source: Source) -> str:
    """Old Mac programs end lines with a carriage return alone."""
    with open_bytes(source) as stream:
        data = stream.read(STEP)
    return "\r" if data.count(b"\r") > 2 * data.count(b"\n") else "\n"


def check_row(name: str, size: int) -> None:
    if size > LONGEST_ROW:
        raise InputError(
            f"{name} has a row that is over the limit of {LONGEST_ROW:,} bytes. "
            "Leave out its long column, or save it as Parquet."
        )


def _encoding(name: str, sample: bytes, *, is_cut: bool) -> str:
    if is_cut and not sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        sample = sample.strip(bytes(range(128, 256)))  # a block may begin or end inside a letter
    # Numbers are no language to judge by, so the first encoding that decodes the sample wins.
    match = charset_normalizer.from_bytes(sample, steps=1, chunk_size=1, threshold=10, cp_isolation=ENCODINGS).best()
    if match is None:
        raise _not_text(name)
    return match.encoding


def _not_text(name: str) -> InputError:
    return InputError(f"{name} is damaged, or is not text. Save it again as CSV in UTF-8, or as Parquet.")
