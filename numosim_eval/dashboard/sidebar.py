"""The sidebar: the project, the focused detector, the list of all detectors, and which data is on screen."""

from functools import partial

import streamlit as st

from numosim_eval import release
from numosim_eval.dashboard.components import choose, show
from numosim_eval.dashboard.detector_list import draw_detector_list
from numosim_eval.dashboard.outcome import Notice, Outcome
from numosim_eval.dashboard.switcher import draw_switcher
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.figures.style import percent
from numosim_eval.model.dataset import Dataset
from numosim_eval.project.demo import baseline_files
from numosim_eval.project.given import Given
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project
from numosim_eval.reading.scores import detector_name


def draw_sidebar(workspace: Workspace) -> None:
    draw_switcher(workspace)
    focus = st.container()  # filled after the list, whose changes it must show
    contents = workspace.contents
    if contents.entries:
        manager = st.popover("Detectors", key="manager", on_change="rerun", width="stretch")  # a new label closes it
        if manager.open:
            with manager, st.spinner("Opening the hidden detectors"):
                draw_detector_list(workspace)
        elif refusal := st.session_state.pop("edit refused", ""):  # of the edit that closed the list
            workspace.notify([Notice(refusal)])
    if view := workspace.view():
        with focus:
            names = {detector.id: detector.name for detector in workspace.shown}
            hidden = len(contents.detectors) - len(names)
            label = f"Focused detector ({hidden} hidden)" if hidden else "Focused detector"
            choose(label, "focus", names, view.detector.id, workspace.focus_on)
    if dataset := view.dataset if view else workspace.dataset:
        show("dataset_card", "" if dataset.name == contents.name else dataset.name, _about(dataset, contents.is_demo))
    can_run = workspace.dataset and workspace.dataset.has_stays and "training" in contents.parts
    if can_run and not any(entry.is_baseline for entry in contents.detectors):
        run = partial(run_baselines, workspace.project)
        st.button("Run the baselines", on_click=workspace.run, args=[run], width="stretch")
    if view and st.session_state["page"] not in ("evaluate", "data") and workspace.questions():
        st.page_link("pages/screens/data.py", label="A file has a question", icon=":material/help:")


def run_baselines(project: Project, progress: Progress) -> Outcome:
    errors = []
    for file in baseline_files(project, progress):
        errors += project.add_files([Given(detector_name(file.name), file)], progress=progress).errors
    return Outcome(notices=[*map(Notice.of, errors)])


def _about(dataset: Dataset, is_demo: bool) -> list[str]:
    agents, anomalous = len(dataset.ids), int(dataset.anomalous_agents().sum())
    counts = f"{agents:,} {'agents' if dataset.has_agents else 'rows'}, {anomalous:,} anomalous"
    above = f", above the benchmark's {percent(release.BENCHMARK_SHARE)}" if is_demo else ""
    lines = [f"{counts}: {percent(anomalous / agents)}{above}."]
    return [release.SIMULATED_NOTICE, *lines] if dataset.simulated else lines
