"""On Compare: what goes in the table for a paper, a preview, and its files."""

from collections.abc import Mapping, Sequence

import streamlit as st

from numosim_eval.dashboard.components import bound, show
from numosim_eval.dashboard.downloads import download_button, report_button
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.standings import levels_reached
from numosim_eval.evaluation.view import View
from numosim_eval.figures.paper import DEFAULT_METRICS, HEADINGS, PaperTable, default_levels
from numosim_eval.figures.results import has_types


def draw_paper(workspace: Workspace, view: View) -> None:
    shown = workspace.shown
    reached = {level: level.capitalize() for level in levels_reached(view, shown)}
    extras = {"ci": "Intervals"} | ({"types": "Anomaly types"} if has_types(view) else {})
    with st.container(horizontal=True, gap="medium"):
        levels = _pick(workspace, "Levels", "paper_levels", reached, default_levels(view, shown))
        metrics = _pick(workspace, "Metrics", "paper_metrics", HEADINGS, DEFAULT_METRICS)
        added = _pick(workspace, "Add", "paper_extras", extras, ())
    table = PaperTable(view, shown, levels, metrics, "ci" in added, "types" in added)
    with st.container(horizontal=True):
        download_button(workspace, "Table as LaTeX", table.latex, "results.tex")
        download_button(workspace, "Table as Markdown", table.markdown, "results.md")
        download_button(workspace, "Table as CSV", table.csv, "results.csv")
        report_button(workspace, view)
    preview = st.expander("Preview the table", key="paper preview", on_change="rerun")
    if preview.open:
        with preview, st.spinner("Working out each level"):
            show("paper", table.sheet(), table.caption)


def _pick(workspace: Workspace, label: str, name: str, words: Mapping[str, str], default: Sequence[str]) -> list[str]:
    chosen = [each for each in words if each in workspace.get_all(name)] or list(default)
    options = {"options": list(words), "format_func": words.get, "selection_mode": "multi"}
    bound(st.pills, label, name, chosen, lambda picked: workspace.set(**{name: picked}), **options)
    return chosen
