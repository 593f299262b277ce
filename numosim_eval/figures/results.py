"""Every detector's numbers, unrounded: the leaderboard in Python, and what a paper's table is written from."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from numosim_eval.evaluation.comparison import METRIC_NAMES, Model
from numosim_eval.evaluation.intervals import resampled, why_no_interval
from numosim_eval.evaluation.standings import Standings
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import breakdown_of
from numosim_eval.explanation.factors import ANOMALY_TYPE, factor_of

RATES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
METRICS = METRIC_NAMES | RATES
ALL_TYPES = "all"


def resample(views: Sequence[View]) -> None:
    for view in views:
        if not why_no_interval(view):
            resampled(view)


def has_types(view: View) -> bool:
    return view.dataset.context.anomaly_types() is not None


def results_frame(
    boards: Sequence[Standings], metrics: Sequence[str] = tuple(METRICS), *, ci: bool = False, types: bool = False
) -> pd.DataFrame:
    """A row for each model, level and, if asked, anomaly type. A group's figures are the mean and SD of its runs."""
    if ci:
        resample([run for board in boards for run in board.runs])
    has_groups = any(len(model.runs) > 1 for board in boards for model in board.models)
    rows = []
    for model, is_ranked in ((each, each in board.ranked) for board in boards for each in board.models):
        first = model.runs[0]
        for kind, values in _by_type(model, types=types and has_types(first)):
            row: dict[str, Any] = {"detector": model.name, "level": first.level}
            row |= {"anomaly_type": kind} if types else {}
            row |= {"runs": len(model.runs), "baseline": model.is_baseline, "ranked": is_ranked}
            row["k"] = min(run.budget for run in model.runs)
            for metric in metrics:
                own = np.array(values.get(metric, [np.nan]), float)
                row[metric] = own.mean()
                if has_groups:
                    row[f"{metric}_sd"] = own.std(ddof=1) if len(own) > 1 else np.nan
                if ci and metric in METRIC_NAMES:
                    interval = model.interval(metric) if kind == ALL_TYPES else None
                    row[f"{metric}_low"], row[f"{metric}_high"] = interval or (np.nan, np.nan)
            rows.append(row)
    return pd.DataFrame(rows)


def _by_type(model: Model, *, types: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each metric's values over the runs. A type is ranked among all the normal units, as on Errors."""
    rates = dict(zip(RATES, zip(*(run.rates for run in model.runs), strict=True), strict=True))
    yield ALL_TYPES, {metric: model.values(metric) for metric in METRIC_NAMES} | rates
    if not types:
        return
    runs = [breakdown_of(run, factor_of(run.units, ANOMALY_TYPE)) for run in model.runs]
    for group in runs[0].groups:
        values = [(run.ap, run.aucroc, run.tally.caught, run.tally.recall) for run in runs]
        by_metric = np.array(values, float)[:, :, group].T
        yield runs[0].tally.factor.labels[group], dict(zip(("ap", "aucroc", "hits", "recall"), by_metric, strict=True))
