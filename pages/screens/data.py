"""Data: what is loaded, how each file was read, and templates for new ones."""

from functools import partial

import streamlit as st

from numosim_eval import release
from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import choose, show
from numosim_eval.dashboard.corrections import draw_corrections, draw_dataset_corrections, draw_receipt
from numosim_eval.dashboard.downloads import download_button
from numosim_eval.dashboard.intake import draw_intake
from numosim_eval.figures.style import counted
from numosim_eval.figures.tables import rows_sheet
from numosim_eval.model.dataset import PARTS, Dataset
from numosim_eval.model.units import units_of
from numosim_eval.project.contents import Entry
from numosim_eval.reading.options import ReadOptions
from numosim_eval.writing import csv_bytes, parquet_bytes, template

MOST_CSV_ROWS = 1_000_000  # a spreadsheet holds no more

workspace = session.current()
contents, view = workspace.contents, workspace.view()
dataset = view.dataset if view else workspace.dataset


def facts(of: Dataset) -> dict[str, str]:
    lines = {"Name": f"{of.name}. {release.SIMULATED_NOTICE}" if of.simulated else of.name}
    for level in dict.fromkeys([of.levels[-1], of.level]):
        units = units_of(of, level)
        lines[f"{level.capitalize()}s"] = f"{len(units):,}, of which {int(units.anomalous.sum()):,} anomalous"
    if of.has_stays:
        first, last = (f"{of.clock.datetime(instant):%d %b %Y}" for instant in (of.start.min(), of.start.max()))
        lines["Dates"] = f"{first} to {last} ({of.clock.name})"
    lines |= {"Answers": "; ".join(ReadOptions.of(of.answers).in_words()), "Note": of.note}
    return {heading: text for heading, text in lines.items() if text}


def template_file(of: Dataset, level: str, as_csv: bool) -> bytes:
    return (csv_bytes if as_csv else parquet_bytes)(template(units_of(of, level)))


def draw_dataset() -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if dataset:
            show("pairs", facts(dataset))
        elif "labels" in contents.parts:
            show("text", f"{contents.dataset_name} lists the anomalous agents. The next score file names the others.")
        else:
            show("text", "None yet. Drop its files above, or open their folder by its path.")
    with right:
        if contents.parts or not dataset:
            found = {role: f"✓ {file.name}: {PARTS[role]}" for role, file in contents.parts.items() if role in PARTS}
            missing = {role: f"missing: would add {use}" for role, use in PARTS.items() if role != "stays"}
            show("pairs", {role.capitalize(): words for role, words in (missing | found).items()})
    if dataset and dataset.has_agents:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Templates, with the keys and an empty score column:", width="content")
            for level in (level for level in dataset.levels if dataset.has_stays or level == "agent"):
                as_csv = len(units_of(dataset, level)) <= MOST_CSV_ROWS
                name = f"{level}_scores.{'csv' if as_csv else 'parquet'}"
                download_button(workspace, level, partial(template_file, dataset, level, as_csv), name, size="small")
    if "labels" in contents.parts and not contents.is_demo:
        with st.expander("Correct the dataset's clock, labels or coordinates"):
            draw_dataset_corrections(workspace)


def draw_file(entry: Entry) -> None:
    detector = workspace.detector(entry) if entry.column else None
    with st.spinner("Reading its first rows"):
        preview = workspace.project.loader.preview(entry.file)
    left, right = st.columns(2, gap="medium")
    with left:
        if detector:
            draw_receipt(workspace, entry, detector.scores)
        else:
            show("text", "It is not read yet. Answer its question above, or correct it below.")
    with right:
        show("table", rows_sheet(preview))
        show("notes", [f"The first {counted(len(preview), 'row')} of {entry.file.name}."])
    with st.expander("Correct the columns, unit, direction, clock or labels", expanded=detector is None):
        draw_corrections(workspace, entry, detector.scores if detector else None, preview.column_names)


draw_intake(workspace)
st.html("<h2 class='ne-heading'>Dataset</h2>")
draw_dataset()
st.html("<h2 class='ne-heading'>Score files</h2>")
names = {entry.id: f"{entry.file.name} (not read yet)" for entry in contents.waiting}
default = next(iter(names), view.detector.id if view else 0)
names |= {entry.id: entry.name for entry in contents.detectors}
if names:
    wanted = (st.session_state.get(f"receipt {default}"), default, *names)
    chosen = next(id for id in wanted if id in names)
    save = partial(st.session_state.__setitem__, f"receipt {default}")
    choose("Receipt for", "receipt", names, chosen, save, width=320)
    draw_file(contents.entries[chosen])
else:
    show("text", "None yet. Each file that you drop gets a receipt here, saying how it was read.")
