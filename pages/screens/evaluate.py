"""Evaluate: drop a score file, move the sliders, and read the numbers and curves."""

from dataclasses import replace

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import bound, chart, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.intake import draw_intake, is_newcomer, view_or_end
from numosim_eval.dashboard.questions import correcting
from numosim_eval.evaluation.curves import LIVE
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.result import looks_reversed, remarks
from numosim_eval.evaluation.view import View
from numosim_eval.figures.curves import pr_figure, prevalence_figure, roc_figure
from numosim_eval.figures.markup import html
from numosim_eval.figures.tables import levels_sheet, tiles

WHY_PREVALENCE = "AP rises with prevalence for the same scores, so two papers' APs compare only at one prevalence."

workspace = session.current()


def log_toggle() -> None:
    is_log = bool(workspace.get("log"))
    bound(st.toggle, "Log false-positive axis", "log", is_log, lambda on: workspace.set(log="1" if on else None))


def offer_flip(view: View) -> None:
    if st.button("AUCROC is under 0.4: flip the scores", size="small"):
        entry = workspace.project.entry(view.detector)
        flipped = replace(entry.options, lower_is_anomalous=not entry.options.lower_is_anomalous)
        workspace.run(correcting(workspace.project, entry, flipped))
        st.rerun()


@st.fragment
def live_part() -> None:
    """A fragment, so that a drag redraws neither the sidebar nor the drop zone."""
    view = workspace.view()
    if view is None:
        st.rerun()
    views = view.peers(workspace.shown)
    ready = workspace.resampler.request([view])
    with controls(workspace, view, log_toggle):
        panel(html("tiles", tiles(view)), "tiles")
        notes = remarks(view)
        if (reason := why_no_interval(view)) and not view.undefined_because:
            notes.append(f"No intervals: {reason}.")
        if apart := len(workspace.shown) - len(views):
            notes.append(f"Not drawn: {apart} with other labels or units.")
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="remarks"):
            show("notes", notes)
            if looks_reversed(view):
                offer_flip(view)

        with st.container(key="charts"):
            if view.undefined_because:
                show("empty", "No curves", f"{view.undefined_because.capitalize()}.")
            else:
                chart(pr_figure(view, views, 430, detail=LIVE), "precision-recall", download=True)
                chart(roc_figure(view, views, 430, log=bool(workspace.get("log")), detail=LIVE), "roc", download=True)
            if len(view.population.stops) > 1 and not view.undefined_because:
                chart(prevalence_figure(view, views), "ap-against-prevalence", download=True)
            panel(html("levels", levels_sheet(view), WHY_PREVALENCE), "levels")
    session.await_intervals([view], ready)
    session.keep_place("address in the fragment")


if is_newcomer(workspace):
    st.html("<h1 class='ne-lead'>See how well your detector finds mobility anomalies, and where it goes wrong.</h1>")
view_or_end(workspace, "AP, AUCROC and the curves will appear here.")
draw_intake(workspace)
live_part()
