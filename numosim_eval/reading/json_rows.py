"""JSON: a row on each line, an array of rows, or one object whose keys are agents.

As in a text table, every value is read as text. So no number loses digits, no time loses its zone, and what is nested
in a cell stays in that cell.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from numosim_eval.errors import InputError
from numosim_eval.reading.names import is_known, role_of, sounds_like_score
from numosim_eval.reading.packing import open_bytes
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import Table, as_arrow_text, check_size
from numosim_eval.reading.text import STEP, beginning, check_row, survey

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_BETWEEN_ROWS = re.compile(r"[\s,]*")
_PLAIN = r'(?:-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|"[^"\\,}\x00-\x1f]*"|true|false|null|NaN|-?Infinity)'
Row = dict[str, Any]


def read_json(source: Source) -> Table:
    head = beginning(source).lstrip()
    is_array = head.startswith("[")
    first: Any = {}
    with suppress(json.JSONDecodeError):  # it is longer than the head, or it will be refused below
        head = head.removeprefix("[").lstrip()
        first, end = _DECODER.raw_decode(head)
        head = head[:end]
    if not isinstance(first, dict):
        raise _not_rows(source.name)
    is_row = is_array or any(map(is_known, first))
    found = survey(source, len(first) if is_row else 1, mark="{", marks_a_row=max(head.count("{"), 1))
    if is_row and not is_array and (data := _uniform_lines(source, head)):
        return Table.of(source.name, data)
    with open_bytes(source) as stream:
        text = io.TextIOWrapper(stream, found.encoding.replace("utf_8", "utf_8_sig"))
        batches = _batches(source.name, text, is_array=is_array)
        # Two batches show whether the file is a single object.
        rows = [*next(batches, []), *next(batches, [])]
        if len(rows) == 1 and not is_array and not any(map(is_known, rows[0])):
            rows = _agents(source.name, rows[0])
        if rows and rows[0] and all(isinstance(value, dict | list) for value in rows[0].values()):
            raise _not_rows(source.name)
        return Table.of(source.name, _columns(source.name, chain([rows], batches), found.rows))


def _uniform_lines(source: Source, first: str) -> pa.Table | None:
    """The quick way. Lines with the same keys and plain values are CSV, with a key at the start of each cell."""
    cells = [re.fullmatch(rf'(\{{? *"([^"\\]*)": *){_PLAIN}\}}?', cell) for cell in first.split(",")]
    leads = {cell[2]: cell[1] for cell in cells if cell}
    if len(leads) < len(cells):
        return None
    row = ",".join(re.escape(lead) + _PLAIN for lead in leads.values())
    empty = [lead + value + end for lead in leads.values() for value in ("null", '""') for end in ("", "}")]
    tables = []
    with open_bytes(source) as stream:
        while block := stream.read(8 * STEP) + stream.readline(STEP):
            ends = pa.py_buffer(np.array([0, len(block)], np.int64))
            text = pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(block)])
            if not pc.match_substring_regex(text, rf"^(?:{row}\}}(?:[\r\n]+|$))+$")[0].as_py():
                return None
            data = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(use_threads=False, column_names=list(leads), block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(quote_char=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(leads, pa.string()), null_values=empty, strings_can_be_null=True
                ),
            )
            values = [pc.binary_replace_slice(data[key], 0, len(lead.encode()), "") for key, lead in leads.items()]
            tables.append(pa.Table.from_arrays([pc.ascii_trim(each, '"}') for each in values], list(leads)))
    return pa.concat_tables(tables)


def _batches(name: str, stream: io.TextIOWrapper, *, is_array: bool) -> Iterator[list[Row]]:
    """The objects in about a megabyte at a time. One that a block cuts in two is tried again with more text."""
    text, position, line = stream.read(STEP), 0, 1
    if is_array:
        position = text.index("[") + 1
    while True:
        rows, fault = [], None
        try:
            while text.startswith("{", position := _BETWEEN_ROWS.match(text, position).end()):  # type: ignore[union-attr]
                row, position = _DECODER.raw_decode(text, position)
                rows.append(row)
        except json.JSONDecodeError as error:
            fault = error
        if rows:
            yield rows
        rest = text[position:]
        check_row(name, len(rest))
        is_cut = fault.msg.startswith("Unterminated") or len(text) - fault.pos < 20 if fault else len(rest) < STEP
        if not is_cut or not (more := stream.read(max(STEP, len(rest)))):
            break
        text, position, line = rest + more, 0, line + text.count("\n", 0, position)
    if fault or rest.strip() != ("]" if is_array else ""):
        line += text.count("\n", 0, fault.pos if fault else position)
        raise InputError(f"{name} is damaged, or is not JSON: it cannot be read on line {line:,}. Export it again.")


def _columns(name: str, batches: Iterator[list[Row]], expected_rows: int) -> pa.Table:
    chunks: dict[str, list[pa.Array]] = {}
    count = 0
    for rows in batches:
        keys = dict.fromkeys(chain(chunks, chain.from_iterable(rows)))
        check_size(name, rows=max(count + len(rows), expected_rows), columns=len(keys))
        for key in keys:
            if key not in chunks:
                chunks[key] = [pa.nulls(count, pa.string())]
            cells = [cell if type(cell := row.get(key, "")) is str else _as_text(cell) for row in rows]
            chunks[key].append(as_arrow_text(cells))
        count += len(rows)
    return pa.Table.from_arrays([pa.chunked_array(column) for column in chunks.values()], list(chunks))


def _as_text(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        return _as_text(value[0])
    if isinstance(value, list | dict):
        return str(value).replace("'", "")
    return "" if value is None else str(value)


def _agents(name: str, by_agent: Row) -> list[Row]:
    """Urban Anomalies lists its anomalous agents as keys, each with a code, or with an object that holds one."""
    codes = [_code(name, agent, value) for agent, value in by_agent.items()]
    # With a zero, a false or a fraction among them, they may be labels or scores, which is not for a reader to say.
    are_types = not any(re.fullmatch(r"false|-?0|-?\d*(\.\d+|\d[eE]).*|-\d+", code.lower()) for code in codes)
    if are_types and all(code in ("", "True") for code in codes):
        return [{"agent_id": agent} for agent in by_agent]
    column = "type" if are_types else "value"
    return [{"agent_id": agent, column: code} for agent, code in zip(by_agent, codes, strict=True)]


def _code(name: str, agent: str, value: Any) -> str:
    if isinstance(value, list):
        raise _not_rows(name)
    if not isinstance(value, dict):
        return _as_text(value)
    by_role = {role_of(key): cell for key, cell in value.items()}
    if by_role.get("agent", agent) != agent or any(map(sounds_like_score, value)):  # rows under their numbers
        raise _not_rows(name)
    label = _as_text(by_role.get("label"))
    return label if label in ("0", "False") else _as_text(by_role.get("type")) or label


def _not_rows(name: str) -> InputError:
    return InputError(
        f"{name} is JSON, but does not have one object for each row. "
        'Export it with: df.to_json("scores.jsonl", orient="records", lines=True)'
    )
