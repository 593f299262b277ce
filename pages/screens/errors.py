"""Errors: the groups in which the focused detector fails, one factor at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from numosim_eval.arrays import Array
from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import bound, chart, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.intake import nothing_to_show
from numosim_eval.dashboard.workspace import EVERY_KIND, Filter
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import breakdown_of, distribution_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.findings import findings_of
from numosim_eval.explanation.outcomes import FALSE_POSITIVE, MISSED, outcomes_of
from numosim_eval.figures.errors import breakdown_figure, distribution_figure
from numosim_eval.figures.flat_maps import choropleth_figure
from numosim_eval.figures.markup import html
from numosim_eval.figures.tables import breakdown_sheet

workspace = session.current()
view = workspace.view()
if view is None:
    nothing_to_show(workspace, "This page will name the hours, places and people where a detector fails.")
    st.stop()
dataset, units = view.dataset, view.units


def open_groups(name: str, groups: Sequence[int], kinds: frozenset[int]) -> None:
    labels = [factor_of(units, name).labels[group] for group in groups]

    def keeps(later: View, listed: Array) -> Array | None:
        if later.dataset is not dataset or name not in factor_names(later.units):
            return None
        factor = factor_of(later.units, name)
        return np.isin(factor.group[listed], [group for group, label in enumerate(factor.labels) if label in labels])

    session.open_on_map(Filter(f"{name}: {', '.join(labels)}", keeps), kinds)


def open_count(name: str, action: str) -> None:
    group, _, kinds = action.partition(":")
    open_groups(name, [int(group)], frozenset(map(int, kinds)) or EVERY_KIND)


def open_finding(position: str) -> None:
    finding = findings[int(position)]
    open_groups(finding.factor, finding.groups, frozenset([finding.kind]))


with controls(workspace, view):
    waiting = st.container(key="waiting")
    with waiting, st.spinner("Grouping the units"):
        names, findings = factor_names(units), findings_of(view)
    st.html("<h2 class='ne-heading'>What stands out</h2>")
    if names:
        panel(html("findings", findings), "findings", open_finding)
        if workspace.factor not in names:
            workspace.factor = findings[0].factor if findings else names[0]
        name = workspace.factor
        bound(
            st.selectbox,
            "Break down by",
            "factor",
            name,
            partial(setattr, workspace, "factor"),
            options=names,
            width=320,
        )
        with waiting, st.spinner("Judging each group"):
            breakdown = breakdown_of(view, factor := factor_of(units, name))
        with st.container():
            if factor.grid:
                for column, kind in zip(st.columns(2), (FALSE_POSITIVE, MISSED), strict=True):
                    with column:
                        figure = choropleth_figure(breakdown.tally, factor.grid, kind)
                        chart(figure, f"regions {kind}", on_click=partial(open_count, name))
                about = (
                    f"Hexagons are {factor.grid.width / 1000:.1f} km across; empty ones have too few units to judge. "
                    f"{breakdown.tally.units[-1]:,} {view.level}s have an unknown region."
                )
            else:
                chart(breakdown_figure(breakdown), "breakdown", on_click=partial(open_count, name))
                about = f"Each type is judged against all normal {view.level}s." * factor.anomalies_only
            shape = "hexagon" if factor.grid else "bar"
            show("notes", [f"Rates at the top {view.budget:,}. Click a {shape} or a count to map it.", about])
        table = st.expander("Table", key="breakdown table", on_change="rerun")
        if table.open:
            with table:
                panel(html("table", breakdown_sheet(breakdown, name)), "groups", partial(open_count, name))
    else:
        show(
            "empty",
            "Nothing to group by",
            "Save the scores with agent_id and start_datetime, and open them with the dataset.",
        )

    st.html("<h2 class='ne-heading'>Scores of normal and anomalous units</h2>")
    if distribution := distribution_of(view):
        cut_off = view.ranking.scores[outcomes_of(view).unit[view.budget - 1]] if view.budget else np.nan
        chart(distribution_figure(distribution, cut_off, view.level), "scores")
    show("notes", remarks(view))
