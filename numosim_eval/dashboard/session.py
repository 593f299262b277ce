"""A page's way to its tab's workspace, and what keeps the browser in step with it."""

import secrets
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from numosim_eval.dashboard import tabs
from numosim_eval.dashboard.components import mount
from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.view import View

WATCH_SECONDS = 2


def find_tab() -> bool:
    """False until the browser has said which key its tab holds, and what its URL is now."""
    if st.session_state.get("tab") in tabs.TABS:
        return True
    question = st.session_state.setdefault("tab question", secrets.token_hex(4))
    message, context = mount("address", "who", {"question": question}), get_script_run_ctx()
    answer = message["value"] if message else {}
    if not st.context.url:  # no browser to wait for
        answer, query = {}, {name: st.query_params.get_all(name) for name in st.query_params}
    elif answer.get("question") == question:  # after a restart, the browser first repeats its old answer
        query = parse_qs(str(answer["query"]))
    else:
        return False
    is_private = Launch.current.is_private(st.get_option("server.address"))
    session = context.session_id if context else ""
    key = tabs.open_tab(session, str(answer.get("key")), runtime.get_instance().is_active_session, is_private)
    tabs.TABS[key].workspace.follow(query)
    st.session_state["tab"] = key
    del st.session_state["tab question"]
    return True


def current() -> Workspace:
    if st.session_state.get("tab") not in tabs.TABS:  # a fragment, after a long sleep
        st.rerun()
    return tabs.TABS[st.session_state["tab"]].workspace


def go(page: str, **place: Any) -> None:
    current().set(**place)
    st.switch_page(f"pages/screens/{page}.py")


def keep_place() -> None:
    """Puts the place in the URL and in the project."""
    workspace, page = current(), st.session_state["page"]
    workspace.save_place(page)
    mount("address", "address", {"key": st.session_state["tab"], "query": workspace.query, "page": page})


def await_intervals(views: Sequence[View], were_ready: bool) -> None:
    """If a page was drawn without intervals, `watch` draws it again once they are there."""
    current().awaited = [] if were_ready else list(views)


def watch() -> None:
    """Draws the page again when a script, another tab or work in the background has something new for it."""
    drawn, is_later = [notice.key for notice in current().news()], iter([False])

    @st.fragment(run_every=0.4 if current().awaited or current().awaited_work else WATCH_SECONDS)
    def poll() -> None:
        workspace = current()
        if next(is_later, True) and (
            workspace.is_stale()
            or drawn != [notice.key for notice in workspace.news()]
            or (workspace.awaited and workspace.resampler.request(workspace.awaited))
            or (workspace.awaited_work and not workspace.awaited_work.is_alive())
        ):
            st.rerun()

    poll()
