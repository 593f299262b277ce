"""The drop zone, and the questions about files that appear right under it."""

from functools import partial

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from numosim_eval.dashboard.components import show
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.notices import draw_notices
from numosim_eval.dashboard.outcome import Notice, Outcome
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.view import View
from numosim_eval.project import demo
from numosim_eval.project.given import Given
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project, quietly
from numosim_eval.project.store import Upload


def is_newcomer(workspace: Workspace) -> bool:
    """On the demo, with no files of their own in it."""
    ours = (demo.SAMPLE, *demo.BASELINE_FILES)
    return workspace.contents.is_demo and all(entry.file.name in ours for entry in workspace.contents.detectors)


def draw_intake(workspace: Workspace) -> None:
    turn = st.session_state.setdefault("drops", 0)  # new keys empty the widgets and close the popover
    key = f"drop {turn}"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="intake"):
        label = "Drop score files, or a dataset's files"
        take = partial(_take, workspace, key)
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=take, label_visibility="collapsed")
        if is_newcomer(workspace):
            add_sample = partial(_add_sample, workspace.project)
            st.button("Try a sample", on_click=workspace.run, args=[add_sample], type="primary")
            hint = "Download the sample, to drop back in"
            download_button(workspace, "", lambda: demo.sample(quietly).data, demo.SAMPLE, help=hint)
        if Launch.current.folder or workspace.is_private:
            with st.popover("Open a path", key=f"open {turn}"):
                label = "A score file, a dataset's folder or a project, on the machine that runs this dashboard"
                key = f"path {turn}"
                st.text_input(label, key=key, on_change=_open_path, args=[workspace, key], width=480)
    with st.container(key="questions"):
        draw_notices(workspace, workspace.questions(), "file questions")


def _take(workspace: Workspace, key: str) -> None:
    """Empty the widget, which would otherwise hold and copy the uploads on every rerun."""
    # An overtaken rerun reports the same drop again, when its files are gone.
    uploads = [each for each in st.session_state.get(key) or () if isinstance(each, UploadedFile) and not each.closed]
    if not uploads:
        return
    st.session_state["drops"] += 1
    files = [Upload(upload.name, upload.getvalue()) for upload in uploads]
    context = get_script_run_ctx()
    for upload in uploads:
        upload.close()
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[union-attr]
    workspace.run(partial(workspace.drops.take, files))


def _add_sample(project: Project, progress: Progress) -> Outcome:
    added = project.add_files([Given("sample", demo.sample(progress))], progress=progress)
    return Outcome(focus=added.first_id, notices=[*map(Notice.of, added.errors)])


def _open_path(workspace: Workspace, key: str) -> None:
    if (typed := st.session_state[key]).strip():
        st.session_state["drops"] += 1
        workspace.run(partial(workspace.drops.open_path, typed, st.get_option("server.address")))


class PageEnded(Exception):
    """Unlike `st.stop`, it lets the shell finish."""


def view_or_end(workspace: Workspace, purpose: str) -> View:
    """With nothing to judge, a page says what it is for and how to fill it."""
    if view := workspace.view():
        return view
    draw_intake(workspace)
    contents = workspace.contents
    if workspace.opened is None:
        advice = "No project is open. Choose one in the sidebar, or drop files above to start one."
    elif any(entry.hidden for entry in contents.detectors):
        advice = "Every detector is hidden. Show one under “Detectors” in the sidebar."
    elif "labels" in contents.parts and "training" in contents.parts:
        advice = "Drop a score file above, or press “Run the baselines” in the sidebar."
    else:
        advice = f"Drop a score file{'' if 'labels' in contents.parts else ' and its dataset'} above."
    show("empty", purpose, advice)
    raise PageEnded
