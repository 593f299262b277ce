"""Reading files that are new or corrected, and giving each score column its place among the detectors."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from numosim_eval import release
from numosim_eval.arrays import Array
from numosim_eval.errors import Choice, InputError
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import Scores
from numosim_eval.project.contents import POPULATION, Contents, Entry
from numosim_eval.project.loading import Loader
from numosim_eval.reading.datasets import AgentList, all_agents
from numosim_eval.reading.matching import MismatchError
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import fitting
from numosim_eval.reading.scores import agents_in
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import Table
from numosim_eval.reading.values import translate

Progress = Callable[[str], None]


class UnprovenError(InputError):
    """A file that the demo could judge, but that may be for other data."""


@dataclass
class Reading:
    entry: Entry  # with the options that applied to its file
    columns: dict[str, Scores] = field(default_factory=dict)
    problem: InputError | None = None
    is_table: bool = True  # if not, no answer could help, and it is not kept


@dataclass
class Intake:
    """Works on a draft of the contents. Nothing is stored until `commit`."""

    loader: Loader
    contents: Contents
    progress: Progress = lambda step: None
    shares_options: bool = False  # each file takes only the column options that name its columns
    accept: bool = False  # the answer that a file belongs here, though its keys do not prove it
    widens: bool = field(default=False, init=False)

    def read(self, entries: Sequence[Entry]) -> list[Reading]:
        labels = self.loader.labels(self.contents)
        if isinstance(labels, AgentList):
            return self._read_with_list(labels, entries)
        widening = [entry for entry in entries if (self.accept or entry.accepted) and not entry.column]
        if labels and widening and (population := self.contents.parts.get(POPULATION)):
            self._set_population(
                [labels.ids, *(ids for each in widening if (ids := self._overlapping(each, labels)) is not None)]
            )
            readings = [self._read(entry) for entry in entries]
            self.widens = all(reading.columns for reading in readings)
            self.contents.parts |= {} if self.widens else {POPULATION: population}
            return readings
        return [self._read(entry) for entry in entries]

    def _overlapping(self, entry: Entry, labels: Dataset | AgentList) -> Array | None:
        """Its agents, unless it shares none with the labels and so is for other data."""
        ids = self._agents(entry)
        return ids if ids is not None and _names_any(ids, labels) else None

    def _read_with_list(self, listed: AgentList, entries: Sequence[Entry]) -> list[Reading]:
        """The population is the agents of those files that name a listed agent and would each be accepted alone."""

        def read_within(givers: Sequence[Entry], read: Sequence[Entry]) -> list[Reading]:
            self._set_population([listed.ids, *(agents[giver] for giver in givers)])
            return [self._read(entry) for entry in read]

        agents = {entry: ids for entry in entries if (ids := self._overlapping(entry, listed)) is not None}
        givers = list(agents)
        readings = read_within(givers, entries)
        if any(reading.problem for reading in readings) and len(givers) > 1:
            givers = [giver for giver in givers if not read_within([giver], [giver])[0].problem]
            readings = read_within(givers, entries)
        if not any(reading.columns for entry, reading in zip(entries, readings, strict=True) if entry in givers):
            del self.contents.parts[POPULATION]
        return readings

    def _agents(self, entry: Entry) -> Array | None:
        with suppress(InputError):  # reported when the file itself is read
            table = self.loader.table(entry.file)
            return agents_in(table, self._options(entry, table))
        return None

    def _set_population(self, agents: list[Array]) -> None:
        ids = all_agents(agents)
        self.contents.parts[POPULATION] = self.loader.store.keep(Source(POPULATION, frame=pa.table({"agent_id": ids})))

    def _options(self, entry: Entry, table: Table) -> ReadOptions:
        if release.BASELINE_KEY in table.metadata and not entry.id:  # the flags were meant for the other files
            return ReadOptions()
        options = entry.options
        return replace(options, column=fitting(options.column, table)) if self.shares_options else options

    def _read(self, entry: Entry) -> Reading:
        self.progress(f"Reading {entry.file.name}")
        try:
            table = self.loader.table(entry.file)
        except InputError as problem:
            return Reading(entry, problem=problem, is_table=False)
        entry = replace(entry, options=self._options(entry, table), accepted=entry.accepted or self.accept)
        try:
            if self.contents.is_demo and not (entry.column or entry.accepted):  # before any other question
                lenient = replace(entry, options=replace(entry.options, unscored=entry.options.unscored or "last"))
                first, *_ = self.loader.read(self.contents, lenient, table).values()
                _require_demo_keys(first, self.loader.dataset(self.contents))
            columns = self.loader.read(self.contents, entry, table)
        except InputError as problem:
            choices = list(problem.choices)
            could_widen = isinstance(problem, MismatchError) and POPULATION in self.contents.parts and not entry.column
            if (
                could_widen
                and (labels := self.loader.labels(self.contents))
                and self._overlapping(entry, labels) is not None
            ):
                choices.append(Choice("Add its agents to the population of every detector", "accept"))
            return Reading(entry, problem=type(problem)(problem.text, choices))
        return Reading(entry, columns)

    def commit(self, readings: Sequence[Reading]) -> list[int]:
        """Gives the ids of the detectors that the readings are."""
        with self.loader.store.changing() as contents:
            population = self.contents.parts.get(POPULATION)
            if population and (self.widens or POPULATION not in contents.parts):
                contents.parts[POPULATION] = population
            return [id for reading in readings if reading.is_table for id in self._place(contents, reading)]

    def _place(self, contents: Contents, reading: Reading) -> list[int]:
        entry = reading.entry
        if entry.id and entry.id not in contents.entries:  # another writer has deleted it
            return []
        if entry.column:  # a detector stays one, whatever its file now gives
            column = entry.column if entry.column in reading.columns else next(iter(reading.columns), entry.column)
            contents.update(entry.id, options=entry.options, column=column)
            return [entry.id]
        twins = [
            other
            for other in contents.entries.values()
            if not other.removed
            and (other.title, other.file.name) == (entry.title, entry.file.name)
            and self.loader.store.same_content(other.file, entry.file)
        ]
        waiting = [other.id for other in twins if not other.column]
        if reading.problem:
            id = entry.id or next(iter(waiting), 0) or contents.new_id()
            contents.entries[id] = replace(entry, id=id)
            return []
        for id in {*waiting, entry.id}:
            contents.entries.pop(id, None)
        known = {other.column: other.id for other in twins if other.options == entry.options}
        for column, scores in reading.columns.items():
            if column not in known:
                name = f"{entry.title}: {column}" if len(reading.columns) > 1 else entry.title
                known[column] = id = contents.new_id()
                own = replace(entry, id=id, column=column, is_baseline=scores.is_baseline)
                contents.entries[id] = replace(own, name=contents.free_name(name), colour=contents.free_colour(own))
            elif entry.group:
                contents.update(known[column], group=entry.group)
        return [known[column] for column in reading.columns]


def _names_any(ids: Array, listed: Dataset | AgentList) -> bool:
    return bool((translate(listed.ids, np.arange(len(listed.ids)), ids) >= 0).any())


def _require_demo_keys(scores: Scores, demo: Dataset | None) -> None:
    """Every simulated city has the same ids and dates, and cities of one seed share most of their staypoints."""
    receipt = scores.receipt
    if scores.dataset is not demo:
        raise UnprovenError(f"{receipt.file} has labels of its own, so it is not for the demo city.")
    if receipt.unmatched:
        doubt = f"{receipt.unmatched:,} of its rows match nothing in the demo city, so it is probably for other data"
    elif receipt.unit in ("staypoint", "trip") and receipt.matched_by.startswith("agent and"):
        return
    else:
        doubt = "its keys fit the demo city, but would fit many other datasets too"
    raise UnprovenError(f"{receipt.file}: {doubt}. Which is it for?", [Choice("The demo city", "accept")])
