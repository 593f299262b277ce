"""Each tab's workspace, held under a random key in the tab's own storage so that a reload finds it again."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from numosim_eval.dashboard.workspace import Workspace

HELD_SECONDS = 180


@dataclass
class Tab:
    workspace: Workspace
    session: str
    last_seen: float


TABS: dict[str, Tab] = {}
_REPLACED: list[str] = []  # sessions whose tab has reloaded


def open_tab(session: str, stored_key: str, is_connected: Callable[[str], bool], is_private: bool) -> str:
    """The stored key after a reload, else a new one. A duplicated tab brings its original's, and gets a new one."""
    earlier = TABS.get(stored_key)
    if earlier and not is_connected(earlier.session):
        _REPLACED.append(earlier.session)
        earlier.session, earlier.last_seen = session, time.monotonic()
        return stored_key
    key = secrets.token_urlsafe(24)
    TABS[key] = Tab(Workspace(is_private), session, time.monotonic())
    return key


def expire(is_connected: Callable[[str], bool]) -> list[str]:
    """Let go of tabs that have been closed for some minutes. Gives the sessions that nobody will come back to."""
    ended, _REPLACED[:] = list(_REPLACED), []
    for key, tab in list(TABS.items()):
        if is_connected(tab.session):
            tab.last_seen = time.monotonic()
        elif time.monotonic() - tab.last_seen > HELD_SECONDS:
            del TABS[key]
            if not TABS and tab.workspace.opened:  # Streamlit holds on to the last session, and so to its callbacks
                tab.workspace.opened.loader.rest()
            tab.workspace.close()
            ended.append(tab.session)
    return ended
