"""The three sliders, and the popover of rarer options beside them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st

from numosim_eval.dashboard.components import bound, choose, mount, panel
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.questions import remove_list
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.errors import InputError
from numosim_eval.evaluation.view import View
from numosim_eval.figures.markup import html
from numosim_eval.figures.sliders import Slider, budget_slider, level_slider, prevalence_slider
from numosim_eval.writing import csv_bytes

POOL_NAMES = {"max": "Highest score (max)", "mean": "Mean score (mean)", "top3": "Mean of the three highest (top3)"}


def move(workspace: Workspace, message: dict[str, Any]) -> None:
    workspace.change(**{name: message[name] for name in ("prevalence", "level", "top", "people") if name in message})


def answered(key: str) -> object:
    """The id of the component's last message: its arrival tells the browser to send the next."""
    last = st.session_state.get(key, {}).get("message")
    return last and last["id"]


def draw_sliders(workspace: Workspace, sliders: Sequence[Slider]) -> None:
    mount("sliders", "sliders", {"sliders": sliders, "answered": answered("sliders")}, partial(move, workspace))


@contextmanager
def controls(workspace: Workspace, view: View) -> Iterator[None]:
    """The sliders stand above the block but are sent after it, so a drag never outruns the page."""
    with st.container(horizontal=True, wrap=False, key="controls"):
        place = st.container()
        draw_more(workspace, view)
    yield
    with place:
        draw_sliders(workspace, [prevalence_slider(view), level_slider(view), budget_slider(view)])


def draw_more(workspace: Workspace, view: View, own_options: Callable[[], object] = lambda: None) -> None:
    with st.container(width="content", gap="xxsmall", horizontal_alignment="right", key="more"):
        options = st.popover("More", key="options", on_change="rerun")
        if view.test_set:
            panel(html("test_set", view.test_set.name), "test set", lambda _: workspace.change(test=None))
    if options.open:
        with options, st.container(width=400):
            _typed_values(workspace, view)
            _choose_test_set(workspace, view)
            pool = partial(_change, workspace, "pool")
            choose("A day's or an agent's score is its", "pool", POOL_NAMES, view.settings.pool, pool)
            _subset_options(workspace, view)
            own_options()


def _change(workspace: Workspace, setting: str, value: object) -> None:
    workspace.change(**{setting: value})


def _typed_values(workspace: Workspace, view: View) -> None:
    def take(setting: str, parse: Callable[[str], float], kind: str, text: str) -> None:
        try:
            value = parse(text) if text.strip() else None
            replace(view.settings, **{"top": None, "threshold": None, setting: value})  # type: ignore[arg-type]
        except ValueError:
            workspace.report(InputError(f"'{text}' is not {kind}."))
        else:
            _change(workspace, setting, value)

    settings = view.settings
    fields: list[tuple[str, str, str, Callable[[str], float], str]] = [
        ("prevalence", "Prevalence, %", f"{100 * (settings.prevalence or 0):.6g}", _share, "between 0 and 100%"),
        ("top", "Budget", f"{settings.top}", lambda text: int(text.replace(",", "")), "a whole number, 1 or more"),
        ("threshold", "or threshold", f"{settings.threshold}", float, "a score"),
    ]
    for cell, (setting, label, text, parse, kind) in zip(st.columns(3), fields, strict=True):
        shown = "" if getattr(settings, setting) is None else text
        bound(cell.text_input, label, f"typed {setting}", shown, partial(take, setting, parse, kind))


def _share(text: str) -> float:
    return round(float(text.strip().removesuffix("%")) / 100, 12)


def _choose_test_set(workspace: Workspace, view: View) -> None:
    partial_files = [d for d in workspace.shown if d.scores.is_partial and d.scores.dataset.same_as(view.dataset)]
    lists = {id: f"The agents in {name}" for id, name in workspace.contents.list_names.items()}
    names = {0: "Everything"} | lists | {each.id: f"The units that {each.name} scores" for each in partial_files}
    chosen, hint = workspace.get_id("test") if view.test_set else 0, "Drop a list of agents to make it a test set."
    choose("Test set", "test", names, chosen, lambda id: workspace.change(test=id or None), help=hint)
    if chosen in lists:
        remove = partial(remove_list, workspace.project, chosen, view.dataset)
        st.button("Remove this list", on_click=workspace.run, args=[remove])


def _subset_options(workspace: Workspace, view: View) -> None:
    seed, dataset = workspace.settings.subset_seed or 0, view.dataset

    def agent_list() -> bytes:
        ids = dataset.ids[view.sample.agents]
        return csv_bytes(pa.table({"agent_id": ids} if dataset.has_agents else {"row": ids + 1}))

    st.caption(f"Prevalence draws a real subset of agents (seed {seed}).")
    with st.container(horizontal=True):
        st.button("Draw again", on_click=partial(workspace.change, subset_seed=seed + 1), disabled=not view.sample.draw)
        download_button(workspace, "Agent list", agent_list, "agents.csv")
