"""The numbers of one detector at one level, as Python and `--json` give them."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from numosim_eval.errors import Wording, as_keyword
from numosim_eval.evaluation.intervals import Interval, interval_of, resampled, why_no_interval
from numosim_eval.evaluation.view import View
from numosim_eval.model.detector import Receipt
from numosim_eval.model.units import LEVELS


@dataclass(frozen=True)
class Unscored:
    normal: int
    anomalous: int


@dataclass(frozen=True)
class Top:
    k: int
    hits: float
    precision: float | None
    recall: float | None
    f1: float | None
    threshold: float | None  # the last alert's score

    @classmethod
    def of(cls, view: View) -> "Top":
        precision, recall, f1 = view.rates
        return cls(view.budget, view.hits, precision, recall, f1, _defined(view.cut_off))


@dataclass(frozen=True)
class MaxF1:
    """Chosen with the labels in view, so it is optimistic."""

    f1: float
    threshold: float
    k: int

    @classmethod
    def of(cls, view: View) -> "MaxF1 | None":
        """F1 can only peak at an anomalous score, so the rank table holds every candidate, strictest first."""
        counts = view.counts
        hits, alerts = counts.hits[:-1], (counts.hits + counts.through)[:-1]
        if not hits.any():
            return None
        f1 = 2 * hits / (alerts + counts.positives)
        best = int(f1.argmax())
        return cls(float(f1[best]), float(view.as_in_file(-view.ranking.thresholds[best])), int(alerts[best]))


@dataclass(frozen=True, kw_only=True)
class Result:
    detector: str
    group: str
    level: str
    units: int
    positives: int
    prevalence: float
    unscored: Unscored
    ap: float | None
    ap_trapezoid: float | None
    aucroc: float | None
    top: Top
    tops: tuple[Top, ...]
    max_f1: MaxF1 | None
    ap_ci: Interval | None = None
    ap_trapezoid_ci: Interval | None = None
    aucroc_ci: Interval | None = None
    hits_ci: Interval | None = None
    subset: bool
    test_set: str | None
    simulated: bool
    notes: tuple[str, ...]
    receipt: Receipt

    def as_dict(self) -> dict[str, Any]:
        """For JSON, which has no infinity."""
        return asdict(
            self, dict_factory=lambda pairs: {k: str(v) if v in (math.inf, -math.inf) else v for k, v in pairs}
        )


def result_of(view: View, *, ci: bool = False, tops: Sequence[int] = (), wording: Wording = as_keyword) -> Result:
    notes = remarks(view)
    intervals: dict[str, Any] = {}
    if ci and (reason := why_no_interval(view)):
        notes.append(f"No interval: {reason}.")
    elif ci:
        intervals = {f"{name}_ci": interval_of([view], name) for name in resampled(view)}
    if view.budget < view.k:
        notes.append(f"It scores only {view.budget:,} {view.level}s, fewer than the budget of {view.k:,}.")
    if looks_reversed(view):
        notes.append(_flip_advice(view, wording))
    return Result(
        detector=view.name,
        group=view.detector.group,
        level=view.level,
        units=int(view.counts.units),
        positives=int(view.counts.positives),
        prevalence=view.prevalence,
        unscored=Unscored(*view.unscored),
        ap=_defined(view.table.ap),
        ap_trapezoid=_defined(view.table.ap_trapezoid),
        aucroc=_defined(view.table.aucroc),
        top=(top := Top.of(view)),
        tops=(*(Top.of(view.at(top=k)) for k in tops[:-1]), top),
        max_f1=MaxF1.of(view),
        subset=not view.sample.is_everything,
        test_set=view.name if view.on_own_units else view.test_set.name if view.test_set else None,
        simulated=view.dataset.simulated,
        notes=tuple(notes),
        receipt=view.scores.receipt,
        **intervals,
    )


def _flip_advice(view: View, wording: Wording) -> str:
    flip = wording("lower_is_anomalous", None)
    if view.scores.is_negated:
        return f"AUCROC is under 0.4. If high scores mean anomalous, leave out {flip}."
    return f"AUCROC is under 0.4. If low scores mean anomalous, use {flip}."


def looks_reversed(view: View) -> bool:
    """Judged on all units, since a small subset can fall this low by chance."""
    return bool(view.ranking.table(view.whole).aucroc < 0.4)


def remarks(view: View) -> list[str]:
    """What a reader must know beside these numbers."""
    notes = []
    units, table = f"{view.level}s", view.table
    if view.undefined_because:
        notes.append(f"AP and AUCROC are undefined: {view.undefined_because}.")
    if view.kept:
        level = view.kept.units.level
        left_out = f"{view.left_out:,} {units} are left out"
        if LEVELS.index(level) < LEVELS.index(view.level):
            left_out = f"{units} take their label and score from its {level}s alone" + (
                f", and {left_out}" if view.left_out else ""
            )
        whose = f"Test set {view.test_set.name}, for every detector" if view.test_set else ""
        notes.append(
            f"{'Judged on its own units, so not ranked with others' if view.on_own_units else whose}: {left_out}."
        )
    if share := view.reweighted_share:
        notes.append(
            f"AP, AUCROC and chance are reweighted to a prevalence of {share:.6g}. "
            "Counts, hits, precision, recall and F1 are of the real units, unweighted."
        )
    normal, anomalous = view.counts.unscored
    if normal or anomalous:
        notes.append(f"Unscored {units} rank last: {normal:,} normal, {anomalous:,} anomalous.")
    if table.ap_trapezoid > 1.05 * table.ap:
        notes.append(
            "The benchmark recipe's AP is higher: it draws a straight line across tied scores, which flatters."
        )
    elif table.ap_trapezoid < 0.95 * table.ap:
        notes.append("The benchmark recipe's AP is lower: it also averages in the dip just before each anomaly.")
    if view.level == "day":
        notes.append(f"Days follow the clock: {view.dataset.clock.name}.")
    return notes


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
