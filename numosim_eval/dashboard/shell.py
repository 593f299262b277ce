"""What surrounds every page: navigation, the sidebar, notices, and the progress of work."""

import streamlit as st

from numosim_eval.dashboard import session
from numosim_eval.dashboard.background import notice_of, read_ahead
from numosim_eval.dashboard.components import asset, show, styles
from numosim_eval.dashboard.intake import PageEnded
from numosim_eval.dashboard.notices import draw_notices
from numosim_eval.dashboard.sidebar import draw_sidebar

# Scripts directly in pages/ would be run by Streamlit without this shell, so they are one folder down.
PAGES = {
    "evaluate": "monitoring",
    "map": "map",
    "errors": "troubleshoot",
    "compare": "leaderboard",
    "summary": "co_present",
    "data": "database",
}


def run() -> None:
    st.set_page_config(page_title="numosim-eval", page_icon=asset("icon.svg"), layout="wide", initial_sidebar_state=232)
    pages = [
        st.Page(f"pages/screens/{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in PAGES.items()
    ]
    page = st.navigation(pages)
    st.session_state["page"] = page.title.lower()
    st.html(f"<style>{styles()}</style>")
    with st.container(key="hidden start"):
        if not session.find_tab():
            return
    overlay = st.container(key="hidden overlay")
    workspace, banner = session.current(), overlay.empty()

    def waiting(step: str) -> None:
        with banner:
            show("progress", step)

    workspace.settle(waiting, needs_every_part=page.title != "Evaluate")
    banner.empty()
    last_page, workspace.page_wanted = workspace.page_wanted, ""
    if page.title == "Evaluate" and last_page in PAGES.keys() - {"evaluate"}:
        session.go(last_page)
    news, workspace.awaited, workspace.awaited_work = st.container(key="news"), [], None
    try:
        with st.sidebar:
            draw_sidebar(workspace)
        page.run()
    except PageEnded:
        pass
    except Exception as error:
        show("text", notice_of(error).text, "ne-problem")
    with news:
        draw_notices(workspace, workspace.news(), "notices")
    with overlay:
        session.keep_place()
        session.watch()
    if not workspace.saving and (view := workspace.view()):
        read_ahead(view.dataset)
