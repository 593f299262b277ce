"""Map: where the alerts and the missed anomalies are, and the case behind each."""

from functools import partial

import numpy as np
import streamlit as st

from numosim_eval import release
from numosim_eval.basemap import CREDIT
from numosim_eval.dashboard import case_panel, session
from numosim_eval.dashboard.components import bound, chart, panel, show
from numosim_eval.dashboard.controls import controls
from numosim_eval.dashboard.intake import nothing_to_show
from numosim_eval.explanation.case import case_of
from numosim_eval.explanation.geography import bounds_of
from numosim_eval.explanation.marks import EXPORTS, MOST_MARKS, export, marks_of, what_a_mark_is
from numosim_eval.explanation.outcomes import cuts_a_tie
from numosim_eval.figures.decks import marks_deck
from numosim_eval.figures.markup import html
from numosim_eval.figures.timeline import timeline_figure

HEIGHT = 600
EXPORT_WITH_KEYS = {
    "pandas": """table = stays[["agent_id", "start_datetime"]]
table = table.assign(score=scores)
table.to_parquet("scores.parquet")""",
    "NumPy": """agents = stays["agent_id"].to_numpy()
starts = stays["start_datetime"].to_numpy("datetime64[us]")  # in UTC
np.savez("scores.npz", agent_id=agents, start_datetime=starts, score=scores)""",
    "PyTorch": """table = stays[["agent_id", "start_datetime"]]
table = table.assign(score=scores.detach().cpu().double().flatten().numpy())
table.to_parquet("scores.parquet")""",
}

workspace = session.current()
view = workspace.view()
if view is None:
    nothing_to_show(workspace, "The map will show what was caught, what was a false positive and what was missed.")
    st.stop()

filtered = workspace.listed(view)
listed = filtered[np.isin(filtered.kind, list(workspace.kinds))]
unit = workspace.selected(view)
position = next(iter(np.flatnonzero(listed.unit == unit).tolist()), None)
bounds = bounds_of(view.dataset)
# Streamlit remembers a click by row position. A new layer id after each click makes it forget.
layer_id = f"marks {st.session_state.setdefault('map clicks', 0)}"


def pick() -> None:
    if objects := st.session_state["map"].selection.objects:
        st.session_state["map clicks"] += 1
        if layer_id in objects and view:
            workspace.select(view, objects[layer_id][0]["u"])


def toggle(kind: str) -> None:
    workspace.kinds, workspace.list_page = workspace.kinds ^ {int(kind)}, None


with controls(workspace, view):
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        panel(
            html("toggles", ["caught", "false positives", "missed"], filtered.counts, workspace.kinds), "kinds", toggle
        )
        if bounds:
            hint = "Tiles come from CARTO, which then sees where you are looking."
            bound(st.toggle, "Streets", "streets", workspace.streets, partial(setattr, workspace, "streets"), help=hint)
        with st.popover("Download", icon=":material/download:"):
            for name, suffix in list(EXPORTS.items())[: None if bounds else 1]:
                st.download_button(
                    name, partial(export, view, listed, suffix), f"alerts.{suffix}", on_click="ignore", width="stretch"
                )
    with st.container(key="filter"):
        if workspace.filter:
            panel(html("chip", workspace.filter.label), "chip", lambda _: setattr(workspace, "filter", None))

    left, right = st.columns([5, 3])
    with right, st.container(key="beside", gap="xsmall"):
        case_panel.draw_navigation(workspace, view, listed, position)
        with st.container(key="case"), st.spinner("Reading the agent's weeks"):
            case = None if unit is None else case_of(view, unit)
            if case:
                case_panel.draw_case(workspace, case)
        case_panel.draw_list(workspace, view, listed, position, 300 if case else HEIGHT - 48)

    with left, st.container(gap="xsmall"):
        if bounds:
            drawn = listed.capped(MOST_MARKS)
            marks = marks_of(view, drawn)
            deck = marks_deck(
                marks,
                bounds,
                case,
                size=(session.page_width() * 6 // 10, HEIGHT),
                streets=workspace.streets,
                layer_id=layer_id,
            )
            st.pydeck_chart(deck, height=HEIGHT, key="map", on_select=pick, alt="Map of alerts and missed anomalies")
            if case and case.weeks:
                show("case_key", bool(case.weeks.training), bool(case.weeks.truth))
            nowhere = int(marks["latitude"].isna().sum())
            notes = {
                what_a_mark_is(view): True,
                f"The best-ranked {len(drawn):,} of {len(listed):,} are drawn.": len(drawn) < len(listed),
                f"{nowhere:,} have no coordinates and are only listed.": nowhere,
                "The budget cuts through tied scores; a hash of each key picks among them.": cuts_a_tie(view),
                f"{sum(view.counts.unscored):,} unscored {view.level}s rank last.": any(view.counts.unscored),
                CREDIT: True,
            }
            show("notes", [note for note, holds in notes.items() if holds])
        elif view.dataset.has_stays:
            show(
                "empty",
                "No coordinates, so no map",
                f"Add {release.POI} to the dataset, or latitude and longitude columns to the labelled file.",
            )
        else:
            show(
                "empty",
                "Nothing to place these on a map",
                "Save the scores with their keys, and open them with the dataset:",
            )
            for tab, code in zip(st.tabs(list(EXPORT_WITH_KEYS)), EXPORT_WITH_KEYS.values(), strict=True):
                tab.code(code, wrap_lines=True)

    if case and case.weeks:
        chart(timeline_figure(case, case.weeks), "timeline")
