"""Evaluate: drop a score file, move the sliders, and read the numbers and curves."""

from dataclasses import replace
from typing import Any

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.components import bound, mount
from numosim_eval.dashboard.controls import answered, draw_more, move
from numosim_eval.dashboard.intake import draw_intake, is_newcomer, view_or_end
from numosim_eval.dashboard.questions import correcting
from numosim_eval.evaluation.result import looks_reversed
from numosim_eval.figures.frames import Look, ap_chart, cut_name, frame_of
from numosim_eval.figures.markup import html

workspace = session.current()
if is_newcomer(workspace):
    st.html("<h1 class='ne-lead'>See how well your detector finds mobility anomalies, and where it goes wrong.</h1>")
view = view_or_end(workspace, "AP, AUCROC and the curves will appear here.")
shown, look = workspace.shown, Look(log=bool(workspace.get("log")))
ready = workspace.resampler.request([view])


def log_toggle() -> None:
    bound(st.toggle, "Log false-positive axis", "log", look.log, lambda on: workspace.set(log="1" if on else None))


def hear(message: dict[str, Any]) -> None:
    move(workspace, message)
    if message.get("flip"):
        entry = workspace.contents.entries[view.detector.id]
        flipped = replace(entry.options, lower_is_anomalous=not entry.options.lower_is_anomalous)
        workspace.run(correcting(workspace.project, entry, flipped))


draw_intake(workspace)
with st.container(key="live"):
    live = {
        "html": str(html("live")),
        "frame": (frame := frame_of(view, shown, look)),
        "cut": cut_name(view),
        "ap_chart": ap_chart(view, shown, [frame], with_spread=False),
        "reel": workspace.reels.address(view, shown, look),
        "looks_reversed": looks_reversed(view),
        "answered": answered("frames"),
    }
    mount("live", "frames", live, hear)
    draw_more(workspace, view, log_toggle)
session.await_intervals([view], ready)
