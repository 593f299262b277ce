"""Compare: a leaderboard with intervals, a verdict on any two, and the table for a paper."""

from functools import partial

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import chart, choose, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.downloads import download_button, report_button
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.map_place import open_on_map
from numosim_eval.evaluation.comparison import Model, leaderboard, model_of, rival_of, verdict
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.overlap import overlap, overlap_filters
from numosim_eval.figures.curves import pr_figure, roc_figure
from numosim_eval.figures.markup import as_csv, as_latex, as_markdown, html
from numosim_eval.figures.tables import difference_sheet, leaderboard_sheet, paper_sheet
from numosim_eval.report.reproduce import commands, settings_text

PAPER_FORMATS = {"CSV": (as_csv, "csv"), "Markdown": (as_markdown, "md"), "LaTeX": (as_latex, "tex")}

workspace = session.current()
view = view_or_end(workspace, "This page will rank detectors and say how sure the ranking is.")
views = view.peers(workspace.shown)
models = leaderboard(views)
focus = model_of(view, models)
by_id = {model.runs[0].detector.id: model for model in models}
pair = [by_id.get(int(id)) for id in workspace.get_all("pair") if id.isdecimal()] + [None, None]
first = pair[0] or focus
second = pair[1] if pair[1] and pair[1] is not first else rival_of(first, models)
in_order = [run for model in dict.fromkeys([first, second, *models]) if model for run in model.runs]
ready = workspace.resampler.request(in_order)


def open_overlap(one: Model, other: Model, position: str) -> None:
    open_on_map(list(overlap_filters(one, other).values())[int(position)])


def draw_pair(one: Model, other: Model) -> None:
    names = {id: model.name for id, model in sorted(by_id.items())}
    one_id, other_id = one.runs[0].detector.id, other.runs[0].detector.id
    with st.container(horizontal=True, wrap=False):
        choose("Is this one", "first", names, one_id, lambda id: workspace.set(pair=[id, other_id]))
        others = {id: name for id, name in names.items() if id != one_id}
        choose("better than this one?", "second", others, other_id, lambda id: workspace.set(pair=[one_id, id]))
    show("text", verdict(one, other), "ne-verdict")
    show("table", difference_sheet(one, other))
    panel(
        html("counts", {label: len(units) for label, units in overlap(one, other).items()}),
        "overlap",
        partial(open_overlap, one, other),
    )
    runs = " A model catches what most of its runs catch." * (len(one.runs) + len(other.runs) > 2)
    show("notes", [f"Anomalies at the budget. Click a count to see it on the map.{runs}"])


def paper_table(shown: View, name: str) -> str:
    return PAPER_FORMATS[name][0](paper_sheet(shown, views), settings_text(shown))


with controls(workspace, view):
    left, right = st.columns([6, 5], gap="medium")
    with left:
        st.html("<h2 class='ne-heading'>Leaderboard</h2>")
        show("table", leaderboard_sheet(models, focus))
        reason = why_no_interval(view)
        apart = [detector.name for detector in workspace.shown if all(detector.id != v.detector.id for v in views)]
        notes = [f"No intervals: {reason}." if reason else "Small type: 95% intervals from 1,000 resamples of agents."]
        notes += [f"Not ranked, having other labels or units: {', '.join(apart)}."] * bool(apart)
        show("notes", notes + remarks(view))
    with right:
        if second:
            draw_pair(first, second)
        else:
            show(
                "empty",
                "One detector only",
                "Drop another score file on Evaluate, or run the baselines, to get a verdict.",
            )

    st.html("<h2 class='ne-heading'>For a paper</h2>")
    with st.container(horizontal=True):
        for name, (_, suffix) in PAPER_FORMATS.items():
            download_button(workspace, f"Table as {name}", partial(paper_table, view, name), f"results.{suffix}")
        report_button(workspace, view)
    command = commands(workspace.project, view, views, with_folders=workspace.is_private)
    st.code(command, language="bash", wrap_lines=True)
    if not view.undefined_because:
        left, right = st.columns(2)
        with left:
            chart(pr_figure(view, views, legend=True), "precision-recall", download=True)
        with right:
            chart(roc_figure(view, views, log=bool(workspace.get("log"))), "roc", download=True)

session.await_intervals(in_order, ready)
