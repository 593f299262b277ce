"""The interactive map: marks, and a selected agent's routine, over a basemap that needs no network."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd
import pydeck
from pydeck.bindings.json_tools import default_serialize

from numosim_eval.arrays import Array
from numosim_eval.basemap import Bounds, outlines_in, towns_in
from numosim_eval.explanation.case import Case, Weeks
from numosim_eval.explanation.marks import place_names
from numosim_eval.explanation.outcomes import KINDS
from numosim_eval.explanation.routine import WORK
from numosim_eval.figures.style import GREEN, GREY, INK, PURPLE, score_text
from numosim_eval.model.dataset import Places

ICONS = {str(i): {"x": 64 * i, "y": 0, "width": 64, "height": 64} for i in range(4)}  # the three kinds, and a ring
RING = 3


class Deck(pydeck.Deck):
    def to_json(self) -> str:
        """Without pydeck's indentation, which triples what the browser must parse."""
        return json.dumps(self, default=default_serialize, separators=(",", ":"))


def fanned_out(marks: pd.DataFrame) -> Array:
    """Marks on one spot go on a sunflower spiral: offsets as x + iy, in mark widths."""
    turn = marks.groupby(["latitude", "longitude"]).cumcount().to_numpy()
    return 0.42 * np.sqrt(turn + 3 * (turn > 0)) * np.exp(2.39996j * turn)


def hover_texts(marks: pd.DataFrame, agent_word: str = "Agent") -> list[str]:
    # Our own word comes first: deck.gl would evaluate a string that began with "@@".
    columns = (marks[name].tolist() for name in ("agent", "kind", "place", "time", "score", "rank"))
    return [
        f"{agent_word} {agent}: {KINDS[kind]}\n{place}\n{time}\nscore {score_text(score)}, rank {rank:,}"
        for agent, kind, place, time, score, rank in zip(*columns, strict=True)
    ]


def marks_deck(
    marks: pd.DataFrame,
    bounds: Bounds,
    case: Case | None,
    *,
    size: tuple[int, int],
    streets: bool,
    layer_id: str = "marks",
    routine: bool = True,
) -> Deck:
    """`size` is the map's in pixels, to fit the first view. With `routine`, a case fades the other marks."""
    marks = marks.dropna(subset="latitude")
    few = len(marks) < 500
    width = 15 if few else 10
    offsets = fanned_out(marks) * width
    spots = marks[["longitude", "latitude"]].round(5).to_numpy().tolist()
    shifts = np.stack([offsets.real, offsets.imag], axis=1).round().astype(int).tolist()
    rows = zip(spots, shifts, marks["kind"].tolist(), marks["unit"].tolist(), hover_texts(marks), strict=True)
    data = [dict(zip("pokut", row, strict=True)) for row in rows][::-1]  # the best-ranked are drawn last, on top
    places = case.view.dataset.context.places() if case else None
    layers = [] if streets else [_towns(bounds, size[0])]
    layers += [_icons(layer_id, data, width, pickable=True, opacity=(0.12 if few else 0.02) if case and routine else 1)]
    if case and case.weeks and places:
        layers += _routine(case, case.weeks, places) if routine else []
        chosen = [row for row in data if row["u"] == case.unit]
        spot = _spots(places, case.weeks.test.place[[case.weeks.chosen]])
        ring = [{**row, "k": RING} for row in chosen] or [{"p": p, "o": [0, 0], "k": RING} for p in spot]
        layers += [_icons("chosen", chosen, 20), _icons("ring", ring, 36)]
    return Deck(
        layers,
        initial_view_state=first_view(bounds, size),
        map_style=pydeck.map_styles.CARTO_ROAD
        if streets
        else f"/assets/basemap/{'sea' if outlines_in(bounds) else 'land'}.json",
        tooltip={
            "text": "{t}",
            "style": {"backgroundColor": INK, "color": "white", "fontSize": "13px", "borderRadius": "6px"},
        },
    )


def first_view(bounds: Bounds, size: tuple[int, int]) -> pydeck.ViewState:
    west, south, east, north = bounds
    stretch = 1 / math.cos(math.radians((south + north) / 2))
    degrees_a_pixel = max((east - west) / size[0], (north - south) * stretch / size[1], 2e-5) * 1.06
    return pydeck.ViewState((west + east) / 2, (south + north) / 2, math.log2(360 / 512 / degrees_a_pixel))


def _rgb(colour: str, alpha: int = 255) -> list[int]:
    return [*bytes.fromhex(colour[1:]), alpha]


def _layer(kind: str, layer_id: str, data: Any, **options: Any) -> pydeck.Layer:
    return pydeck.Layer(kind, data, id=layer_id, **{"pickable": False, **options})


def _icons(layer_id: str, data: list[dict[str, Any]], width: int, **options: Any) -> pydeck.Layer:
    atlas = {"icon_atlas": "'/assets/marks.svg'", "icon_mapping": ICONS}
    return _layer(
        "IconLayer",
        layer_id,
        data,
        get_position="p",
        get_pixel_offset="o",
        get_icon="k",
        get_size=width,
        **atlas,
        **options,
    )


def _text(layer_id: str, data: list[dict[str, Any]], colour: str, size: int, **options: Any) -> pydeck.Layer:
    font = {"font_family": "'system-ui, sans-serif'", "get_size": size, "get_color": _rgb(colour)}
    return _layer("TextLayer", layer_id, data, get_position="p", get_text="n", **font, **options)


def _towns(bounds: Bounds, pixels: int) -> pydeck.Layer:
    return _text("towns", [{"n": name, "p": spot} for name, *spot in towns_in(bounds, across=pixels / 130)], GREY, 12)


def _spots(places: Places, which: Array) -> list[list[float]]:
    spots = np.stack([places.longitude[which], places.latitude[which]], axis=1)
    return spots[~np.isnan(spots[:, 0])].round(5).tolist()


def _routine(case: Case, weeks: Weeks, places: Places) -> list[pydeck.Layer]:
    def visited(place: Array, when: str) -> list[dict[str, Any]]:
        known, visits = np.unique(place[~np.isnan(places.latitude[place])], return_counts=True)
        rows = zip(_spots(places, known), place_names(places, known), visits.tolist(), strict=True)
        return [{"p": p, "r": 3 + 2 * math.sqrt(n), "t": f"Visits {when}: {n}\n{name}"} for p, name, n in rows]

    def circles(layer_id: str, data: list[dict[str, Any]], colour: list[int], radius: str | int) -> pydeck.Layer:
        look = {"get_fill_color": colour, "get_radius": radius, "radius_units": "'pixels'", "pickable": True}
        return _layer("ScatterplotLayer", layer_id, data, get_position="p", **look)

    def path(layer_id: str, place: Array, colour: list[int], width: int) -> pydeck.Layer:
        data = [{"p": spots}] if len(spots := _spots(places, place)) > 1 else []
        return _layer(
            "PathLayer",
            layer_id,
            data,
            get_path="p",
            get_color=colour,
            get_width=width,
            width_units="'pixels'",
            joint_rounded=True,
        )

    layers, labels = [], {}
    if weeks.training:
        layers.append(circles("usual", visited(weeks.training.place, "in training"), _rgb(GREEN, 120), "r"))
        work = weeks.training.place[places.activity[weeks.training.place] == WORK]
        labels = {weeks.home: ["Home"]} | ({int(np.bincount(work).argmax()): ["Work"]} if len(work) else {})
    if weeks.truth:
        layers.append(path("would-be", weeks.truth.place[case.on_the_day(weeks.truth)], _rgb(PURPLE, 110), 7))
    day = weeks.test.place[case.on_the_day(weeks.test)]
    for order, place in enumerate(day.tolist(), 1):
        labels.setdefault(place, []).append(str(order))
    tags = [
        {"p": p, "n": " · ".join(words)} for place, words in labels.items() for p in _spots(places, np.array([place]))
    ]
    tag_look = {
        "get_pixel_offset": [0, -22],
        "background": True,
        "background_padding": [3, 1],
        "character_set": "'auto'",
    }
    return [
        *layers,
        path("day", day, _rgb(INK), 2),
        circles("others", visited(weeks.test.place, "in the test weeks"), _rgb(INK), 3),
        _text("order", tags, INK, 13, **tag_look),
    ]
