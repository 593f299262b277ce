"""AP over the user's versions, against the best baseline."""

import math
from collections.abc import Sequence

from numosim_eval.evaluation.comparison import Model
from numosim_eval.evaluation.standings import versions
from numosim_eval.figures.curves import short_names
from numosim_eval.figures.style import DETECTOR_COLOURS, GREY, INK, Figure, axis, figure, literal, mean_text, number
from numosim_eval.model.detector import HUES

MOST_LABELLED = 8


def versions_figure(models: Sequence[Model], height: int = 200) -> Figure:
    """`models` is a leaderboard, best first."""
    own = versions(models)
    names = short_names([model.name for model in own], max(8, 64 // max(len(own), 1)))
    aps = [model.mean("ap") for model in own]
    line = {
        "name": "AP",
        "x": list(range(len(own))),
        "y": [None if math.isnan(ap) else ap for ap in aps],
        "mode": "lines+markers+text" if len(own) <= MOST_LABELLED else "lines+markers",
        "line": {"color": GREY, "width": 1.5},
        "marker": {"size": 11, "color": [DETECTOR_COLOURS[model.runs[0].detector.colour % HUES] for model in own]},
        "text": [number(ap) for ap in aps],
        "textposition": "top center",
        "hovertext": [f"{literal(model.name)}<br>AP {mean_text(model, 'ap')}" for model in own],
        "hoverinfo": "text",
        "cliponaxis": False,
        "showlegend": False,
    }
    best = next((model for model in models if model.is_baseline and not math.isnan(model.mean("ap"))), None)
    top = max((ap for ap in [*aps, best.mean("ap") if best else 0] if ap > 0), default=1.0)
    ends = [-0.4, len(own) - 0.6]
    return figure(
        [*([_baseline(best, ends)] if best else []), line],
        height if len(own) <= MOST_LABELLED else height + 70,  # for names on their side
        "AP by version",
        xaxis=axis(
            tickvals=line["x"],
            ticktext=list(names.values()),
            range=ends,
            showgrid=False,
            ticklabeloverflow="allow",
            automargin=True,
            fixedrange=True,
        ),
        yaxis=axis(range=[0, 1.25 * top], fixedrange=True, automargin=True),
        margin={"l": 40, "r": 10, "t": 34, "b": 10},
        showlegend=best is not None,
        legend={"x": 1, "y": 1, "xanchor": "right", "yanchor": "bottom", "font": {"size": 12}},
    )


def _baseline(model: Model, ends: list[float]) -> Figure:
    return {
        "name": f"best baseline: {literal(model.name, 24)}, {number(model.mean('ap'))}",
        "x": ends,
        "y": [model.mean("ap")] * 2,
        "mode": "lines",
        "line": {"color": INK, "width": 1.5, "dash": "dash"},
        "hoverinfo": "skip",
    }
