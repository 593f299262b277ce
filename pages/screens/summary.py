"""Summary: one screen for a projector, counting people, with no jargon."""

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import mount, panel, show
from numosim_eval.dashboard.controls import answered, draw_sliders
from numosim_eval.dashboard.downloads import report_button
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.map_page import draw_map
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.explanation.geography import bounds_of
from numosim_eval.figures.map_data import map_data
from numosim_eval.figures.markup import html
from numosim_eval.figures.sliders import budget_slider
from numosim_eval.figures.stories import stories_of
from numosim_eval.figures.summary import runs_compared, summary_of
from numosim_eval.figures.timeline import timeline_of

workspace = session.current()
focus = view_or_end(workspace, "This page will tell the result in plain words, for a projector.")
view = workspace.people(focus)
models = leaderboard(view.peers(workspace.shown))
compared = runs_compared(view, models)
ready = workspace.resampler.request(compared)
summary = summary_of(view, models)
with st.container(key="waiting"), st.spinner("Finding the stories"):
    stories, has_map = stories_of(view, workspace.contents.reviews), bool(bounds_of(view.dataset))
slides = [*stories, None] if has_map else stories  # the last is everyone's map
turn = workspace.get_id("story") % max(len(slides), 1)
story = slides[turn] if slides else None
case = story.case if story and story.visit else None

with st.container(key="summary"):
    show("text", summary.headline, "ne-headline")
    with st.container(key="told"):
        slider_place = st.container()
        panel(html("picture", summary), "picture")
        if slides:
            slide = {"html": str(html("slide", story, turn + 1, len(slides))), "turn": turn, "count": len(slides)}
            mount("story", "story", slide | {"answered": answered("story")}, lambda to: workspace.set(story=to or None))
    with st.container(key="drawn"):
        if drawn := map_data(view, case=case):
            draw_map(drawn, "summary map", "100%")
        if case and case.weeks:
            panel(html("timeline", timeline_of(case, case.weeks)), "weeks")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="caveat"):
        show("notes", [summary.caveat])
        report_button(workspace, focus)
    with slider_place:
        slider = budget_slider(view, f"How many {summary.people} to review", summary.people)
        slider["setting"] = "top" if view is focus else "people"
        draw_sliders(workspace, [slider])

session.await_intervals(compared, ready)
