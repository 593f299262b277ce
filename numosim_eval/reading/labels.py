"""Which rows are anomalous, however a label column spells it."""

from typing import Any

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array
from numosim_eval.errors import Choice, option
from numosim_eval.reading.table import Table, column_reader, encode, plain, shorten, to_array
from numosim_eval.reading.values import by_value

_TRUTH: dict[str, int | str] = {"true": 1, "yes": 1, "false": 0, "no": 0}


@column_reader
def read_labels(table: Table, name: str, positive: str | None) -> Array:
    column = plain(table.column(name))
    if pa.types.is_boolean(column.type) and not column.null_count and positive is None:
        return to_array(column, bool)
    if pa.types.is_nested(column.type):
        raise table.bad_cell(name, 0, "which is not a label", "Give 0 or 1 on each row.")
    written, codes = encode(column)
    values = [_label(value) for value in written]
    table.require_filled(name, np.array([value is None for value in values])[codes])
    kinds = list(dict.fromkeys(values))
    is_code = [isinstance(kind, int) and kind >= 0 for kind in kinds]
    if positive is not None and _label(positive) in kinds:
        if len(kinds) > 2:
            raise table.error(
                f"{option('positive')} picks one of two labels, but '{name}' has {len(kinds):,}. Make it 0 or 1."
            )
        return np.array([value == _label(positive) for value in values])[codes]
    if all(is_code) and (0 in kinds or kinds == [1]):
        return np.array([value != 0 for value in values])[codes]
    if len(kinds) == 1 and positive is not None:
        return np.zeros(len(codes), bool)
    shown = [shorten(str(kind), 30) for kind in kinds]
    if len(kinds) <= 2:
        choices = [
            Choice(f"{text} is the anomaly", "positive", str(kind)) for text, kind in zip(shown, kinds, strict=True)
        ]
        choices += [Choice("None is anomalous", "positive", "none")] * (len(kinds) == 1)
        raise table.error(f"the labels in '{name}' are {' and '.join(shown)}. Which marks an anomaly?", choices)
    odd = values.index(kinds[is_code.index(False) if not all(is_code) else 0])
    row = int(np.argmax(codes == odd))
    raise table.error(
        f"'{name}' has {len(kinds):,} different values, such as '{table.cell(name, row)}' on {table.where(row)}. "
        "Labels are 0/1, true/false, yes/no, or 0 against positive codes. Correct them, or say what the column is.",
        [Choice("It is the score", "column", f"score={name}"), Choice("It is not the label", "column", "label=none")],
    )


def _label(written: Any) -> int | str | None:
    value = by_value(written)
    return _TRUTH.get(value.lower(), value.lower()) if isinstance(value, str) else value
