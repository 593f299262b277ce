"""Compare: a leaderboard with intervals, a verdict on any two, and the table for a paper."""

from functools import partial

import numpy as np
import streamlit as st

from numosim_eval.arrays import Array
from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import bound, chart, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.intake import nothing_to_show
from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.sharing import report_button
from numosim_eval.dashboard.workspace import Filter
from numosim_eval.evaluation.comparison import Model, leaderboard, model_of, overlap, rival_of, verdict
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.outcomes import CAUGHT, MISSED
from numosim_eval.figures.curves import pr_figure, roc_figure
from numosim_eval.figures.markup import as_csv, as_latex, as_markdown, html
from numosim_eval.figures.tables import difference_sheet, leaderboard_sheet, paper_sheet
from numosim_eval.report.reproduce import commands, origins_for, settings_text

PAPER_FORMATS = {"CSV": (as_csv, "csv"), "Markdown": (as_markdown, "md"), "LaTeX": (as_latex, "tex")}

workspace = session.current()
view = workspace.view()
if view is None:
    nothing_to_show(workspace, "This page will rank detectors and say how sure the ranking is.")
    st.stop()
views = view.peers(workspace.shown)
models = leaderboard(views, workspace.groups)
focus = model_of(view, models)
by_name = {model.name: model for model in models}
first = by_name.get(workspace.pair[0], focus)
second = by_name.get(workspace.pair[1]) if workspace.pair[1] != first.name else None
second = second or rival_of(first, models)
in_order = [run for model in dict.fromkeys([first, second, *models]) if model for run in model.runs]
ready = workspace.resampler.request(in_order)


def open_overlap(one: Model, other: Model, position: str) -> None:
    label = list(overlap(one, other))[int(position)]

    def keeps(later: View, listed: Array) -> Array | None:
        pair = [Model(model.name, later.peers([run.detector for run in model.runs])) for model in (one, other)]
        return np.isin(listed, overlap(*pair)[label]) if all(model.runs for model in pair) else None

    session.open_on_map(Filter(label, keeps), frozenset([CAUGHT, MISSED]))


def draw_pair(one: Model, other: Model) -> None:
    with st.container(horizontal=True, wrap=False):
        bound(
            st.selectbox,
            "Is this one",
            "first",
            one.name,
            lambda name: setattr(workspace, "pair", (name, other.name)),
            options=sorted(by_name),
        )
        bound(
            st.selectbox,
            "better than this one?",
            "second",
            other.name,
            lambda name: setattr(workspace, "pair", (one.name, name)),
            options=sorted(set(by_name) - {one.name}),
        )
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
    return PAPER_FORMATS[name][0](paper_sheet(shown, groups, views), settings_text(shown))


groups = dict(workspace.groups)
with controls(workspace, view):
    left, right = st.columns([6, 5], gap="medium")
    with left:
        st.html("<h2 class='ne-heading'>Leaderboard</h2>")
        show("table", leaderboard_sheet(models, focus))
        reason = why_no_interval(view)
        apart = [detector.name for detector in workspace.shown if all(detector is not each.detector for each in views)]
        notes = [f"No intervals: {reason}." if reason else "Small type: 95% intervals from 1,000 resamples of agents."]
        notes += [f"Not ranked, having other labels or no {view.level} scores: {', '.join(apart)}."] * bool(apart)
        show("notes", notes + remarks(view))
        grouping = st.popover("Group runs of one model", key="grouping", on_change="rerun", disabled=len(views) < 2)
        if grouping.open:
            with grouping:
                st.caption("Give the runs of one model the same model name.")
                for each in views:
                    with st.container(horizontal=True, vertical_alignment="center", width=440, wrap=False):
                        show("text", each.name)
                        save = partial(workspace.group, each.name)
                        bound(
                            st.text_input,
                            "Model",
                            f"model {each.name}",
                            groups.get(each.name, ""),
                            save,
                            placeholder="Model name",
                            label_visibility="collapsed",
                            width=200,
                        )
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
            st.download_button(
                f"Table as {name}",
                partial(paper_table, view, name),
                f"results.{suffix}",
                icon=":material/download:",
                on_click="ignore",
            )
        report_button(workspace, view)
    origins = origins_for(
        views, workspace.origins(with_folders=Launch.current.is_private(st.get_option("server.address")))
    )
    st.code(commands(view, origins), language="bash", wrap_lines=True)
    if not view.undefined_because:
        left, right = st.columns(2)
        with left:
            chart(pr_figure(view, views, legend=True), "precision-recall", download=True)
        with right:
            chart(roc_figure(view, views, log=workspace.log_axis), "roc", download=True)

session.await_intervals(in_order, ready)
