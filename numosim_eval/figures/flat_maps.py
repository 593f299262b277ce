"""Maps drawn with plotly over the bundled land: they print, and need neither WebGL nor a network."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from plotly.colors import sample_colorscale

from numosim_eval.arrays import Array
from numosim_eval.basemap import Bounds, around, lines_in, towns_in
from numosim_eval.explanation.breakdown import FEWEST, Tally
from numosim_eval.explanation.geography import Grid
from numosim_eval.explanation.outcomes import MISSED
from numosim_eval.figures.errors import Link
from numosim_eval.figures.style import (
    GREY,
    INK,
    LAND,
    SEA,
    Figure,
    figure,
    listed,
    literal,
    percent,
)

Trace = dict[str, Any]
SHADES = 6


def _polygons(rings: Iterable[Array], fill: str, line: str) -> Trace:
    points = np.concatenate([np.empty((0, 2)), *(np.vstack([ring, [np.nan, np.nan]]) for ring in rings)])
    x, y = (listed(values, 3) for values in points.T)
    outline = {"color": line, "width": 0.8}
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "fill": "toself",
        "fillcolor": fill,
        "line": outline,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _on_land(
    traces: list[Trace], bounds: Bounds, height: int, title: str = "", *, names_on_top: bool = False, **layout: Any
) -> Figure:
    west, south, east, north = bounds
    margin = max(east - west, north - south, 0.02) * 0.04
    rings = lines_in("land", around(bounds))
    names, x, y = zip(*(towns_in(bounds, across=4.5) or [("", west, south)]), strict=True)
    font = {"size": 11, "color": INK if names_on_top else GREY, "shadow": "0 0 2px white, 0 0 2px white"}
    towns = {"x": x, "y": y, "text": names, "mode": "text", "textfont": font, "hoverinfo": "skip", "showlegend": False}
    hidden = {"visible": False, "fixedrange": True}
    stretch = 1 / math.cos(math.radians((south + north) / 2))
    return figure(
        [_polygons(rings, LAND, LAND), *([*traces, towns] if names_on_top else [towns, *traces])],
        height,
        title,
        xaxis=hidden | {"range": [west - margin, east + margin]},
        yaxis=hidden | {"range": [south - margin, north + margin], "scaleanchor": "x", "scaleratio": stretch},
        plot_bgcolor=SEA,
        margin={"l": 0, "r": 0, "t": 34 if title else 0, "b": 0},
        **layout,
    )


def choropleth_figure(tally: Tally, grid: Grid, kind: int, height: int = 400) -> Figure:
    """Rates, so that it is not a map of population. Cells with too few units to judge stay empty."""
    cells = len(grid.corners)
    errors, sizes = (tally.missed, tally.anomalies) if kind == MISSED else (tally.false_positives, tally.normal)
    errors, sizes = errors[:cells], sizes[:cells]
    # In a cell too small to expect one error, a single one would set the scale for the whole map.
    can_judge = (sizes >= FEWEST) & ((sizes * errors.sum() >= sizes.sum()) | (errors >= FEWEST) | ~errors.any())
    rate = errors / np.where(can_judge, sizes, np.nan)
    highest = float(np.fmax.reduce(rate, initial=0)) or 1.0
    shade = np.minimum(np.floor(rate / highest * SHADES), SHADES - 1)
    colours = sample_colorscale(["rgb(255,250,240)", "rgb(196,96,152)" if kind == MISSED else "rgb(205,120,0)"], SHADES)
    traces = [_polygons(grid.corners[np.isnan(rate)], "rgba(0,0,0,0)", "#DDE1E5")]
    traces += [_polygons(grid.corners[shade == step], colour, "#C9CED4") for step, colour in enumerate(colours)]
    what = "anomalies missed" if kind == MISSED else "normal units alerted"
    centres = grid.corners[:, :6].mean(axis=1)
    scale = [[(step + edge) / SHADES, colour] for step, colour in enumerate(colours) for edge in (0, 1)]
    bar = {"thickness": 10, "len": 0.8, "tickformat": ".2~p", "outlinewidth": 0, "xpad": 4}
    hover = [
        f"{literal(label)}<br>{wrong:,} of {size:,} {what}: {'too few to judge' if np.isnan(share) else percent(share)}"
        for label, wrong, size, share in zip(tally.factor.labels, errors, sizes, rate, strict=False)
    ]
    marker = {
        "size": 22,
        "opacity": 0,
        "color": [0] * cells,
        "cmin": 0,
        "cmax": highest,
        "colorscale": scale,
        "colorbar": bar,
    }
    targets = {"x": listed(centres[:, 0]), "y": listed(centres[:, 1]), "mode": "markers", "marker": marker}
    links = [Link(group=cell, kinds=[kind]) for cell in range(cells)]
    traces.append(targets | {"hovertext": hover, "hoverinfo": "text", "customdata": links})
    (west, south), (east, north) = grid.corners.min(axis=(0, 1)), grid.corners.max(axis=(0, 1))
    title = "Share of anomalies missed" if kind == MISSED else "False-positive rate"
    return _on_land(traces, (west, south, east, north), height, title, names_on_top=True)
