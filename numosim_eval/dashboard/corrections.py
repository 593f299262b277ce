"""On the Data page: one file's receipt and rows, and the form that reads it again another way."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import streamlit as st

from numosim_eval.dashboard.components import show
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.outcome import Notice, Outcome
from numosim_eval.dashboard.questions import correcting
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.errors import InputError
from numosim_eval.figures.tables import rows_sheet
from numosim_eval.model.detector import Scores
from numosim_eval.model.units import LEVELS
from numosim_eval.project.contents import Entry
from numosim_eval.project.given import Given
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project
from numosim_eval.reading.names import role_of
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import parse_assignment
from numosim_eval.writing import csv_bytes, key_table

ROLES = ("agent", "start", "end", "departure", "date", "label", "latitude", "longitude")
SHOWN_ROWS = 20
TYPED = {  # the options that take any text, with a hint
    "timezone": ("Clock", "local, UTC or a zone"),
    "positive": ("Anomalous label", "such as -1"),
    "normal": ("Normal label", "of three or more words"),
    "crs": ("Coordinate system", "such as EPSG:26916"),
}


def draw_receipt(workspace: Workspace, entry: Entry, scores: Scores) -> None:
    receipt, units = scores.receipt, scores.judged_units
    show("pairs", receipt.lines())
    if siblings := (detector := workspace.project[entry]).siblings:

        def keep_as_column(progress: Progress) -> Outcome:
            progress(f"Reading {entry.file.name} again")
            detector.keep_as_column()
            return Outcome(focus=siblings[0].id)

        def press() -> None:
            workspace.put_away([entry.id])
            workspace.run(keep_as_column)

        hint = "For a part of a score. It then appears in the cases, filters and downloads of the file's other scores."
        st.button("Keep as a column, not a detector", on_click=press, help=hint)

    def unscored(rows: slice) -> pa.Table:
        which = np.flatnonzero(np.isnan(scores.at(units.level)))[rows]
        return key_table(units, which).append_column("anomaly", pa.array(units.anomalous[which]))

    def unmatched(rows: slice) -> pa.Table:
        return workspace.project.loader.table(entry.file).take(scores.unmatched_rows[rows])

    _rows(workspace, entry, "unmatched rows", receipt.unmatched, unmatched)
    _rows(workspace, entry, f"unscored {units.level}s", receipt.unscored_normal + receipt.unscored_anomalous, unscored)


def _rows(workspace: Workspace, entry: Entry, what: str, count: int, table: Callable[[slice], pa.Table]) -> None:
    if not count:
        return
    fold = st.expander(f"{count:,} {what}", key=f"{what} {entry.id}", on_change="rerun")
    if fold.open:
        with fold, st.spinner("Reading the rows"):
            show("table", rows_sheet(table(slice(SHOWN_ROWS))))
            name, key = f"{what.replace(' ', '_')}.csv", f"{what} file {entry.id}"
            download_button(workspace, f"Download all {count:,}", lambda: csv_bytes(table(slice(None))), name, key=key)


def draw_corrections(workspace: Workspace, entry: Entry, scores: Scores | None, names: list[str]) -> None:
    options, project = entry.options, workspace.project
    given = dict(map(parse_assignment, options.column))
    now = scores.receipt.columns if scores else {role_of(name) or "": name for name in reversed(names)} | given
    with st.form(f"corrections {project.loader.key(workspace.contents, entry)}", border=False):
        cells = iter([cell for _ in range(4) for cell in st.columns(4)])
        words = {name: name or "none" for name in [None, *names]}
        chosen = {role: _choose(next(cells), role.capitalize(), now.get(role), words) for role in ROLES}
        own = [entry.column] if entry.column in names else []
        columns = next(cells).multiselect("Scores", names, own, placeholder="Found by name", select_all=False)
        units: dict[str | None, str] = {None: "as its keys say", **{level: level for level in LEVELS}}
        directions = {False: "high", True: "low"}
        treatments = {None: "ask if many", "last": "rank last", "drop": "leave out"}
        answers = {
            "unit": _choose(next(cells), "One row is", options.unit, units),
            "lower_is_anomalous": _choose(next(cells), "Anomalous scores are", options.lower_is_anomalous, directions),
            "unscored": _choose(next(cells), "Unscored units", options.unscored, treatments),
            **_typed(cells, options),
        }
        if st.form_submit_button("Read again", type="primary"):
            # Only what was changed, or settled before, is settled: the rest may still raise its question.
            roles = [f"{r}={name or 'none'}" for r, name in chosen.items() if name != now.get(r) or r in given]
            roles += [f"{role}={name}" for role, name in given.items() if role not in (*ROLES, "score")]
            before = [each for each in options.column if parse_assignment(each)[0] == "score"]
            named = before if columns == own else [f"score={name}" for name in columns]
            new = ReadOptions((*roles, *named), **answers)
            workspace.run(correcting(project, entry, new))
            if entry.column and len(columns) > 1:
                workspace.run(partial(_add_columns, project, entry, new, roles))
            st.rerun()
    if now.get("agent") and now.get("label") and "labels" not in workspace.contents.parts:
        use = partial(workspace.drops.use_as_part, "labels", entry)
        st.button("Use this file as the labels", on_click=workspace.run, args=[use])


def _add_columns(project: Project, entry: Entry, options: ReadOptions, roles: list[str], progress: Progress) -> Outcome:
    """The chosen columns that are no detector yet."""
    known = {each.column for each in project.contents.detectors if each.file == entry.file}
    errors = []
    for role, name in map(parse_assignment, options.column):
        if role == "score" and name not in known:
            own = replace(options, column=(*roles, f"score={name}"))
            errors += project.add_files([Given(f"{entry.title}: {name}", entry.file)], own, progress=progress).refusals
    return Outcome(notices=[*map(Notice.of, errors)])


def draw_dataset_corrections(workspace: Workspace) -> None:
    project, contents = workspace.project, workspace.contents

    def read_again(options: ReadOptions, progress: Progress) -> Outcome:
        labels = {"labels": contents.parts["labels"]}
        try:
            errors = project.add_parts("", labels, options, progress, replacing=True)
        except InputError as error:
            return Outcome(notices=[Notice.of(error, lambda to: partial(read_again, options.answered(to.options)))])
        return Outcome(notices=[*map(Notice.of, errors)])

    with st.form(f"dataset corrections {contents.options}", border=False):
        answers = _typed(iter(st.columns(len(TYPED))), contents.options)
        columns = contents.options.column
        forget = columns and st.checkbox("Ask again about its columns")
        if st.form_submit_button(
            "Read the dataset again", help="A list of agents takes its population afresh from the detectors here."
        ):
            workspace.run(partial(read_again, ReadOptions(() if forget else columns, **answers)))
            st.rerun()


def _typed(cells: Iterator[Any], options: ReadOptions) -> dict[str, Any]:
    return {
        name: next(cells).text_input(label, getattr(options, name) or "", placeholder=hint).strip() or None
        for name, (label, hint) in TYPED.items()
    }


def _choose(cell: Any, label: str, value: Any, words: dict[Any, str]) -> Any:
    values, texts = list(words), list(words.values())
    position = values.index(value) if value in values else 0
    return values[cell.selectbox(label, range(len(values)), position, format_func=texts.__getitem__)]
