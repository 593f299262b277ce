"""The rank table. Every metric depends only on how many normal units rank above, or tie with, each anomalous score."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numosim_eval.arrays import BLOCK, CORES, Array, blocks, in_parallel, run_starts


def thresholds_of(anomalous_scores: Array) -> Array:
    """The distinct scores, negated and ascending, then NaN: NumPy's own order is then the ranking, unscored last."""
    keys = np.sort(-anomalous_scores[~np.isnan(anomalous_scores)])
    return np.append(keys[run_starts(keys)], keys.dtype.type("nan"))


def count(scores: Array, thresholds: Array, group: Array | None = None, groups: int = 1) -> Array:
    """How many scores of each group lie above, and at or above, each threshold: shape (groups, 2, thresholds).

    Counts add up over blocks, so each block is sorted on its own, in cache, and no argsort of scores is needed.
    Scores whose group is `groups` or more are left out.
    """

    def count_blocks(share: list[slice]) -> Array:
        counts = np.zeros((groups, 2, len(thresholds)), np.int64)
        for block in share:
            parts = [-scores[block]]
            if group is not None:
                ends = np.cumsum(np.bincount(group[block], minlength=groups))
                parts = np.split(parts[0].take(np.argsort(group[block], kind="stable")), ends[:groups])
            add_counts(counts, parts, thresholds, thresholds)
        return counts

    size = max(BLOCK, min(16 * groups * len(thresholds), len(scores) // CORES + 1))
    every_block = blocks(len(scores), size)
    first, *others = in_parallel(
        count_blocks, (every_block[core::CORES] for core in range(min(CORES, len(every_block))))
    )
    return sum(others, first)


def add_counts(counts: Array, parts: Iterable[Array], above: Array, through: Array) -> None:
    """Count each part's negated scores above some thresholds, and at or above others. Parts are sorted in place."""
    for tally, keys in zip(counts, parts, strict=False):
        keys.sort()
        tally[0] += keys.searchsorted(above, "left")
        tally[1] += keys.searchsorted(through, "right")


@dataclass(frozen=True, eq=False)
class RankTable:
    """Running totals along the last axis, best score first. Leading axes hold many tables at once.

    The last threshold stands for the unscored units, so its totals are those of all units.
    """

    hits: Array  # anomalous units at or above each threshold
    above: Array  # normal units above it
    through: Array  # normal units at or above it

    @classmethod
    def from_counts(cls, everything: Array, anomalous: Array) -> "RankTable":
        normal = everything - anomalous
        return cls(anomalous[..., 1, :], normal[..., 0, :], normal[..., 1, :])

    @classmethod
    def of(cls, scores: Array, labels: Array) -> "RankTable":
        anomalous = scores[labels]
        thresholds = thresholds_of(anomalous)
        return cls.from_counts(count(scores, thresholds)[0], count(anomalous, thresholds)[0])

    @classmethod
    def from_columns(cls, columns: Array) -> "RankTable":
        return cls(*np.moveaxis(columns, -2, 0))

    @property
    def columns(self) -> Array:
        """Shape (..., 3, thresholds). These add up, as the units do."""
        return np.stack([self.hits, self.above, self.through], axis=-2)

    @property
    def positives(self) -> Any:
        return self.hits[..., -1]

    @property
    def negatives(self) -> Any:
        return self.through[..., -1]

    @cached_property
    def units(self) -> Any:
        return self.positives + self.negatives

    @property
    def unscored(self) -> tuple[int, int]:
        """Normal and anomalous."""
        return int(self.through[-1] - self.above[-1]), int(self.gained[-1])

    @cached_property
    def scored(self) -> int:
        return int(self.units) - sum(self.unscored)

    @cached_property
    def gained(self) -> Array:
        return np.diff(self.hits, prepend=0)

    @cached_property
    def precision(self) -> Array:
        return _share(self.hits, self.through)

    @cached_property
    def precision_before(self) -> Array:
        """At the distinct score just above each threshold; 1 where there is none."""
        return _share(self.hits - self.gained, self.above)

    @cached_property
    def ap(self) -> Any:
        return self._mean_over_anomalies(self.precision)

    @cached_property
    def ap_trapezoid(self) -> Any:
        return (self.ap + self._mean_over_anomalies(self.precision_before)) / 2

    @cached_property
    def aucroc(self) -> Any:
        return 1 - self._mean_over_anomalies(self.above + self.through) / (2 * self.negatives)

    def _mean_over_anomalies(self, values: Array) -> Any:
        """NaN with one class only."""
        both_classes = (self.positives > 0) & (self.negatives > 0)
        return np.multiply(self.gained, values, dtype=float).sum(-1) / np.where(both_classes, self.positives, np.nan)

    @cached_property
    def corners(self) -> tuple[Array, Array]:
        """Normal and anomalous units passed, just before and just after each threshold."""

        def interleave(before: Array, after: Array) -> Array:
            return np.stack([before, after], axis=-1, dtype=float).reshape(*after.shape[:-1], -1)

        return interleave(self.above, self.through), interleave(self.hits - self.gained, self.hits)

    @cached_property
    def passed(self) -> Array:
        return np.add(*self.corners)

    def hits_in_top(self, budgets: Any) -> Any:
        """Where a budget cuts a tie, the straight line between corners is the expectation over tie orders."""
        hits = self.corners[1]
        if hits.ndim == 1:
            return np.interp(budgets, self.passed, hits)
        return np.array([np.interp(budgets, *corners) for corners in zip(self.passed, hits, strict=True)])


def _share(part: Array, rest: Array) -> Array:
    total = part + rest
    return np.divide(part, total, out=np.ones(total.shape), where=total > 0)
