"""A table with a label on each row, as a dataset. Its keys decide what a row is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array
from numosim_eval.errors import InputError, option
from numosim_eval.model.dataset import Dataset
from numosim_eval.reading.labels import read_labels
from numosim_eval.reading.names import TIME_KEYS, is_summary, sounds_like_score
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.repeats import Order, order_rows
from numosim_eval.reading.roles import (
    Roles,
    unknown_times,
)
from numosim_eval.reading.stays import read_spans
from numosim_eval.reading.table import Table
from numosim_eval.reading.times import read_times
from numosim_eval.reading.values import read_ids


def labelled_dataset(
    name: str, table: Table, roles: Roles, options: ReadOptions, scores: Sequence[Array] = ()
) -> Dataset:
    """`scores` are those of a file that labels itself."""
    columns = roles.columns
    anomalous = read_labels(table, columns["label"], options)
    if "agent" not in columns:
        rows = np.arange(table.rows, dtype=np.int32)
        answers = replace(options, timezone=None).given()
        dataset = Dataset(name, "row", rows, rows, anomalous, has_agents=False, answers=answers)
        dataset = replace(dataset, first_may_be_header=table.first_may_be_header)
    elif "start" in columns and options.unit in (None, "staypoint"):
        dataset = staypoints_of(name, table, roles, anomalous, options, is_own=bool(scores))
    else:
        dataset = _rows_of_agents(name, table, roles, anomalous, options, scores)
    if options.unit not in (None, dataset.level):
        raise table.error(
            f"{option('unit', options.unit)} does not fit its keys, which name a {dataset.level}. Leave it out."
        )
    return replace(dataset, simulated=release.SIMULATED_KEY in table.metadata)


def staypoints_of(
    name: str, table: Table, roles: Roles, anomalous: Array, options: ReadOptions, *, is_own: bool = False
) -> Dataset:
    ids, agent = read_agents(table, roles.columns["agent"])
    spans, zone = read_spans(table, roles.columns), options.timezone
    # Beside a dataset, a zone may be meant for the score files. It never overrides a local one.
    if zone and zone.lower() != "local" and (is_own or spans.clock.is_utc or not spans.clock.has_zone):
        spans = spans.in_zone(zone)
    else:
        options = replace(options, timezone=None)
    # A model's output repeats rows, as a padded batch does. A dataset's own rows are all its stays.
    is_output = is_own or any(map(sounds_like_score, roles.others))
    details = _columns_but(roles, "agent", "start", "end", "date") if is_output else None
    order = order_rows(agent, spans.start, [anomalous, spans.end], table, details)
    return Dataset(
        name,
        "staypoint",
        ids,
        order.of(agent),
        order.of(anomalous),
        start=order.of(spans.start),
        end=order.of(spans.end),
        clock=spans.clock,
        file_rows=order.rows,
        merged=order.merged,
        has_ends=spans.has_ends,
        simulated=release.SIMULATED_KEY in table.metadata,
        note=" ".join([*spans.notes, *order.notes]),
        answers=options.given(),
    )


def _rows_of_agents(
    name: str, table: Table, roles: Roles, anomalous: Array, options: ReadOptions, scores: Sequence[Array]
) -> Dataset:
    ids, agent = read_agents(table, roles.columns["agent"])
    order = _keyed_order(table, roles, agent, options.unit, scores) if scores and options.unit != "row" else None
    order = order or Order(np.argsort(agent, kind="stable"))
    agent, notes = order.of(agent), list(order.notes)
    level = options.unit if options.unit in ("point", "trip", "day") else "row"
    level = "agent" if len(ids) == len(agent) and options.unit in (None, "agent") else level
    if level == "row" and not options.unit and (times := unknown_times(table, roles)):
        notes.append(f"'{times[0]}' was not recognised as a time, so there are no trips or days. Name it start_time.")
    return Dataset(
        name,
        level or "row",
        ids,
        agent,
        order.of(anomalous),
        file_rows=order.rows,
        merged=order.merged,
        note=" ".join(notes),
        answers=replace(options, timezone=None).given(),
    )


def _keyed_order(table: Table, roles: Roles, agent: Array, unit: str | None, scores: Sequence[Array]) -> Order | None:
    """With repeats merged, if the rows have a key: a time, or an agent whose rows are all one."""
    columns = roles.columns
    if role := next((role for role in TIME_KEYS if role in columns), None):
        try:
            time = read_times(table, columns[role], day_column=columns.get("date") if role != "date" else None)[0]
        except InputError:  # nothing else needs these times
            return None
        return order_rows(agent, time.values, [], table, _columns_but(roles, "agent", role))
    one_row = np.empty(agent.max() + 1, np.int64)
    one_row[agent] = np.arange(len(agent))
    if unit is None and not all(np.array_equal(each, each[one_row][agent], equal_nan=True) for each in scores):
        return None
    order = order_rows(agent, np.zeros(len(agent), np.int64), [], table, _columns_but(roles, "agent"))
    return order if unit in (None, "agent") and len(order.of(agent)) == len(one_row) else None


def _columns_but(roles: Roles, *compared_already: str) -> list[str]:
    return [name for role, name in roles.columns.items() if role not in compared_already]


def read_agents(table: Table, name: str) -> tuple[Array, Array]:
    ids, agent = read_ids(table, name)
    if (summaries := summaries_among(ids)).any():
        raise table.bad_cell(name, int(np.argmax(summaries[agent])), "which is not an agent", "Remove that row.")
    return ids, agent


def summaries_among(ids: Array) -> Array:
    return np.zeros(len(ids), bool) if ids.dtype.kind == "i" else np.array([is_summary(text) for text in ids], bool)
