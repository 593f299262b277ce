"""95% intervals from resamples of agents: which views get one, and where its ends lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.bootstrap import METRICS, deviations
from numosim_eval.evaluation.bundles import Checkpoint
from numosim_eval.evaluation.population import STEPS, Population, Sample
from numosim_eval.evaluation.ranking import Ranking, evaluated_agents
from numosim_eval.evaluation.view import View
from numosim_eval.memo import memo, peek

FEWEST_AGENTS = 20
UNSEEN_AGENTS = 3  # the rule of three: one sample in twenty lacks a kind of agent that it should hold three of
BUDGETS = sorted({round(step * 10**power) for power in range(6) for step in STEPS})
Interval = tuple[float, float]


@dataclass(frozen=True)
class Evidence:
    """How many agents stand behind a view's numbers."""

    anomalous: int  # with an anomalous unit at this level
    normal: int  # with a normal one
    effective: float  # of the scarcer kind; fewer where some agents hold most of the anomalies


def evidence_of(view: View) -> Evidence:
    return _evidence(view.population, view.sample, view.reweighted_share is not None)


@memo(keep=8)
def _evidence(population: Population, sample: Sample, is_reweighted: bool) -> Evidence:
    (normal, anomalous), units = evaluated_agents(sample), sample.units
    bounds = units.by_agent().bounds

    def count_each(positions: Array) -> Array:
        return np.searchsorted(positions, bounds[anomalous + 1]) - np.searchsorted(positions, bounds[anomalous])

    anomalies, with_normal = count_each(units.anomalies()).astype(float), len(normal)
    if len(normal) < len(anomalous) and not is_reweighted:  # anomalous agents have normal units too
        sizes = np.diff(bounds)[anomalous] if units.kept is None else count_each(np.flatnonzero(units.kept))
        with_normal += int(np.count_nonzero(sizes > anomalies))
    kish = float(anomalies.sum() ** 2 / max(np.square(anomalies).sum(), 1))
    return Evidence(int(np.count_nonzero(anomalies)), with_normal, min(kish, with_normal))


def why_no_interval(view: View) -> str:
    if view.undefined_because:
        return view.undefined_because
    evidence, noun = evidence_of(view), "agent" if view.dataset.has_agents else "row"
    for kind, count in (("anomalous", evidence.anomalous), ("normal", evidence.normal)):
        if count < FEWEST_AGENTS:
            return f"{count} {kind} {noun}{' is' if count == 1 else 's are'} too few; it takes {FEWEST_AGENTS}"
    return ""


def estimate(view: View, metric: str) -> float:
    return view.hits if metric == "hits" else float(getattr(view.table, metric))


def is_resampled(view: View) -> bool:
    """Whether `resampled` would answer at once. If so, it does at every budget."""
    return peek(_deviations, view.ranking, view.sample, view.reweighted_share) is not None


def resampled(view: View, checkpoint: Checkpoint = lambda: None) -> dict[str, Array]:
    """Each metric, and `hits` at the view's budget, in every resample. `checkpoint` may raise to abandon the work."""
    return {metric: _resampled(view, metric, checkpoint) for metric in (*METRICS, "hits")}


def _resampled(view: View, metric: str, checkpoint: Checkpoint = lambda: None) -> Array:
    found = _deviations(view.ranking, view.sample, view.reweighted_share, checkpoint=checkpoint)
    if metric != "hits":
        return np.clip(estimate(view, metric) + found[metric], 0, 1)
    # Between two stops, the hits are still exact and only their deviations are interpolated.
    stop, beyond = divmod(np.interp(view.budget, found["budgets"], np.arange(len(found["budgets"]))), 1)
    around = found["hits"][:, int(stop) : int(stop) + 2].astype(float)
    return np.clip(view.hits + (1 - beyond) * around[:, 0] + beyond * around[:, -1], 0, view.budget)


@memo(keep=8)
def _deviations(ranking: Ranking, sample: Sample, share: float | None, *, checkpoint: Checkpoint) -> dict[str, Array]:
    def compute() -> dict[str, Array]:
        return deviations(ranking, sample, share, checkpoint)

    return ranking.cache.get("resamples", compute) if sample.draw is None and share is None else compute()


def mean_resampled(runs: Sequence[View], metric: str) -> Array:
    return np.mean([_resampled(run, metric) for run in runs], axis=0)


def interval_of(runs: Sequence[View], metric: str) -> Interval:
    """For the mean over some runs on the same units. It resamples those that are not resampled yet."""
    view, value = runs[0], float(np.mean([estimate(run, metric) for run in runs]))
    evidence = evidence_of(view)
    low, high = middle_of(mean_resampled(runs, metric), value, evidence)
    if metric == "hits":  # a resample can hold more anomalies than there are
        return low, max(value, min(high, float(view.counts.positives)))
    # No resample shows a kind of agent that the sample lacks, so leave room for some on whom the detector only guesses.
    chance = 0.5 if metric == "aucroc" else view.prevalence
    diluted = value + (chance - value) * UNSEEN_AGENTS / min(evidence.anomalous, evidence.normal)
    return min(low, diluted), max(high, diluted)


def middle_of(values: Array, value: float, evidence: Evidence) -> Interval:
    """The middle 95% of resampled values, widened as Student's t widens the normal, and to hold `value`.

    The spread of few agents is itself uncertain. So is one that rests on few of many, which skewed resamples betray.
    """
    agents, centred = max(evidence.effective, 3), values - values.mean()
    variance = np.mean(centred**2)
    skew = np.mean(centred**2 * centred) / variance**1.5 if variance > 1e-30 else 0
    per_freedom = 1 / (agents - 1) + skew**2 / 4
    t = 1.96 + 2.372 * per_freedom + 2.823 * per_freedom**2  # Student's 97.5% point, by its series
    tail = NormalDist().cdf(-t * np.sqrt(agents / (agents - 1)))
    low, high = np.quantile(values, [tail, 1 - tail], method="weibull")
    return min(float(low), value), max(float(high), value)
