"""Buttons whose file is made when they are pressed."""

import logging
import mimetypes
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

import streamlit as st
from streamlit import runtime

from numosim_eval.dashboard.pair import chosen_pair
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.evaluation.view import View
from numosim_eval.report.document import OnScreen, report_html

_HELD = cycle(["a download", "another download"])  # places for the latest files
# Files are made outside any script, which Streamlit would warn of in the user's terminal.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True


def download_button(
    workspace: Workspace, label: str, make: Callable[[], bytes | str], name: str, **options: Any
) -> None:
    mime = mimetypes.guess_type(name)[0] or "application/octet-stream"

    def made() -> bytes:
        try:
            data = make()
        except Exception as error:  # Streamlit would only say that it failed
            workspace.report(error)
            raise
        data = data.encode() if isinstance(data, str) else data
        # Streamlit drops a made file two reruns later, and polling soon makes those. This holds it for the fetch.
        runtime.get_instance().media_file_mgr.add(data, mime, next(_HELD), name, is_for_static_download=True)
        return data

    st.download_button(label, made, name, mime, on_click="ignore", **{"icon": ":material/download:", **options})


def report_button(workspace: Workspace, view: View) -> None:
    pair = chosen_pair(workspace, view, leaderboard(view.peers(workspace.shown)))
    screen = OnScreen(
        tuple(model.runs[0].detector.id for model in pair if model), bool(workspace.get("log")), workspace.people(view)
    )
    make = partial(report_html, workspace.project, view, workspace.shown, screen)
    hint = "One HTML file that opens without a network. At full size it takes some seconds."
    download_button(workspace, "Report", make, "report.html", help=hint)
