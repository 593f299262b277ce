"""A bootstrap of agents. The draws depend on the sample alone, so detectors on the same units pair.

Counts add over agents. So agents are dealt into bundles, each bundle is counted once, and the rank tables of all
resamples are one product: (resamples by bundles) @ (bundles by steps of the ranking).
"""

from functools import lru_cache

import numpy as np

from numosim_eval.arrays import Array, blocks, run_starts
from numosim_eval.evaluation.bundles import Bundles, Checkpoint
from numosim_eval.evaluation.population import STEPS, Sample
from numosim_eval.evaluation.ranking import Ranking, evaluated_agents, normal_weight
from numosim_eval.evaluation.ranks import RankTable

RESAMPLES = 1000
BUNDLES = (256, 512)  # of normal and of anomalous agents; with no more agents than this, each is its own bundle
STEP = 0.02  # the most that one step holds of the anomalies above it, and of those below
METRICS = ("ap", "ap_trapezoid", "aucroc")
STOPS = sorted({*range(100), *(round(step * 10**power) for power in range(10) for step in STEPS)})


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
        tables = _deal(sample, kind).tables(sample.units, ranking.scores, (firsts, lasts), checkpoint)
        return np.tensordot(_draws(len(tables), kind), tables.astype(float), 1)

    normal, anomalous = totals(0), totals(1)

    def measure(batch: slice) -> list[Array]:
        checkpoint()
        real = RankTable.from_columns(normal[batch] + anomalous[batch])
        table = real if weight == 1 else RankTable.from_columns(weight * normal[batch] + anomalous[batch])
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


def _deal(sample: Sample, kind: int) -> Bundles:
    """The agents of one kind, at random."""
    agents = evaluated_agents(sample)[kind]
    return Bundles.even(np.random.default_rng(0).permutation(agents), min(len(agents), BUNDLES[kind]))


@lru_cache(maxsize=2)
def _draws(bundles: int, kind: int) -> Array:
    """How often each resample draws each bundle. Row 0 is the sample itself, with each bundle once."""
    drawn = np.random.default_rng([1, kind]).integers(max(bundles, 1), size=(RESAMPLES, bundles))
    return np.array([np.ones(bundles), *(np.bincount(row, minlength=bundles) for row in drawn)])
