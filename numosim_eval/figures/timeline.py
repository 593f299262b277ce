"""An agent's weeks: a column a day, coloured by activity, with scores above and true anomalies marked.

The `timeline` macro draws it as SVG, with every position a percentage: it needs no script, fits any box and prints.
"""

import math
from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, ranges
from numosim_eval.explanation.case import Case, Weeks
from numosim_eval.explanation.routine import HOME, WORK
from numosim_eval.explanation.words import date_text, duration_text, moment_text, place_names
from numosim_eval.figures.style import BLUE, GREEN, GREY, ORANGE, score_text
from numosim_eval.model.clock import DAY

MOST_DAYS = 120  # of a longer record, those around the case
OTHER = "Other or unknown"
ACTIVITY_COLOURS = {
    "Home": ("#DDE3E9", ["Home"]),
    "Work or school": (BLUE, ["Work", "School"]),
    "Errands": (GREEN, ["BuyGoods", "Services", "Errands", "HealthCare", "DropOff", "ChildCare"]),
    "Leisure": (ORANGE, ["EatOut", "Recreation", "Exercise", "Visit", "Religious"]),
    OTHER: (f"{GREY}80", []),
}
_ROLES = {HOME: "Home", WORK: "Work"}  # whatever a dataset calls them
_FAMILY = {name: family for family, (_, names) in ACTIVITY_COLOURS.items() for name in names}


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    height: float
    colour: str
    title: str


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    is_anomalous: bool
    is_chosen: bool
    title: str


@dataclass(frozen=True)
class Timeline:
    width: float  # of a day
    bars: list[Bar]
    marked: list[Dot]  # the anomalous staypoints, and the case's
    scores: list[Dot]
    score_ends: tuple[str, str]  # the most and the least anomalous
    dates: list[tuple[float, str]]
    day: float  # the left edge of the case's
    test_from: float | None  # None unless training weeks are drawn
    colours: dict[str, str]
    note: str


def timeline_of(case: Case, weeks: Weeks) -> Timeline:
    clock, places = case.view.dataset.clock, case.view.dataset.context.places()
    every = [stays for stays in (weeks.training, weeks.test) if stays]
    start, end = (clock.wall(np.concatenate([getattr(s, part) for s in every])) for part in ("start", "end"))
    place = np.concatenate([stays.place for stays in every])
    first_day, last_day = start // DAY, np.maximum(end - 1, start) // DAY
    earliest, latest = int(first_day.min()), max(int(last_day.max()), case.day)
    first = max(earliest, min(case.day - MOST_DAYS // 2, latest - MOST_DAYS + 1))
    last = min(latest, first + MOST_DAYS - 1)
    width = 100 / (last - first + 1)

    def x_of(day: Array | float) -> Array:
        return np.round((np.asarray(day) - first) * width, 2)

    lengths = np.maximum(np.minimum(last_day, last) - np.maximum(first_day, first) + 1, 0)
    stay, day = np.repeat(np.arange(len(start)), lengths), ranges(np.maximum(first_day, first), lengths)
    top, bottom = (np.clip((wall[stay] - day * DAY) / DAY * 100, 0, 100).round(1) for wall in (start, end))
    names = place_names(places, place[stay]) if places else [""] * len(stay)
    codes = (places.activity[place[stay]] if places else place[stay]).tolist()
    activities = [places.activity_name(code) if places and code >= 0 else "" for code in codes]
    families = [_FAMILY.get(_ROLES.get(code, name), OTHER) for code, name in zip(codes, activities, strict=True)]
    titles = [
        "\n".join(filter(None, [name, activity, _when(start[each], end[each])]))
        for name, activity, each in zip(names, activities, stay, strict=True)
    ]
    heights = np.maximum(bottom - top, np.where(end > start, 1, 3)[stay]).round(1).tolist()
    colours = [ACTIVITY_COLOURS[family][0] for family in families]
    bars = list(map(Bar, x_of(day + 0.1).tolist(), top.tolist(), heights, colours, titles))

    arrival = clock.wall(weeks.test.start)
    if case.view.level == "day":  # a stay from the evening before is ringed on the day itself
        arrival[weeks.chosen] = max(arrival[weeks.chosen], case.day * DAY)
    inside = np.flatnonzero((arrival // DAY >= first) & (arrival // DAY <= last))
    inside = inside[np.lexsort((weeks.anomalous[inside], inside == weeks.chosen))]  # the last is drawn on top

    def dots(which: Array, x: Array, y: Array, titles: list[str]) -> list[Dot]:
        flags = weeks.anomalous[which].tolist(), (which == weeks.chosen).tolist()
        return list(map(Dot, x.tolist(), y.round(1).tolist(), *flags, titles))

    marked = inside[weeks.anomalous[inside] | (inside == weeks.chosen)]
    scores, ends = [], ("", "")
    if weeks.scores is not None and len(finite := weeks.scores[inside][np.isfinite(weeks.scores[inside])]):
        scored, low, high = inside[~np.isnan(weeks.scores[inside])], finite.min(), finite.max()
        depth = (high / 2 - np.clip(weeks.scores[scored], low, high) / 2) / (high / 2 - low / 2 or 1) * 100
        words = [f"score {score_text(score)}" for score in case.view.as_in_file(weeks.scores[scored])]
        scores = dots(scored, x_of(arrival[scored] // DAY + 0.5), depth, words)
        ends = (f"{case.view.as_in_file(high):.3g}", f"{case.view.as_in_file(low):.3g}")

    step = 1 if last - first < 7 else 7 * math.ceil((last - first + 1) / 63)
    test_day = int(clock.wall(weeks.test.start[0]) // DAY)
    days = [each for each in range(first, last + 1) if (each - test_day) % step == 0 and x_of(each) < 92]
    notes = {
        f"{MOST_DAYS} of {latest - earliest + 1:,} days": (first, last) != (earliest, latest),
        "Only the test set is marked": case.view.kept and case.view.kept.units.level != "agent",
    }
    return Timeline(
        width=round(width, 3),
        bars=bars,
        marked=dots(marked, x_of(arrival[marked] // DAY + 0.5), arrival[marked] % DAY / DAY * 100, [""] * len(marked)),
        scores=scores,
        score_ends=ends,
        dates=[(float(x_of(each)), date_text(each, year=False)) for each in days],
        day=float(x_of(case.day)),
        test_from=float(x_of(test_day)) if weeks.training and test_day > first else None,
        colours={family: colour for family, (colour, _) in ACTIVITY_COLOURS.items() if family in families},
        note=". ".join(note for note, holds in notes.items() if holds),
    )


def _when(start: int, end: int) -> str:
    begins = moment_text(start, year=False)
    return f"{begins}, for {duration_text(end - start)}" if end > start else begins
