"""The units behind the counts: alerts and missed anomalies in rank order, and the staypoint that stands for each."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, run_starts
from numosim_eval.evaluation.alerts import alerts_of, in_rank_order
from numosim_eval.evaluation.population import Sample
from numosim_eval.evaluation.ranking import Ranking
from numosim_eval.evaluation.view import View
from numosim_eval.memo import memo

CAUGHT, FALSE_POSITIVE, MISSED = range(3)
KINDS = ("caught", "false positive", "missed")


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

    def capped(self, most: int) -> "Outcomes":
        """The best-ranked of each kind, shared so that no kind crowds out another."""
        if len(self) <= most:
            return self
        leaders = [np.flatnonzero(self.kind == kind)[:most] for kind in range(len(KINDS))]
        turn = np.concatenate([np.arange(len(each)) for each in leaders])
        return self[np.sort(np.concatenate(leaders)[np.argsort(turn, kind="stable")[:most]])]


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
    anomalies = in_rank_order(ranking, ranking.anomalies[sample.holds(ranking.anomalies)])
    table = ranking.table(sample)
    return anomalies, np.repeat(table.above + table.hits - table.gained + 1, table.gained)


def cuts_a_tie(view: View) -> bool:
    """Whether the list's hits differ from their expectation over tie orders."""
    return abs(view.hits - outcomes_of(view).counts[CAUGHT]) > 1e-9


def has_stay_scores(view: View) -> bool:
    return not view.scores.why_not("staypoint")


def anchors(view: View, units: Array) -> Array:
    """Each unit's top-scored staypoint, an anomalous one if it has any; with no such scores, its most visited place."""
    rows, owner = view.units.rows(units)
    if len(rows) == len(units):
        return rows
    starts = run_starts(owner)
    places = view.dataset.context.places()
    if has_stay_scores(view):
        anomalous = view.rows.anomalous[rows]
        eligible = anomalous == np.logical_or.reduceat(anomalous, starts)[owner]
        merit = np.where(eligible, np.fmax(view.scores_at("staypoint")[rows], -np.inf), np.nan)
    elif places:
        _, pair, visits = np.unique((owner << 32) + places.of_stay[rows] + 1, return_inverse=True, return_counts=True)
        merit = visits[pair] * ~np.isnan(places.latitude[places.of_stay[rows]])
    else:
        return rows[starts]
    best = np.flatnonzero(merit == np.fmax.reduceat(merit, starts)[owner])
    return rows[best[run_starts(owner[best])]]
