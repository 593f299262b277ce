"""The ways to group a level's units. A factor is offered only at levels where it has one meaning."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array, fill, take
from numosim_eval.basemap import town_near
from numosim_eval.explanation.geography import Grid, grid_for
from numosim_eval.explanation.routine import Routine, routine_of, stays_of
from numosim_eval.explanation.words import date_text
from numosim_eval.memo import memo
from numosim_eval.model.clock import DAY, HOUR, MINUTE
from numosim_eval.model.dataset import Dataset, Places
from numosim_eval.model.units import Units

UNKNOWN = "unknown"
ANOMALY_TYPE = "Anomaly type"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MOST_CODES = 12
MOST_DATES = 62


@dataclass(frozen=True, eq=False)
class Factor:
    labels: Sequence[str]
    group: Array  # uint8, one for each unit
    phrase: str  # follows "Staypoints", with {} for the label
    grid: Grid | None = None
    anomalies_only: bool = False  # each group is judged against all normal units
    edges: Sequence[str] = ()  # if the first groups are ranges that meet: group i runs from edge i to edge i + 1

    def words(self, groups: Sequence[int]) -> str:
        """Some groups in a sentence. Ranges that meet become one: "under 1 h or 3 h to 12 h"."""
        runs: list[list[int]] = []
        for group in sorted(groups):
            if runs and runs[-1][-1] == group - 1 and group < len(self.edges) - 1:
                runs[-1].append(group)
            else:
                runs.append([group])
        return " or ".join(
            _range(self.edges[run[0]], self.edges[run[-1] + 1]) if len(run) > 1 else self.labels[run[0]] for run in runs
        )


def _range(low: str, high: str) -> str:
    """An empty end is open."""
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"under {high}" if high else "any"


def factor_names(units: Units) -> list[str]:
    return list(_makers(units))


def factor_of(units: Units, name: str) -> Factor:
    return _factor(units, name)


@memo(keep=64)
def _factor(units: Units, name: str) -> Factor:
    return _makers(units)[name]()


def _makers(units: Units) -> dict[str, Callable[[], Factor]]:
    dataset, level = units.dataset, units.level
    context, at_stays = dataset.context, level == "staypoint"
    places, routine, types = context.places(), routine_of(dataset), context.anomaly_types()
    grid = grid_for(places, len(units.anomalies())) if places else None
    makers: dict[str, Callable[[], Factor]] = {}
    if dataset.has_stays and level in ("point", "staypoint", "trip"):
        makers["Hour"] = partial(_hour, units)
    if dataset.has_stays and level != "agent":
        makers["Weekday"] = partial(_weekday, units)
        makers["Date"] = partial(_date, units)
    if at_stays and dataset.has_ends:
        makers["Duration"] = partial(_duration, dataset)
    if at_stays and places and places.activity.max() >= 0:
        makers["Activity at the place"] = partial(_activity, places)
    if at_stays and routine:
        makers["New or familiar place"] = partial(_newness, dataset, routine)
    if at_stays and routine and grid:
        makers["Distance from home"] = partial(_distance, dataset, routine)
    if at_stays and places and grid:
        makers["Region"] = lambda: _region(grid, places.of_stay, "around {}")
    elif places and grid:
        homes = (routine or _test_routine(dataset, places)).homes
        makers["Home region"] = lambda: _of_agents(units, _region(grid, homes(), "around {}"), "living around {}")
    if dataset.has_agents and dataset.level != "agent":
        makers["How busy the agent is"] = partial(_busyness, units)
    if types:
        makers[ANOMALY_TYPE] = partial(_anomaly_type, units, *types)
    for column, values in context.demographics().items():
        makers[f"Demographics: {column}"] = partial(_demographic, units, column, values)
    return makers


@memo(keep=1)
def _test_routine(dataset: Dataset, places: Places) -> Routine:
    """With no training weeks, an agent's home is where it is most often in the test weeks."""
    return Routine(stays_of(dataset), places, len(dataset.ids))


def _clock_group(units: Units, group_of: Callable[[Array], Array]) -> Array:
    def group(block: slice) -> Array:
        return group_of(units.dataset.clock.wall(units.time(np.arange(block.start, block.stop))))

    return fill(len(units), np.uint8, group)


def _hour(units: Units) -> Factor:
    edges = [f"{hour:02}:00" for hour in range(0, 25, 3)]
    group = _clock_group(units, lambda wall: wall // (3 * HOUR) % 8)
    return Factor([_range(*ends) for ends in pairwise(edges)], group, "that begin from {}", edges=edges)


def _weekday(units: Units) -> Factor:
    return Factor(WEEKDAYS, _clock_group(units, lambda wall: (wall // DAY + 3) % 7), "on a {}")  # day 0 was a Thursday


@memo()
def days_spanned(dataset: Dataset) -> tuple[int, int]:
    """The first and last local day on which a staypoint begins or ends, as days since 1970."""
    first, last = dataset.start.min(), max(dataset.start.max(), dataset.end.max() - 1)
    return int(dataset.clock.wall(first) // DAY), int(dataset.clock.wall(last) // DAY)


def _date(units: Units) -> Factor:
    """By day; a longer dataset is cut into runs of whole weeks, so that the groups stay few."""
    first, last = days_spanned(units.dataset)
    length = 1 if last - first < MOST_DATES else 7 * math.ceil((last - first + 1) / (7 * MOST_DATES))
    days = range(first, last + 2, length)  # a trip may leave on the stroke of the last midnight
    labels = [date_text(day) if length == 1 else f"{date_text(day)} to {date_text(day + length - 1)}" for day in days]
    group = _clock_group(units, lambda wall: np.clip((wall // DAY - first) // length, 0, len(days) - 1))
    return Factor(labels, group, "on {}" if length == 1 else "from {}")


def binned(length: int, values: Callable[[slice], Array], edges: dict[float, str], phrase: str) -> Factor:
    def group(block: slice) -> Array:
        value = values(block)
        passed = sum((value >= edge).view(np.uint8) for edge in edges)
        return np.where(np.isnan(value), len(edges) + 1, passed)

    names = ["", *edges.values(), ""]
    labels = [_range(*ends) for ends in pairwise(names)]
    return Factor([*labels, UNKNOWN], fill(length, np.uint8, group), phrase, edges=names)


def _duration(dataset: Dataset) -> Factor:
    edges = {15.0 * MINUTE: "15 min", **{float(hours * HOUR): f"{hours} h" for hours in (1, 3, 6, 12, 24)}}

    def lengths(block: slice) -> Array:
        length = dataset.end[block] - dataset.start[block]
        return np.where(length > 0, length, np.nan)  # a stay with no end has its start for one

    return binned(len(dataset.start), lengths, edges, "lasting {}")


def _distance(dataset: Dataset, routine: Routine) -> Factor:
    metres = routine.metres_from_home(stays_of(dataset))
    edges = {1000.0 * km: f"{km} km" for km in (1, 3, 10, 20, 40)}
    return binned(len(metres), lambda block: metres[block], edges, "{} from home")


def _activity(places: Places) -> Factor:
    codes, group = np.unique(np.where(places.activity < 250, places.activity, -1), return_inverse=True)
    labels = [places.activity_name(code) for code in codes]
    return Factor(labels, take(group.astype(np.uint8), places.of_stay), "at {} places")


def _newness(dataset: Dataset, routine: Routine) -> Factor:
    stays = stays_of(dataset)
    visits, trained = routine.visits_to(stays), routine.homes() >= 0

    def group(block: slice) -> Array:
        known = trained[stays.agent[block]] & (stays.place[block] >= 0)
        return np.where(known, (visits[block] > 0).view(np.uint8) + (visits[block] > 2), 3)

    labels = ["new", "seen once or twice in training", "familiar", UNKNOWN]
    return Factor(labels, fill(len(visits), np.uint8, group), "at a place that is {}")


def _region(grid: Grid, place: Array, phrase: str) -> Factor:
    labels: list[str] = []
    for longitude, latitude in grid.corners[:, :6].mean(axis=1):
        town = town_near(longitude, latitude, grid.width / 2 / 111_000)
        labels.append(town if town not in labels else town_near(longitude, latitude, 0))
    cell = np.where(grid.cell < 0, len(labels), grid.cell).astype(np.uint8)
    return Factor([*labels, UNKNOWN], take(cell, place), phrase, grid)


def _of_agents(units: Units, factor: Factor, phrase: str) -> Factor:
    whose = "" if units.level == "agent" else "of agents "
    return Factor(factor.labels, take(factor.group, units.agent), whose + phrase, factor.grid)


def _in_fifths(values: Array) -> tuple[list[str], Array]:
    group = np.searchsorted(np.unique(np.quantile(values, [0.2, 0.4, 0.6, 0.8], method="lower")), values)
    spans = [(values[group == each].min(), values[group == each].max()) for each in range(group.max() + 1)]
    return [f"{low:,.10g}" if low == high else f"{low:,.10g} to {high:,.10g}" for low, high in spans], group


def _busyness(units: Units) -> Factor:
    labels, group = _in_fifths(np.diff(units.dataset.rows_by_agent().bounds))
    factor = Factor([f"{label} {units.dataset.level}s" for label in labels], group.astype(np.uint8), "")
    return _of_agents(units, factor, "with {}")


def _demographic(units: Units, column: str, values: Array) -> Factor:
    answered = values >= 0
    codes, group = np.unique(values[answered], return_inverse=True)
    meanings = release.SEXES if column.lower() == "sex" else {}
    labels = [meanings.get(code, f"code {code:.10g}") for code in codes[: MOST_CODES + 1]]
    if len(codes) > MOST_CODES:
        labels, group = _in_fifths(values[answered])
    of_agent = np.where(np.isnan(values), len(labels) + 1, len(labels)).astype(np.uint8)
    of_agent[answered] = group
    return _of_agents(units, Factor([*labels, "no answer", UNKNOWN], of_agent, ""), f"whose {column} is {{}}")


def _anomaly_type(units: Units, names: Array, of_row: Array) -> Factor:
    anomalies = np.flatnonzero(units.anomalous)
    rows, owner = units.rows(anomalies)
    anomalous = units.dataset.anomalous[rows]
    used, code = np.unique(of_row[rows[anomalous]], return_inverse=True)
    labels = [UNKNOWN if each < 0 else f"type {names[each]}" for each in used[:200]]
    lowest, highest = np.full(len(anomalies), len(used)), np.zeros(len(anomalies), np.int64)
    np.minimum.at(lowest, owner[anomalous], code)
    np.maximum.at(highest, owner[anomalous], code)
    group = np.full(len(units), len(labels) + 1, np.uint8)
    group[anomalies] = np.where((lowest == highest) & (lowest < len(labels)), lowest, len(labels))
    return Factor([*labels, "several types", "normal"], group, "of {}", anomalies_only=True)
