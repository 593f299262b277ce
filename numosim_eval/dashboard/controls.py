"""The three sliders, and the popover of rarer options beside them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st

from numosim_eval.dashboard.components import bound, choose, mount, panel
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.intervals import BUDGETS
from numosim_eval.evaluation.view import View
from numosim_eval.figures.markup import html
from numosim_eval.figures.style import counted, percent
from numosim_eval.model.units import LEVELS
from numosim_eval.release import BENCHMARK_SHARE
from numosim_eval.writing import csv_bytes

POOL_NAMES = {"max": "Highest score (max)", "mean": "Mean score (mean)", "top3": "Mean of the three highest (top3)"}
Slider = dict[str, Any]


def prevalence_slider(view: View) -> Slider:
    population, (normal, anomalous) = view.population, view.agents
    agents = "agents" if view.dataset.has_agents else "rows"
    stops = sorted({*population.stops, view.settings.prevalence or population.share})
    marks = {f"benchmark {percent(BENCHMARK_SHARE)}": BENCHMARK_SHARE, "this data": population.share}
    if percent(population.share) == percent(BENCHMARK_SHARE):
        marks = {f"this data, benchmark {percent(BENCHMARK_SHARE)}": population.share}
    of_units = f" · {percent(view.prevalence)} of {view.level}s" * (view.level != view.dataset.levels[-1])
    return {
        "setting": "prevalence",
        "label": "Prevalence",
        "text": f"{percent(anomalous / max(normal + anomalous, 1))} of {agents}",
        "caption": f"{anomalous:,} of {normal + anomalous:,} {agents}{of_units}"
        if population.stops
        else f"Off: it takes both normal and anomalous {agents}",
        "values": [None if share == population.share else share for share in stops],
        "position": stops.index(view.settings.prevalence or population.share),
        "marks": [{"position": stops.index(share), "label": name} for name, share in marks.items() if share in stops],
    }


def level_slider(view: View) -> Slider:
    levels = [level for level in LEVELS if level in (*view.dataset.levels, *view.scores.levels)]
    pooled = f", {view.settings.pool} pooling" if view.scores.pools_at(view.level) else ""
    return {
        "setting": "level",
        "label": "Granularity",
        "text": view.level,
        "caption": counted(int(view.counts.units), view.level) + pooled,
        "values": levels,
        "position": levels.index(view.level),
        "marks": [{"position": i, "label": level, "off": view.scores.why_not(level)} for i, level in enumerate(levels)],
    }


def budget_slider(view: View, label: str = "Alert budget", noun: str = "") -> Slider:
    default = min(int(view.counts.positives), view.scored)
    stops = sorted({default, view.budget, *(min(budget, view.scored) for budget in BUDGETS if budget <= 100_000)})
    return {
        "setting": "top",
        "label": label,
        "text": f"top {view.budget:,}",
        "caption": f"{percent(view.budget / max(int(view.counts.units), 1))} of {noun or view.level + 's'}",
        "values": [None if budget == default else budget for budget in stops],
        "position": stops.index(view.budget),
        "marks": [] if noun else [{"position": stops.index(default), "label": "as many as anomalies"}],
    }


def draw_sliders(workspace: Workspace, sliders: Sequence[Slider]) -> None:
    def move(message: dict[str, Any]) -> None:
        workspace.change(**{name: message[name] for name in ("prevalence", "level", "top") if name in message})

    last = st.session_state.get("sliders", {}).get("message")
    mount("sliders", "sliders", {"sliders": sliders, "answered": last and last["id"]}, move)


@contextmanager
def controls(workspace: Workspace, view: View, more_options: Callable[[], object] = lambda: None) -> Iterator[None]:
    """The sliders stand above the block but are sent after it: their arrival asks the browser for the next value."""
    with st.container(horizontal=True, wrap=False, key="controls"):
        place = st.container()
        with st.container(width="content", gap="xxsmall", horizontal_alignment="right"):
            options = st.popover("More", key="options", on_change="rerun")
            if view.test_set:
                panel(html("test_set", view.test_set.name), "test set", lambda _: workspace.change(test=None))
    if options.open:
        with options:
            _options(workspace, view)
            more_options()
    yield
    with place:
        draw_sliders(workspace, [prevalence_slider(view), level_slider(view), budget_slider(view)])


def _options(workspace: Workspace, view: View) -> None:
    _choose_test_set(workspace, view)
    label = "A day's or an agent's score is its"
    bound(
        st.radio,
        label,
        "pool",
        view.settings.pool,
        lambda pool: workspace.change(pool=pool),
        options=list(POOL_NAMES),
        format_func=POOL_NAMES.get,
    )
    seed, dataset = workspace.settings.subset_seed or 0, view.dataset
    st.caption(f"Prevalence draws a real subset of agents (seed {seed}).")

    def agent_list() -> bytes:
        ids = dataset.ids[view.sample.agents]
        return csv_bytes(pa.table({"agent_id": ids} if dataset.has_agents else {"row": ids + 1}))

    with st.container(horizontal=True):
        st.button("Draw again", on_click=partial(workspace.change, subset_seed=seed + 1), disabled=not view.sample.draw)
        download_button(workspace, "Agent list", agent_list, "agents.csv")


def _choose_test_set(workspace: Workspace, view: View) -> None:
    partial_files = [d for d in workspace.shown if d.scores.is_partial and d.scores.dataset.same_as(view.dataset)]
    names = {0: "Everything"} | {
        id: f"The agents in {file.name}" for id, file in workspace.contents.agent_lists.items()
    }
    names |= {detector.id: f"The units that {detector.name} scores" for detector in partial_files}
    chosen, hint = workspace.get_id("test") if view.test_set else 0, "Drop a list of agents to make it a test set."
    choose("Test set", "test", names, chosen, lambda id: workspace.change(test=id or None), help=hint)
