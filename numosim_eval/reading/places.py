"""One list of places from all of a dataset's files. An id is believed; without one, nearness decides."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, run_starts
from numosim_eval.model.dataset import Places
from numosim_eval.reading.activities import Activities
from numosim_eval.reading.coordinates import CoordinatesError, coordinate_columns, read_coordinates
from numosim_eval.reading.nearby import NEAR, gather, nearest, on_the_globe
from numosim_eval.reading.roles import find_column
from numosim_eval.reading.table import Table
from numosim_eval.reading.values import as_text, read_ids, translate


@dataclass(frozen=True, eq=False)
class Part:
    table: Table
    columns: dict[str, str]  # by role

    @property
    def has_coordinates(self) -> bool:
        return bool(coordinate_columns(self.columns))

    @property
    def has_places(self) -> bool:
        return "place" in self.columns or self.has_coordinates


@dataclass(frozen=True, eq=False)
class Located:
    places: Places  # `of_stay` is in the order of the file
    of_row: dict[str, Array]  # for each part: the place of each of its rows, or -1
    problems: list[str]  # with the coordinates of whole files


def locate_places(parts: dict[str, Part], own: str, crs: str | None) -> Located:
    """`own` is the role of the test stays. What the places part says of a place outranks what stays say."""
    has_ids = "place" in parts[own].columns
    ids, of_row = _by_id(parts, has_ids)
    positions, problems = {}, []
    for role, part in parts.items():
        try:
            if part.has_coordinates:
                positions[role] = np.stack(read_coordinates(part.table, part.columns, crs))
        except CoordinatesError as problem:
            problems.append(problem.message)
    position = np.full((2, len(ids)), np.nan)
    for role in sorted(positions, key=lambda role: (role != "places", role != own)):
        position = np.where(np.isnan(position), _middles(of_row[role], positions[role], len(ids)), position)
    position = _add_nearby(position, of_row, positions)

    size, activities = position.shape[1] + 1, Activities()
    name, activity = np.full(size, None, object), np.full(size, -1)
    name[len(ids) : -1] = "unnamed place"
    for role in sorted(parts, key=lambda role: (role == "places", role == own)):  # the last one wins
        table, columns, place = parts[role].table, parts[role].columns, of_row[role]
        if "activity" in columns:
            _set_commonest(activity, place, activities.read(table, columns["activity"]))
        if role in ("places", own) and (column := find_column(table, "name")):
            found, rows = np.unique(place, return_index=True)
            for each, text in zip(found, table.column(column).take(rows).to_pylist(), strict=True):
                name[each] = text if text and each >= 0 else name[each]
    latitude, longitude = (np.append(axis, np.nan) for axis in position)
    places = Places(name, latitude, longitude, activity, of_row[own], ids if has_ids else None, activities.names)
    return Located(places, of_row, problems)


def _by_id(parts: dict[str, Part], has_ids: bool) -> tuple[Array, dict[str, Array]]:
    """Where the test stays have no ids, only the rows of the places part are known beforehand."""
    of_row = {role: np.broadcast_to(np.int32(-1), part.table.rows) for role, part in parts.items()}
    if not has_ids:
        ids = np.arange(parts["places"].table.rows if "places" in parts else 0, dtype=np.int32)
        return ids, of_row | {"places": ids}
    found = {
        role: read_ids(part.table, part.columns["place"], allow_empty=True)
        for role, part in parts.items()
        if "place" in part.columns
    }
    lists = [ids for ids, _ in found.values()]
    ids = np.unique(
        np.concatenate(lists if all(each.dtype.kind == "i" for each in lists) else list(map(as_text, lists)))
    )
    return ids, of_row | {role: translate(*each, ids) for role, each in found.items()}


def _middles(place: Array, position: Array, places: int) -> Array:
    """The median of each place's rows, which one bad row does not move."""
    middles = np.full((2, places), np.nan)
    rows = np.flatnonzero((place >= 0) & ~np.isnan(position[0]))
    place, position = place[rows], position[:, rows]
    middles[:, place] = position
    varies = np.zeros(places, bool)
    varies[place[(middles[:, place] != position).any(axis=0)]] = True
    place, position = place[varies[place]], position[:, varies[place]]
    for middle, axis in zip(middles, position, strict=True):
        order = np.lexsort((axis, place))
        starts = run_starts(place[order])
        median = order[starts + np.diff(starts, append=len(order)) // 2]
        middle[place[median]] = axis[median]
    return middles


def _add_nearby(position: Array, of_row: dict[str, Array], positions: dict[str, Array]) -> Array:
    """Stays with no id are gathered. Each group joins a known place within reach, or becomes a new one."""
    loose = {role: (of_row[role] < 0) & ~np.isnan(each[0]) for role, each in positions.items() if role != "places"}
    if not any(rows.any() for rows in loose.values()):
        return position
    group, latitude, longitude = gather(*np.concatenate([positions[role][:, rows] for role, rows in loose.items()], 1))
    place = nearest(on_the_globe(latitude, longitude), on_the_globe(*position), NEAR)[1]
    is_new = place < 0
    place[is_new] = position.shape[1] + np.arange(np.count_nonzero(is_new))
    for role, rows in loose.items():
        own, group = np.split(group, [np.count_nonzero(rows)])
        of_row[role] = of_row[role].copy()
        of_row[role][rows] = place[own]
    return np.concatenate([position, [latitude[is_new], longitude[is_new]]], axis=1)


def _set_commonest(activity: Array, place: Array, code: Array) -> None:
    known = (place >= 0) & (code >= 0)
    pairs, counts = np.unique((place[known].astype(np.int64) << 32) + code[known], return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs >> 32))]
    pairs = pairs[run_starts(pairs >> 32)]
    activity[pairs >> 32] = pairs & 0xFFFFFFFF
