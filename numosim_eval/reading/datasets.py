"""Labels: from a folder in the release's layout, a labelled table, or a list of the anomalous agents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array, blocks, in_parallel, is_sorted, pack, take
from numosim_eval.errors import Choice, InputError, option
from numosim_eval.model.clock import AS_WRITTEN, Clock, named_clock
from numosim_eval.model.dataset import Dataset
from numosim_eval.reading.context import FileContext
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.labels import read_labels
from numosim_eval.reading.layouts import Parts, require_labels
from numosim_eval.reading.names import is_id, is_summary
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import Roles, assign_roles, fitting, listing, parse_assignment
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import INDEX, Table
from numosim_eval.reading.times import FIX, NO_TIME, read_times
from numosim_eval.reading.values import as_text, read_ids, translate


@dataclass(frozen=True, eq=False)
class AgentList:
    """The anomalous agents alone. Score files supply the normal ones."""

    name: str
    parts: Parts
    ids: Array
    answers: Mapping[str, Any] = field(default_factory=dict)

    def with_agents(self, scored: Iterable[Array]) -> Dataset:
        ids = all_agents([self.ids, *scored])
        anomalous = np.zeros(len(ids), bool)
        anomalous[translate(self.ids, np.arange(len(self.ids)), ids)] = True
        note = (
            f"The population is {len(ids):,} agents: those listed, and those of the files that came with the list. "
            "A list of alerts alone would hide normal agents."
        )
        agent = np.arange(len(ids), dtype=np.int32)
        dataset = Dataset(self.name, "agent", ids, agent, anomalous, note=note, answers=self.answers)
        return with_context(dataset, self.parts)


def all_agents(lists: Sequence[Array]) -> Array:
    as_numbers = all(ids.dtype.kind == "i" for ids in lists)
    ids = np.unique(np.concatenate(lists if as_numbers else [as_text(ids) for ids in lists]))
    return ids[~_summaries(ids)]


def with_context(dataset: Dataset, parts: Parts) -> Dataset:
    """Reads nothing. A project calls this on a dataset whose other fields come from its cache."""
    return replace(dataset, context=FileContext(dataset, parts))


def open_dataset(name: str, parts: Parts, options: ReadOptions) -> Dataset | AgentList:
    """A score file's options apply only where the labels need them: the result's `answers` are those that did."""
    require_labels(name, parts)
    for source in parts.values():
        source.require_unchanged()
    table = read_table(parts["labels"])
    try:
        return _labels_from(name, parts, table, ReadOptions())
    except InputError:
        if not options.given():
            raise
    answers = tuple(each for each in fitting(options.column, table) if parse_assignment(each)[0] != "score")
    return _labels_from(name, parts, table, ReadOptions(answers, positive=options.positive))


def check_part(role: str, source: Source, dataset: Dataset | None, options: ReadOptions) -> None:
    """Refuse a part that is damaged, lacks its role's columns, or is of no use to this dataset."""
    read_table(source)


def _labels_from(name: str, parts: Parts, table: Table, options: ReadOptions) -> Dataset | AgentList:
    roles = assign_roles(table, options.column)
    columns = roles.columns
    if len(named := [column for column in table.names if column != INDEX]) == 1 and not columns:
        columns[_role_of_lone_column(table, named[0])] = named[0]
    if "label" in columns and ("agent" in columns or len(named) == 1):
        return labelled_dataset(name, parts, table, roles, options)
    if "agent" in columns and not {"start", "date", "departure"} & set(columns):
        if "label" not in roles.settled:
            _ask_about_unnamed_labels(table, [column for column in named if column != columns["agent"]])
        return AgentList(name, parts, _read_agents(table, columns["agent"])[0], options.given())
    raise table.error(
        f"labels need an agent column and a label column, or just the anomalous agents; found: {listing(table.names)}. "
        f"In the release they are in {release.LABELLED}, not {release.TRUTH}."
    )


def _role_of_lone_column(table: Table, name: str) -> str:
    ids = read_ids(table, name)[0]
    if len(ids) < table.rows and len(ids) <= 2:
        return "label"
    if table.line_of and len(table.names) == 1:
        first = name if ids.dtype.kind != "i" else table.cell(name, 0)
        if first == name or (first, table.line_of(0)) == ("0", 1):  # 0 is pandas' header for an unnamed Series
            raise table.error(f"its first line, '{first}', may be a header or an agent. Make the first line: agent_id")
    return "agent"


def _ask_about_unnamed_labels(table: Table, names: list[str]) -> None:
    """Taken for a list, a labelled table would make every agent in it anomalous."""
    for name in (name for name in names if not is_id(name)):
        try:
            anomalous = read_labels(table, name, None)
        except InputError:
            continue
        if anomalous.any() and not anomalous.all():
            raise table.error(
                f"'{name}' may be the label, or every agent listed may be anomalous. Which is it?",
                [Choice("The label", "column", f"label={name}"), Choice("All are anomalous", "column", "label=none")],
            )


def _read_agents(table: Table, name: str) -> tuple[Array, Array]:
    ids, agent = read_ids(table, name)
    if (summaries := _summaries(ids)).any():
        raise table.bad_cell(name, int(np.argmax(summaries[agent])), "which is not an agent", "Remove that row.")
    return ids, agent


def _summaries(ids: Array) -> Array:
    return np.zeros(len(ids), bool) if ids.dtype.kind == "i" else np.array([is_summary(text) for text in ids], bool)


def labelled_dataset(
    name: str, parts: Parts, table: Table, roles: Roles, options: ReadOptions, scores: Sequence[Array] = ()
) -> Dataset:
    """`scores` only order rows that are otherwise identical, so that no number depends on the order of the file."""
    columns = roles.columns
    anomalous = read_labels(table, columns["label"], options.positive)
    if "agent" not in columns:
        rows = np.arange(table.rows, dtype=np.int32)
        dataset = Dataset(name, "row", rows, rows, anomalous, has_agents=False)
    elif "start" in columns and options.unit in (None, "staypoint"):
        ids, agent = _read_agents(table, columns["agent"])
        start, end, clock = _stay_times(table, columns, options.timezone)
        order = _time_order(agent, start, [*scores, anomalous, end])
        agent, anomalous, start, end = (v if order is None else take(v, order) for v in (agent, anomalous, start, end))
        dataset = Dataset(name, "staypoint", ids, agent, anomalous, start, end, clock, order)
    else:
        ids, agent = _read_agents(table, columns["agent"])
        level = options.unit if options.unit in ("point", "trip", "day") else "row"
        level = "agent" if len(ids) == table.rows and options.unit in (None, "agent") else level
        order = np.argsort(agent, kind="stable")
        dataset = Dataset(name, level or "row", ids, agent[order], anomalous[order], file_rows=order)
    if options.unit not in (None, dataset.level):
        raise table.error(
            f"{option('unit', options.unit)} does not fit its keys, which name a {dataset.level}. Leave it out."
        )
    simulated = release.SIMULATED_KEY in table.metadata
    return with_context(replace(dataset, simulated=simulated, answers=options.given()), parts)


def _stay_times(table: Table, columns: dict[str, str], timezone: str | None) -> tuple[Array, Array, Clock]:
    starts = read_times(table, columns["start"], day_column=columns.get("date"))
    ends = read_times(table, columns["end"], allow_empty=True) if "end" in columns else starts
    if len(starts) > 1 and len(ends) > 1:
        raise table.bad_cell(columns["start"], 0, "and day and month could be either way round", FIX)
    # One column that can be read only one way settles the other.
    pairs = [(start, end) for start in starts for end in ends]
    start, end = pairs[0] if len(pairs) == 1 else min(pairs, key=lambda p: np.median(np.abs(p[1].values - p[0].values)))
    if start.has_zone != end.has_zone and end.values.max() != NO_TIME:
        raise table.error(f"only one of '{columns['start']}' and '{columns['end']}' has a time zone. {FIX}")
    named = named_clock(timezone) if timezone and timezone.lower() != "local" else None
    first, last = start.values, end.values
    if last.min() == NO_TIME:
        last = np.where(last == NO_TIME, first, last)
    if start.has_zone:
        return first, last, named or start.clock
    return (named.instants(first), named.instants(last), named) if named else (first, last, AS_WRITTEN)


def _time_order(agent: Array, start: Array, tie_breakers: list[Array]) -> Array | None:
    """By agent, start, then the last tie-breaker first; None if the rows are in that order already."""

    def rises(block: slice) -> bool:
        before, after = block, slice(block.start + 1, block.stop + 1)
        return bool(((agent[after] != agent[before]) | (start[after] > start[before])).all())

    if is_sorted(agent) and all(in_parallel(rises, blocks(len(agent) - 1))):
        return None
    (key,) = pack((agent, start))
    order = np.argsort(key, kind="stable" if is_sorted(agent) else None).astype(np.int32)
    key = take(key, order)
    repeats = np.flatnonzero(key[1:] == key[:-1])
    tied = np.union1d(repeats, repeats + 1)
    rows = order[tied]
    order[tied] = rows[np.lexsort([rows, *(values[rows] for values in tie_breakers), key[tied]])]
    return order
