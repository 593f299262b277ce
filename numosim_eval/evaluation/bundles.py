"""Rank tables for bundles of agents. Subsets, their spread and the bootstrap are all sums of these."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import BLOCK, Array, in_parallel
from numosim_eval.evaluation.ranks import RankTable, add_counts
from numosim_eval.model.units import Units
from numosim_eval.reading.table import as_arrow

Checkpoint = Callable[[], None]  # may raise, to abandon the work


@dataclass(frozen=True, eq=False)
class Bundles:
    """Bundle i holds `agents[bounds[i]:bounds[i + 1]]`. An agent may be in several, or in none."""

    agents: Array
    bounds: Array

    @classmethod
    def even(cls, agents: Array, count: int) -> "Bundles":
        return cls(agents, np.arange(count + 1) * len(agents) // max(count, 1))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def tables(
        self, units: Units, scores: Array, steps: tuple[Array, Array], checkpoint: Checkpoint = lambda: None
    ) -> Array:
        """The three columns of each bundle's rank table, with shape (bundles, 3, steps).

        `steps` are the first and the last threshold of each row of the table.
        """
        starts = units.by_agent().bounds

        def counts_among(chosen: Array) -> Array:
            return self._count(scores[chosen], np.searchsorted(chosen, starts), steps, checkpoint)

        if units.kept is None:
            everything = self._count(scores, starts, steps, checkpoint)
        else:
            everything = counts_among(np.flatnonzero(units.kept))
        return RankTable.from_counts(everything, counts_among(units.anomalies())).columns

    def _count(self, scores: Array, starts: Array, steps: tuple[Array, Array], checkpoint: Checkpoint) -> Array:
        """As `ranks.count` does. Agent i has `scores[starts[i]:starts[i + 1]]`."""
        passed = np.append(0, np.cumsum(np.diff(starts)[self.agents]))  # scores before each of `agents`
        edges, runs = passed[self.bounds], _as_runs(scores, starts)
        counts, lock = np.zeros((len(self), 2, len(steps[0])), np.int64), threading.Lock()

        def count_batch(first: int, last: int) -> None:
            checkpoint()
            low, high = passed[first], passed[last]
            gathered = runs.take(as_arrow(self.agents[first:last])).buffers()[2]
            keys = -np.frombuffer(gathered, scores.dtype, high - low)
            bundles = slice(np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges, high))
            found = np.zeros_like(counts[bundles])
            add_counts(found, np.split(keys, edges[bundles][1:] - low), *steps)
            with lock:  # a bundle may lie in several batches
                counts[bundles] += found

        batch_size = max(BLOCK, 8 * len(steps[0]))
        cuts = np.unique(np.searchsorted(passed, [*range(0, passed[-1], batch_size), passed[-1]]))
        in_parallel(lambda batch: count_batch(*batch), pairwise(cuts))
        return counts


def _as_runs(scores: Array, starts: Array) -> pa.Array:
    """Each agent's scores as one string of bytes, with no copy. Arrow gathers these five times as fast as NumPy."""
    buffers = starts.astype(np.int64) * scores.itemsize, np.ascontiguousarray(scores)
    return pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, [None, *map(pa.py_buffer, buffers)])
