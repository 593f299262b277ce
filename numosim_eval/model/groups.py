"""Which fine units make up each coarser one, and the pooling of their scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import BLOCK, Array, fill, is_sorted, ranges, run_starts


@dataclass(frozen=True, eq=False)
class Groups:
    """Group i holds `members[bounds[i]:bounds[i + 1]]`; without `members`, those positions themselves."""

    bounds: Array
    members: Array | None = None

    @classmethod
    def of(cls, group: Array, count: int) -> "Groups":
        """From the group of each member; -1 belongs to none."""
        order = None if is_sorted(group) else np.argsort(group, kind="stable")
        ordered = group if order is None else group[order]
        return cls(np.searchsorted(ordered, np.arange(count + 1, dtype=group.dtype)), order)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def expand(self, groups: Array) -> tuple[Array, Array]:
        """The members of some groups, and for each the position of its group among them."""
        lengths = self.bounds[groups + 1] - self.bounds[groups]
        positions = ranges(self.bounds[groups], lengths)
        owners = np.repeat(np.arange(len(groups)), lengths)
        return positions if self.members is None else self.members[positions], owners

    def any(self, flags: Array) -> Array:
        flagged = np.flatnonzero(flags if self.members is None else flags.take(self.members))
        result = np.zeros(len(self), bool)
        result[np.searchsorted(self.bounds, flagged, "right") - 1] = True
        return result

    def pool(self, scores: Array, how: str, *, any_order: bool = False) -> Array:
        """One score a group, over its scored members; NaN where it has none.

        With `any_order`, a mean adds its scores from the lowest up, so that their order cannot round it.
        """

        def pool_block(block: slice) -> Array:
            bounds = self.bounds[block.start : block.stop + 1]
            inside = slice(bounds[0], bounds[-1])
            values = scores[inside] if self.members is None else scores.take(self.members[inside])
            filled = bounds[1:] > bounds[:-1]
            starts, pooled = bounds[:-1][filled] - bounds[0], np.full(len(filled), np.nan)
            if any_order and how == "mean":
                values = _sorted_within(values, starts)
            with np.errstate(invalid="ignore", over="ignore"):
                pooled[filled] = POOLS[how](values, starts)
            return pooled

        groups_a_block = max(1, BLOCK * len(self) // max(len(scores), 1))
        return fill(len(self), np.float64, pool_block, groups_a_block)


def _sorted_within(values: Array, starts: Array) -> Array:
    """Groups of one length are sorted together, as the rows of a matrix."""
    lengths, ordered = np.diff(starts, append=len(values)), np.empty_like(values)
    for length in np.unique(lengths):
        rows = starts[lengths == length, None] + np.arange(length)
        ordered[rows] = np.sort(values.take(rows))
    return ordered


def _mean_with(reduce: Callable[[np.ufunc, Array], Array], values: Array) -> Array:
    """`reduce` applies an operation over each group's values."""
    scored = ~np.isnan(values)
    count, addends = reduce(np.add, scored.astype(np.intp)), values if scored.all() else np.where(scored, values, 0.0)
    mean, highest = reduce(np.add, addends) / count, reduce(np.fmax, values)
    if not np.isfinite(mean).all():  # huge scores overflow their sum; a power of two rescales exactly
        mean = np.where(np.isfinite(mean), mean, reduce(np.add, addends / 2**32) / count * 2**32)
        mean[highest == np.inf] = np.inf
    return np.minimum(np.maximum(mean, reduce(np.fmin, values)), highest)  # rounding must not part equal scores


def _mean(values: Array, starts: Array) -> Array:
    return _mean_with(lambda operation, each: operation.reduceat(each, starts), values)


def _top3(values: Array, starts: Array) -> Array:
    """Take each group's highest score, strike out one member that holds it, and repeat."""
    left, group = values.copy(), np.zeros(len(values), np.intp)
    group[starts[1:]] = 1  # np.repeat would hold the interpreter's lock
    np.cumsum(group, out=group)
    highest = np.empty((3, len(starts)))
    for place in range(2):
        highest[place] = np.fmax.reduceat(left, starts)
        holders = np.flatnonzero(left == highest[place].take(group))
        if len(holders) > np.count_nonzero(~np.isnan(highest[place])):  # some tie
            holders = holders.take(run_starts(group.take(holders)))
        left[holders] = np.nan
    highest[2] = np.fmax.reduceat(left, starts)
    return _mean_with(lambda operation, rows: operation(rows[0], operation(rows[1], rows[2])), highest)


POOLS: dict[str, Callable[[Array, Array], Array]] = {"max": np.fmax.reduceat, "mean": _mean, "top3": _top3}
