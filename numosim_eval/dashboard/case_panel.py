"""Beside the map: the ranked list, the way through it, and the selected case."""

import numpy as np
import streamlit as st

from numosim_eval.dashboard.components import panel, show
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.case import Case, facts_of, missing_from, rank_of, unit_of
from numosim_eval.explanation.marks import marks_of
from numosim_eval.explanation.outcomes import Outcomes
from numosim_eval.figures.markup import html
from numosim_eval.figures.tables import marks_sheet
from numosim_eval.reading.values import by_value

PAGE_ROWS = 50


def draw_navigation(workspace: Workspace, view: View, listed: Outcomes, position: int | None) -> None:
    def step(by: int) -> None:
        # From the selection as it is now: quick clicks may outrun the redraw.
        now = np.flatnonzero(listed.unit == workspace.selected(view))
        workspace.select(view, int(listed.unit[np.clip(now[0] + by, 0, len(listed) - 1) if len(now) else 0]))

    def search() -> None:
        wanted, ids = by_value(st.session_state["search"]), view.dataset.ids
        found = np.flatnonzero(ids == (wanted if ids.dtype.kind == "i" else str(wanted)))
        theirs = listed.unit[np.isin(view.units.agent[listed.unit], found)]
        unit = int(theirs[0]) if len(theirs) else unit_of(view, int(found[0])) if len(found) else None
        if unit is not None:
            workspace.select(view, unit)
            st.session_state["search"] = ""
        elif wanted is not None:
            st.session_state["not found"] = f"No agent '{wanted}' has a {view.level} in this data."

    with st.container(horizontal=True, wrap=False, gap="xsmall", vertical_alignment="center"):
        if view.dataset.has_agents:
            st.text_input(
                "Find an agent",
                key="search",
                on_change=search,
                placeholder="Agent id",
                icon=":material/search:",
                label_visibility="collapsed",
            )
        st.button(
            "",
            key="previous",
            icon=":material/chevron_left:",
            help="Previous",
            on_click=step,
            args=[-1],
            disabled=not position,
        )
        st.button(
            "",
            key="next",
            icon=":material/chevron_right:",
            help="Next",
            on_click=step,
            args=[1],
            disabled=not len(listed) or position == len(listed) - 1,
        )
        st.button(
            "",
            key="close",
            icon=":material/close:",
            help="Close the case",
            on_click=workspace.select,
            args=[view, None],
            disabled=workspace.selected(view) is None,
        )
    if message := st.session_state.pop("not found", ""):
        show("text", message, "ne-problem")


def draw_case(workspace: Workspace, case: Case) -> None:
    ranks = {peer.name: rank_of(peer, case.unit) for peer in case.view.peers(workspace.shown)}
    words = {name: "none" if rank is None else f"{rank:,}" for name, rank in ranks.items()}
    show("case", case.title, case.outcome, case.where, facts_of(case), words, missing_from(case))


def draw_list(workspace: Workspace, view: View, listed: Outcomes, position: int | None, height: int) -> None:
    page = workspace.list_page if workspace.list_page is not None else (position or 0) // PAGE_ROWS
    page = min(page, max(len(listed) - 1, 0) // PAGE_ROWS)
    first, last = page * PAGE_ROWS, min((page + 1) * PAGE_ROWS, len(listed))
    selected = None if position is None else int(listed.unit[position])
    sheet = marks_sheet(marks_of(view, listed[first:last]), selected, "Agent" if view.dataset.has_agents else "Row")

    def click(action: str) -> None:
        if action in ("earlier", "later"):
            workspace.list_page = page + (1 if action == "later" else -1)
        else:
            workspace.select(view, int(action))

    panel(html("ranked", sheet, first, last, len(listed)), "ranked", click, height=height)
