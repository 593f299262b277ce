"""Metrics for each group of a factor, and the distribution of scores."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, blocks, in_parallel
from numosim_eval.evaluation.population import LEFT_OUT, Draw, Population, Sample
from numosim_eval.evaluation.ranking import MOST_CELLS, Ranking
from numosim_eval.evaluation.ranks import RankTable, count
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.factors import Factor
from numosim_eval.explanation.outcomes import KINDS, outcomes_of
from numosim_eval.memo import memo
from numosim_eval.model.units import Units

FEWEST = 5  # normal or anomalous units, below which a group is too small to judge


@dataclass(frozen=True, eq=False)
class Tally:
    """Each group's units, by what became of them at the budget."""

    factor: Factor
    units: Array
    caught: Array
    false_positives: Array
    missed: Array

    @property
    def anomalies(self) -> Array:
        return self.caught + self.missed

    @property
    def normal(self) -> Array:
        return self.units - self.anomalies

    @property
    def recall(self) -> Array:
        return self.caught / np.where(self.anomalies >= FEWEST, self.anomalies, np.nan)

    @property
    def false_positive_rate(self) -> Array:
        return self.false_positives / np.where(self.normal >= FEWEST, self.normal, np.nan)


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Metrics are NaN for a group too small to judge."""

    tally: Tally
    ap: Array
    chance: Array
    aucroc: Array

    @property
    def groups(self) -> Array:
        """Those that hold anything to show. Regions have no order of their own, so the largest come first."""
        tally = self.tally
        groups = np.flatnonzero(tally.anomalies if tally.factor.anomalies_only else tally.units)
        return groups[np.argsort(-tally.units[groups], kind="stable")] if tally.factor.grid else groups


def tally_of(view: View, factor: Factor) -> Tally:
    """One `bincount` fills a table of kinds by groups: with 7 groups, a miss (kind 2) in group 3 is cell 2 × 7 + 3."""
    outcomes, groups, sample = outcomes_of(view), len(factor.labels), view.sample
    by_kind = np.bincount(outcomes.kind * groups + factor.group[outcomes.unit], minlength=len(KINDS) * groups)
    if sample.draw and (bands := sample.bands) is not None:
        sizes = _sizes_by_band(sample.draw, sample.units, factor)[: len(bands)][bands].sum(0)
    else:
        sizes = _sizes(view.population, sample, factor)
    return Tally(factor, sizes[:groups], *by_kind.reshape(len(KINDS), groups))


@memo(keep=64)
def _sizes(population: Population, sample: Sample, factor: Factor) -> Array:
    group = sample.select(factor.group)
    return np.sum(in_parallel(lambda block: np.bincount(group[block], minlength=256), blocks(len(group))), axis=0)


@memo(keep=64)
def _sizes_by_band(draw: Draw, units: Units, factor: Factor) -> Array:
    """Units by band and group, so that a subset's sizes are a sum of rows.

    Both fit a byte, so band 2 and group 5 count in cell 2 × 256 + 5. If bands 0 and 1 hold [4, 6] and [10, 30] units
    of two groups, the subset of both holds [14, 36].
    """
    band = draw.band(units)

    def sizes(block: slice) -> Array:
        return np.bincount(band[block].astype(np.uint16) << 8 | factor.group[block], minlength=1 << 16)

    return np.sum(in_parallel(sizes, blocks(len(band), 1 << 20)), axis=0).reshape(256, 256)


def breakdown_of(view: View, factor: Factor) -> Breakdown:
    return Breakdown(tally_of(view, factor), *_metrics(view.ranking, view.sample, factor))


@memo(keep=32)
def _metrics(ranking: Ranking, sample: Sample, factor: Factor) -> Array:
    """AP, chance and AUCROC by group, each from the group's own units.

    Anomaly types hold no normal units, so each borrows those of the last group: with groups "type 1", "type 2" and
    "normal", type 1 is ranked among the normal units as if type 2 did not exist.
    """
    groups = len(factor.labels)
    group = factor.group if sample.is_everything else np.where(sample.mask(), factor.group, LEFT_OUT)
    if groups * len(ranking.thresholds) > MOST_CELLS:
        normal = (group == groups - 1) & factor.anomalies_only
        masks = ((group == each) | normal for each in range(groups))
        return np.stack([_judged(RankTable.of(ranking.scores[m], ranking.units.anomalous[m])) for m in masks], axis=1)
    table = RankTable.from_counts(*ranking.counts_by(group, groups))
    return _judged(RankTable(table.hits, table.above[-1], table.through[-1]) if factor.anomalies_only else table)


def _judged(table: RankTable) -> Array:
    large_enough = (table.positives >= FEWEST) & (table.negatives >= FEWEST)
    return np.where(large_enough, [table.ap, table.positives / np.maximum(table.units, 1), table.aucroc], np.nan)


@dataclass(frozen=True, eq=False)
class Distribution:
    edges: Array  # the end bins also hold all that lies beyond them
    normal: Array
    anomalous: Array


def distribution_of(view: View) -> Distribution | None:
    """Of scores in the file's own direction, like the view's cut-off."""
    found = _distribution(view.ranking, view.sample)
    if found is None or (edges := view.as_in_file(found.edges))[0] <= edges[-1]:
        return found
    return Distribution(edges[::-1], found.normal[::-1], found.anomalous[::-1])


@memo(keep=2)
def _distribution(ranking: Ranking, sample: Sample, bins: int = 48) -> Distribution | None:
    scores = sample.select(ranking.scores)
    anomalous = ranking.scores[ranking.anomalies[sample.holds(ranking.anomalies)]]
    # The ends come from at most 50,000 evenly spaced scores; the counts between them are exact.
    spaced = (values[:: len(values) // 50_000 + 1] for values in (scores, anomalous))
    finite = (values[np.abs(values) < 1e300] for values in spaced)
    ends = [np.quantile(values, [0.005, 0.995], method="nearest") for values in finite if len(values)]
    if not ends:
        return None
    low, high = np.min(ends), np.max(ends)
    edges = np.linspace(low, high if high > low else low + max(1, abs(low)), bins + 1)
    # `count` gives the units at or above each floor, highest first: 2, 5, 9 there are bins of 4, 3, 2 from low to high.
    floors = -np.append(edges[-2:0:-1], -np.inf)
    every, odd = (np.diff(count(values, floors)[0, 1], prepend=0)[::-1] for values in (scores, anomalous))
    return Distribution(edges, every - odd, odd)
