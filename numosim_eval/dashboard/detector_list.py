"""The list of every detector: rename, group, show, hide, remove and undo."""

from functools import partial
from typing import Any, TypedDict

import streamlit as st

from numosim_eval.dashboard.components import mount
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.errors import InputError
from numosim_eval.evaluation.view import View
from numosim_eval.figures.style import lines_of, number
from numosim_eval.project.contents import Entry


class Row(TypedDict):
    id: int
    name: str
    group: str
    added: str
    ap: float | None
    figure: str
    note: str
    line: dict[str, Any]
    shown: bool
    removed: bool


class Edit(TypedDict):
    serial: int
    action: str
    ids: list[int]
    value: Any


def draw_detector_list(workspace: Workspace) -> None:
    view, contents = workspace.view(), workspace.contents
    newest = {(entry.title, entry.column): entry.id for entry in contents.detectors}
    lines = lines_of(entry for entry in contents.detectors if not entry.hidden)
    entries = [entry for entry in contents.entries.values() if entry.column or entry.removed]
    rows = [_row(workspace, entry, view, newest.get((entry.title, entry.column), entry.id), lines) for entry in entries]
    data = {"rows": rows, "level": view.level if view else "", "done": st.session_state.get("edits done", 0)}
    data["problem"] = st.session_state.get("edit refused", "")
    mount("detectors", "detectors", data, partial(_apply, workspace))


def _row(workspace: Workspace, entry: Entry, focus: View | None, newest: int, lines: dict[int, Any]) -> Row:
    detector = None if entry.removed else workspace.detector(entry)
    view = detector and workspace.view_of(detector, focus.at(threshold=None).settings if focus else workspace.settings)
    notes = {
        "baseline": entry.is_baseline,
        "an older version": newest != entry.id and not entry.removed,
        "cannot be read": not entry.removed and not view,
        f"AP of {view and view.level}s": view and (not focus or view.level != focus.level),
        "on its own units": view and view.on_own_units,
        "other labels": view and focus and not view.dataset.same_as(focus.dataset),
    }
    ap = float(view.table.ap) if view and not view.undefined_because else None
    return Row(
        id=entry.id,
        name=entry.name,
        group=entry.group,
        added=entry.added,
        ap=ap,
        figure=number(ap),
        note=", ".join(note for note, holds in notes.items() if holds),
        line=lines.get(entry.id) or lines_of([entry])[entry.id],
        shown=not entry.hidden,
        removed=entry.removed,
    )


def _apply(workspace: Workspace, edits: list[Edit]) -> None:
    """The browser repeats its edits until it hears that they are done, so quick ones are not lost."""
    for edit in edits:
        if edit["serial"] > st.session_state.get("edits done", 0):
            st.session_state["edits done"] = edit["serial"]
            try:
                _edit(workspace, edit["action"], list(map(int, edit["ids"])), edit["value"])
                st.session_state["edit refused"] = ""
            except InputError as error:
                st.session_state["edit refused"] = error.message


def _edit(workspace: Workspace, action: str, ids: list[int], value: Any) -> None:
    project = workspace.project
    match action:
        case "name":
            project.rename(ids[0], value)
        case "group":
            project.set_group(ids[0], value)
        case "shown":
            project.set_hidden(ids, not value)
        case "remove":
            project.remove(ids[0])
        case "restore":
            project.restore(ids[0])
        case "purge":
            project.purge([id for id in ids if project.entry(id).removed])
    if action == "remove" or (action == "shown" and not value):
        workspace.put_away(ids)
