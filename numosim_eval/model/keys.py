"""A unit's name as plain data, which means the same in a URL, a project and a report."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import LEVELS, Days, Units


@dataclass(frozen=True, order=True)
class UnitKey:
    level: str
    agent: str
    time: int = 0  # microseconds since 1970; for a day, its local date as days since then; 0 where units have none
    nth: int = 0  # among the agent's units with that time

    def __str__(self) -> str:
        return f"{self.level}_{self.time}_{self.nth}_{self.agent}"

    @classmethod
    def parse(cls, text: str) -> "UnitKey | None":
        try:
            level, time, nth, agent = text.split("_", 3)
            return cls(level, agent, int(time), int(nth)) if level in LEVELS else None
        except ValueError:
            return None


def agent_named(dataset: Dataset, name: str) -> int | None:
    """The agent's position among the dataset's ids."""
    try:
        wanted = np.int64(name) if dataset.ids.dtype.kind == "i" else name
    except (ValueError, OverflowError):
        return None
    agent = int(np.searchsorted(dataset.ids, wanted))
    return agent if agent < len(dataset.ids) and dataset.ids[agent] == wanted else None


def key_of_unit(units: Units, unit: int) -> UnitKey:
    agent = int(units.agent[unit])
    times = _times(units, np.arange(units.by_agent().bounds[agent], unit + 1))
    return UnitKey(units.level, str(units.dataset.ids[agent]), int(times[-1]), int((times == times[-1]).sum()) - 1)


def unit_with_key(units: Units, key: UnitKey) -> int | None:
    agent = agent_named(units.dataset, key.agent)
    if agent is None or key.level != units.level:
        return None
    own = np.arange(*units.by_agent().bounds[agent : agent + 2])
    found = own[_times(units, own) == key.time]
    return int(found[key.nth]) if 0 <= key.nth < len(found) else None


def _times(units: Units, which: Array) -> Array:
    times = units.day[which] if isinstance(units, Days) else units.time(which)
    return np.zeros(len(which), np.int64) if times is None else times
