"""The PR and ROC curves and AP against prevalence. The focused detector is drawn boldly, the others muted."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numosim_eval.evaluation.curves import FINE, ap_by_prevalence, curves_of, operating_point
from numosim_eval.evaluation.view import View
from numosim_eval.figures.style import GREY, INK, ORANGE, Figure, axis, figure, line_of, listed, literal, percent
from numosim_eval.release import BENCHMARK_SHARE

UNIT_RANGE = [-0.015, 1.015]
Trace = dict[str, Any]


def _lines(focus: View, views: Sequence[View], points: Callable[[View], Trace], hover: str, **line: Any) -> list[Trace]:
    traces = [
        {
            "name": literal(view.name, 28),
            "mode": "lines",
            "line": line_of(view.detector.colour) | {"width": 3.5 if view is focus else 1.4} | line,
            "legendrank": 1 if view is focus else 2,
            "hovertemplate": hover,
            **points(view),
        }
        for view in views
    ]
    return sorted(traces, key=lambda trace: -trace["legendrank"])  # the focused line goes on top


def _chance(x: list[float], y: list[float]) -> Trace:
    line = {"color": INK, "width": 1, "dash": "dot"}
    return {"name": "chance", "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "name"}


def _dot(x: float, y: float) -> Trace:
    marker = {"color": ORANGE, "size": 13, "line": {"color": INK, "width": 1.5}}
    return {"name": "alert budget", "x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "name"}


def pr_figure(
    focus: View, views: Sequence[View], height: int = 380, *, legend: bool = False, detail: int = FINE
) -> Figure:
    def points(view: View) -> Trace:
        curves = curves_of(view.table, detail if view is focus else detail // 2)
        return {"x": listed(curves.recall, 4), "y": listed(curves.precision)}

    recall, precision, _ = operating_point(focus)
    # Where every detector is weak, the axis shrinks by tens; the very first hits may then run off the top.
    reached = (
        curve.precision[curve.recall >= 0.02].max() for curve in (curves_of(view.table, detail) for view in views)
    )
    ceiling = 10.0 ** math.ceil(math.log10(max(precision, *reached)))
    # Steps, so that the area under the line is AP.
    lines = _lines(focus, views, points, "recall %{x:.3f}<br>precision %{y:.3f}", shape="vh")
    return figure(
        [_chance([0, 1], [focus.prevalence] * 2), *lines, _dot(recall, precision)],
        height,
        "Precision and recall",
        xaxis=axis("Recall: share of anomalies caught", range=UNIT_RANGE),
        yaxis=axis("Precision: share of alerts that are right", range=[ceiling * end for end in UNIT_RANGE]),
        showlegend=legend,
        legend={"x": 0.99, "y": 0.99, "xanchor": "right", "font": {"size": 12}, "bgcolor": "rgba(255,255,255,0.8)"},
        uirevision=str(ceiling),
    )


def roc_figure(
    focus: View, views: Sequence[View], height: int = 380, *, log: bool = False, detail: int = FINE
) -> Figure:
    least = 0.5 / focus.table.negatives if log else 0  # a log axis has no zero

    def points(view: View) -> Trace:
        curves = curves_of(view.table, detail if view is focus else detail // 2)
        return {
            "x": listed(curves.false_positive_rate.clip(least), 9 if log else 5),
            "y": listed(curves.true_positive_rate, 4),
        }

    recall, _, rate = operating_point(focus)
    diagonal = [least ** (step / 40) for step in range(41)] if log else [0.0, 1.0]
    scale = (
        {"type": "log", "range": [math.log10(least), 0.03], "exponentformat": "power"}
        if log
        else {"type": "linear", "range": UNIT_RANGE}
    )
    lines = _lines(focus, views, points, "false-positive rate %{x:.3~g}<br>recall %{y:.3f}")
    corner = {"x": 0.01, "y": 0.99} if log else {"x": 0.99, "y": 0.02, "xanchor": "right", "yanchor": "bottom"}
    return figure(
        [_chance(diagonal, diagonal), *lines, _dot(max(rate, least), recall)],
        height,
        "ROC",
        xaxis=axis("False-positive rate", **scale),
        yaxis=axis("Recall", range=UNIT_RANGE),
        showlegend=True,
        legend={**corner, "font": {"size": 12}, "bgcolor": "rgba(255,255,255,0.8)"},
        uirevision=str(log),
    )


def prevalence_figure(focus: View, views: Sequence[View], height: int = 340) -> Figure:
    def points(view: View) -> Trace:
        shares, aps = ap_by_prevalence(view)
        return {"x": shares, "y": listed(aps)}

    stops = focus.population.stops
    lines = _lines(focus, views, points, "%{x:.2~%}: AP %{y:.3f}")
    now = focus.settings.prevalence or focus.population.share
    marks = (
        {"benchmark": BENCHMARK_SHARE, "now": now}
        if abs(math.log(now / BENCHMARK_SHARE)) > 0.01
        else {"now, as in the benchmark": now}
    )
    ticks = [10.0**power for power in range(-7, 0)] + [0.5]
    return figure(
        lines,
        height,
        "AP against prevalence",
        xaxis=axis(
            f"Share of anomalous {'agents' if focus.dataset.has_agents else 'rows'}",
            type="log",
            range=[math.log10(stops[0]) - 0.02, math.log10(stops[-1]) + 0.02],
            tickvals=ticks,
            ticktext=[percent(tick) for tick in ticks],
        ),
        yaxis=axis("AP", rangemode="tozero"),
        shapes=[
            {
                "type": "line",
                "x0": x,
                "x1": x,
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "line": {"color": GREY, "width": 1, "dash": "solid" if x == now else "dot"},
            }
            for x in marks.values()
        ],
        annotations=[
            {
                "text": name,
                "x": math.log10(x),
                "y": 1 if x == now else 0.92,
                "yref": "paper",
                "showarrow": False,
                "bgcolor": "white",
                "font": {"size": 12, "color": GREY},
            }
            for name, x in marks.items()
        ],
    )
