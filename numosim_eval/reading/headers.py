"""Where the table is in a text file or a sheet: its separator, its header and its first row.

Each separator splits the first lines, and the split most like a table wins. For these lines

    Run 3, seed 0
    agent_id;score
    7;0,5
    8;1

a comma gives rows of 2, 1, 2 and 1 cells, and a semicolon gives 1, 2, 2 and 2. With the semicolon, three rows are
equally wide and the first of them has names that we know. That is the header, and the line above it is a title.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from numosim_eval.errors import InputError
from numosim_eval.reading.names import is_known
from numosim_eval.reading.table import LIMITS, shorten
from numosim_eval.reading.text import LONGEST_ROW

SEPARATORS = "\t;|, "
NO_SEPARATOR = "\x1f"
HEAD_LINES = 200
PADDING = r"(?m)^(?:# )? *| +(?= |\r?$)"  # of aligned columns, and the mark before np.savetxt's header
_VALUE = re.compile(r"\s*([-+−]?[.,]?\d[\d\s.,:/eET+Z-]*|[-+]?inf|nan?|true|false)\s*", re.IGNORECASE)


_NOT_A_NAME = re.compile(rf"[\t;|,]|^#|^{_VALUE.pattern}$", re.IGNORECASE)
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    is_padded: bool
    skip: int  # how many rows come before the values
    names: list[str]
    has_row_names: bool  # in the first column, which the header leaves out


def find_layout(name: str, lines: list[str]) -> Layout:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    unpadded = [re.sub(PADDING, "", line) for line in lines]
    ways = [*((separator, lines) for separator in SEPARATORS), (" ", unpadded)]
    splits = [_split(*way) for way in ways]
    fits = [_fit(rows, has_row_names) for rows, has_row_names in splits]
    best = fits.index(max(fits))
    separator, written = ways[best] if fits[best][1] else (NO_SEPARATOR, lines)
    rows, has_row_names = _split(separator, written)
    if separator == NO_SEPARATOR:
        _refuse_doubtful_commas(name, lines)
    return Layout(separator, written is unpadded, *find_header(name, rows), has_row_names)


def _split(separator: str, lines: list[str]) -> tuple[Rows, bool]:
    """The rows, and whether their header was one name short and has been given an empty one."""
    most = LIMITS["columns"] + 2  # enough to be refused
    rows = [[cell[:1000] for cell in row[:most]] for row in csv.reader(lines, delimiter=separator)]
    width = _usual_width(rows)
    filled = [i for i, row in enumerate(rows) if "".join(row).strip()]
    full = [i for i in filled if len(rows[i]) == width]
    short = [i for i in filled if len(rows[i]) == width - 1 and not any(map(_NOT_A_NAME.search, rows[i]))]
    header = max(short, key=lambda i: (sum(map(is_known, rows[i])), i), default=len(rows))
    body = [i for i in full if i > header]
    if not body or any(is_known(cell) for i in full if i < header for cell in rows[i]):
        return rows, False
    is_quoted = lines[body[0]].startswith('"')
    if not _begins_with_row_names(rows[header], [rows[i] for i in body], separator, is_quoted=is_quoted):
        return rows, False
    rows[header] = ["", *rows[header]]
    return rows, True


def _begins_with_row_names(header: Sequence[str], body: Rows, separator: str, *, is_quoted: bool) -> bool:
    """R's write.table begins each row with a name of its own, and gives that column no header.

    A separator inside a number also makes rows one cell too wide. Under the header `x`:

        "1",9   "2",4   "3",7    row names: no number has a quote in it
        5,0.9   2,0.4   8,0.7    row names: the file has decimal points, so this comma is not one
        1,9     2,4     3,7      row names: they count from 1
        5,9     2,4     5,7      the numbers 5.9, 2.4 and 5.7
    """
    names, cells = [row[0] for row in body], [cell for row in body for cell in row[1:]]
    counts = names == [str(number + 1) for number in range(len(names))]
    if not any(map(_VALUE.fullmatch, body[0])) or len(set(names)) < len(names):
        return False
    if header[-1] and not any(row[-1] for row in body):  # the extra cell may be a separator that ends each row
        return is_quoted and counts
    could_be_decimals = separator == "," and not any("." in cell for cell in cells)
    could_be_thousands = separator == " " and all(re.fullmatch(r"\d{3}([.,]\d+)?", cell) for cell in cells)
    if is_quoted or not (could_be_decimals or could_be_thousands):
        return True
    return counts and not any(re.fullmatch(r"0\d+", cell) for cell in cells)


def _refuse_doubtful_commas(name: str, lines: list[str]) -> None:
    """Scores with a decimal comma soon repeat a whole part, and row names never do."""
    wholes = [found[1] for line in lines[1:] if (found := re.fullmatch(r'(\d+|"[^"]*"),-?\d+\s*', line))]
    is_quoted = any(whole.startswith('"') for whole in wholes)
    if is_quoted or (10 < len(set(wholes)) == len(lines) - 1 and not _VALUE.fullmatch(lines[0])):
        raise InputError(
            f"{name}: '{shorten(lines[-1].strip())}' may be one number, or a row's name and a number. "
            "Give each column a name in the header, and write numbers with a decimal point."
        )


def _fit(rows: Rows, has_row_names: bool) -> tuple[bool, int]:
    """How like a table these rows are: whether a header has a name that we know, and how many are equally wide."""
    width = _usual_width(rows)
    header = _header_row(rows, width)
    if width < 2 or header is None:
        return False, 0
    filled = [row for row in rows[header:] if "".join(row).strip()]
    regular = sum(len(row) == width for row in filled)
    if 2 * regular < len(filled):
        return False, 0
    return any(map(is_known, rows[header])), regular - 1 if has_row_names else regular  # a whole header is better


def _usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in reversed(rows) if "".join(row).strip())
    return widths.most_common(1)[0][0] if widths else 0


def _header_row(rows: Rows, width: int) -> int | None:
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


def find_header(name: str, rows: Rows) -> tuple[int, list[str]]:
    """How many rows come before the values, and the names of the columns."""
    width = _usual_width(rows)
    if not width:
        raise InputError(f"{name} is empty. Export it again.")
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
        raise InputError(f"{name} is empty below its first line. Export it again.")
    names, values = (re.split(f"[{SEPARATORS}]+", line.strip()) for line in (header, lines[0]))
    if sum(map(is_known, names)) > 1 and len(values) > 2:
        raise InputError(
            f"{name}: the header '{shorten(header)}' does not line up with rows such as '{shorten(lines[0])}'. "
            "Save it as CSV, with one name for each column."
        )
