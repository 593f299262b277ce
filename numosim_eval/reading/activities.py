"""What is done at a place: NUMOSIM's codes, or another dataset's own words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array
from numosim_eval.reading.names import squeeze
from numosim_eval.reading.table import Table, as_arrow_text, column_reader, encode, is_text, plain, shorten
from numosim_eval.reading.values import by_value
from numosim_eval.release import ACTIVITIES

_ALIKE = {"apartment": "Home", "residence": "Home", "workplace": "Work", "office": "Work", "restaurant": "EatOut"}
_CODES = {squeeze(name): code for code, name in enumerate(ACTIVITIES)}
_CODES |= {word: ACTIVITIES.index(name) for word, name in _ALIKE.items()}


class Activities:
    """One list of codes for all of a dataset's files. A word for one of NUMOSIM's activities takes its code."""

    def __init__(self) -> None:
        self._codes = dict(_CODES)
        self._words: dict[int, dict[str, str]] = {}  # by code, as the files spell them

    @property
    def names(self) -> tuple[str, ...]:
        names = dict(enumerate(ACTIVITIES)) | {code: " or ".join(each.values()) for code, each in self._words.items()}
        return tuple(names.values())

    def read(self, table: Table, name: str) -> Array:
        """Each row's code, or -1."""
        values, rows = _first_values(table, name)
        codes = np.full(len(values), -1, np.int32)
        counts = np.bincount(rows, minlength=len(values))
        # The commonest come first, since a breakdown has room for only so many.
        for each in sorted(range(len(values)), key=lambda each: (-counts[each], str(values[each]))):
            codes[each] = self._code(values[each], is_numosim=squeeze(name) == "acttypes")
        return codes[rows]

    def _code(self, value: int | str | None, *, is_numosim: bool) -> int:
        if value is None or (is_numosim and isinstance(value, int) and value < len(ACTIVITIES)):
            return max(value, -1) if isinstance(value, int) else -1
        word = f"code {value}" if isinstance(value, int) else shorten(value, 40)
        key = word if isinstance(value, int) else squeeze(word)
        code = self._codes.setdefault(key, len(ACTIVITIES) + len(self._codes) - len(_CODES))
        self._words.setdefault(code, {}).setdefault(key, word)
        return code


@column_reader
def _first_values(table: Table, name: str) -> tuple[list[int | str | None], Array]:
    """Of a list of activities, the first counts."""
    column = plain(table.column(name))
    if pa.types.is_nested(column.type):
        firsts = [str(cell[0]) if cell and isinstance(cell, list) else "" for cell in column.to_pylist()]
        column = pa.chunked_array([as_arrow_text(firsts)])
    elif is_text(column) and squeeze(name) == "acttypes":
        column = pc.struct_field(pc.extract_regex(column, r"(?P<code>\d+)"), "code")
    values, rows = encode(column)
    return [by_value(value) for value in values], rows
