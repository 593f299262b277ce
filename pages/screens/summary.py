"""Summary: one screen for a projector, counting people, with no jargon."""

import streamlit as st

from numosim_eval.basemap import CREDIT
from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import show
from numosim_eval.dashboard.controls import draw_sliders
from numosim_eval.dashboard.downloads import report_button
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.explanation.geography import bounds_of
from numosim_eval.explanation.marks import MOST_MARKS, marks_of
from numosim_eval.explanation.outcomes import outcomes_of
from numosim_eval.figures.decks import marks_deck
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
    outcomes, notes = outcomes_of(view), [summary.caveat]
    with right:
        if bounds := bounds_of(view.dataset):
            marks = marks_of(view, outcomes.capped(MOST_MARKS))
            deck = marks_deck(
                marks,
                bounds,
                story.case,
                size=(500, HEIGHT),
                streets=False,
                routine=False,
            )
            st.pydeck_chart(deck, height=HEIGHT, key="summary map", alt="Map of people caught, false alarms and missed")
            notes += [f"The map shows {MOST_MARKS:,} of them."] * (len(outcomes) > MOST_MARKS) + [CREDIT]
        else:
            show("empty", "No map", "These data have no coordinates.")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("notes", notes)
        report_button(workspace, workspace.view() or view)
    with slider_place:
        people = "people" if view.dataset.has_agents else "records"
        draw_sliders(workspace, [budget_slider(view, f"How many {people} to review", people)])

session.await_intervals(compared, ready)
