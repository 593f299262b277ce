"""Map: where the alerts and the missed anomalies are, the case behind each, and its review."""

from functools import partial

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.filter_editor import draw_filter_editor
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.map_page import draw_counts, draw_page
from numosim_eval.dashboard.map_place import MapPlace
from numosim_eval.explanation.downloads import FORMATS, alerts_table, export
from numosim_eval.explanation.geography import bounds_of
from numosim_eval.explanation.listing import Listing
from numosim_eval.explanation.marks import what_a_mark_is
from numosim_eval.explanation.outcomes import cuts_a_tie
from numosim_eval.figures.style import counted

workspace = session.current()
view = view_or_end(workspace, "The map will show what was caught, what was a false positive and what was missed.")
place = MapPlace(workspace, view)


def download(listing: Listing, suffix: str) -> bytes:
    return export(alerts_table(view, listing.outcomes, listing.scope.reviews), suffix)


with controls(workspace, view):
    with st.container(key="waiting"), st.spinner("Reading places and training weeks"):
        listing, case, has_map = place.listing(), place.case(), bounds_of(view.dataset) is not None

    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        draw_counts(place, listing)
        editor = st.popover("Filter", icon=":material/filter_list:", key="filter editor", on_change="rerun")
        if editor.open:
            with editor, st.container(width=480):
                draw_filter_editor(place, listing)
        with st.popover("Download", icon=":material/download:"):
            for name, suffix in FORMATS.items():
                if has_map or suffix == "csv":
                    content = partial(download, listing, suffix)
                    download_button(workspace, name, content, f"alerts.{suffix}", icon=None, width="stretch")

    draw_page(place, listing, case)

    notes = [what_a_mark_is(view)] if has_map else []
    if cuts_a_tie(view):
        notes.append("The budget cuts through tied scores; a hash of each key picks among them.")
    if unscored := sum(view.counts.unscored):
        notes.append(f"Ranked last, with no score: {counted(unscored, view.level)}.")
    with st.container(key="map notes"):
        show("notes", [*notes, "Arrow keys step through the cases."])
