"""The Map page's parts in the browser: the counts and chips, and below them the map, the case and the list."""

import json
from collections.abc import Callable
from functools import partial
from typing import TypedDict

import numpy as np

from numosim_eval.dashboard.case_panel import CasePanel, case_panel
from numosim_eval.dashboard.components import mount, panel
from numosim_eval.dashboard.map_place import MapPlace, Message
from numosim_eval.explanation.case import Case
from numosim_eval.explanation.filters import Agent, InGroups, Outcome
from numosim_eval.explanation.listing import Listing
from numosim_eval.explanation.outcomes import PLURALS
from numosim_eval.figures.map_data import MapData, map_data
from numosim_eval.figures.map_list import PAGE_ROWS, rows_of, total_text
from numosim_eval.figures.markup import html
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Context


class PageData(TypedDict):
    """What map_page.js is given."""

    answered: int  # the serial of the last message that this page reflects
    level: str
    list: str  # changes when the rows are other rows, so that the list scrolls to its top
    has_agents: bool
    not_found: str
    case: CasePanel | None
    map: MapData | None
    map_key: str  # changes when the map does
    no_map: str  # HTML, as are the rest
    rows: str
    pager: str


def draw_map(data: MapData, key: str, height: str, on_open: Callable[[int], object] | None = None) -> None:
    """The map alone, for any page. `height` is a CSS length, and `on_open` gets the unit of a clicked mark."""
    mount("map", key, {"map": data, "height": height}, on_open and (lambda message: on_open(int(message["unit"]))))


def draw_counts(place: MapPlace, listing: Listing) -> None:
    scope, filters = listing.scope, listing.filters
    shown = next((list(each.kinds) for each in filters if isinstance(each, Outcome)), [0, 1, 2])
    chips = [(str(each), each.label(scope), each.why_not(scope)) for each in filters]
    panel(html("toggles", PLURALS, listing.counts, shown, chips), "kinds", lambda text: place.handle(json.loads(text)))


def draw_page(place: MapPlace, listing: Listing, case: Case | None) -> None:
    view, state, unit, unfolded = place.view, place.state, place.unit, place.unfolded(listing)
    lines = listing.lines(unfolded)
    pages = -(-len(lines) // PAGE_ROWS)
    if state.page is None:
        state.page = int(np.searchsorted(lines, listing.place_of(unit))) // PAGE_ROWS
    page = max(min(state.page, pages - 1), 0)
    rows = rows_of(listing, lines[page * PAGE_ROWS :][:PAGE_ROWS], unfolded)
    is_local = any(isinstance(f, Agent) or (isinstance(f, InGroups) and f.metres) for f in listing.applied)
    drawn = map_data(view, listing.marks, case, fit=is_local, streets=True)
    data = PageData(
        answered=place.memory["answered"],
        level=view.level,
        list=f"{state.list} {page}",
        has_agents=view.dataset.has_agents,
        not_found=place.memory.pop("not found", ""),
        case=case_panel(place, listing, case) if case else None,
        map=drawn,
        map_key=f"{state.list} {unit} {len(listing.marks.mark)}",
        no_map="" if drawn else str(html("no_map", view.dataset.has_stays, _why_no_map(view.dataset.context))),
        rows=str(html("map_rows", rows, unit, listing.agents_others)),
        pager=str(html("pager", total_text(listing), page, pages)),
    )
    mount("map_page", "map page", data, partial(_receive, place))


@memo()
def _why_no_map(context: Context) -> str:
    return context.why_no_coordinates()


def _receive(place: MapPlace, messages: list[Message]) -> None:
    """The browser repeats each message until a page has answered it."""
    with place.memory["lock"]:
        for message in messages:
            if message["serial"] > place.memory["answered"]:
                place.workspace.attempt(partial(place.handle, message))
                place.memory["answered"] = message["serial"]
