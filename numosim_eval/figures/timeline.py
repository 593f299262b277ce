"""An agent's weeks: a column a day, coloured by activity, with scores above and true anomalies marked."""

from typing import Any

import numpy as np

from numosim_eval.arrays import Array, ranges
from numosim_eval.explanation.case import Case, Weeks
from numosim_eval.explanation.factors import activity_name
from numosim_eval.explanation.marks import place_names
from numosim_eval.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, Figure, axis, figure, listed, literal
from numosim_eval.model.clock import DAY, HOUR
from numosim_eval.release import ACTIVITIES

MILLISECONDS_A_DAY = DAY // 1000
ACTIVITY_COLOURS = {
    "Home": ("#DDE3E9", ["Home"]),
    "Work or school": (BLUE, ["Work", "School"]),
    "Shops and errands": (GREEN, ["BuyGoods", "Services", "Errands", "HealthCare", "DropOff", "ChildCare"]),
    "Leisure": (ORANGE, ["EatOut", "Recreation", "Exercise", "Visit", "Religious"]),
    "Other or unknown": (GREY, []),
}
_FAMILY = {ACTIVITIES.index(name): family for family, (_, names) in ACTIVITY_COLOURS.items() for name in names}


def timeline_figure(case: Case, weeks: Weeks) -> Figure:
    clock, places = case.view.dataset.clock, case.view.dataset.context.places()
    every = [stays for stays in (weeks.training, weeks.test) if stays]
    start, end = (clock.wall(np.concatenate([getattr(s, part) for s in every])) for part in ("start", "end"))
    place = np.concatenate([stays.place for stays in every])
    activity = places.activity[place] if places else place
    names = place_names(places, place) if places else [""] * len(place)
    hover = np.array([f"{literal(name)}<br>{activity_name(code)}" for name, code in zip(names, activity, strict=True)])

    days = np.clip((end - 1) // DAY - start // DAY + 1, 1, 366)
    stay, day = np.repeat(np.arange(len(start)), days), ranges(start // DAY, days)
    low, high = (np.clip((wall[stay] - day * DAY) / HOUR, 0, 24) for wall in (start, end))
    family = np.array([_FAMILY.get(code, "Other or unknown") for code in activity])[stay]
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": name,
            "x": _noon(day[part]),
            "base": listed(low[part], 2),
            "y": listed(np.maximum(high - low, 0.15)[part], 2),
            "width": 0.8 * MILLISECONDS_A_DAY,
            "marker": {"color": colour},
            "hovertext": hover[stay[part]].tolist(),
            "hoverinfo": "text",
        }
        for name, (colour, _) in ACTIVITY_COLOURS.items()
        if (part := family == name).any()
    ]

    arrival = clock.wall(weeks.test.start)
    cross = {"symbol": "x", "size": 10, "color": PURPLE, "line": {"color": "white", "width": 1}}
    ring = {"symbol": "circle-open", "size": 19, "color": INK, "line": {"width": 2.5}}
    marked = [("Anomalous", np.flatnonzero(weeks.anomalous), cross), ("Selected", np.array([weeks.chosen]), ring)]
    for name, which, marker in marked:
        hours = listed(arrival[which] % DAY / HOUR, 2)
        traces.append(
            {
                "name": name,
                "x": _noon(arrival[which] // DAY),
                "y": hours,
                "mode": "markers",
                "marker": marker,
                "hoverinfo": "name",
                "cliponaxis": False,
            }
        )
    if weeks.scores is not None:
        for _, which, marker in [("", np.arange(len(arrival)), {"size": 5, "color": GREY}), *marked]:
            points = {"x": (arrival[which] // 1000).tolist(), "y": listed(weeks.scores[which], 12), "yaxis": "y2"}
            look = {"mode": "markers", "marker": marker, "showlegend": False, "cliponaxis": False}
            traces.append(points | look | {"hovertemplate": "score %{y:.4~g}<extra></extra>"})

    first_test_day = int(arrival[0] // DAY) * MILLISECONDS_A_DAY
    divider = {"type": "line", "x0": first_test_day, "x1": first_test_day, "y0": 0, "y1": 1, "yref": "paper"}
    caption = {
        "text": "training weeks | test weeks",
        "x": first_test_day,
        "y": 1,
        "yref": "paper",
        "yanchor": "bottom",
        "xshift": -12,
    }
    return figure(
        traces,
        350,
        xaxis=axis(type="date", showgrid=False, tickformat="%a %d %b"),
        yaxis=axis("Hour", range=[24, 0], dtick=6, domain=[0, 1 if weeks.scores is None else 0.72], fixedrange=True),
        yaxis2=axis("Score", domain=[0.78, 1], nticks=3, fixedrange=True),
        barmode="overlay",
        shapes=[divider | {"line": {"color": INK, "width": 1}}] if weeks.training else [],
        annotations=[caption | {"showarrow": False, "font": {"color": GREY}}] if weeks.training else [],
        margin={"l": 54, "r": 14, "t": 26, "b": 30},
        showlegend=True,
        legend={"orientation": "h", "y": -0.1, "x": 0},
    )


def _noon(day: Array) -> list[int]:
    return (day * MILLISECONDS_A_DAY + MILLISECONDS_A_DAY // 2).tolist()
