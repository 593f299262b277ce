"""Errors: the groups in which the focused detector fails, one factor at a time, alone or beside another."""

import json
from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import bound, chart, choose, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.map_place import open_on_map
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import Breakdown, breakdown_of, distribution_of
from numosim_eval.explanation.filters import InGroups, Outcome
from numosim_eval.explanation.findings import findings_of
from numosim_eval.explanation.outcomes import FALSE_POSITIVE, MISSED
from numosim_eval.explanation.own_columns import OWN, factor_for, factors_for
from numosim_eval.figures.dataframes import breakdown_frame
from numosim_eval.figures.errors import (
    Link,
    breakdown_figure,
    breakdown_sheet,
    distribution_figure,
    side_by_side_figure,
)
from numosim_eval.figures.flat_maps import choropleth_figure
from numosim_eval.figures.markup import html
from numosim_eval.writing import frame_csv

workspace = session.current()
view = view_or_end(workspace, "This page will name the hours, places and people where a detector fails.")


def open_link(name: str, link: Link, beside: View | None = None) -> None:
    filters = [Outcome(tuple(link["kinds"])), InGroups.of(view, name, [link["group"]])]
    if not link.get("beside"):
        open_on_map(filters)
    elif not name.startswith(OWN):  # on the other's map, that would be a column of another file
        open_on_map(filters, beside)


def open_finding(position: str) -> None:
    finding = findings[int(position)]
    open_on_map([Outcome((finding.kind,)), InGroups.of(view, finding.factor, finding.groups)])


def table_file(name: str, views: Sequence[View]) -> bytes:
    frames = {each.name: breakdown_frame(view, name, each).rename(columns={"group": name}) for each in views}
    return frame_csv(pd.concat(frames, names=["detector"]).reset_index(level=0).assign(top=view.k, level=view.level))


def draw_choices(name: str) -> list[View]:
    """Gives the focused detector, and any other to show beside it."""
    others = {each.detector.id: each for each in view.peers(workspace.shown) if each is not view}
    beside = others.get(workspace.get_id("beside"))
    views = [view, beside] if beside else [view]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        save = partial(set_place, "factor")
        bound(st.selectbox, "Break down by", "factor", name, save, options=names, width=320)
        if others:
            options = {0: "No other detector"} | {id: each.name for id, each in others.items()}
            choose(
                "Beside",
                "beside",
                options,
                beside.detector.id if beside else 0,
                partial(set_place, "beside"),
                width=260,
            )
        download_button(workspace, "Table as CSV", partial(table_file, name, views), "breakdown.csv")
    return views


def set_place(name: str, value: object) -> None:
    workspace.set(**{name: value or None})


def draw_chart(name: str, views: Sequence[View], breakdowns: Sequence[Breakdown]) -> None:
    tally, factor = breakdowns[0].tally, breakdowns[0].tally.factor
    notes = [f"Rates at the top {view.k:,}."]
    if factor.grid and len(views) == 1:
        for column, kind in zip(st.columns(2), (FALSE_POSITIVE, MISSED), strict=True):
            with column:
                chart(choropleth_figure(tally, factor.grid, kind), f"regions {kind}", on_click=partial(open_link, name))
        notes += [
            "Click a hexagon or a count to map it.",
            f"Hexagons are {factor.grid.width / 1000:.1f} km across; empty ones have too few units to judge.",
            f"{tally.units[-1]:,} {view.level}s have an unknown region.",
        ]
    else:
        figure = side_by_side_figure(views, breakdowns) if views[1:] else breakdown_figure(breakdowns[0])
        chart(figure, "breakdown", on_click=partial(open_link, name, beside=views[-1]))
        is_own, unit = name.startswith(OWN), view.scores.units.level
        sentences = {
            f"Click a bar{f' of {view.name}' if is_own and views[1:] else ''} or a count to map it.": True,
            "These are the regions with the most errors.": factor.grid,
            f"Each type is judged against all normal {view.level}s.": factor.anomalies_only,
            f"Each {view.level} has the value of its top-scored {unit}.": is_own and unit != view.level,
        }
        notes += [words for words, holds in sentences.items() if holds]
    show("notes", notes)


with controls(workspace, view):
    waiting = st.container(key="waiting")
    with waiting, st.spinner("Grouping the units"):
        names, findings = factors_for(view), findings_of(view)
    st.html("<h2 class='ne-heading'>What stands out</h2>")
    if names:
        panel(html("findings", findings), "findings", open_finding)
        name = workspace.get("factor")
        if name not in names:
            workspace.set(factor=(name := findings[0].factor if findings else names[0]))
        views = draw_choices(name)
        with waiting, st.spinner("Judging each group"):
            breakdowns = [breakdown_of(each, factor_for(view, name)) for each in views]
        with st.container():
            draw_chart(name, views, breakdowns)
        table = st.expander("Table", key="breakdown table", on_change="rerun")
        if table.open:
            with table:
                sheet = breakdown_sheet(breakdowns[0], f"{name}, for {view.name}" if views[1:] else name)
                panel(html("table", sheet), "groups", lambda text: open_link(name, json.loads(text)))
    else:
        show(
            "empty",
            "Nothing to group by",
            "Save the scores with agent_id and start_datetime, and open them with the dataset.",
        )

    st.html("<h2 class='ne-heading'>Scores of normal and anomalous units</h2>")
    if distribution := distribution_of(view):
        chart(distribution_figure(distribution, view.cut_off, view.level), "scores")
    show("notes", remarks(view))
