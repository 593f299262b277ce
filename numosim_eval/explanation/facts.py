"""Plain facts about a case's anchor, measured against its agent's training weeks, the most unusual first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.explanation.case import Case, Weeks
from numosim_eval.explanation.geography import geography_of
from numosim_eval.explanation.routine import HOME
from numosim_eval.explanation.words import date_text, duration_text, place_names, time_text
from numosim_eval.memo import memo
from numosim_eval.model.clock import DAY, HOUR, MINUTE, SECOND
from numosim_eval.model.dataset import Dataset, Places

FEWEST_VISITS = 3  # for a place, an hour or a duration to count as usual
ODD = 1.0  # from here on a fact is odd: 90 minutes from any usual arrival, or twice or half any usual duration
NEW_PLACE = 2.0
ELSEWHERE = 1.5  # at most, for a time that is compared with the agent's times at other places


@dataclass(frozen=True)
class Fact:
    topic: Literal["place", "distance", "arrival", "duration", "injection", "score"]
    oddness: float  # 0 is routine. A rule of thumb for ordering facts, not a probability.
    words: str  # a sentence with no subject and no full stop

    @property
    def is_odd(self) -> bool:
        return self.oddness >= ODD


def facts_of(case: Case) -> list[Fact]:
    if case.weeks is None:
        return []
    sources = (_place, _distance, _arrival, _duration, _injection, _score)
    return sorted((fact for source in sources for fact in source(case, case.weeks)), key=lambda fact: -fact.oddness)


def anomaly_fact(case: Case) -> Fact | None:
    """For a true anomaly: what the injection changed if that is known, or else its oddest fact, if any is odd."""
    odd = [fact for fact in facts_of(case) if fact.is_odd and case.is_anomalous]
    return next((fact for fact in odd if fact.topic == "injection"), odd[0] if odd else None)


def _place(case: Case, weeks: Weeks) -> Iterator[Fact]:
    test, training = weeks.test, weeks.training
    if (place := test.place[weeks.chosen]) < 0:
        return
    in_test = _times(int((test.place == place).sum()))
    if training is None:
        yield Fact("place", 0, f"Visited {in_test} in the test weeks")
    elif visits := int((training.place == place).sum()):
        words = f"Visited {_times(visits)} in the training weeks and {in_test} in the test weeks"
        yield Fact("place", 0.8 / visits, words)
    elif place in test.place[: weeks.chosen]:
        yield Fact("place", NEW_PLACE, f"Never visited in the training weeks, but {in_test} in the test weeks")
    else:
        days = (test.start[weeks.chosen] - training.start[0]) // DAY
        records = (
            f"{days // 7} weeks of records" if days >= 14 else f"{days} days of records" if days > 1 else "records"
        )
        yield Fact("place", NEW_PLACE, f"First visit in {records}")


def _distance(case: Case, weeks: Weeks) -> Iterator[Fact]:
    places = case.view.dataset.context.places()
    if weeks.training is None or places is None or (geography := geography_of(places)) is None:
        return
    position, place = geography.position, weeks.test.place[weeks.chosen]
    known, visits = np.unique(weeks.training.place, return_counts=True)
    to_usual = np.fmin.reduce(np.abs(position[known[visits >= FEWEST_VISITS]] - position[place]), initial=np.nan)
    to_home = abs(position[place] - position[weeks.home])
    furthest = np.fmax.reduce(np.abs(position[known] - position[weeks.home]), initial=0)
    if not to_home >= 50:
        return
    words = f"{_km(to_home)} from home"
    if to_home > 1.25 * furthest + 1000:
        oddness = ODD + math.log2(to_home / (furthest + 1000))
        yield Fact("distance", oddness, f"{words}; never beyond {_km(furthest)} in the training weeks")
    elif 50 <= to_usual < to_home - 50:
        yield Fact("distance", min(to_usual / 10_000, 0.9), f"{words}, {_km(to_usual)} from any usual place")
    else:
        yield Fact("distance", 0, words)


def _arrival(case: Case, weeks: Weeks) -> Iterator[Fact]:
    dataset, start = case.view.dataset, weeks.test.start[weeks.chosen]
    if start == _edges(dataset)[0]:
        yield Fact("arrival", 0, "Already there when the test weeks began")
        return
    wall = int(dataset.clock.wall(start))
    words, oddness = f"Arrived {_time_seen_from(case, wall)}", 0.0
    if usual := _usual(weeks, dataset.context.places()):
        times = dataset.clock.wall(usual.start) % DAY
        early, late = _usual_hours(times)
        words += f"; {usual.words} {_between(time_text(early), time_text(late))}"
        if (wall - early) % DAY > late - early:
            nearest = np.abs((times - wall + DAY // 2) % DAY - DAY // 2).min()
            oddness = min(nearest / (1.5 * HOUR), usual.most)
    yield Fact("arrival", oddness, words)


def _duration(case: Case, weeks: Weeks) -> Iterator[Fact]:
    dataset, start, end = case.view.dataset, weeks.test.start[weeks.chosen], weeks.test.end[weeks.chosen]
    if end <= start:
        return
    opening, closing = _edges(dataset)
    is_cut = start == opening or end == closing
    words, oddness = f"Stayed {'at least ' if is_cut else ''}{duration_text(end - start)}", 0.0
    if (usual := _usual(weeks, dataset.context.places())) and len(lengths := (usual.end - usual.start)[usual.ended]):
        words += f"; {usual.words} {_between(*map(duration_text, np.quantile(lengths, [0.1, 0.9])))}"
        # A quarter of an hour on each, so that 2 minutes against 5 is no surprise.
        this, shortest, longest = np.log2(np.array([end - start, lengths.min(), lengths.max()]) + 15 * MINUTE)
        oddness = min(max(this - longest, 0 if is_cut else shortest - this, 0), usual.most)
    yield Fact("duration", float(oddness), words)


def _injection(case: Case, weeks: Weeks) -> Iterator[Fact]:
    """How the same hours went in the test weeks without the anomaly."""
    truth, dataset, places = weeks.truth, case.view.dataset, case.view.dataset.context.places()
    if truth is None or places is None or not weeks.anomalous[weeks.chosen]:
        return
    start, end, place = (values[weeks.chosen] for values in (weeks.test.start, weeks.test.end, weeks.test.place))

    def at(instant: int) -> str:
        return _time_seen_from(case, dataset.clock.wall(instant))

    same = np.flatnonzero((truth.place == place) & (truth.start <= end) & (start <= truth.end))
    if len(same):
        first, last = truth.start[same[0]], truth.end[same[0]]
        # Where an outing splits one stay in two, the stay's far end is not this visit's.
        inside = (weeks.test.place == place) & (weeks.test.start < last) & (first < weeks.test.end)
        is_split = inside[: weeks.chosen].any(), inside[weeks.chosen + 1 :].any()
        ends = [("arrived", first, start, "been here all along, not come back at")]
        if end > start:
            ends.append(("left", last, end, "stayed on, not gone out at"))
        changes = [
            f"{instead} {at(now)}" if split else f"{verb} at {at(was)}, not {at(now)}"
            for (verb, was, now, instead), split in zip(ends, is_split, strict=False)
            if abs(was - now) >= MINUTE
        ]
        if changes:
            yield Fact("injection", ODD, f"Without the anomaly, would have {'; and would have '.join(changes)}")
        return
    middle = (start + end) // 2
    there = truth.place[(truth.start <= middle) & (middle < truth.end)]
    if not dataset.has_ends:  # the last place that it was seen at
        there = truth.place[truth.start <= middle][-1:]
    where = f"at {place_names(places, there)[0]}" if len(there) else "travelling"
    yield Fact("injection", ODD, f"Without the anomaly, would have been {where} at {at(middle)}")


def _score(case: Case, weeks: Weeks) -> Iterator[Fact]:
    view = case.view
    if weeks.scores is None or view.scores.units.level != "staypoint":
        return
    rows, _ = view.units.rows(np.array([case.unit]))
    rows = rows if view.rows.kept is None else rows[view.rows.kept[rows]]
    if np.fmax.reduce(view.scores_at("staypoint")[rows], initial=-np.inf) > weeks.scores[weeks.chosen]:
        yield Fact("score", 0, f"The {view.level}'s top score comes from a normal staypoint, not from this one")


@dataclass(frozen=True, eq=False)
class _Usual:
    """The training staypoints that one in the test weeks is compared with."""

    start: Array
    end: Array
    words: str
    most: float  # oddness

    @property
    def ended(self) -> Array:
        return self.end > self.start


def _usual(weeks: Weeks, places: Places | None) -> _Usual | None:
    """Those at the same place; with too few, those away from home."""
    training, place = weeks.training, weeks.test.place[weeks.chosen]
    if training is None or places is None:
        return None
    here = (training.place == place) & (place >= 0)
    outings = (training.place != weeks.home) & (places.activity[training.place] != HOME)
    for which, words, most in ((here, "usually", math.inf), (outings, "other outings usually", ELSEWHERE)):
        which[[0, -1]] = False  # the edges of the training weeks cut these short
        if which.sum() >= FEWEST_VISITS:
            return _Usual(training.start[which], training.end[which], words, most)
    return None


@memo()
def _edges(dataset: Dataset) -> tuple[int | None, int | None]:
    """The instants at which the test weeks cut staypoints off: a first or last that is shared, or is at midnight."""

    def cut(instants: Array, edge: int) -> int | None:
        at_midnight = (dataset.clock.wall(edge) + SECOND) % DAY <= SECOND
        return int(edge) if at_midnight or np.count_nonzero(instants == edge) > 1 else None

    bounds = dataset.rows_by_agent().bounds
    firsts, lasts = dataset.start[bounds[:-1]], dataset.end[bounds[1:] - 1]
    return cut(firsts, firsts.min()), cut(lasts, lasts.max())


def _usual_hours(times: Array) -> tuple[float, float]:
    """The middle 80% of some times of day, on a clock face cut at their widest gap."""
    times = np.sort(times)
    first = np.roll(times, -1)[np.argmax(np.diff(times, append=times[0] + DAY))]
    early, late = first + np.quantile((times - first) % DAY, [0.1, 0.9])
    return early, late


def _time_seen_from(case: Case, wall: int) -> str:
    """A time of day, which says so if it is not on the case's day."""
    days = int(wall // DAY) - case.day
    other = {0: "", -1: " the day before", 1: " the next day"}
    return time_text(wall) + other.get(days, f" on {date_text(wall // DAY, year=False)}")


def _between(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _km(metres: float) -> str:
    return f"{metres / 1000:,.1f} km"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
