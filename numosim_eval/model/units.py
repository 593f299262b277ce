"""The units of each level, with their labels. They come from the dataset alone, before any score is joined."""

from dataclasses import dataclass, field

import numpy as np

from numosim_eval.arrays import (
    Array,
    fill,
    fingerprint,
    in_parallel,
    is_sorted,
    locate,
    pack,
    run_starts,
    scramble,
    search,
    whole_agents,
)
from numosim_eval.errors import InputError
from numosim_eval.memo import memo
from numosim_eval.model.clock import DAY
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.groups import Groups

LEVELS = ("point", "row", "staypoint", "trip", "day", "agent")
MOST_DAYS = 300_000_000


@dataclass(eq=False)
class Units:
    """The dataset's own rows; subclasses are the other levels. Units are ordered by agent, then time."""

    dataset: Dataset
    level: str
    agent: Array
    anomalous: Array
    kept: Array | None = field(default=None, kw_only=True)  # under a test set; None for all

    def __len__(self) -> int:
        return len(self.agent)

    def same_as(self, other: "Units") -> bool:
        return self.level == other.level and len(self) == len(other) and self.dataset.same_as(other.dataset)

    @memo()
    def anomalies(self) -> Array:
        return np.flatnonzero(self.anomalous)

    def time(self, units: Array | slice = slice(None)) -> Array | None:
        """The instant that, with the agent, is each unit's key."""
        return self.dataset.start[units] if self.dataset.has_stays else None

    def rows(self, units: Array) -> tuple[Array, Array]:
        """The dataset's rows behind some units, and for each the position of its unit among them."""
        return units, np.arange(len(units))

    @memo()
    def by_agent(self) -> Groups:
        return Groups.of(self.agent, len(self.dataset.ids))

    def pool(self, source: "Units", scores: Array, how: str) -> Array:
        """Scores for these units from those of a finer level."""
        return source.groups_in(self).pool(scores, how, any_order=not self.dataset.has_stays)

    def groups_in(self, coarser: "Units") -> Groups:
        return coarser.stays if isinstance(coarser, Days) else self.by_agent()

    def key_hashes(self, units: Array) -> Array:
        """What breaks ties in a list: it depends on a unit's key alone."""
        agent, time = self.agent[units], self.time(units)
        within_agent = units - self.by_agent().bounds[agent] if time is None else time
        return scramble(self.dataset.agent_hashes()[agent] ^ within_agent.astype(np.uint64))


@dataclass(eq=False)
class Agents(Units):
    def time(self, units: Array | slice = slice(None)) -> None:
        return None

    def rows(self, units: Array) -> tuple[Array, Array]:
        return self.dataset.rows_by_agent().expand(units)


@dataclass(eq=False)
class Trips(Units):
    follows: Array  # for each staypoint but the last: whether the next is the same agent's

    def origin(self, units: Array | slice) -> Array:
        """Each agent before a trip's own has one staypoint more than it has trips."""
        return (np.arange(len(self)) if isinstance(units, slice) else units) + self.agent[units]

    def time(self, units: Array | slice = slice(None)) -> Array:
        return self.dataset.end[self.origin(units)]

    def rows(self, units: Array) -> tuple[Array, Array]:
        return (self.origin(units)[:, None] + [0, 1]).ravel(), np.repeat(np.arange(len(units)), 2)

    def pool(self, source: Units, scores: Array, how: str) -> Array:
        if isinstance(source, Points):
            return super().pool(source, scores, how)

        def higher_end(trips: slice) -> Array:
            stays = slice(trips.start + self.agent[trips.start], trips.stop + self.agent[trips.stop - 1])
            return np.fmax(scores[stays], scores[1:][stays])[self.follows[stays]]

        return fill(len(self), np.float64, higher_end) if len(self) else np.empty(0)


@dataclass(eq=False)
class Days(Units):
    day: Array  # local days since 1970
    stays: Groups

    def time(self, units: Array | slice = slice(None)) -> Array:
        return self.dataset.clock.instants(self.day[units].astype(np.int64) * DAY + DAY // 2)

    def rows(self, units: Array) -> tuple[Array, Array]:
        return self.stays.expand(units)


@dataclass(eq=False)
class Points(Units):
    """The GPS fixes of one score file."""

    instant: Array
    stay: Array  # the staypoint that holds the fix, or that its trip left
    moving: Array

    def time(self, units: Array | slice = slice(None)) -> Array:
        return self.instant[units]

    def rows(self, units: Array) -> tuple[Array, Array]:
        ends = np.stack([self.stay[units], self.stay[units] + self.moving[units]], axis=1)
        return ends.ravel(), np.repeat(np.arange(len(units)), 2)

    def same_as(self, other: Units) -> bool:
        if self is other:
            return True
        return isinstance(other, Points) and super().same_as(other) and self._fingerprint() == other._fingerprint()

    @memo()
    def _fingerprint(self) -> str:
        return fingerprint(self.agent, self.instant)

    @memo()
    def groups_in(self, coarser: Units) -> Groups:
        if isinstance(coarser, Agents):
            return self.by_agent()
        if isinstance(coarser, Days):
            day = self.dataset.clock.wall(self.instant) // DAY
            group = locate(*pack((coarser.agent, coarser.day), (self.agent, day)))
        elif isinstance(coarser, Trips):
            group = np.where(self.moving, self.stay - self.agent, -1)
        else:
            group = np.where(self.moving, -1, self.stay)
        return Groups.of(group, len(coarser))


@memo()
def units_of(dataset: Dataset, level: str) -> Units:
    if level == dataset.level:
        return Units(dataset, level, dataset.agent, dataset.anomalous)
    if level == "agent":
        return Agents(dataset, level, np.arange(len(dataset.ids), dtype=np.int32), dataset.anomalous_agents())
    if level == "day":
        days = dataset.cache.get("days", lambda: _days(dataset))
        stays = Groups(days["bounds"], days["stays"])
        return Days(dataset, level, days["agent"], days["anomalous"], days["day"], stays)
    return Trips(dataset, level, **dataset.cache.get("trips", lambda: _trips(dataset)))


def _trips(dataset: Dataset) -> dict[str, Array]:
    follows = dataset.agent[1:] == dataset.agent[:-1]
    of_stays = dataset.agent[1:], dataset.anomalous[1:] | dataset.anomalous[:-1]
    agent, anomalous = in_parallel(lambda values: values[follows], of_stays)
    return {"agent": agent, "anomalous": anomalous, "follows": follows}


def _days(dataset: Dataset) -> dict[str, Array]:
    """Each stay is repeated for every local day that it touches; a run of one agent and day is then a unit.

    Stays on days 3, 3–4 and 4 give (3, stay 0), (3, stay 1), (4, stay 1), (4, stay 2): two days of two stays each.
    """

    def days_of(rows: slice) -> tuple[Array, ...]:
        first = dataset.clock.wall(dataset.start[rows]) // DAY
        lengths = np.maximum(dataset.clock.wall(dataset.end[rows] - 1) // DAY - first, 0) + 1
        ends = np.cumsum(lengths)
        if ends[-1] > max(MOST_DAYS * len(first) // len(dataset.start), 1000 * 1000):
            raise InputError(
                f"{dataset.name}: its staypoints cover too many days to list (one lasts {lengths.max():,}). "
                "Correct the end times, or leave them empty where they are unknown."
            )
        stay = np.zeros(ends[-1], np.int32)  # np.repeat would be shorter, but holds the interpreter's lock
        stay[ends[:-1]] = 1
        np.cumsum(stay, out=stay)
        key = ((dataset.agent[rows].astype(np.int64) << 32) + 2**31 + first - ends + lengths).take(stay)
        key += np.arange(len(key))
        if not is_sorted(key):  # only where staypoints overlap
            order = np.argsort(key, kind="stable")
            key, stay = key[order], stay[order]
        bounds = np.append(run_starts(key), len(stay))
        key, anomalous = key.take(bounds[:-1]), Groups(bounds, stay).any(dataset.anomalous[rows])
        numbers = (key >> 32, (key & 0xFFFFFFFF) - 2**31, np.diff(bounds), stay + int(rows.start))
        return anomalous, *(values.astype(np.int32, copy=False) for values in numbers)

    parts = in_parallel(days_of, whole_agents(dataset.agent))
    anomalous, agent, day, sizes, stays = in_parallel(np.concatenate, zip(*parts, strict=True))
    bounds = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=bounds[1:])
    return {"agent": agent, "anomalous": anomalous, "day": day, "bounds": bounds, "stays": stays}


def place_fixes(dataset: Dataset, agent: Array, instant: Array) -> tuple[Array, Array]:
    """For each fix: the latest staypoint to start that holds it, else the one its trip left, else -1; and which."""
    starts, ends, fixes = pack((dataset.agent, dataset.start), (dataset.agent, dataset.end), (agent, instant))
    stay = search(starts, fixes, "right") - 1
    begun = (stay >= 0) & (dataset.agent[stay] == agent)
    moving = fixes >= np.maximum.accumulate(ends)[stay]
    overlapped = np.flatnonzero(begun & ~moving & (fixes >= ends[stay]))
    while len(overlapped):
        stay[overlapped] -= 1
        overlapped = overlapped[fixes[overlapped] >= ends[stay[overlapped]]]
    arrives = np.append(dataset.agent[1:], np.int32(-2))[stay] == agent
    stay[~begun | (moving & ~arrives)] = -1
    return stay, moving
