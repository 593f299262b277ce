"""Tables and tiles as plain text, ready for any markup."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from numosim_eval.evaluation.comparison import METRIC_NAMES, Model, difference
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.result import MaxF1
from numosim_eval.evaluation.view import View
from numosim_eval.figures.style import amount, mean_text, number, span, write
from numosim_eval.model.units import LEVELS
from numosim_eval.reading.table import shorten


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # in small type below
    action: str = ""  # what a click sends
    kind: int | None = None  # shows that outcome's symbol
    span: int = 1
    is_best: bool = False


@dataclass(frozen=True)
class Sheet:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    current: int | None = None  # the row to highlight
    text_columns: int = 1  # the rest hold numbers


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    aside: str
    caption: str


def _aside(view: View, metric: str, pending: str) -> str:
    if view.undefined_because or (pending and why_no_interval(view)):
        return ""
    interval = Model(view.name, [view]).interval(metric)
    return f"95%: {span(metric, interval)}" if interval else pending


def metric_tiles(view: View, pending: str) -> list[Tile]:
    table, undefined = view.table, view.undefined_because
    recipe = f"Benchmark recipe {number(table.ap_trapezoid)} · chance {number(view.prevalence)}"
    return [
        Tile("AP", number(table.ap), _aside(view, "ap", pending), undefined or recipe),
        Tile("AUCROC", number(table.aucroc), _aside(view, "aucroc", pending), undefined or "Chance 0.500"),
    ]


def hits_tile(view: View, pending: str) -> Tile:
    hits, (precision, recall, f1) = view.hits, view.rates
    label = f"Caught in the top {view.k:,}" if view.budget == view.k else f"Caught by its only {view.budget:,} alerts"
    label += "" if hits == round(hits) else ", averaged over ties"
    caption = f"Precision {number(precision)} · recall {number(recall)} · F1 {number(f1)}"
    return Tile(label, amount(hits), _aside(view, "hits", pending), caption)


def levels_sheet(view: View) -> Sheet:
    rows = []
    levels = [level for level in LEVELS if level in (*view.dataset.levels, *view.scores.levels)]
    for level in levels:
        if reason := view.scores.why_not(level):
            rows.append([Cell(level), Cell(f"unavailable: {reason}", span=7)])
            continue
        other = view.at(level=level)
        table, unscored = other.table, sum(other.unscored)
        sizes = [
            Cell(f"{int(other.counts.units):,}", f"{unscored:,} unscored" if unscored else ""),
            Cell(f"{int(table.positives):,}"),
        ]
        metrics = [Cell(number(value)) for value in (table.ap, table.ap_trapezoid, other.prevalence, table.aucroc)]
        best = MaxF1.of(other)
        metrics.append(Cell(number(best.f1 if best else None), f"top {best.k:,}" if best else ""))
        reason = other.undefined_because
        rows.append([Cell(level), *sizes, *([Cell(f"undefined: {reason}", span=5)] if reason else metrics)])
    return Sheet(
        ["Level", "Units", "Anomalous", "AP", "Recipe's AP", "Chance", "AUCROC", "Best F1"],
        rows,
        levels.index(view.level),
    )


def leaderboard_sheet(ranked: Sequence[Model], focus: Model, apart: Sequence[Model] = ()) -> Sheet:
    """Those `apart` come last."""

    def about(model: Model) -> str:
        unscored = max(sum(run.counts.unscored) for run in model.runs)
        budget = min(run.budget for run in model.runs)
        facts = {
            "on its own units, not ranked": model in apart or model.runs[0].on_own_units,
            "baseline": model.is_baseline,
            f"mean ± SD, n = {len(model.runs)}": len(model.runs) > 1,
            f"{unscored:,} unscored": unscored,
            f"has only {budget:,} alerts": budget < most,
        }
        return ", ".join(fact for fact, holds in facts.items() if holds)

    def cells(model: Model) -> list[Cell]:
        waiting = "" if why_no_interval(model.runs[0]) else "…"
        return [Cell(mean_text(model, key), span(key, model.interval(key)) or waiting) for key in METRIC_NAMES]

    models, most = [*ranked, *apart], focus.runs[0].k
    rows = [[Cell(model.name, about(model)), *cells(model)] for model in models]
    return Sheet(["Detector", "AP", "Recipe's AP", "AUCROC", f"Hits in the top {most:,}"], rows, models.index(focus))


def difference_sheet(first: Model, second: Model) -> Sheet:
    rows = []
    for metric in ("ap", "aucroc", "hits"):
        gap = difference(first, second, metric)
        ahead = {None: "", 0: "too close to call", 1: f"{first.name} leads", -1: f"{second.name} leads"}[gap.sign]
        value = ("+" if gap.value > 0 else "") + write(metric, gap.value)
        rows.append([Cell(METRIC_NAMES[metric]), Cell(value, span(metric, gap.interval)), Cell(ahead)])
    return Sheet(["", "Difference", "Verdict"], rows)


def rows_sheet(table: pa.Table) -> Sheet:
    columns = (
        [Cell(shorten(str(value), 40) if value.is_valid else "") for value in column] for column in table.columns
    )
    return Sheet(table.column_names, list(zip(*columns, strict=True)), text_columns=0)
