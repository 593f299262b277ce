"""A bootstrap of agents. The draws depend on the sample alone, so detectors on the same units pair.

Counts add over agents. So agents are dealt into bundles, each bundle is counted once, and the rank tables of all
resamples are one product: (resamples by bundles) @ (bundles by steps of the ranking).
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from numosim_eval.arrays import BLOCK, Array, blocks, in_parallel, run_starts
from numosim_eval.evaluation.population import STEPS, Sample
from numosim_eval.evaluation.ranking import Ranking, evaluated_agents, normal_weight
from numosim_eval.evaluation.ranks import RankTable, add_counts

RESAMPLES = 1000
BUNDLES = (256, 512)  # of normal and of anomalous agents; with no more agents than this, each is its own bundle
STEP = 0.02  # the most that one step holds of the anomalies above it, and of those below
METRICS = ("ap", "ap_trapezoid", "aucroc")
STOPS = sorted({*range(100), *(round(step * 10**power) for power in range(10) for step in STEPS)})
Checkpoint = Callable[[], None]


def deviations(ranking: Ranking, sample: Sample, share: float | None, checkpoint: Checkpoint) -> dict[str, Array]:
    """How far each resample lies from the sample itself: in each metric, and in `hits` at each of `budgets`.

    Merged steps move the sample and its resamples alike, so their error cancels here.
    """
    counts = ranking.table(sample)
    firsts, lasts = (ranking.thresholds[ends] for ends in _steps(counts))
    budgets = np.unique(np.minimum([*STOPS, int(counts.positives)], counts.scored))
    weight = 1.0 if share is None else normal_weight(sample, share)

    def totals(kind: int) -> Array:
        """Whole numbers in float64 add up exactly, in whatever order the cores take them."""
        tables = _count(ranking, sample, *_deal(sample, kind), firsts, lasts, checkpoint)
        return np.tensordot(_draws(len(tables), kind), tables, 1)

    normal, anomalous = totals(0), totals(1)

    def measure(batch: slice) -> list[Array]:
        checkpoint()
        real = RankTable(*(normal[batch] + anomalous[batch]).swapaxes(0, 1))
        table = real if weight == 1 else RankTable(*(weight * normal[batch] + anomalous[batch]).swapaxes(0, 1))
        return [*(getattr(table, metric) for metric in METRICS), real.hits_in_top(budgets)]

    columns = map(np.concatenate, zip(*map(measure, blocks(RESAMPLES + 1, 64)), strict=True))
    *metrics, hits = (values[1:] - values[0] for values in columns)
    return dict(zip(METRICS, metrics, strict=True)) | {"budgets": budgets, "hits": hits.astype(np.float32)}


def _steps(counts: RankTable) -> tuple[Array, Array]:
    """The first and last threshold of each step: a run of thresholds that is resampled as if it were one tie.

    Steps are even in the log-odds of recall, so both ends of the ranking keep every threshold, and so does a large
    tie. 200 anomalies merge nothing, 4,000 make about 500 steps and 8 million about 1,300.
    """
    held = np.flatnonzero(counts.gained[:-1])
    middle = counts.hits[held] - counts.gained[held] / 2
    starts = run_starts(np.log(middle / (counts.positives - middle)) // STEP)
    unscored = len(counts.hits) - 1
    return np.append(held[starts], unscored), np.concatenate([held[starts[1:] - 1], held[-1:], [unscored]])


def _deal(sample: Sample, kind: int) -> tuple[Array, Array]:
    """The agents of one kind in a random order, and the bounds of near-equal bundles in it."""
    agents = evaluated_agents(sample)[kind]
    bundles = min(len(agents), BUNDLES[kind])
    return np.random.default_rng(0).permutation(agents), np.arange(bundles + 1) * len(agents) // max(bundles, 1)


@lru_cache(maxsize=2)
def _draws(bundles: int, kind: int) -> Array:
    """How often each resample draws each bundle. Row 0 is the sample itself, with each bundle once."""
    drawn = np.random.default_rng([1, kind]).integers(max(bundles, 1), size=(RESAMPLES, bundles))
    return np.array([np.ones(bundles), *(np.bincount(row, minlength=bundles) for row in drawn)])


def _count(
    ranking: Ranking, sample: Sample, agents: Array, bounds: Array, firsts: Array, lasts: Array, checkpoint: Checkpoint
) -> Array:
    """The three columns of each bundle's rank table: shape (bundles, 3, steps)."""
    scores, units, groups = ranking.scores, sample.units, sample.units.by_agent()
    bundles = len(bounds) - 1
    tables = np.empty((bundles, 3, len(firsts)))

    def count_batch(batch: slice) -> None:
        checkpoint()
        edges = bounds[batch.start : batch.stop + 1]
        members, owners = groups.expand(agents[edges[0] : edges[-1]])
        if units.kept is not None:
            kept = units.kept[members]
            members, owners = members[kept], owners[kept]
        keys, ends = -scores.take(members), np.searchsorted(owners, edges[1:] - edges[0])
        everything, anomalous = np.zeros((2, len(ends), 2, len(firsts)), np.int64)
        if len(odd := np.flatnonzero(units.anomalous.take(members))):
            add_counts(anomalous, np.split(keys[odd], np.searchsorted(odd, ends)), firsts, lasts)
        add_counts(everything, np.split(keys, ends), firsts, lasts)
        table = RankTable.from_counts(everything, anomalous)
        tables[batch] = np.stack([table.hits, table.above, table.through], axis=1)

    members = int((groups.bounds[agents + 1] - groups.bounds[agents]).sum())
    in_parallel(count_batch, blocks(bundles, max(1, BLOCK * bundles // max(members, 1))))
    return tables
