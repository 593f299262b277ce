"""What each agent usually does, from the training weeks."""

import numpy as np

from numosim_eval.arrays import Array, fill, in_parallel, run_starts, take, whole_agents
from numosim_eval.explanation.geography import geography_of
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Context, Dataset, Places, Stays
from numosim_eval.release import ACTIVITIES

HOME, WORK = ACTIVITIES.index("Home"), ACTIVITIES.index("Work")


class Routine:
    def __init__(self, training: Stays, places: Places, agents: int) -> None:
        self.training, self.places, self.agents = training, places, agents

        def visited(rows: slice) -> tuple[Array, Array]:
            starts = run_starts(pairs := np.sort(self.pair(training, rows)))
            return pairs[starts], np.diff(starts, append=len(pairs))

        found = in_parallel(visited, whole_agents(training.agent))
        self.pairs, self.visits = map(np.concatenate, zip(*found, strict=True))

    def pair(self, stays: Stays, rows: slice = slice(None)) -> Array:
        """One number for each agent and place."""
        return (stays.agent[rows].astype(np.int64) << 32) + (stays.place[rows] + 1)

    def pair_of(self, stays: Stays) -> Array:
        """Each staypoint's position among the pairs seen in training, or -1."""

        def find(block: slice) -> Array:
            pair = self.pair(stays, block)
            first, last = np.searchsorted(self.pairs, [pair.min(), pair.max()])  # a few agents' pairs stay in cache
            found = np.minimum(first + np.searchsorted(self.pairs[first:last], pair), len(self.pairs) - 1)
            return np.where(self.pairs[found] == pair, found, -1)

        return fill(len(stays.agent), np.int32, find, 1 << 14)

    def visits_to(self, stays: Stays) -> Array:
        """How often each staypoint's agent visited its place in training."""
        return take(np.append(self.visits, 0).astype(np.int32), self.pair_of(stays))

    @memo()
    def homes(self) -> Array:
        """Each agent's most visited Home place, or failing that its most visited place; -1 with no training weeks."""
        agent, place = self.pairs >> 32, (self.pairs & 0xFFFFFFFF) - 1
        merit = (self.visits + ((self.places.activity[place] == HOME) << 30)) * (place >= 0)
        best = np.zeros(self.agents, np.int64)
        np.maximum.at(best, agent, (merit << 32) + (place + 1))
        return (best & 0xFFFFFFFF) - 1

    def metres_from_home(self, stays: Stays) -> Array:
        """NaN where either place is unknown."""
        geography = geography_of(self.places)
        if geography is None:
            return np.full(len(stays.agent), np.nan, np.float32)
        place, home = geography.position.astype(np.complex64), geography.position[self.homes()].astype(np.complex64)
        return fill(len(stays.agent), np.float32, lambda b: np.abs(place[stays.place[b]] - home[stays.agent[b]]))


def stays_of(dataset: Dataset) -> Stays:
    places = dataset.context.places()
    place = places.of_stay if places else np.broadcast_to(np.int32(-1), dataset.agent.shape)
    return Stays(dataset.agent, dataset.start, dataset.end, place)


def routine_of(dataset: Dataset) -> Routine | None:
    return _routine(dataset.context, len(dataset.ids))


@memo()
def _routine(context: Context, agents: int) -> Routine | None:
    training, places = context.training(), context.places()
    return Routine(training, places, agents) if training and places else None
