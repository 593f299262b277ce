"""Points for the PR and ROC curves, taken where recall changes, and AP against prevalence."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.population import Sample
from numosim_eval.evaluation.ranking import MOST_CELLS, Ranking
from numosim_eval.evaluation.ranks import RankTable
from numosim_eval.evaluation.view import View
from numosim_eval.memo import memo

LIVE, FINE = 160, 1000  # the most points in a curve: few enough to follow a drag, or enough for print


@dataclass(frozen=True, eq=False)
class Curves:
    recall: Array
    precision: Array
    false_positive_rate: Array  # two for each recall: just before and just after its threshold
    true_positive_rate: Array
    steps: Array  # the threshold of each recall after the first, as a position in the rank table


@memo()
def curves_of(table: RankTable, most: int) -> Curves:
    steps = np.flatnonzero(table.gained)
    if len(steps) > most:  # even in recall, and closer at the start, where precision moves most
        wanted = np.union1d(
            np.linspace(1, table.positives, most - most // 4), np.geomspace(1, table.positives, most // 4)
        )
        steps = np.unique(np.searchsorted(table.hits, np.round(wanted)))
    hits = table.hits[steps]
    normal = np.stack([table.above[steps], table.through[steps]], axis=1).ravel()
    anomalous = np.stack([hits - table.gained[steps], hits], axis=1).ravel()
    return Curves(
        np.append(0, hits) / table.positives,
        table.precision[np.append(steps[0], steps)],
        np.concatenate([[0], normal / table.negatives, [1]]),
        np.concatenate([[0], anomalous / table.positives, [1]]),
        steps,
    )


def cut_offs(view: View, steps: Array) -> tuple[Array, Array]:
    """The score, in the file's own direction, and the number of alerts at some thresholds."""
    return view.as_in_file(-view.ranking.thresholds[steps]), (view.counts.hits + view.counts.through)[steps]


def operating_point(view: View) -> tuple[float, float, float]:
    """Recall, precision and false-positive rate at the budget."""
    table, hits = view.table, view.hits
    normal = float(np.interp(view.budget, view.counts.passed, table.corners[0]))
    return hits / table.positives, hits / (hits + normal) if view.budget else 1.0, normal / table.negatives


def ap_by_prevalence(view: View) -> tuple[list[float], list[float]]:
    """The slider's stops (fewer, if each takes long), and AP at each by reweighting the whole population."""
    return _ap_by_prevalence(view.ranking, view.whole)


@memo(keep=1)
def _ap_by_prevalence(ranking: Ranking, whole: Sample) -> tuple[list[float], list[float]]:
    stops = whole.population.stops
    if len(stops) * len(ranking.thresholds) > MOST_CELLS:
        stops = sorted({*stops[::6], stops[-1], whole.population.share})
    return stops, [float(ranking.reweighted(whole, share).ap) for share in stops]
