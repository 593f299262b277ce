"""Detectors side by side: a leaderboard, paired differences, and who catches what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.intervals import is_resampled, percentiles, resampled, why_no_interval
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
        return np.array([run.hits if metric == "hits" else getattr(run.table, metric) for run in self.runs], float)

    def mean(self, metric: str) -> float:
        return float(self.values(metric).mean())

    def summary(self, metric: str) -> dict[str, Any]:
        """For JSON, which has no NaN."""
        values = self.values(metric)
        if np.isnan(values).any():
            return {"mean": None, "sd": None, "ci": None}
        spread = float(values.std(ddof=1)) if len(values) > 1 else None
        return {"mean": float(values.mean()), "sd": spread, "ci": self.interval(metric)}

    def resampled(self, metric: str) -> Array | None:
        """None until the resamples for these very settings exist."""
        if why_no_interval(self.runs[0]) or not all(map(is_resampled, self.runs)):
            return None
        return np.mean([resampled(run)[metric] for run in self.runs], axis=0)

    def interval(self, metric: str) -> tuple[float, float] | None:
        values = self.resampled(metric)
        return None if values is None else percentiles(values)


def leaderboard(views: Sequence[View]) -> list[Model]:
    """Best AP first."""
    runs: dict[str, list[View]] = {}
    for view in views:
        runs.setdefault(view.detector.group or view.name, []).append(view)
    return sorted((Model(*each) for each in runs.items()), key=lambda model: -np.nan_to_num(model.mean("ap")))


def model_of(view: View, models: Sequence[Model]) -> Model:
    return next(model for model in models if any(run.detector.id == view.detector.id for run in model.runs))


def rival_of(model: Model, models: Sequence[Model]) -> Model | None:
    """The best baseline; with none, the best other detector."""
    others = [other for other in models if other is not model]
    return next((other for other in others if other.is_baseline), others[0] if others else None)


@dataclass(frozen=True)
class Difference:
    value: float
    interval: tuple[float, float] | None

    @property
    def sign(self) -> int | None:
        """1 or -1 if the interval excludes zero, 0 if it is too close to call, None with no interval."""
        return None if self.interval is None else (self.interval[0] > 0) - (self.interval[1] < 0)


def difference(first: Model, second: Model, metric: str = "ap") -> Difference:
    one, other = first.resampled(metric), second.resampled(metric)
    interval = None if one is None or other is None else percentiles(one - other)
    return Difference(first.mean(metric) - second.mean(metric), interval)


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
