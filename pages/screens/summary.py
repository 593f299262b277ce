"""Summary: one screen for a projector, counting people, with no jargon."""

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import show
from numosim_eval.dashboard.controls import draw_sliders
from numosim_eval.dashboard.downloads import report_button
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.map_page import draw_map
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.figures.map_data import map_data
from numosim_eval.figures.sliders import budget_slider
from numosim_eval.figures.summary import STORY_HEADINGS, runs_compared, story_of, summary_of

HEIGHT = 400

workspace = session.current()
view = view_or_end(workspace, "This page will tell the result in plain words, for a projector.", "agent")
models = leaderboard(view.peers(workspace.shown))
compared = runs_compared(view, models)
ready = workspace.resampler.request(compared)
summary = summary_of(view, models)
turn, kind = divmod(workspace.get_id("story"), len(STORY_HEADINGS))

with st.container(key="summary", gap="small"):
    show("text", summary.headline, "ne-headline")
    left, right = st.columns([6, 5], gap="medium")
    with left:
        slider_place = st.container()
        show("picture", summary)
        show("text", summary.verdict, "ne-verdict")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="story"):
        with st.container(), st.spinner("Finding a story"):
            story = story_of(view, list(STORY_HEADINGS)[kind], turn)
            show("story", story)
        st.button("Next story", on_click=workspace.set, kwargs={"story": workspace.get_id("story") + 1})
    notes = [summary.caveat]
    with right:
        if drawn := map_data(view, case=story.case):
            draw_map(drawn, "summary map", f"{HEIGHT}px")
        else:
            show("empty", "No map", "These data have no coordinates.")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("notes", notes)
        report_button(workspace, workspace.view() or view)
    with slider_place:
        people = "people" if view.dataset.has_agents else "records"
        draw_sliders(workspace, [budget_slider(view, f"How many {people} to review", people)])

session.await_intervals(compared, ready)
