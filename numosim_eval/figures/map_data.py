"""What the browser's `drawMap` is given: the one boundary between Python and the map. All of it is plain JSON."""

from typing import TypedDict

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.basemap import ASSETS, Basemap, Bounds, Tiles, basemap_around, street_tiles
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.anchors import anchors
from numosim_eval.explanation.case import Case, Weeks
from numosim_eval.explanation.facts import FEWEST_VISITS
from numosim_eval.explanation.geography import bounds_of
from numosim_eval.explanation.marks import Marks, marks_of
from numosim_eval.explanation.outcomes import KINDS, PLURALS, fair_share, outcomes_of
from numosim_eval.explanation.routine import HOME, WORK
from numosim_eval.explanation.words import agent_names, place_names
from numosim_eval.figures.style import GREEN, GREY, INK, KIND_COLOURS, LAND, PURPLE, SEA, counted
from numosim_eval.model.dataset import Places

MOST_MARKS = 10_000
SCRIPTS = ("leaflet/leaflet.js", "map/paint.js", "map/draw.js")  # in assets/components; load.js lists them too
Spot = tuple[float, float]  # longitude, latitude


class MarkColumns(TypedDict):
    """An entry in each for every mark, best-ranked first."""

    longitude: list[float]
    latitude: list[float]
    kind: list[int]
    count: list[int]  # of units
    unit: list[int]  # the best-ranked of them
    rank: list[int]
    agent: list[str]
    place: list[str]


class Visited(TypedDict):
    spot: Spot
    name: str
    training: int  # visits
    test: int
    label: str  # such as "1, 4 Home"; empty for most places
    is_anchor: bool


class CaseLayers(TypedDict):
    key: str
    kind: int | None
    frame: Bounds | None
    places: list[Visited]
    path: list[Spot]  # that day's
    trip: list[Spot]
    would_be: list[Spot]  # that day's path without the anomaly


class Kind(TypedDict):
    one: str
    many: str
    colour: str


class MapData(TypedDict):
    frame: Bounds  # the view moves only when this changes, or the case does
    marks: MarkColumns
    case: CaseLayers | None
    note: str  # what is not drawn, and how many
    kinds: list[Kind]
    colours: dict[str, str]
    basemap: Basemap
    tiles: Tiles | None


def map_data(
    view: View, marks: Marks | None = None, case: Case | None = None, *, fit: bool = False, streets: bool = False
) -> MapData | None:
    """The marks (by default all), or in their place a case. None if the dataset has no coordinates.

    `fit` frames the marks rather than the city. `streets` offers the switch for tiles from the network.
    """
    bounds, places = bounds_of(view.dataset), view.dataset.context.places()
    if bounds is None or places is None:
        return None
    layers = _case_layers(case, case.weeks, places) if case and case.weeks else None
    if layers or marks is None:
        marks = marks_of(view, outcomes_of(view)[: 0 if layers else None])
    columns, note = _columns(view, marks, places)
    if layers and not any(place["is_anchor"] for place in layers["places"]):
        note = "This staypoint has no coordinates."
    return MapData(
        frame=(_frame(columns["longitude"], columns["latitude"]) if fit else None) or bounds,
        marks=columns,
        case=layers,
        note=note,
        kinds=[Kind(one=a, many=b, colour=c) for a, b, c in zip(KINDS, PLURALS, KIND_COLOURS, strict=True)],
        colours={"ink": INK, "grey": GREY, "land": LAND, "sea": SEA, "usual": GREEN, "wouldBe": PURPLE},
        basemap=basemap_around(bounds),
        tiles=street_tiles() if streets else None,
    )


def map_script() -> str:
    """For a page with no server: defines `drawMap(element, data, send)`."""
    return "\n;".join((ASSETS / "components" / name).read_text(encoding="utf-8") for name in SCRIPTS)


def map_style() -> str:
    names = ("components/leaflet/leaflet.css", "styles/map.css")
    return "".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


def _columns(view: View, marks: Marks, places: Places) -> tuple[MarkColumns, str]:
    firsts, sizes = marks.firsts, marks.sizes
    drawn = fair_share(marks.outcomes.kind[firsts], MOST_MARKS)
    best, count = marks.outcomes[firsts[drawn]], sizes[drawn]
    place = places.of_stay[anchors(view, best.unit)]
    known = ~np.isnan(places.latitude[place])
    notes = []
    if beyond := int(sizes.sum() - count.sum()):
        notes.append(f"The best-ranked {MOST_MARKS:,} marks are drawn. Only listed: {counted(beyond, view.level)}.")
    if nowhere := int(count[~known].sum()):
        notes.append(f"With no coordinates, and only listed: {counted(nowhere, view.level)}.")
    best, count, place = best[known], count[known], place[known]
    columns = MarkColumns(
        longitude=places.longitude[place].round(5).tolist(),
        latitude=places.latitude[place].round(5).tolist(),
        kind=best.kind.tolist(),
        count=count.tolist(),
        unit=best.unit.tolist(),
        rank=best.rank.astype(int).tolist(),
        agent=agent_names(view.dataset, view.units.agent[best.unit]),
        place=place_names(places, place),
    )
    return columns, " ".join(notes)


def _frame(longitudes: list[float], latitudes: list[float]) -> Bounds | None:
    return (min(longitudes), min(latitudes), max(longitudes), max(latitudes)) if longitudes else None


def _spots(places: Places, which: Array) -> list[Spot]:
    which = which[~np.isnan(places.latitude[which])]
    return list(zip(places.longitude[which].round(5).tolist(), places.latitude[which].round(5).tolist(), strict=True))


def _case_layers(case: Case, weeks: Weeks, places: Places) -> CaseLayers:
    test, training = weeks.test.place, weeks.training.place if weeks.training else weeks.test.place[:0]
    day, anchor = test[case.on_the_day(weeks.test)], int(test[weeks.chosen])
    would_be = weeks.truth.place[case.on_the_day(weeks.truth)] if weeks.truth else day
    would_be = would_be[:0] if np.array_equal(would_be, day) else would_be
    roles = {}
    if len(work := training[places.activity[training] == WORK]):
        roles[int(np.bincount(work[work >= 0]).argmax())] = "Work"
    if weeks.home >= 0:
        roles[weeks.home] = "Home" if places.activity[weeks.home] == HOME else "Most visited"

    known = np.unique(np.concatenate([training, test, would_be]))
    known = known[~np.isnan(places.latitude[known])]
    visited, framed = [], []
    for place, name, spot in zip(known.tolist(), place_names(places, known), _spots(places, known), strict=True):
        stops = (np.flatnonzero(day == place) + 1).tolist()
        order = ", ".join(map(str, stops)) if len(stops) < 5 else f"{stops[0]}, {stops[1]} … {stops[-1]}"
        is_named = bool(stops) or place in roles or place in would_be or place == anchor
        label = f"{order}  {roles.get(place, name)}".strip() if is_named else ""
        before, during = int((training == place).sum()), int((test == place).sum())
        visited.append(
            Visited(spot=spot, name=name, training=before, test=during, label=label, is_anchor=place == anchor)
        )
        if is_named or before >= FEWEST_VISITS:
            framed.append(spot)
    return CaseLayers(
        key=str(case.key),
        kind=case.kind,
        frame=_frame([x for x, _ in framed], [y for _, y in framed]),
        places=visited,
        path=_spots(places, day),
        trip=[] if case.origin is None else _spots(places, test[case.origin : case.origin + 2]),
        would_be=_spots(places, would_be),
    )
