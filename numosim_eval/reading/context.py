"""What a dataset's files say beside keys and labels: places, types, other stays, people. Each is read when needed."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array, is_rising, pack, take
from numosim_eval.cache import Cache
from numosim_eval.errors import InputError
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Context, Dataset, Places, Stays
from numosim_eval.reading.coordinates import coordinate_columns, lacking
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.labels import types_in_labels
from numosim_eval.reading.layouts import Parts
from numosim_eval.reading.names import squeeze
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.places import Located, Part, locate_places
from numosim_eval.reading.roles import assign_roles, find_column, fitting, listing, unknown_times
from numosim_eval.reading.source import Source
from numosim_eval.reading.stays import read_spans
from numosim_eval.reading.table import INDEX, is_text, plain
from numosim_eval.reading.values import read_ids, read_numbers, translate

RENAME = "If a column has another name, rename it in the file to poi_id, latitude or longitude."
_NEEDED = dict.fromkeys(("stays", "training", "uninjected"), ("agent", "start")) | {"people": ("agent",)}
# Names that mean something only in a table of places.
_OF_PLACES = {"place": ("id",), "geometry": ("center",), "activity": ("type", "category"), "x": ("x",), "y": ("y",)}


def open_part(role: str, source: Source, answers: tuple[str, ...] = ()) -> Part:
    """With the columns that its role needs. `answers` are the dataset's column options."""
    table = read_table(source)
    try:
        roles = assign_roles(table, fitting(answers, table))
    except InputError as question:  # only the labels and their stays can be answered for
        raise InputError(f"{question.text} Leave only that one in the file.") from None
    columns = roles.columns
    if role == "places":
        for each, names in _OF_PLACES.items():
            if found := next(filter(None, (find_column(table, name) for name in names)), None):
                columns.setdefault(each, found)
        if not coordinate_columns(columns):
            raise table.error(
                f"it has {lacking(columns)}; found: {listing(table.names)}. Places need coordinates. {RENAME}"
            )
    for needed in _NEEDED.get(role, ()):
        if needed not in columns:
            times = unknown_times(table, roles) if needed == "start" else []
            cause = f"'{times[0]}' was not recognised as a time." if times else f"It has: {listing(table.names)}."
            wanted = "agent_id" if needed == "agent" else "start_datetime"
            raise table.error(f"it has no {needed} column. {cause} Rename that column to {wanted} in the file.")
    return Part(table, columns)


def read_people(part: Part) -> dict[str, Array]:
    """The columns that hold numbers."""
    table, found = part.table, {}
    for name in table.names:
        head = plain(table.head[name])
        is_coded = pa.types.is_integer(head.type) or pa.types.is_floating(head.type)
        if name in (part.columns["agent"], INDEX) or squeeze(name) == "index":
            continue
        if is_coded:
            found[name] = read_numbers(table, name)
        elif is_text(head):
            with suppress(InputError):  # words
                found[name] = read_numbers(table, name)
    return {name: values for name, values in found.items() if not np.isnan(values).all()}


class FileContext(Context):
    def __init__(self, dataset: Dataset, parts: Parts, cache: Cache | None = None) -> None:
        self.dataset, self.parts, self.options = dataset, parts, ReadOptions.of(dataset.answers)
        self.cache = cache or Cache()  # for these very parts
        self.own = "stays" if dataset.labels_agents_only else "labels"  # the part that holds the dataset's rows

    def part(self, role: str) -> Part:
        """Opened anew each time, since a text table holds its whole file in memory."""
        return open_part(role, self.parts[role], self.options.column)

    def _in_order(self, values: Array) -> Array:
        return values if self.dataset.file_rows is None else take(values, self.dataset.file_rows)

    @memo()
    def located(self) -> Located | None:
        if not self.dataset.has_stays or not (own := self.part(self.own)).has_places:
            return None
        others = {role: self.part(role) for role in sorted(self.parts.keys() & {"places", "training", "uninjected"})}
        # Stays with ids alone add nothing to a place, so they are not read until they are needed.
        parts = {role: part for role, part in others.items() if part.has_coordinates}
        found = locate_places({self.own: own, **parts}, self.own, self.options.crs)
        return replace(found, places=replace(found.places, of_stay=self._in_order(found.of_row.pop(self.own))))

    def places(self) -> Places | None:
        return located.places if (located := self.located()) else None

    @memo()
    def why_no_coordinates(self) -> str:
        if not self.dataset.has_stays:
            return f"{self.dataset.name} has no staypoints. A map needs rows with an agent, a start time and a place."
        try:
            located = self.located()
            if located and (~np.isnan(located.places.latitude))[located.places.of_stay].any():
                return ""
            own = self.part(self.own)
        except InputError as problem:
            return problem.message
        name = own.table.name
        if located and located.problems:
            return located.problems[0]
        if own.has_coordinates:
            return f"{name}: no row has usable coordinates in {listing(coordinate_columns(own.columns))}."
        if "place" not in own.columns:
            listed = f" to join it to {self.parts['places'].name}" if "places" in self.parts else ""
            return f"{name} has {lacking(own.columns)}, and no place id (poi_id){listed}."
        if "places" in self.parts:
            return f"{self.parts['places'].name} has coordinates for none of the places of {name}."
        return f"{name} has {lacking(own.columns)}. Add them, or the places that '{own.columns['place']}' names."

    @memo()
    def anomaly_types(self) -> tuple[Array, Array] | None:
        labels = self.part("labels")
        table, columns = labels.table, labels.columns
        if "type" in columns:
            names, codes = read_ids(table, columns["type"], allow_empty=True)
        elif "label" in columns and (types := types_in_labels(table, columns["label"])):
            names, codes = types
        else:
            return None
        if "label" in columns and not self.dataset.labels_agents_only:
            return names, self._in_order(codes)
        of_agent = np.full(len(self.dataset.ids) + 1, -1, np.int32)
        np.maximum.at(of_agent, translate(*read_ids(table, columns["agent"]), self.dataset.ids), codes)
        return names, of_agent[self.dataset.agent]

    @memo()
    def training(self) -> Stays | None:
        return self._cached_stays("training", np.ones(len(self.dataset.ids), bool))

    def why_no_training(self) -> str:
        if "training" not in self.parts or self.training():
            return ""
        return self.why_unused("training") or f"{self.parts['training'].name} has none of {self.dataset.name}'s agents."

    @memo()
    def truth(self) -> Stays | None:
        return self._cached_stays("uninjected", self.dataset.anomalous_agents())

    def why_unused(self, role: str) -> str:
        """Why the places of a part cannot be compared with those of the test stays; empty if they can."""
        name, places = self.parts[role].name, self.places()
        if places is None:
            lacks = "no place id and no coordinates" if self.dataset.has_stays else "no staypoints"
            return f"{name} would not be used, because {self.dataset.name} has {lacks}."
        part, is_mapped = self.part(role), not np.isnan(places.latitude).all()
        if "place" in part.columns and places.ids is not None:
            return ""
        if part.has_coordinates and is_mapped and (self.part(self.own).has_coordinates or role != "places"):
            return ""
        needed = "coordinates" if places.ids is None else "a place id (poi_id)"
        return f"{name} needs {needed}, as {self.dataset.name} has; found: {listing(part.table.names)}. {RENAME}"

    def _cached_stays(self, role: str, wanted_agents: Array) -> Stays | None:
        values = self.cache.get(role, lambda: vars(stays) if (stays := self.stays(role, wanted_agents)) else {})
        return Stays(**values) if values else None

    def stays(self, role: str, wanted_agents: Array) -> Stays | None:
        if role not in self.parts or (located := self.located()) is None:
            return None
        part, ids = self.part(role), located.places.ids
        table, columns = part.table, part.columns
        if role in located.of_row:
            place = located.of_row[role]
        elif "place" in columns and ids is not None:
            place = translate(*read_ids(table, columns["place"], allow_empty=True), ids)
        else:
            return None
        agent = translate(*read_ids(table, columns["agent"]), self.dataset.ids)
        rows = take(np.append(wanted_agents, False), agent)
        if not rows.any():
            return None
        keep = slice(None) if rows.all() else np.flatnonzero(rows)
        agent, place = agent[keep], place[keep]
        start, end = (times[keep] for times in read_spans(table, columns).beside(self.dataset.clock))
        end = np.maximum(end, start) if (end < start).any() else end
        order = slice(None) if is_rising(agent, start) else np.argsort(pack((agent, start))[0], kind="stable")
        return Stays(agent[order], start[order], end[order], place[order])

    @memo()
    def demographics(self) -> dict[str, Array]:
        if "people" not in self.parts:
            return {}
        part = self.part("people")
        agent = translate(*read_ids(part.table, part.columns["agent"]), self.dataset.ids)
        row = np.full(len(self.dataset.ids) + 1, -1)
        row[agent] = np.arange(part.table.rows)
        return {name: np.append(values, np.nan)[row[:-1]] for name, values in read_people(part).items()}
