"""Excel workbooks. Only cells with a value count, however far a sheet's formatting reaches."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from numosim_eval.errors import InputError
from numosim_eval.reading.delimited import text_table
from numosim_eval.reading.headers import HEAD_LINES, find_header
from numosim_eval.reading.names import is_known
from numosim_eval.reading.packing import open_member, open_zip
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import Table, as_arrow_text, check_size
from numosim_eval.reading.text import STEP

LAST_LINE = 2**24  # of the longest sheet that a spreadsheet program makes
Sheet = dict[int, dict[int, str]]  # by line, then by column
_VALUE = rb"[^>]*>(?:<v>|<is><t[^>]*>)[^<]"
_FILLED_COLUMN = re.compile(rb'<c r="([A-Z]+)' + _VALUE)
_FILLED_ROW = re.compile(rb"<row [^>]*><c " + _VALUE)


def read_spreadsheet(source: Source) -> Table:
    import openpyxl  # slow to import, and rarely needed

    _measure_sheets(source)
    sheets = []
    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for worksheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            worksheet.reset_dimensions()
            if cells := _filled_cells(source.name, worksheet.iter_rows(values_only=True)):
                sheets.append(cells)
    if len(sheets := list(filter(_has_known_name, sheets)) or sheets) > 1:
        raise InputError(f"{source.name} has {len(sheets)} sheets that could be the table. Save one sheet a file.")
    sheet = sheets[0] if sheets else {}
    lines, rows = list(sheet), list(sheet.values())
    used = sorted({column for row in rows for column in row})
    skip, names = find_header(source.name, [[row.get(column, "") for column in used] for row in rows[:HEAD_LINES]])
    columns = [as_arrow_text([row.get(column, "") for row in rows[skip:]]) for column in used]
    return text_table(source.name, pa.Table.from_arrays(columns, names), lambda row: lines[skip + row])


def _measure_sheets(source: Source) -> None:
    """Parsing a large sheet takes minutes. A cell that this search misses is still counted when it is parsed."""
    with open_zip(source) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
            rows, columns = 0, set()
            with open_member(archive, name) as sheet:
                while block := sheet.read(STEP):
                    rows += len(_FILLED_ROW.findall(block))
                    columns.update(_FILLED_COLUMN.findall(block))
                    check_size(source.name, rows=rows, columns=len(columns))


def _filled_cells(name: str, rows: Iterable[Sequence[Any]]) -> Sheet:
    sheet: Sheet = {}
    used: set[int] = set()
    for line, cells in enumerate(rows, 1):
        if line > LAST_LINE:
            raise ValueError("a row lies past the end of the sheet")
        if cells and (row := {column: str(cell) for column, cell in enumerate(cells) if cell not in (None, "")}):
            sheet[line] = row
            used.update(row)
            check_size(name, rows=len(sheet), columns=len(used))
    return sheet


def _has_known_name(sheet: Sheet) -> bool:
    return any(is_known(cell) for row in list(sheet.values())[:20] for cell in row.values() if len(cell) < 30)
