"""Where and when a unit is. Its anchor is the staypoint that stands for it on the map and in its case."""

import numpy as np

from numosim_eval.arrays import Array, run_starts
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.outcomes import has_stay_scores
from numosim_eval.explanation.routine import routine_of, stays_of
from numosim_eval.explanation.words import date_text, moment_text, place_names
from numosim_eval.model.clock import DAY
from numosim_eval.model.dataset import Stays
from numosim_eval.model.units import Days, Points, Trips


def anchors(view: View, units: Array) -> Array:
    """Each unit's top-scored staypoint, or with no such scores its least familiar; an anomalous one if it has any."""
    rows, owner = view.units.rows(units)
    if len(rows) == len(units):
        return rows
    starts, labelled = run_starts(owner), view.rows
    standing = labelled.anomalous[rows] * 2 + (True if labelled.kept is None else labelled.kept[rows])
    merit = (
        np.fmax(view.scores_at("staypoint")[rows], -np.inf) if has_stay_scores(view) else -_visits(view, rows, owner)
    )
    merit = np.where(standing == np.maximum.reduceat(standing, starts)[owner], merit, np.nan)
    best = np.flatnonzero(merit == np.fmax.reduceat(merit, starts)[owner])
    if isinstance(level := view.units, Days):  # of equals, one that begins on the day itself
        begins = view.dataset.clock.wall(view.dataset.start[rows[best]]) // DAY
        best = best[np.lexsort((begins < level.day[units][owner[best]], owner[best]))]
    return rows[best[run_starts(owner[best])]]


def _visits(view: View, rows: Array, owner: Array) -> Array:
    """To each staypoint's place: in training, or with no training weeks within its unit. No coordinates come last."""
    stays, places = stays_of(view.dataset), view.dataset.context.places()
    if places is None:
        return np.zeros(len(rows))
    place = stays.place[rows]
    if routine := routine_of(view.dataset):
        visits = routine.visits_to(Stays(stays.agent[rows], stays.start[rows], stays.end[rows], place))
    else:
        _, pair, counts = np.unique((owner << 32) + place + 1, return_inverse=True, return_counts=True)
        visits = counts[pair]
    return np.where(np.isnan(places.latitude[place]), np.inf, visits)


def what_an_anchor_is(view: View, *, anomalous: bool) -> str:
    which = "top-scored" if has_stay_scores(view) else "least familiar"
    return f"{which} anomalous staypoint" if anomalous else f"{which} staypoint"


def local_times(view: View, units: Array, stays: Array) -> Array:
    """A wall time inside each unit: its own, or for a day or an agent the moment from which it holds its anchor."""
    level, wall = view.units, view.dataset.clock.wall
    if isinstance(level, Days):
        return np.maximum(wall(view.dataset.start[stays]), level.day[units].astype(np.int64) * DAY)
    own = level.time(units)
    return wall(view.dataset.start[stays] if own is None else own)


def origins(view: View, units: Array) -> Array:
    """The staypoint that each unit has left for the next one; -1 if it is not on the move."""
    level = view.units
    if isinstance(level, Trips):
        return level.origin(units)
    if isinstance(level, Points):
        return np.where(level.moving[units], level.stay[units], -1)
    return np.full(len(units), -1)


def where_texts(view: View, units: Array, stays: Array) -> list[str]:
    """A place, or for a unit on the move "Flat → Office"."""
    if (places := view.dataset.context.places()) is None:
        return [""] * len(units)
    names, left = place_names(places, places.of_stay[stays]), origins(view, units)
    for position in np.flatnonzero(left >= 0):
        names[position] = " → ".join(place_names(places, places.of_stay[left[position] + np.arange(2)]))
    return names


def when_texts(view: View, units: Array, stays: Array, *, year: bool = True) -> list[str]:
    walls = local_times(view, units, stays).tolist()
    if view.level == "day":
        return [date_text(wall // DAY, year=year) for wall in walls]
    return [moment_text(wall, year=year) for wall in walls]
