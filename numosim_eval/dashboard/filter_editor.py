"""The popover that adds and changes filters. Each control shows the filter that is set, and sets it at once."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from numosim_eval.dashboard.components import bound, show
from numosim_eval.dashboard.map_place import MapPlace
from numosim_eval.explanation.factors import days_spanned
from numosim_eval.explanation.filters import (
    PINNED,
    SEEN,
    UNSEEN,
    Dates,
    Filter,
    Hours,
    InGroups,
    Outcome,
    Reviewed,
    adding,
)
from numosim_eval.explanation.listing import Listing
from numosim_eval.explanation.outcomes import PLURALS, outcomes_of
from numosim_eval.explanation.own_columns import factor_for, factors_for
from numosim_eval.project.contents import VERDICTS

Some = TypeVar("Some", bound=Filter)


def draw_filter_editor(place: MapPlace, listing: Listing) -> None:
    names = factors_for(place.view)
    outcome, review = _found(listing.filters, Outcome), _found(listing.filters, Reviewed)
    states = [UNSEEN, SEEN, *VERDICTS, PINNED]
    _pills(
        "Outcome",
        PLURALS,
        [PLURALS[kind] for kind in outcome.kinds] if outcome else [],
        lambda chosen: _put(place, Outcome(tuple(sorted(map(PLURALS.index, chosen)))), bool(chosen)),
    )
    _pills(
        "Review",
        states,
        [state for state in review.states if state in states] if review else [],
        lambda chosen: _put(place, Reviewed(tuple(chosen)), bool(chosen)),
    )
    if names:
        _groups(place, listing, names)
    if "Date" in names:
        dates, *hours = st.columns([2, 1, 1] if "Hour" in names else 1)
        with dates:
            _dates(place, _found(listing.filters, Dates))
        if hours:
            _hours(place, _found(listing.filters, Hours) or Hours(0, 24), hours)
    if place.view.dataset.has_agents:
        show("notes", ["For one agent, use the search above the list."])


def _found(filters: Sequence[Filter], kind: type[Some]) -> Some | None:
    return next((each for each in filters if isinstance(each, kind)), None)


def _put(place: MapPlace, new: Filter, is_wanted: bool) -> None:
    filters = adding(place.filters, new)
    place.set_filters(filters if is_wanted else [each for each in filters if each is not new])


def _pills(label: str, options: Sequence[str], chosen: list[str], save: Callable[[list[str]], None]) -> None:
    bound(st.pills, label, f"filter {label.lower()}", chosen, save, options=options, selection_mode="multi")


def _groups(place: MapPlace, listing: Listing, names: list[str]) -> None:
    view, (left, right) = place.view, st.columns(2)
    with left:
        in_order = sorted(names, key=lambda name: name in ("Hour", "Weekday", "Date"))  # time has controls below
        name = st.selectbox("Factor", in_order, key="filter factor")
    factor = factor_for(view, name)
    current = next((f.labels for f in listing.applied if isinstance(f, InGroups) and f.factor == name), ())
    present = set(np.unique(factor.group[outcomes_of(view).unit]).tolist())
    labels = [label for group, label in enumerate(factor.labels) if group in present or label in current]

    def save(chosen: list[str]) -> None:
        _put(place, InGroups.of(view, name, sorted(map(factor.labels.index, chosen))), bool(chosen))

    with right:
        options = sorted(labels) if factor.grid else labels
        chosen = [label for label in current if label in labels]
        bound(st.multiselect, "Its groups", "filter groups", chosen, save, options=options, placeholder="Any")


def _dates(place: MapPlace, current: Dates | None) -> None:
    first, last = (date(1970, 1, 1) + timedelta(day) for day in days_spanned(place.view.dataset))
    if first == last:
        return

    def save(ends: tuple[date, date]) -> None:
        _put(place, Dates(*ends), tuple(ends) != (first, last))

    ends = tuple(min(max(end, first), last) for end in (current.first, current.last)) if current else (first, last)
    bound(st.slider, "Dates", "filter dates", ends, save, min_value=first, max_value=last, format="D MMM")


def _hours(place: MapPlace, current: Hours, columns: Sequence[Any]) -> None:
    """Two lists rather than a slider, so that a range can run through midnight."""

    def save(start: int, end: int) -> None:
        _put(place, Hours(start, end), (start, end) != (0, 24))

    start, end, text = current.start, current.end or 24, "{:02}:00".format
    with columns[0]:
        bound(st.selectbox, "From", "filter from", start, partial(save, end=end), options=range(24), format_func=text)
    with columns[1]:
        bound(st.selectbox, "Until", "filter until", end, partial(save, start), options=range(1, 25), format_func=text)
