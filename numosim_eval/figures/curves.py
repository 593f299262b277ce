"""The PR and ROC curves and AP against prevalence. The focused detector is drawn boldly, the others muted."""

import math
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from numosim_eval.evaluation.curves import FINE, Curves, ap_by_prevalence, curves_of, cut_offs, operating_point
from numosim_eval.evaluation.spread import MIDDLE, ap_spread
from numosim_eval.evaluation.view import View
from numosim_eval.figures.sliders import SLIDER_BUDGETS
from numosim_eval.figures.style import (
    GREY,
    INK,
    ORANGE,
    Figure,
    axis,
    figure,
    lines_of,
    listed,
    literal,
    percent,
    score_text,
    significant,
)
from numosim_eval.release import BENCHMARK_SHARE

UNIT_RANGE = [-0.015, 1.015]
MOST_INSIDE = 6  # detectors in a legend
Trace = dict[str, Any]


def short_names(names: Sequence[str], length: int) -> dict[str, str]:
    """Shortened in the middle, where runs differ least, and no further than keeps them apart."""

    def shortened(name: str, most: int) -> str:
        return name if len(name) <= most else f"{name[: most // 2]}…{name[len(name) - most // 2 + 1 :]}"

    names = list(dict.fromkeys(names))
    most = next(most for most in count(length, 4) if len({shortened(name, most) for name in names}) == len(names))
    return {name: literal(shortened(name, most), most) for name in names}


def _lines(focus: View, views: Sequence[View], points: Callable[[View], Trace], **line: Any) -> list[Trace]:
    """The runs of a group share the colour and the legend entry of the first."""
    models = [view.detector.group or view.name for view in views]
    on_screen, on_paper = short_names(models, 28), short_names(models, 48)
    styles, traces = lines_of(view.detector for view in views), []
    for view, model in zip(views, models, strict=True):
        first = views[models.index(model)]
        look = {
            "name": on_screen[model],
            "meta": {"name": on_paper[model], "showlegend": view is first},
            "mode": "lines",
            "line": styles[view.detector.id] | {"width": 3.5 if view is focus else 1.4} | line,
            "legendgroup": str(first.detector.id),
            "showlegend": view is first,
            "legendrank": 1 if model == (focus.detector.group or focus.name) else 2,
        }
        traces.append(look | points(view))
    return sorted(traces, key=lambda trace: trace["line"]["width"])  # the focused line goes on top


def _hover(view: View, curves: Curves, words: str, repeats: int) -> Trace:
    """A curve's first point comes before any alert, and the ROC curve's two points at a score share it."""
    scores, alerts = cut_offs(view, curves.steps)
    pairs = [[score_text(score), alert] for score, alert in zip(scores.tolist(), alerts.tolist(), strict=True)]
    cuts = [pairs[0], *(pair for pair in pairs for _ in range(repeats)), pairs[-1]]
    return {"customdata": cuts, "hovertemplate": words + "<br>score %{customdata[0]}, %{customdata[1]:,} alerts"}


def _legend(lines: Sequence[Trace], inside: dict[str, Any] | None, *, without_lines: bool = False) -> dict[str, Any]:
    """Beside the plot on paper, where it hides nothing; on screen, in an empty corner while it is short."""
    beside = {"x": 1.02, "y": 1, "xanchor": "left", "yanchor": "top", "font": {"size": 12}, "tracegroupgap": 0}
    longest = max(len(line["meta"]["name"]) for line in lines)
    paper = {"layout": {"showlegend": True, "legend": beside}, "width": 560 + 7 * max(longest, 12)}
    for line in lines if without_lines else ():
        line["showlegend"] = False
    is_short = sum(line["showlegend"] for line in lines) <= MOST_INSIDE
    corner = beside | (inside or {}) | {"bgcolor": "rgba(255,255,255,0.8)"}
    return {"meta": paper, "showlegend": inside is not None, "legend": corner if is_short else beside}


def _detail(view: View, focus: View, detail: int) -> int:
    return detail if view is focus else detail // 3


def _chance(x: list[float], y: list[float]) -> Trace:
    line = {"color": INK, "width": 1, "dash": "dot"}
    return {"name": "chance", "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "name"}


def _dot(x: float, y: float, name: str = "alert budget") -> Trace:
    marker = {"color": ORANGE, "size": 13, "line": {"color": INK, "width": 1.5}}
    return {"name": name, "x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "name"}


def pr_figure(
    focus: View,
    views: Sequence[View],
    height: int = 380,
    *,
    legend: bool = False,
    detail: int = FINE,
    hover_all: bool = True,
) -> Figure:
    curves = {view: curves_of(view.table, _detail(view, focus, detail)) for view in views}

    def points(view: View) -> Trace:
        words, own = "recall %{x:.3f}<br>precision %{y:.3f}", curves[view]
        hover = _hover(view, own, words, 1) if hover_all or view is focus else {"hovertemplate": words}
        return {"x": listed(own.recall, 4), "y": significant(own.precision), **hover}

    recall, precision, _ = operating_point(focus)
    # Where every detector is weak, the axis shrinks by tens; the very first hits may then run off the top.
    reached = max(curve.precision[curve.recall >= 0.02].max() for curve in curves.values())
    first_alerts = focus.counts.hits_in_top(budgets := np.minimum(SLIDER_BUDGETS, max(focus.scored, 1))) / budgets
    ceiling = min(10.0 ** math.ceil(math.log10(max(reached, precision, *first_alerts) - 1e-12)), 1.0)
    lines = _lines(focus, views, points, shape="vh")  # steps, so that the area under the line is AP
    return figure(
        [_chance([0, 1], [focus.prevalence] * 2), *lines, _dot(recall, precision)],
        height,
        "Precision and recall",
        xaxis=axis("Recall: share of anomalies caught", range=UNIT_RANGE),
        yaxis=axis("Precision: share of alerts that are right", range=[ceiling * end for end in UNIT_RANGE]),
        **_legend(lines, {"x": 0.99, "y": 0.99, "xanchor": "right"} if legend else None),
        uirevision=str(ceiling),
    )


def least_rate(view: View, log: bool) -> float:
    """A log axis has no zero. It starts at half of one normal unit of all, so it holds still during a drag."""
    return 0.5 / float(max(view.ranking.table(view.whole).negatives, view.table.negatives)) if log else 0.0


def roc_figure(
    focus: View,
    views: Sequence[View],
    height: int = 380,
    *,
    log: bool = False,
    detail: int = FINE,
    hover_all: bool = True,
) -> Figure:
    least = least_rate(focus, log)

    def points(view: View) -> Trace:
        words, own = (
            "false-positive rate %{x:.3~g}<br>recall %{y:.3f}",
            curves_of(view.table, _detail(view, focus, detail)),
        )
        hover = _hover(view, own, words, 2) if hover_all or view is focus else {"hovertemplate": words}
        return {"x": significant(own.false_positive_rate.clip(least)), "y": listed(own.true_positive_rate, 4), **hover}

    recall, _, rate = operating_point(focus)
    diagonal = [least ** (step / 40) for step in range(41)] if log else [0.0, 1.0]
    scale = (
        {"type": "log", "range": [math.log10(least), 0.03], "exponentformat": "power"}
        if log
        else {"type": "linear", "range": UNIT_RANGE}
    )
    lines = _lines(focus, views, points)
    corner = {"x": 0.01, "y": 0.99} if log else {"x": 0.99, "y": 0.02, "xanchor": "right", "yanchor": "bottom"}
    return figure(
        [_chance(diagonal, diagonal), *lines, _dot(max(rate, least), recall)],
        height,
        "ROC",
        xaxis=axis("False-positive rate", **scale),
        yaxis=axis("Recall", range=UNIT_RANGE),
        **_legend(lines, corner),
        uirevision=str(log),
    )


def prevalence_figure(focus: View, views: Sequence[View], dots: Sequence[float], *, with_spread: bool) -> Figure:
    """The lines reweight all agents. The band is where real subsets fall, and the dot will be one of `dots`."""

    def points(view: View) -> Trace:
        shares, aps = ap_by_prevalence(view)
        return {"x": shares, "y": significant(aps), "hovertemplate": "%{x:.2~%}: AP %{y:.3f}"}

    stops, lines = focus.population.stops, _lines(focus, views, points)
    band = [_band(focus, lines[-1]["line"]["color"])] if with_spread else []
    now = _dot(focus.settings.prevalence or focus.population.share, float(focus.table.ap), "the AP above")
    ticks = [10.0**power for power in range(-7, 0)] + [0.5]
    key = _legend(lines, {"x": 0.01, "y": 0.99, "xanchor": "left"}, without_lines=True)
    top = max([*dots, *(ap for trace in (*band, *lines) for ap in trace["y"])])
    benchmark = {"x0": BENCHMARK_SHARE, "x1": BENCHMARK_SHARE, "y0": 0, "y1": 1, "yref": "paper"}
    label = {"text": "benchmark", "font": {"size": 12, "color": GREY}, "showarrow": False, "xanchor": "left"}
    return figure(
        [*band, *lines, now],
        340,
        "AP against prevalence",
        xaxis=axis(
            f"Share of anomalous {'agents' if focus.dataset.has_agents else 'rows'}",
            type="log",
            range=[math.log10(stops[0]) - 0.05, math.log10(stops[-1]) + 0.05],
            tickvals=ticks,
            ticktext=[percent(tick) for tick in ticks],
        ),
        yaxis=axis("AP", range=[-0.04 * top, 1.1 * top]),
        shapes=[benchmark | {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}}],
        annotations=[label | {"x": math.log10(BENCHMARK_SHARE), "y": 0.75, "yref": "paper"}],
        uirevision="fixed",
        **key,
    )


def _band(view: View, colour: str) -> Trace:
    shares, low, high = ap_spread(view)
    red, green, blue = bytes.fromhex(colour[1:])
    return {
        "name": f"{MIDDLE:.0%} of subsets",
        "x": [*shares, *shares[::-1]],
        "y": significant([*high, *low[::-1]]),
        "mode": "none",
        "fill": "toself",
        "fillcolor": f"rgba({red},{green},{blue},0.16)",
        "hoverinfo": "skip",
    }
