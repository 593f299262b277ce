"""The optional parts of a dataset: places, training weeks, truth and demographics, each read when first needed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array, is_sorted, pack, take
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Context, Dataset, Places, Stays
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.layouts import Parts
from numosim_eval.reading.names import squeeze
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import Roles, assign_roles, find_column, listing
from numosim_eval.reading.table import Table, encode, is_text, plain
from numosim_eval.reading.times import NO_TIME, read_times
from numosim_eval.reading.values import as_text, by_value, read_ids, read_numbers, translate


class FileContext(Context):
    def __init__(self, dataset: Dataset, parts: Parts) -> None:
        self.dataset, self.beside, self.labelled = dataset, parts, parts["labels"]

    @property
    @memo()
    def roles(self) -> Roles:
        return assign_roles(read_table(self.labelled), ReadOptions.of(self.dataset.answers).column)

    @property
    def has_coordinates(self) -> bool:
        columns = set(self.roles.columns) if self.dataset.has_stays else set()
        return {"latitude", "longitude"} <= columns or ("place" in columns and "places" in self.beside)

    def _in_order(self, values: Array) -> Array:
        return values if self.dataset.file_rows is None else take(values, self.dataset.file_rows)

    def _open(self, name: str, *needed: str) -> tuple[Table, dict[str, str]]:
        table = read_table(self.beside[name])
        columns = assign_roles(table).columns
        if missing := [role for role in needed if role not in columns]:
            raise table.error(f"it has no {missing[0]} column, only: {listing(table.names)}. Use the release's file.")
        return table, columns

    @memo()
    def places(self) -> Places | None:
        columns = self.roles.columns
        has_coordinates = "latitude" in columns and "longitude" in columns
        if not self.dataset.has_stays or not (has_coordinates or "place" in columns):
            return None
        table = read_table(self.labelled)
        if has_coordinates and not ("place" in columns and "places" in self.beside):
            latitudes, longitudes = (read_numbers(table, columns[axis]) for axis in ("latitude", "longitude"))
            spot = encode(pa.chunked_array([latitudes]))[1].astype(np.int64) << 32
            _, first, place = np.unique(spot | encode(pa.chunked_array([longitudes]))[1], True, True)
            names = table.column(name).take(first) if (name := find_column(table, "name")) else [None] * len(first)
            place = self._in_order(place.astype(np.int32))
            return _places(names, latitudes[first], longitudes[first], np.full(len(first), -1), place)
        visited, place = read_ids(table, columns["place"], allow_empty=True)
        return self._listed_places(visited, self._in_order(place))

    def _listed_places(self, visited: Array, place: Array) -> Places:
        """Every visited poi_id is a place, whether or not the POI file has it."""
        if "places" not in self.beside:
            unknown = np.full(len(visited), np.nan)
            return _places([None] * len(visited), unknown, unknown, np.full(len(visited), -1), place, visited)
        table, columns = self._open("places", "place", "latitude", "longitude")
        listed, listed_place = read_ids(table, columns["place"])
        ids = np.union1d(*(v if visited.dtype == listed.dtype else as_text(v) for v in (visited, listed)))
        row = np.full(len(ids), -1)
        row[translate(listed, listed_place, ids)] = np.arange(table.rows)
        name, activities = find_column(table, "name"), find_column(table, "act_types")
        names = np.array([*(table.column(name).to_pylist() if name else [None] * table.rows), None], object)
        latitude, longitude = (np.append(read_numbers(table, columns[a]), np.nan) for a in ("latitude", "longitude"))
        activity = np.append(_first_codes(table.column(activities)) if activities else np.full(table.rows, -1), -1)
        return _places(names[row], latitude[row], longitude[row], activity[row], translate(visited, place, ids), ids)

    @memo()
    def anomaly_types(self) -> tuple[Array, Array] | None:
        if "type" not in self.roles.columns or self.dataset.level == "agent":
            return None
        names, codes = read_ids(read_table(self.labelled), self.roles.columns["type"], allow_empty=True)
        return names, self._in_order(codes)

    @memo()
    def training(self) -> Stays | None:
        return self._stays("training", np.ones(len(self.dataset.ids), bool))

    @memo()
    def truth(self) -> Stays | None:
        return self._stays("uninjected", self.dataset.anomalous_agents())

    def _stays(self, name: str, wanted_agents: Array) -> Stays | None:
        places = self.places()
        if name not in self.beside or places is None or places.ids is None:
            return None
        table, columns = self._open(name, "agent", "place", "start", "end")
        agent = translate(*read_ids(table, columns["agent"]), self.dataset.ids)
        rows = np.append(wanted_agents, False)[agent]
        if not rows.any():
            return None
        keep = slice(None) if rows.all() else np.flatnonzero(rows)

        def instants(role: str) -> Array:
            times = read_times(table, columns[role], allow_empty=role == "end")[0]
            values = times.values[keep]
            return (
                values if times.has_zone else np.where(values == NO_TIME, values, self.dataset.clock.instants(values))
            )

        place = translate(*read_ids(table, columns["place"], allow_empty=True), places.ids)[keep]
        agent, start = agent[keep], instants("start")
        (key,) = pack((agent, start))
        order = slice(None) if is_sorted(key) else np.argsort(key, kind="stable")
        return Stays(agent[order], start[order], np.maximum(instants("end"), start)[order], place[order])

    @memo()
    def demographics(self) -> dict[str, Array]:
        if "people" not in self.beside:
            return {}
        table, columns = self._open("people", "agent")
        agent = translate(*read_ids(table, columns["agent"]), self.dataset.ids)
        row = np.full(len(self.dataset.ids) + 1, -1)
        row[agent] = np.arange(table.rows)
        coded = [n for n in table.names if n != columns["agent"] and squeeze(n) != "index"]
        coded = [
            n for n in coded if pa.types.is_integer(kind := plain(table.head[n]).type) or pa.types.is_floating(kind)
        ]
        return {name: np.append(read_numbers(table, name), np.nan)[row[:-1]] for name in coded}


def _places(
    names: object, latitude: Array, longitude: Array, activity: Array, of_stay: Array, ids: Array | None = None
) -> Places:
    # 0, 0 is how many tools write "no position".
    possible = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    latitude, longitude = (np.append(np.where(possible, axis, np.nan), np.nan) for axis in (latitude, longitude))
    return Places(
        np.append(np.array(names, object), [None]), latitude, longitude, np.append(activity, -1), of_stay, ids
    )


def _first_codes(lists: pa.ChunkedArray) -> Array:
    if is_text(lists):
        lists = pc.struct_field(pc.extract_regex(lists, r"(?P<code>\d+)"), "code")
    firsts = (next(iter(codes), None) if isinstance(codes, list) else codes for codes in lists.to_pylist())
    return np.array([code if isinstance(code := by_value(first), int) else -1 for first in firsts], np.int64)
