"""Which rows are anomalous, however a label column spells it."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array
from numosim_eval.errors import Choice, InputError, option
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import MOST_CHOICES
from numosim_eval.reading.table import Table, column_reader, encode, plain, shorten, to_array
from numosim_eval.reading.values import NUMBER, by_value

Label = int | str
_TRUTH: dict[str, Label] = {"true": 1, "yes": 1, "false": 0, "no": 0}
_NORMAL = {0, "normal", "regular", "benign", "inlier", "none", "ok"}


@column_reader
def read_labels(table: Table, name: str, options: ReadOptions) -> Array:
    if _is_boolean(table, name) and options.positive is None and options.normal is None:
        column = plain(table.column(name))
        if not column.null_count:
            return to_array(column, bool)
    kinds, codes = _kinds(table, name)
    positive, normal = (None if given is None else _label(given) for given in (options.positive, options.normal))
    if positive in kinds and len(kinds) <= 2:
        return codes == kinds.index(positive)
    if normal in kinds:
        return codes != kinds.index(normal)
    if positive in kinds:
        problem = f"{option('positive')} picks one of two labels, but '{name}' has {len(kinds):,}. Which is normal?"
        raise table.error(problem, _normal_choices(kinds, codes))
    if all(map(_is_code, kinds)) and (0 in kinds or kinds == [1]):
        return np.array([kind != 0 for kind in kinds])[codes]
    if len(kinds) == 1 and positive is not None:
        return np.zeros(len(codes), bool)
    raise _question(table, name, kinds, codes, options.normal or options.positive)


@column_reader
def types_in_labels(table: Table, name: str) -> tuple[Array, Array] | None:
    """Three or more labels are also the anomaly types: their names, and each row's position among them."""
    if _is_boolean(table, name):
        return None
    kinds, codes = _kinds(table, name)
    names, position = np.unique(np.array(kinds, object if all(map(_is_code, kinds)) else str), return_inverse=True)
    return (names.astype(object), position[codes]) if len(kinds) > 2 else None


def may_be_labels(table: Table, name: str) -> bool:
    """Whether a column has a value that stands for normal, beside others."""
    try:
        kinds = set(_kinds(table, name)[0])
    except InputError:
        return False
    is_discrete = not any(isinstance(kind, str) and not _is_word(kind) for kind in kinds)
    return len(kinds) > 1 and is_discrete and (kinds == {-1, 1} or bool(kinds & _NORMAL))


def _is_boolean(table: Table, name: str) -> bool:
    return bool(pa.types.is_boolean(table.head[name].type))


@column_reader
def _kinds(table: Table, name: str) -> tuple[list[Label], Array]:
    """The distinct labels, and each row's position among them."""
    column = plain(table.column(name))
    if pa.types.is_nested(column.type):
        raise table.bad_cell(name, 0, "which is not a label", "Give 0 or 1 on each row.")
    written, codes = encode(column)
    values = [None if value is None else _label(value) for value in written]
    if not any(_is_word(value) and value != "none" for value in values):  # only among words is 'none' one
        values = [None if value == "none" else value for value in values]
    table.require_filled(name, np.array([value is None for value in values])[codes])
    kinds = {kind: position for position, kind in enumerate(dict.fromkeys(v for v in values if v is not None))}
    return list(kinds), np.array([-1 if value is None else kinds[value] for value in values], np.int32)[codes]


def _question(table: Table, name: str, kinds: list[Label], codes: Array, given: str | None) -> InputError:
    wrong = f"no label is '{given}': " if given else ""
    shown = [shorten(str(kind), 30) for kind in kinds[:MOST_CHOICES]]
    if len(kinds) <= 2:
        choices = [
            Choice(f"{text} is the anomaly", "positive", str(kind)) for text, kind in zip(shown, kinds, strict=True)
        ]
        if len(kinds) == 1:
            choices.append(Choice("None is anomalous", "positive", "none"))
        return table.error(f"{wrong}the labels in '{name}' are {' and '.join(shown)}. Which marks an anomaly?", choices)
    odd = next((position for position, kind in enumerate(kinds) if not _is_code(kind)), 0)
    row = int(np.argmax(codes == odd))
    found = f"'{name}' has {len(kinds):,} different values, such as '{table.cell(name, row)}' on {table.where(row)}."
    not_label = Choice("It is not the label", "column", "label=none")
    are_few_codes = len(kinds) <= MOST_CHOICES and all(isinstance(kind, int) for kind in kinds)
    if are_few_codes or any(map(_is_word, kinds)):
        question = "Which is normal? The others are then anomaly types."
        return table.error(f"{wrong}{found} {question}", [*_normal_choices(kinds, codes), not_label])
    return table.error(
        f"{found} Labels are 0/1, true/false, words, or 0 against positive codes. "
        "Correct them, or say what the column is.",
        [Choice("It is the score", "column", f"score={name}"), not_label],
    )


def _normal_choices(kinds: list[Label], codes: Array) -> list[Choice]:
    commonest = [str(kinds[each]) for each in np.argsort(-np.bincount(codes), kind="stable")[:MOST_CHOICES]]
    return [Choice(f"{shorten(kind, 30)} is normal", "normal", kind) for kind in commonest]


def _is_code(label: Label) -> bool:
    return isinstance(label, int) and label >= 0


def _is_word(label: Label | None) -> bool:
    return isinstance(label, str) and not re.match(NUMBER, label)


def _label(written: Any) -> Label | None:
    if str(written).strip().lower() == "none":
        return "none"
    value = by_value(written)
    return _TRUTH.get(value.lower(), value.lower()) if isinstance(value, str) else value
