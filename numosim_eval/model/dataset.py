"""A labelled dataset: its agents, its rows in time order, and what its other files add."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numosim_eval.arrays import Array, blocks, fingerprint, in_parallel, scramble
from numosim_eval.cache import Cache
from numosim_eval.memo import memo
from numosim_eval.model.clock import AS_WRITTEN, Clock
from numosim_eval.model.groups import Groups
from numosim_eval.release import ACTIVITIES

PARTS = {  # what each part of a dataset gives, by its role
    "labels": "the labels",
    "stays": "the test stays of the agents that a list labels",
    "places": "the map, place names and activities",
    "training": "the baselines and each agent's routine",
    "uninjected": "what an anomalous agent would have done",
    "people": "breakdowns by each of its columns",
}


@dataclass(frozen=True, eq=False)
class Places:
    """Every place, then one last entry for 'unknown', so that place -1 indexes it."""

    name: Array
    latitude: Array  # NaN where missing or impossible
    longitude: Array
    activity: Array  # a position in `activities`, or -1; homes and workplaces have NUMOSIM's codes in any dataset
    of_stay: Array  # the place of each of the dataset's rows
    ids: Array | None = None  # ascending; any places past these are known by their coordinates alone, and have names
    activities: tuple[str, ...] = ACTIVITIES

    def activity_name(self, code: int) -> str:
        if code < 0:
            return "unknown"
        return self.activities[code] if code < len(self.activities) else f"code {code}"


@dataclass(frozen=True, eq=False)
class Stays:
    """Unlabelled staypoints of the dataset's agents, ordered by agent, then start."""

    agent: Array
    start: Array
    end: Array
    place: Array

    def of_agent(self, agent: int) -> "Stays":
        rows = slice(*np.searchsorted(self.agent, np.array([agent, agent + 1], self.agent.dtype)))
        return Stays(self.agent[rows], self.start[rows], self.end[rows], self.place[rows])


class Context:
    """What is known beside keys and labels. Readers subclass it to load each part when it is first needed."""

    @property
    def has_coordinates(self) -> bool:
        return not self.why_no_coordinates()

    def why_no_coordinates(self) -> str:
        """What a map lacks, in whole sentences; empty if it lacks nothing."""
        return "A map needs a dataset of staypoints."

    def why_no_training(self) -> str:
        """Why training stays that were given are of no use; empty if they are used, or none were given."""
        return ""

    def places(self) -> Places | None:
        return None

    def anomaly_types(self) -> tuple[Array, Array] | None:
        """The names of the types, and the position among them for each of the dataset's rows (-1: none given)."""
        return None

    def training(self) -> Stays | None:
        return None

    def truth(self) -> Stays | None:
        """The test weeks without injection, for the anomalous agents."""
        return None

    def demographics(self) -> dict[str, Array]:
        """Each column's value for each agent; NaN where there is none."""
        return {}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    level: str  # what one row is
    ids: Array  # agent ids, ascending; row numbers if `has_agents` is false
    agent: Array  # each row's position in `ids`, ascending
    anomalous: Array
    start: Array = field(default_factory=lambda: np.empty(0, np.int64))  # staypoints only
    end: Array = field(default_factory=lambda: np.empty(0, np.int64))
    clock: Clock = AS_WRITTEN
    file_rows: Array | None = None  # where each row stood in its file, if it moved
    merged: Array | None = None  # for each row of the file, which row it is here, if repeats were merged
    has_agents: bool = True
    has_ends: bool = True  # if not, each stay's end is its start
    labels_agents_only: bool = False  # a stay is then marked if its agent is, and only agents are judged
    first_may_be_header: bool = False  # of a bare column of labels that begins with 0
    simulated: bool = False
    note: str = ""
    answers: Mapping[str, Any] = field(default_factory=dict)  # the reading options that its own files needed
    context: Context = field(default_factory=Context)
    cache: Cache = field(default_factory=Cache)

    @property
    def has_stays(self) -> bool:
        return self.level == "staypoint"

    @property
    def has_stay_labels(self) -> bool:
        return self.has_stays and not self.labels_agents_only

    @property
    def file_length(self) -> int:
        return len(self.agent if self.merged is None else self.merged)

    @property
    def levels(self) -> tuple[str, ...]:
        if self.labels_agents_only:
            return ("agent",)
        if self.has_stays:
            return ("staypoint", "trip", "day", "agent")
        return (self.level, "agent") if self.has_agents and self.level != "agent" else (self.level,)

    def rows_in_file_order(self) -> Array | None:
        """For each row of the file, which row it is here; None if none moved."""
        if (moved := self.file_rows) is None or self.merged is not None:
            return self.merged
        rows = np.empty(len(moved), np.int32)
        in_parallel(lambda block: rows.put(moved[block], np.arange(block.start, block.stop)), blocks(len(moved)))
        return rows

    @memo()
    def rows_by_agent(self) -> Groups:
        return Groups(self.cache.value("rows by agent", lambda: Groups.of(self.agent, len(self.ids)).bounds))

    @memo()
    def anomalous_agents(self) -> Array:
        return self.cache.value("anomalous agents", lambda: self.rows_by_agent().any(self.anomalous))

    @memo()
    def agent_hashes(self) -> Array:
        if self.ids.dtype.kind == "i":
            return scramble(self.ids)
        return np.frombuffer(b"".join(hashlib.blake2b(i.encode(), digest_size=8).digest() for i in self.ids), "<u8")

    def same_as(self, other: "Dataset") -> bool:
        """Whether both have the same keys, days and labels, so that a unit's position means the same in each."""
        alike = self.levels == other.levels and len(self.agent) == len(other.agent)
        return self is other or (alike and self._fingerprint() == other._fingerprint())

    @memo()
    def _fingerprint(self) -> str:
        def compute() -> str:
            offset = np.broadcast_to(self.clock.offset(self.start), self.start.shape)
            return fingerprint(self.anomalous, self.agent_hashes(), self.agent, self.start, self.end, offset)

        return self.cache.value("fingerprint", compute)
