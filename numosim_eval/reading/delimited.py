"""Text tables and spreadsheets. Every cell is read as text: a column's role decides its type, never a sample."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from numosim_eval.errors import InputError
from numosim_eval.reading.names import is_known
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import INDEX, Table, check_size, first_true, shorten

SEPARATORS = "\t;|, "
NO_SEPARATOR = "\x1f"
HEAD_LINES = 200
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PADDING = r"(?m)^(?:# )? *| +(?= |\r?$)"  # of aligned columns, and the mark before np.savetxt's header
_VALUE = re.compile(r"\s*([-+−]?[.,]?\d[\d\s.,:/eET+Z-]*|[-+]?inf|nan?|true|false)\s*", re.IGNORECASE)


def survey(source: Source) -> tuple[pa.NativeFile, str, int]:
    """Unpack a text file within the limits, without holding it. Gives a fresh stream, its encoding and its lines."""
    compression = "gzip" if source.format_name.endswith(".gz") else None
    size, lines, sample, unfinished = 0, 0, b"", False
    with pa.input_stream(str(source.path), compression) as stream:
        while block := stream.read(1 << 20):
            if not size or (sample.isascii() and not block.isascii()):
                sample = block
            size, lines, unfinished = size + len(block), lines + _line_ends(block), not block.endswith(b"\n")
            check_size(source.name, bytes_unpacked=size, rows=lines)
    if not size:
        raise InputError(f"{source.name} is empty. Export the scores again.")
    if size > len(sample) and not sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        sample = sample[sample.find(b"\n") + 1 : sample.rfind(b"\n")]  # a block may begin or end inside a letter
    # Numbers are no language to judge by, so the first encoding that decodes the sample wins.
    match = charset_normalizer.from_bytes(sample, steps=1, chunk_size=1, threshold=10, cp_isolation=ENCODINGS).best()
    if match is None:
        raise InputError(f"{source.name} is damaged, or is not text. Save it again as CSV in UTF-8, or as Parquet.")
    return pa.input_stream(str(source.path), compression), match.encoding, lines + unfinished


def _line_ends(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # several times quicker than bytes.count


def read_delimited(source: Source) -> Table:
    stream, encoding, line_count = survey(source)
    with stream:
        utf8 = stream if encoding == "utf_8" else pa.transcoding_input_stream(stream, encoding, "utf8")
        # With no size given, Arrow grows its buffer by copying; a plain file's size is known.
        text = utf8.read_buffer(utf8.size() if utf8.seekable() else None)
    head = io.StringIO(text[: 1 << 20].to_pybytes().decode("utf-8-sig", "ignore"), newline=None)
    lines = list(islice(head, HEAD_LINES))
    if "\x00" in "".join(lines):
        raise InputError(f"{source.name} is damaged, or is not text. Save it again as CSV in UTF-8, or as Parquet.")
    separator, rows = _split(lines)
    unpadded = list(csv.reader((re.sub(_PADDING, "", line) for line in lines), delimiter=" "))
    if _fit(unpadded) > _fit(rows):
        copy = pa.BufferOutputStream()
        copy.write(re.sub(_PADDING.encode(), b"", text.to_pybytes()))
        separator, rows, text = " ", unpadded, copy.getvalue()
    skip, names = find_header(source.name, rows)
    check_size(source.name, rows=line_count, columns=len(names))
    data = _parse(source.name, text, separator, skip, len(names))
    table = text_table(source.name, data.rename_columns(names), skip)
    if skip + len(data) < line_count:
        _refuse_swallowed_rows(table, separator)
    return table


def _parse(name: str, text: pa.Buffer, separator: str, skip: int, width: int) -> pa.Table:
    """Arrow's threads get no Python object: one that lets go of it while Python exits aborts the process."""
    positions = [str(position) for position in range(width)]
    ragged: list[str] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(separator + " \t\x1a"):
            ragged.append(row.text)
        return "error" if ragged else "skip"

    def read(handler: Callable[[pyarrow.csv.InvalidRow], str] | None) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                use_threads=not handler, skip_rows=skip, column_names=positions, block_size=8 << 20
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=handler),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=width > 1,  # alone on its line, "" is how pandas writes no score
            ),
        )

    with suppress(pa.ArrowInvalid):
        return read(None)
    try:
        return read(on_ragged)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{name}: the line '{shorten(ragged[0])}' does not have the header's {width} columns. "
            "The file may be cut short, or a value holds the separator. Mend or remove that line."
        ) from None


def _refuse_swallowed_rows(table: Table, separator: str) -> None:
    """A quote that is never closed takes the rows after it into its cell."""
    whole_row = rf"\n([^{separator}\n]*[{separator}]){{{len(table.names) - 1}}}"
    for name in table.names:
        if (row := first_true(pc.match_substring_regex(table.column(name), whole_row))) >= 0:
            raise table.error(f"a quote on {table.where(row)}, in '{name}', is not closed. Close or remove it.")


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    splits = [(separator, list(csv.reader(lines, delimiter=separator))) for separator in SEPARATORS]
    best = max(splits, key=lambda split: _fit(split[1]))
    return best if _fit(best[1])[1] else (NO_SEPARATOR, list(csv.reader(lines, delimiter=NO_SEPARATOR)))


def _fit(rows: list[list[str]]) -> tuple[bool, int]:
    """How like a table these rows are: whether a header has a name that we know, and how many are equally wide."""
    width = _usual_width(rows)
    header = _header_row(rows, width)
    if width < 2 or header is None:
        return False, 0
    filled = [row for row in rows[header:] if "".join(row).strip()]
    regular = sum(len(row) == width for row in filled)
    return (any(map(is_known, rows[header])), regular) if 2 * regular >= len(filled) else (False, 0)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = Counter(len(row) for row in reversed(rows) if "".join(row).strip())
    return widths.most_common(1)[0][0] if widths else 0


def _header_row(rows: Sequence[Sequence[str]], width: int) -> int | None:
    """The full-width row with most names that we know; else the last before the values. Rows above are a title."""
    full = [i for i, row in enumerate(rows) if "".join(row).strip() and len(row) in (width, width - 1)]
    ends_in_separator = all(not rows[i][-1] for i in full if len(rows[i]) == width)
    full = [i for i in full if len(rows[i]) == width or (ends_in_separator and width > 2)]
    words = {i for i in full if not any(map(_VALUE.fullmatch, rows[i]))}
    first_values = next((i for i in full if i not in words), len(rows))
    known = {i: sum(map(is_known, rows[i])) for i in full if i <= first_values or (i in words and width > 1)}
    above = [i for i in full if i < first_values]
    if any(known.values()):
        return max(known, key=lambda i: (known[i], i in above, i if i in above else -i))
    if above:
        return above[-1] if first_values < len(rows) else above[0]
    return full[0] if full and list(rows[full[0]][:2]) == ["", "0"] else None  # pandas numbers unnamed columns


def find_header(name: str, rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
    """How many rows come before the values, and the names of the columns."""
    width = _usual_width(rows)
    if not width:
        raise InputError(f"{name} is empty. Export the scores again.")
    header = _header_row(rows, width)
    if header is not None:
        if width == 1:
            _require_lone_column(name, rows[header][0], [row[0] for row in rows[header + 1 :] if any(row)])
        return header + 1, [*rows[header], ""][:width]
    crowded = next((row for row in rows if len(row) > 1 or re.search(r"\S[,;\t| ]", "".join(row).strip())), None)
    if crowded:
        raise InputError(
            f"{name}: no header names the values in '{shorten(','.join(crowded))}'. "
            "Begin the file with a line that has one name for each column, such as: agent_id,score"
        )
    return 0, ["score"]


def _require_lone_column(name: str, header: str, lines: list[str]) -> None:
    if not lines:
        raise InputError(f"{name} is empty below its first line. Export the scores again.")
    names, values = (re.split(f"[{SEPARATORS}]+", line.strip()) for line in (header, lines[0]))
    if sum(map(is_known, names)) > 1 and len(values) > 2:
        raise InputError(
            f"{name}: the header '{shorten(header)}' does not line up with rows such as '{shorten(lines[0])}'. "
            "Save it as CSV, with one name for each column."
        )


def text_table(name: str, data: pa.Table, skipped: int) -> Table:
    """Without empty rows, or unnamed empty columns; rows keep their line numbers."""
    kept = None
    if all(column.null_count for column in data.columns):
        kept = np.flatnonzero(reduce(pc.or_, (column.is_valid() for column in data.columns)))
        data = data.take(kept)
    used = [i for i, column in enumerate(data.column_names) if column.strip() or data[i].null_count < len(data)]
    data = data.select(used)
    if data.column_names[:2] == ["", "0"]:
        data = data.rename_columns([INDEX, "score", *data.column_names[2:]]) if len(used) == 2 else data
    return Table.of(name, data, lambda row: skipped + 1 + int(row if kept is None else kept[row]))
