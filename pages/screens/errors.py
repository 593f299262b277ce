"""Errors: the groups in which the focused detector fails, one factor at a time."""

import json
from collections.abc import Sequence
from functools import partial

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import bound, chart, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.intake import view_or_end
from numosim_eval.dashboard.map_place import open_on_map
from numosim_eval.evaluation.result import remarks
from numosim_eval.explanation.breakdown import breakdown_of, distribution_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.filters import InGroups, Outcome
from numosim_eval.explanation.findings import findings_of
from numosim_eval.explanation.outcomes import FALSE_POSITIVE, MISSED
from numosim_eval.figures.errors import Link, breakdown_figure, breakdown_sheet, distribution_figure
from numosim_eval.figures.flat_maps import choropleth_figure
from numosim_eval.figures.markup import html

workspace = session.current()
view = view_or_end(workspace, "This page will name the hours, places and people where a detector fails.")


def open_groups(name: str, groups: Sequence[int], kinds: Sequence[int]) -> None:
    open_on_map([Outcome(tuple(kinds)), InGroups.of(view, name, groups)])


def open_link(name: str, link: Link) -> None:
    open_groups(name, [link["group"]], link["kinds"])


def open_finding(position: str) -> None:
    finding = findings[int(position)]
    open_groups(finding.factor, finding.groups, [finding.kind])


with controls(workspace, view):
    waiting = st.container(key="waiting")
    with waiting, st.spinner("Grouping the units"):
        names, findings = factor_names(view.units), findings_of(view)
    st.html("<h2 class='ne-heading'>What stands out</h2>")
    if names:
        panel(html("findings", findings), "findings", open_finding)
        name = workspace.get("factor")
        if name not in names:
            workspace.set(factor=(name := findings[0].factor if findings else names[0]))
        bound(
            st.selectbox,
            "Break down by",
            "factor",
            name,
            lambda new: workspace.set(factor=new),
            options=names,
            width=320,
        )
        with waiting, st.spinner("Judging each group"):
            breakdown = breakdown_of(view, factor := factor_of(view.units, name))
        with st.container():
            if factor.grid:
                for column, kind in zip(st.columns(2), (FALSE_POSITIVE, MISSED), strict=True):
                    with column:
                        figure = choropleth_figure(breakdown.tally, factor.grid, kind)
                        chart(figure, f"regions {kind}", on_click=partial(open_link, name))
                about = (
                    f"Hexagons are {factor.grid.width / 1000:.1f} km across; empty ones have too few units to judge. "
                    f"{breakdown.tally.units[-1]:,} {view.level}s have an unknown region."
                )
            else:
                chart(breakdown_figure(breakdown), "breakdown", on_click=partial(open_link, name))
                about = f"Each type is judged against all normal {view.level}s." if factor.anomalies_only else ""
            shape = "hexagon" if factor.grid else "bar"
            show("notes", [f"Rates at the top {view.budget:,}. Click a {shape} or a count to map it.", about])
        table = st.expander("Table", key="breakdown table", on_change="rerun")
        if table.open:
            with table:
                panel(
                    html("table", breakdown_sheet(breakdown, name)),
                    "groups",
                    lambda text: open_link(name, json.loads(text)),
                )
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
