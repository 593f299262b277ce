"""Where a tab is on the Map page, and what each of the browser's messages does to that.

Filters and the case are in the URL. The list's page and its unfolded mark last only while the list stays the same.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from numosim_eval.dashboard import outcome, session
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.case import Case, agent_searched, case_of, unit_for, unit_of
from numosim_eval.explanation.filters import Agent, Filter, Outcome, OutcomeUnder, Scope, adding, apply, parse_filters
from numosim_eval.explanation.listing import Listing
from numosim_eval.model.keys import UnitKey, key_of_unit
from numosim_eval.project.contents import Review

Message = dict[str, Any]


def open_on_map(filters: Sequence[Filter], under: View | None = None) -> None:
    """In place of any other filters, so that the list is as long as the count that was clicked.

    The map lists the focused detector's alerts, so `under` takes the focus, and keeps the budget that it has now.
    """
    workspace = session.current()
    if under and (focus := workspace.view()) and under.detector.id != focus.detector.id:
        workspace.set(detector=under.detector.id)
        if focus.settings.threshold is not None or focus.on_own_units:
            workspace.change(top=under.k or None)
        back = outcome.button(f"Back to {focus.name}", lambda progress: outcome.Outcome(focus=focus.detector.id))
        words = f"These are on {under.name}'s list, so it now has the focus."
        workspace.notify([outcome.Notice(words, (back,), is_problem=False)])
    session.go("map", filter=list(filters), case=None)


@dataclass
class ListState:
    list: str  # which list this is about
    page: int | None = None  # None follows the case
    unfolded: int | None = None  # a unit whose repeats are shown
    passed: tuple[int, ...] = ()  # the cases stepped on from, which a verdict may have taken off the list


class MapPlace:
    def __init__(self, workspace: Workspace, view: View) -> None:
        self.workspace, self.view = workspace, view
        # A rerun can end a callback wherever it touches st.session_state, so messages are handled without it.
        self.memory: dict[str, Any] = st.session_state.setdefault("map", {"lock": threading.Lock(), "answered": 0})

    @property
    def filters(self) -> list[Filter]:
        return parse_filters(self.workspace.get_all("filter"))

    def set_filters(self, filters: Sequence[Filter]) -> None:
        self.workspace.set(filter=list(filters), case=None)

    def case(self) -> Case | None:
        return None if (unit := self.unit) is None else case_of(self.view, unit)

    def listing(self) -> Listing:
        contents, filters = self.workspace.project.contents, self.filters
        named = {each.detector for each in filters if isinstance(each, OutcomeUnder)}
        others = (self.workspace.detector(entry) for entry in contents.detectors if entry.id in named)
        return Listing(Scope(self.view, list(filter(None, others)), contents.reviews), filters)

    @property
    def unit(self) -> int | None:
        return unit_for(self.view, UnitKey.parse(self.workspace.get("case")))

    @property
    def state(self) -> ListState:
        workspace, view = self.workspace, self.view
        # A detector that is read again, or given more of its dataset, keeps its id but has a new ranking.
        which = repr((id(view.ranking), view.settings, workspace.get_all("filter")))
        if "list" not in self.memory or self.memory["list"].list != which:
            self.memory["list"] = ListState(which)
        return self.memory["list"]

    def unfolded(self, listing: Listing) -> int | None:
        """A case that is a repeat needs a line of its own, so its mark unfolds."""
        position = listing.marks.position(unit := self.unit)
        if position is not None and position not in listing.marks.firsts:
            self.state.unfolded = unit
        return self.state.unfolded

    def unreviewed_repeats(self, listing: Listing, unit: int) -> list[int]:
        judged = {each for each, review in listing.scope.reviewed.items() if review.verdict}
        return [each for each in listing.repeats(unit).tolist() if each != unit and each not in judged]

    def open(self, unit: int | None) -> None:
        self.workspace.set(case=None if unit is None else key_of_unit(self.view.units, unit))
        self.state.passed = ()
        if unit is not None:
            self.state.page = None

    def handle(self, message: Message) -> None:
        """Messages come from the browser, so any that is malformed or out of date does nothing."""
        is_current = message.get("level") == self.view.level
        match message:
            case {"type": "open", "unit": int(unit)} if is_current and 0 <= unit < len(self.view.units):
                self.open(unit)
            case {"type": "step", "by": int(by)}:
                self._step(by)
            case {"type": "close"}:
                self.open(None)
            case {"type": "unfold", "unit": int(unit)} if is_current:
                self._unfold(unit, unit)
            case {"type": "fold", "unit": int(unit)} if is_current:
                self._unfold(unit, None)
            case {"type": "page", "page": int(page)}:
                self.state.page = max(page, 0)
            case {"type": "search", "text": str(text)}:
                self._search(text)
            case {"type": "whole agent"}:
                self.set_filters([each for each in self.filters if isinstance(each, Agent)])
            case {"type": "outcome", "kind": 0 | 1 | 2 as kind}:
                only, filters = Outcome((kind,)), self.filters
                self.set_filters([f for f in filters if f != only] if only in filters else adding(filters, only))
            case {"type": "remove", "filter": str(text)}:
                self.set_filters([each for each in self.filters if str(each) != text])
            case {"type": "note", "case": str(text), "note": str(note)} if key := UnitKey.parse(text):
                self.workspace.project.review(key, note=note.strip())
            case {"type": "verdict" | "pin" | "repeat"} if (current := self.unit) is not None:
                self._review(current, message)

    def _step(self, by: int) -> None:
        listing, unit, passed = self.listing(), self.unit, self.state.passed
        following = passed[-1] if by < 0 and passed else listing.step(unit, by, self.unfolded(listing))
        if following is not None and following != unit:
            self.open(following)
            self.state.passed = passed[:-1] if by < 0 or unit is None else (*passed, unit)

    def _unfold(self, clicked: int, unfolded: int | None) -> None:
        """One mark is unfolded at a time. A case whose line would vanish gives way to the one that was clicked."""
        listing = self.listing()
        position = listing.marks.position(self.unit)
        if position is not None and position not in listing.marks.firsts:
            self.open(clicked if clicked in listing.marks.outcomes.unit else None)
        self.state.unfolded = unfolded

    def _review(self, unit: int, message: Message) -> None:
        project, units = self.workspace.project, self.view.units
        key = key_of_unit(units, unit)
        old = project.contents.reviews.get(key, Review())
        if message["type"] == "pin":
            project.review(key, pinned=not old.pin)
        elif message["type"] == "verdict":
            verdict = str(message.get("verdict"))
            project.review(key, verdict="" if verdict == old.verdict else verdict)
        elif old.verdict:
            for each in self.unreviewed_repeats(self.listing(), unit):
                project.review(key_of_unit(units, each), verdict=old.verdict)

    def _search(self, text: str) -> None:
        view = self.view
        if (agent := agent_searched(view.dataset, text)) is None:
            self.memory["not found"] = f"This data has no agent '{text.strip()}'."
            return
        theirs = Agent(str(view.dataset.ids[agent]))
        self.set_filters(adding(self.filters, theirs))
        if view.level == "agent" or not len(apply([theirs], Scope(view))):
            self.open(unit_of(view, agent))  # with nothing to choose from, its top-scored unit
