"""Labels: a labelled table, or a list of the anomalous agents with or without their stays."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array
from numosim_eval.cache import Cache
from numosim_eval.errors import Choice, InputError
from numosim_eval.model.dataset import Dataset
from numosim_eval.reading.context import FileContext
from numosim_eval.reading.coordinates import require_crs
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.labelled import labelled_dataset, read_agents, staypoints_of, summaries_among
from numosim_eval.reading.labels import may_be_labels
from numosim_eval.reading.layouts import Parts, require_labels, two_sources_of_labels
from numosim_eval.reading.names import TIME_KEYS, is_id, role_of
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import (
    MOST_CHOICES,
    Roles,
    assign_roles,
    fitting,
    listing,
    parse_assignment,
    time_choices,
    unknown_times,
)
from numosim_eval.reading.table import INDEX, Table
from numosim_eval.reading.values import as_text, read_ids, translate

PLACE_ROLES = ("place", "latitude", "longitude", "x", "y", "geometry", "activity")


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
    return ids[~summaries_among(ids)]


def with_context(dataset: Dataset, parts: Parts, cache: Cache | None = None) -> Dataset:
    """Reads nothing. A project calls this on a dataset whose other fields come from its cache."""
    return replace(dataset, context=FileContext(dataset, parts, cache))


def open_dataset(name: str, parts: Parts, options: ReadOptions) -> Dataset | AgentList:
    """A score file's options apply only where the labels need them: the result's `answers` are those that did."""
    require_labels(name, parts)
    for source in parts.values():
        source.require_unchanged()
    tables = {role: read_table(source) for role, source in parts.items() if role in ("labels", "stays")}
    *attempts, last = _attempts(options, list(tables.values()))
    for attempt in attempts:
        with suppress(InputError):
            return _open(name, parts, tables, attempt)
    return _open(name, parts, tables, last)


def _attempts(options: ReadOptions, tables: list[Table]) -> list[ReadOptions]:
    """From the options that can only add to what the labels say, to all that could be meant for them."""
    fit = {each for table in tables for each in fitting(options.column, table)}
    columns = tuple(each for each in options.column if each in fit and parse_assignment(each)[0] != "score")

    def only_adds(assignment: str) -> bool:
        role, column = parse_assignment(assignment)
        if column.lower() == "none":
            return False
        if role in PLACE_ROLES:
            return role_of(column) in (None, *PLACE_ROLES)
        is_unfilled = not any(role_of(name) == role for table in tables for name in table.names)
        return role in ("start", "end", "type") and is_unfilled and not role_of(column)

    least = ReadOptions(tuple(filter(only_adds, columns)), timezone=options.timezone, crs=options.crs)
    values = [{}, {"normal": options.normal}, {"positive": options.positive}]
    values.append(values[1] | values[2])
    attempts = [
        ReadOptions.of(least.given() | each | {"column": c}) for each in values for c in (least.column, columns)
    ]
    return list(dict.fromkeys(attempts))


def _open(name: str, parts: Parts, tables: dict[str, Table], options: ReadOptions) -> Dataset | AgentList:
    labels = _labels_from(name, parts, tables["labels"], options)
    return _with_stays(labels, parts, tables["stays"], options) if "stays" in tables else labels


def _labels_from(name: str, parts: Parts, table: Table, options: ReadOptions) -> Dataset | AgentList:
    roles = assign_roles(table, fitting(options.column, table))
    columns = roles.columns
    if len(named := [column for column in table.names if column != INDEX]) == 1 and not columns:
        columns[_role_of_lone_column(table, named[0])] = named[0]
    if "label" in columns and ("agent" in columns or len(named) == 1):
        if "agent" in columns and "start" in columns:
            require_crs(table, columns, options.crs)
        return with_context(labelled_dataset(name, table, roles, options), parts)
    if "agent" in columns and not set(TIME_KEYS) & set(columns):
        ids = read_agents(table, columns["agent"])[0]
        if "label" not in roles.settled:
            _require_a_list(table, roles, len(ids))
        return AgentList(name, parts, ids, replace(options, timezone=None).given())
    problem = f"labels need an agent column and a label column, or just the anomalous agents; found: {listing(named)}."
    if "agent" not in columns:
        choices = [Choice(f"'{each}' is the agent", "column", f"agent={each}") for each in roles.others[:MOST_CHOICES]]
        raise table.error(problem, choices)
    raise table.error(
        f"{problem} Stays with no labels need a list of their anomalous agents beside them. "
        f"NUMOSIM's labels are in {release.LABELLED}, not {release.TRUTH}.",
        _label_choices(table, roles),
    )


def _role_of_lone_column(table: Table, name: str) -> str:
    ids = read_ids(table, name)[0]
    are_few_words = ids.dtype.kind != "i" and 4 * len(ids) <= table.rows and not any(map(str.isdigit, "".join(ids)))
    if len(ids) < table.rows and (len(ids) <= 2 or are_few_words):
        return "label"
    if table.line_of and len(table.names) == 1:
        are_words = ids.dtype.kind != "i"
        first = "0" if table.zero_taken_as_header else name if are_words else table.cell(name, 0)
        if are_words or (first, table.line_of(0)) == ("0", 1):  # 0 is pandas' header for an unnamed Series
            raise table.error(f"its first line, '{first}', may be a header or an agent. Make the first line: agent_id")
    return "agent"


def _label_choices(table: Table, roles: Roles) -> list[Choice]:
    unexplained = {*roles.others, roles.columns.get("type")} - {roles.columns.get("agent")}
    names = [name for name in table.names if name in unexplained and not is_id(name)]
    return [Choice(f"'{name}' is the label", "column", f"label={name}") for name in names if may_be_labels(table, name)]


def _require_a_list(table: Table, roles: Roles, agents: int) -> None:
    """Taken for a list, a labelled table or one of stays would make every agent in it anomalous."""
    everyone = Choice("All are anomalous", "column", "label=none")
    if choices := _label_choices(table, roles):
        raise table.error("a column may be the label, or all its agents may be anomalous. Which?", [*choices, everyone])
    if agents < table.rows and (times := unknown_times(table, roles)):
        raise table.error(
            f"it has several rows an agent, '{times[0]}' looks like a time, and no column is a label. "
            "Is it a list of anomalous agents?",
            [everyone],
        )


def _with_stays(labels: Dataset | AgentList, parts: Parts, table: Table, options: ReadOptions) -> Dataset:
    """Unlabelled test stays give the population, and the labels say which of its agents are anomalous."""
    roles, source = assign_roles(table, fitting(options.column, table)), parts["labels"].name
    if "label" in roles.columns:
        raise two_sources_of_labels(table.name)
    if isinstance(labels, Dataset) and (labels.has_stays or not labels.has_agents):
        raise table.error(f"stays with no labels go with a list of agents, which {source} is not. Leave one out.")
    if not {"agent", "start"} <= set(roles.columns):
        problem = f"test stays need an agent and a start time; found: {listing(table.names)}."
        raise table.error(problem, [] if "start" in roles.columns else time_choices(unknown_times(table, roles)))
    require_crs(table, roles.columns, options.crs)
    dataset = staypoints_of(labels.name, table, roles, np.zeros(table.rows, bool), options)
    position = translate(labels.ids, np.arange(len(labels.ids)), dataset.ids)
    listed = position if isinstance(labels, AgentList) else position[labels.anomalous_agents()]
    absent = np.count_nonzero(listed < 0)
    if 2 * absent > len(listed):
        raise table.error(f"{absent:,} of the {len(listed):,} anomalous agents of {source} are not in it. Check both.")
    if isinstance(labels, Dataset) and (unlabelled := len(dataset.ids) - np.count_nonzero(position >= 0)):
        raise table.error(f"{unlabelled:,} of its agents have no label in {source}. Label them, or remove their stays.")
    notes = [f"{source} labels agents, so only they are judged: the {len(dataset.ids):,} in {table.name}."]
    if absent:
        notes.append(f"Anomalous agents with no stays, which are left out: {absent:,}.")
    anomalous = np.isin(np.arange(len(dataset.ids)), listed)[dataset.agent]
    note = " ".join([*notes, dataset.note]).strip()
    return with_context(replace(dataset, anomalous=anomalous, labels_agents_only=True, note=note), parts)
