"""Compare: a leaderboard with intervals, a verdict on any two with what changed, and the table for a paper."""

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.changes_panel import draw_changes
from numosim_eval.dashboard.components import chart, choose, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.pair import chosen_pair
from numosim_eval.dashboard.paper_panel import draw_paper
from numosim_eval.evaluation.comparison import Model, model_of, verdict
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.standings import age, standings_of, versions
from numosim_eval.figures.curves import pr_figure, roc_figure
from numosim_eval.figures.tables import difference_sheet, leaderboard_sheet
from numosim_eval.figures.versions import versions_figure
from numosim_eval.report.reproduce import commands

SHORT_BOARD = 10  # rows, under which the chart of versions fits

workspace = session.current()
view = view_or_end(workspace, "This page will rank detectors and say how sure the ranking is.")
standings = standings_of(view, workspace.shown)
models = standings.ranked or standings.apart[:1]
first, second = chosen_pair(workspace, view, models)
in_pair = [*first.runs, *(second.runs if second else [])]
awaited = standings.runs if workspace.resampler.request(in_pair) else in_pair  # the verdict waits for no one else
ready = workspace.resampler.request(awaited) and awaited is not in_pair


def draw_leaderboard() -> None:
    st.html("<h2 class='ne-heading'>Leaderboard</h2>")
    sheet = leaderboard_sheet(standings.ranked, model_of(view, standings.models), standings.apart)
    show("leaderboard", sheet)
    reason = why_no_interval(view)
    notes = [f"No intervals: {reason}." if reason else "Small type: 95% intervals from resampling agents."]
    notes += [f"Not listed: {name}, since {why}." for name, why in standings.absent.items()]
    show("notes", notes + remarks(view))


def draw_versions() -> None:
    if len(versions(models)) > 1 and not view.undefined_because:
        chart(versions_figure(models), "versions")


def draw_pair(one: Model, other: Model) -> None:
    names = {age(model): model.name for model in sorted(models, key=age)}
    with st.container(horizontal=True, wrap=False):
        choose("Is this one", "first", names, age(one), lambda id: workspace.set(pair=[id, age(other)]))
        others = {id: name for id, name in names.items() if id != age(one)}
        choose("better than this one?", "second", others, age(other), lambda id: workspace.set(pair=[age(one), id]))
    show("text", verdict(one, other), "ne-verdict")
    show("differences", difference_sheet(one, other))
    draw_changes(workspace, view, one, other)


with controls(workspace, view):
    left, right = st.columns([6, 5], gap="medium")
    with left, st.container(key="board"):
        draw_leaderboard()
    with right, st.container(key="pair"):
        if second:
            draw_pair(first, second)
        else:
            advice = "Drop another score file on Evaluate, or run the baselines, to get a verdict."
            if standings.apart:
                advice = "To compare detectors on the units that one of them scores, choose that test set under More."
            show("empty", "Nothing to compare it with", advice)
    with left if len(standings.models) <= SHORT_BOARD else right:
        draw_versions()

    st.html("<h2 class='ne-heading'>For a paper</h2>")
    draw_paper(workspace, view)
    peers = view.peers(workspace.shown)
    command = commands(workspace.project, view, peers, with_folders=workspace.is_private)
    st.code(command, language="bash", wrap_lines=True)
    if not view.undefined_because:
        left, right = st.columns(2)
        with left:
            chart(pr_figure(view, peers, legend=True), "precision-recall", download=True)
        with right:
            chart(roc_figure(view, peers, log=bool(workspace.get("log"))), "roc", download=True)

session.await_intervals(awaited, ready)
