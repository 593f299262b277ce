"""The project switcher: open, new, rename and delete."""

from functools import partial

import streamlit as st

from numosim_eval.dashboard.components import bound, choose, show
from numosim_eval.dashboard.outcome import Notice, Outcome, Work
from numosim_eval.dashboard.projects import SHARED, Projects
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.figures.style import counted
from numosim_eval.project import home
from numosim_eval.project.intake import Progress


def draw_switcher(workspace: Workspace) -> None:
    names = {id: contents.name or contents.dataset_name or id for id, contents in workspace.projects.listing().items()}
    turn = st.session_state.setdefault("project menus", 0)  # a new key closes the menu
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xxsmall", key="switcher"):
        opened = workspace.project_id if workspace.opened else None
        choose("Project", "project", names, opened, workspace.open_project, placeholder="Choose one")
        menu = st.popover("", icon=":material/folder:", key=f"project menu {turn}", on_change="rerun", help="Manage")
    if menu.open:
        with menu, st.container(width=380):
            _draw_menu(workspace)
    else:
        st.session_state.pop("deleting", None)


def _draw_menu(workspace: Workspace) -> None:
    def run(work: Work) -> None:
        st.session_state["project menus"] += 1
        workspace.run(work)

    projects, id, project = workspace.projects, workspace.project_id, workspace.opened
    is_demo = id in (home.DEMO, SHARED)
    if project:
        rename = lambda name: workspace.attempt(partial(project.set_name, name))  # noqa: E731
        bound(st.text_input, "Name", "project name", project.name, rename, max_chars=80, disabled=is_demo)
        if project.folder:
            show("pairs", {"Folder": str(project.folder), "On disk": _size(home.size_on_disk(project.folder))})
        else:
            show("notes", ["On a shared dashboard, what you add or change stays in this tab and is not saved."])
    verb = "Reset" if is_demo else "Delete"
    if project and st.session_state.get("deleting") == id:
        contents = workspace.contents
        held = f"{counted(len(contents.detectors), 'detector')} and {counted(len(contents.reviews), 'review')}"
        loss = "Whatever was added to it or changed is lost." if is_demo else f"Its {held} go for good."
        show("text", f"{verb} {project.name}? {loss} The files that it was given stay where they are.", "ne-problem")
        with st.container(horizontal=True):
            st.button("Keep it", on_click=st.session_state.pop, args=["deleting", None])
            st.button(f"Yes, {verb.lower()} it", on_click=run, args=[partial(_delete, projects, id)], type="primary")
        return
    with st.container(horizontal=True):
        st.button("New project", on_click=run, args=[lambda progress: Outcome(projects.new("New project"))])
        st.button(f"{verb}…", on_click=st.session_state.update, args=[{"deleting": id}], disabled=not project)


def _delete(projects: Projects, id: str, progress: Progress) -> Outcome:
    name = projects.listing()[id].name
    projects.delete(id)
    first = next(iter(projects.listing()))
    notices = [] if id == first else [Notice(f"{name} was deleted.", is_problem=False)]
    return Outcome((first, projects.open(first, progress)), notices=notices)


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
