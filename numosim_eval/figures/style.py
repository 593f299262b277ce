"""One colour-blind-safe palette, one way to write each number, and the frame of every plotly figure."""

import html
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from numosim_eval.evaluation.comparison import Model
from numosim_eval.model.detector import HUES

# Figures are plain dicts in plotly's schema: building graph objects would cost more than a drag can spare.
Figure = dict[str, Any]

BLUE, ORANGE, PURPLE, GREEN = "#0072B2", "#E69F00", "#AA3377", "#009E73"
INK, GREY, FAINT = "#1B2733", "#66727F", "#E6EAEE"
LAND, SEA = "#F7F6F2", "#D6E6F0"
KIND_COLOURS = (BLUE, ORANGE, PURPLE)
KIND_SYMBOLS = ("circle", "triangle-up", "x")
# From Okabe and Ito's colours and Paul Tol's. Baselines take theirs from the quieter end.
DETECTOR_COLOURS = (BLUE, "#D55E00", GREEN, "#AA4499", "#332288", ORANGE, "#CC79A7", "#56B4E9", "#999933", "#777777")
DASHES = ("solid", "7px,3px", "2px,2px", "8px,2px,2px,2px", "13px,4px")


def lines_of(detectors: Iterable[Any]) -> dict[int, dict[str, Any]]:
    """By id. A group takes the colour of its first run; a line is dashed only if an earlier one has its hue."""
    models: dict[object, dict[str, Any]] = {}
    lines = {}
    for detector in detectors:
        hue = DETECTOR_COLOURS[detector.colour % HUES]
        alike = sum(line["color"] == hue for line in models.values())
        own = {"color": hue, "dash": DASHES[alike % len(DASHES)]}
        lines[detector.id] = models.setdefault(detector.group or detector.id, own)
    return lines


def number(value: float | None) -> str:
    """Three decimals, or more to keep two digits of a small value."""
    if value is None or math.isnan(value):
        return "–"
    decimals = 3 if not 0 < abs(value) < 0.00995 else min(1 - math.floor(math.log10(abs(value))), 9)
    return f"{value:.{decimals}f}"


def amount(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def write(metric: str, value: float) -> str:
    return amount(value) if metric == "hits" else number(value)


def span(metric: str, interval: tuple[float, float] | None) -> str:
    if interval and metric == "hits":  # tenths of a hit would be false precision
        interval = math.floor(interval[0] + 1e-9), math.ceil(interval[1] - 1e-9)
    return " to ".join(write(metric, end) for end in interval) if interval else ""


def mean_text(model: Model, metric: str) -> str:
    values = model.values(metric)
    spread = f" ± {write(metric, values.std(ddof=1))}" if len(values) > 1 and not np.isnan(values).any() else ""
    return write(metric, values.mean()) + spread


def percent(share: float) -> str:
    if math.isnan(share):
        return "–"
    digits = 2 if share < 0.01 else 3
    share = min(share, 0.999) if share < 1 else share  # "100%" must mean all
    return f"{np.format_float_positional(100 * share, digits, fractional=False, trim='-')}%"


def score_text(score: float) -> str:
    return "unscored" if math.isnan(score) else f"{score:.4g}"


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"


def literal(text: str, length: int = 60) -> str:
    """Plotly reads HTML in names and labels."""
    return html.escape(text if len(text) <= length else text[: length - 1] + "…", quote=False)


def listed(values: Any, decimals: int = 5) -> list[Any]:
    """For JSON: short, and null where not finite."""
    with np.errstate(over="ignore"):
        rounded = np.round(np.asarray(values, float), decimals)
    return [value if math.isfinite(value) else None for value in rounded.tolist()]


def significant(values: Any, digits: int = 4) -> list[float]:
    """For JSON: short, however small. The values are shares."""
    shares = np.asarray(values, float)
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.maximum(shares, 1e-12))))
    return (np.round(shares * scale) / scale).tolist()


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    title_options = {"text": title, "standoff": 8, "font": {"size": 13, "color": GREY}}
    return {"title": title_options, "gridcolor": FAINT, "zeroline": False, "linecolor": FAINT, **options}


def figure(data: list[dict[str, Any]], height: int, title: str = "", **layout: Any) -> Figure:
    frame = {
        "height": height,
        "title": {
            "text": title,
            "x": 0,
            "xref": "paper",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
            "font": {"size": 15, "weight": 600},
        },
        "margin": {"l": 54, "r": 14, "t": 34 if title else 10, "b": 46},
        "font": {"family": "Source Sans, system-ui, sans-serif", "size": 13, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "showlegend": False,
        "legend": {"font": {"size": 12}, "bgcolor": "rgba(255,255,255,0.8)"},
    }
    return {"data": data, "layout": frame | layout}
