"""The units behind the counts: alerts and missed anomalies, in rank order. A unit's `kind` is its outcome.

With scores 9, 7*, 7, 4, 2* (* is anomalous) and a budget of 3, the list is

    score   9                7        7                2
    kind    false positive   caught   false positive   missed
    rank    1                2        2                5

The 4 is normal and no alert, so it is not listed. A hash of their keys orders the two 7s.
"""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, blocks, in_parallel
from numosim_eval.evaluation.alerts import alerts_of, in_rank_order
from numosim_eval.evaluation.population import Population, Sample
from numosim_eval.evaluation.ranking import Ranking
from numosim_eval.evaluation.view import View
from numosim_eval.memo import memo

CAUGHT, FALSE_POSITIVE, MISSED = range(3)
KINDS = ("caught", "false positive", "missed")
PLURALS = ("caught", "false positives", "missed")


@dataclass(frozen=True, eq=False)
class Outcomes:
    unit: Array
    kind: Array
    rank: Array  # 1 + the units that score higher, so ties share one

    def __len__(self) -> int:
        return len(self.unit)

    def __getitem__(self, which: Array | slice) -> "Outcomes":
        return Outcomes(self.unit[which], self.kind[which], self.rank[which])

    @property
    def counts(self) -> list[int]:
        return np.bincount(self.kind, minlength=len(KINDS)).tolist()


def fair_share(kind: Array, most: int) -> Array:
    """The positions of the first of each kind, `most` in all, so that no kind crowds out another.

    Of 2 caught, 90 false positives and 8 missed, 12 are 2 + 5 + 5: the kinds take one each in turn, while they last.
    """
    leaders = [np.flatnonzero(kind == each)[:most] for each in range(len(KINDS))]
    place_in_kind = np.concatenate([np.arange(len(each)) for each in leaders])
    return np.sort(np.concatenate(leaders)[np.argsort(place_in_kind, kind="stable")[:most]])


def outcomes_of(view: View) -> Outcomes:
    return _outcomes(view.ranking, view.sample, view.budget)


@memo(keep=2)
def _outcomes(ranking: Ranking, sample: Sample, budget: int) -> Outcomes:
    alerts = alerts_of(ranking, sample, budget)
    keys = -ranking.scores[alerts]
    anomalies, ranks = _ranked_anomalies(ranking, sample)
    is_caught = ranking.units.anomalous[alerts]
    caught = np.count_nonzero(is_caught)  # both lists are in one order, so these are the first anomalies
    return Outcomes(
        np.concatenate([alerts, anomalies[caught:]]),
        np.concatenate([np.where(is_caught, CAUGHT, FALSE_POSITIVE), np.full(len(anomalies) - caught, MISSED)]),
        np.concatenate([np.searchsorted(keys, keys) + 1, ranks[caught:]]),
    )


@memo(keep=2)
def _ranked_anomalies(ranking: Ranking, sample: Sample) -> tuple[Array, Array]:
    """The table has a row for each anomalous score: `above` normal and `hits - gained` anomalous units beat it."""
    anomalies = in_rank_order(ranking, ranking.anomalies[sample.holds(ranking.anomalies)])
    table = ranking.table(sample)
    return anomalies, np.repeat(table.above + table.hits - table.gained + 1, table.gained)


def cuts_a_tie(view: View) -> bool:
    """Whether the list's hits differ from their expectation over tie orders."""
    return abs(view.hits - outcomes_of(view).counts[CAUGHT]) > 1e-9


def has_stay_scores(view: View) -> bool:
    """They can place a mark even where the labels, a list of agents, cannot judge them."""
    return view.dataset.has_stays and (view.scores.units.level == "staypoint" or not view.scores.why_not("staypoint"))


def ranks_of(view: View, unit: int) -> tuple[int, int] | None:
    """The first and last rank of the units with its score; None if it has no score or is outside the sample."""
    scores, sample = view.ranking.scores, view.sample
    if np.isnan(scores[unit]) or not sample.holds(np.array([unit]))[0]:
        return None
    held = None if sample.is_everything else _mask(view.population, sample)

    def counted(block: slice) -> list[int]:
        masks = scores[block] > scores[unit], scores[block] >= scores[unit]
        return [int(np.count_nonzero(mask if held is None else mask & held[block])) for mask in masks]

    above, through = np.sum(in_parallel(counted, blocks(len(scores))), axis=0).tolist()
    return above + 1, through


@memo(keep=1)
def _mask(population: Population, sample: Sample) -> Array:
    return sample.mask()
