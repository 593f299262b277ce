"""Questions, refusals and news, each with its answers as buttons."""

from collections.abc import Sequence
from typing import Any

from numosim_eval.dashboard.components import mount
from numosim_eval.dashboard.outcome import Notice
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.figures.markup import html


def draw_notices(workspace: Workspace, notices: Sequence[Notice], key: str) -> None:
    def respond(message: dict[str, Any]) -> None:
        """By key and label, never by position: the list may have changed since it was drawn."""
        for notice in notices:
            if notice.key == message["notice"]:
                workspace.answer_notice(notice, message["answer"], str(message["typed"]).strip())

    if notices:
        markup = html("notices", notices, [notice.key for notice in workspace.notices])
        mount("notices", key, {"html": str(markup)}, respond)
