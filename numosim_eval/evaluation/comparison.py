"""Detectors side by side: a leaderboard, paired differences, and who catches what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.intervals import (
    Interval,
    estimate,
    evidence_of,
    interval_of,
    is_resampled,
    mean_resampled,
    middle_of,
    why_no_interval,
)
from numosim_eval.evaluation.view import View

METRIC_NAMES = {"ap": "AP", "ap_trapezoid": "AP (benchmark recipe)", "aucroc": "AUCROC", "hits": "Hits"}


@dataclass(frozen=True, eq=False)
class Model:
    """A detector, or several runs of one model. Every figure is the mean over its runs."""

    name: str
    runs: Sequence[View]

    @property
    def is_baseline(self) -> bool:
        return all(run.scores.is_baseline for run in self.runs)

    def values(self, metric: str) -> Array:
        return np.array([estimate(run, metric) for run in self.runs])

    def mean(self, metric: str) -> float:
        return float(self.values(metric).mean())

    def summary(self, metric: str) -> dict[str, Any]:
        """For JSON, which has no NaN."""
        values = self.values(metric)
        if np.isnan(values).any():
            return {"mean": None, "sd": None, "ci": None}
        spread = float(values.std(ddof=1)) if len(values) > 1 else None
        return {"mean": float(values.mean()), "sd": spread, "ci": self.interval(metric)}

    @property
    def has_intervals(self) -> bool:
        """False until `resampled` has been called for every run, so that a page never waits for them."""
        return all(map(is_resampled, self.runs)) and not why_no_interval(self.runs[0])

    def interval(self, metric: str) -> Interval | None:
        return interval_of(self.runs, metric) if self.has_intervals else None


def leaderboard(views: Sequence[View]) -> list[Model]:
    """Best AP first."""
    runs: dict[str, list[View]] = {}
    for view in views:
        runs.setdefault(view.detector.group or view.name, []).append(view)
    return sorted((Model(*each) for each in runs.items()), key=lambda model: -np.nan_to_num(model.mean("ap")))


def leaderboards(views: Sequence[View]) -> list[list[Model]]:
    """One for each set of views that can be ranked together."""
    alike: list[list[View]] = []
    for view in (view for view in views if not view.on_own_units):
        known = next((each for each in alike if each[0].units.same_as(view.units)), None)
        if known is None:
            alike.append(known := [])
        known.append(view)
    return [leaderboard(each) for each in alike]


def model_of(view: View, models: Sequence[Model]) -> Model:
    return next(model for model in models if any(run.detector.id == view.detector.id for run in model.runs))


def rival_of(model: Model, models: Sequence[Model]) -> Model | None:
    """The best baseline; with none, the best other detector."""
    others = [other for other in models if other is not model]
    return next((other for other in others if other.is_baseline), others[0] if others else None)


@dataclass(frozen=True)
class Difference:
    value: float
    interval: Interval | None

    @property
    def sign(self) -> int | None:
        """1 or -1 if the interval excludes zero, 0 if it is too close to call, None with no interval."""
        return None if self.interval is None else (self.interval[0] > 0) - (self.interval[1] < 0)


def difference(first: Model, second: Model, metric: str = "ap") -> Difference:
    value = first.mean(metric) - second.mean(metric)
    if not (first.has_intervals and second.has_intervals):
        return Difference(value, None)
    gaps = mean_resampled(first.runs, metric) - mean_resampled(second.runs, metric)
    gaps[np.abs(gaps) < 1e-12] = 0  # the rounding of a mean over runs is no lead
    low, high = middle_of(gaps, value, evidence_of(first.runs[0]))
    # A gap that rests on a few agents is skewed, with its short side towards zero. That side must not be trusted.
    reach = (high - low) / 2
    low, high = min(low, value - reach), max(high, value + reach)
    most = float(first.runs[0].counts.positives) if metric == "hits" else 1.0
    return Difference(value, (max(low, -most), min(high, most)))


def verdict(first: Model, second: Model) -> str:
    if reason := why_no_interval(first.runs[0]):
        return f"No verdict: {reason}."
    sign = difference(first, second).sign
    if sign is None:
        return "Resampling agents for a verdict…"
    if sign == 0:
        return f"Too close to call: the gap in AP between {first.name} and {second.name} could be chance."
    winner, loser = (first, second) if sign > 0 else (second, first)
    return f"{winner.name} is better than {loser.name}: its lead in AP is too large to be chance."
