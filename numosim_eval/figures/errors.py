"""Charts and a table of where a detector fails: one factor's groups, and the scores of normal and anomalous units."""

import json
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import Breakdown, Distribution
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED
from numosim_eval.figures.curves import short_names
from numosim_eval.figures.style import (
    BLUE,
    DETECTOR_COLOURS,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    Figure,
    axis,
    figure,
    listed,
    literal,
    number,
    percent,
)
from numosim_eval.figures.tables import Cell, Sheet
from numosim_eval.model.detector import HUES

MOST_REGIONS = 15


class Link(TypedDict):
    """What a click on a bar, a hexagon or a count asks to see on the map."""

    group: int
    kinds: list[int]
    beside: NotRequired[bool]  # on the second detector's list


def breakdown_sheet(breakdown: Breakdown, name: str) -> Sheet:
    """Units are no link: the map lists only alerts and misses, so it could not show that many."""
    tally, rows = breakdown.tally, []
    counts = {
        "Anomalous": (tally.anomalies, [CAUGHT, MISSED]),
        "Caught": (tally.caught, [CAUGHT]),
        "Missed": (tally.missed, [MISSED]),
        "False positives": (tally.false_positives, [FALSE_POSITIVE]),
    }
    for group in breakdown.groups.tolist():
        links = [
            Cell(f"{values[group]:,}", action=json.dumps(Link(group=group, kinds=kinds)) if values[group] else "")
            for values, kinds in counts.values()
        ]
        metrics = [Cell(number(values[group])) for values in (breakdown.ap, breakdown.chance, breakdown.aucroc)]
        metrics = [Cell("too few to judge", span=3)] if np.isnan(breakdown.ap[group]) else metrics
        rates = [Cell(percent(values[group])) for values in (tally.recall, tally.false_positive_rate)]
        rows.append([Cell(tally.factor.labels[group]), Cell(f"{tally.units[group]:,}"), *links, *metrics, *rates])
    return Sheet([name, "Units", *counts, "AP", "Chance", "AUCROC", "Recall", "False-positive rate"], rows)


def breakdown_figure(breakdown: Breakdown, groups: Array | None = None) -> Figure:
    """Side by side for each group: false-positive rate, recall, and AP against its chance level."""
    tally, groups = breakdown.tally, breakdown.groups if groups is None else groups
    rows = list(range(len(groups)))
    panels: list[tuple[str, Array, str, int | None]] = [
        ("False-positive rate", tally.false_positive_rate, ORANGE, FALSE_POSITIVE),
        ("Recall", tally.recall, BLUE, CAUGHT),
        ("AP (tick: chance)", breakdown.ap, GREY, None),
    ]
    if tally.factor.anomalies_only:  # its groups hold no normal units
        del panels[0]
    traces: list[dict[str, Any]] = []
    axes: dict[str, Any] = {}
    for position, (title, values, colour, kind) in enumerate(panels):
        shown, suffix = values[groups], str(position + 1) if position else ""
        write, kinds = (number, [CAUGHT, FALSE_POSITIVE, MISSED]) if kind is None else (percent, [kind])
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": listed(np.nan_to_num(shown), 9),
                "y": rows,
                "xaxis": f"x{suffix}",
                "marker": {"color": colour},
                "text": ["too few to judge" if np.isnan(value) else write(value) for value in shown],
                "textposition": "outside",
                "textfont": {"color": [GREY if np.isnan(value) else INK for value in shown]},
                "constraintext": "none",
                "cliponaxis": False,
                "hoverinfo": "none",
                "customdata": [Link(group=group, kinds=kinds) for group in groups.tolist()],
            }
        )
        domain = [position / len(panels) + 0.01, (position + 1) / len(panels) - 0.02]
        reach = [0, 1.35 * np.fmax.reduce(shown, initial=0) or 1]
        axes[f"xaxis{suffix}"] = axis(
            title, domain=domain, range=reach, side="top", showticklabels=False, showgrid=False, fixedrange=True
        )
    tick = {"symbol": "line-ns", "size": 16, "line": {"color": INK, "width": 2}}
    chance = {
        "x": listed(breakdown.chance[groups], 9),
        "y": rows,
        "xaxis": traces[-1]["xaxis"],
        "mode": "markers",
        "marker": tick,
    }
    labels = [literal(tally.factor.labels[group], 36) for group in groups]
    return figure(
        [*traces, chance | {"hovertemplate": "chance %{x:.2~g}<extra></extra>"}],
        50 + 30 * len(groups),
        yaxis=axis(
            tickvals=rows,
            ticktext=labels,
            range=[len(rows) - 0.5, -0.5],
            showgrid=False,
            automargin=True,
            fixedrange=True,
        ),
        margin={"l": 10, "r": 10, "t": 36, "b": 8},
        bargap=0.3,
        **axes,
    )


def side_by_side_figure(views: Sequence[View], breakdowns: Sequence[Breakdown]) -> Figure:
    """Two detectors' bars on shared axes, each in its own colour. Of regions, those with the most errors."""
    groups = breakdowns[0].groups
    if breakdowns[0].tally.factor.grid:
        errors = sum(each.tally.false_positives[groups] + each.tally.missed[groups] for each in breakdowns)
        groups = groups[np.argsort(-errors, kind="stable")[:MOST_REGIONS]]
    first, second = (breakdown_figure(each, groups) for each in breakdowns)
    names, layout = short_names([view.name for view in views], 40), first["layout"]
    for view, own in zip(views, (first, second), strict=True):
        colour, is_second = DETECTOR_COLOURS[view.detector.colour % HUES], own is second
        hatching = {"shape": "/" if is_second else "", "fgcolor": "white", "bgcolor": colour, "solidity": 0.2}
        for panel, bars in enumerate(own["data"][:-1]):
            bars |= {"name": names[view.name], "showlegend": not panel, "legendgroup": str(view.detector.id)}
            bars["marker"] = {"color": colour, "pattern": hatching}
            bars["customdata"] = [link | {"beside": is_second} for link in bars["customdata"]]
    for name in (name for name in layout if name.startswith("xaxis")):
        layout[name]["range"] = max(layout[name]["range"], second["layout"][name]["range"])
    height = 80 + 44 * len(groups)
    legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top", "traceorder": "normal"}
    layout |= {"height": height, "showlegend": True, "legend": legend, "bargap": 0.2}
    layout["margin"]["t"] = 66
    *bars, chance = first["data"]
    return {"data": [*bars, *second["data"][:-1], chance | {"showlegend": False}], "layout": layout}


def distribution_figure(distribution: Distribution, cut_off: float, level: str) -> Figure:
    edges = distribution.edges
    traces = [
        {
            "name": f"{name} {level}s",
            "x": edges.tolist(),
            "y": listed(np.append(counts, counts[-1]) / max(counts.sum(), 1), 9),
            "mode": "lines",
            "line": {"color": colour, "shape": "hv", "width": 2, "dash": dash},
            "fill": "tozeroy",
            "fillcolor": f"rgba({int(colour[1:3], 16)},{int(colour[3:5], 16)},{int(colour[5:], 16)},0.18)",
            "hovertemplate": "from %{x:.4~g}: %{y:.2~%}",
        }
        for name, counts, colour, dash in (
            ("normal", distribution.normal, GREY, "solid"),
            ("anomalous", distribution.anomalous, PURPLE, "dash"),
        )
    ]
    x = float(np.clip(cut_off, edges[0], edges[-1]))
    line = {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": INK, "width": 2}}
    label = {"text": f"cut-off {cut_off:.4g}", "x": x, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    return figure(
        traces,
        280,
        xaxis=axis("Score (the end bins also hold all beyond them)"),
        yaxis=axis("Share of normal, or anomalous", tickformat=".0%", rangemode="tozero"),
        margin={"l": 54, "r": 40, "t": 24, "b": 46},
        shapes=[] if np.isnan(x) else [line],
        annotations=[] if np.isnan(x) else [label],
        showlegend=True,
    )
