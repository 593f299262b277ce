"""On Compare: what one detector fixed and broke, with each count and finding opening its rows on the map."""

from numosim_eval.dashboard.background import grouping
from numosim_eval.dashboard.components import panel, show
from numosim_eval.dashboard.map_place import open_on_map
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.comparison import Model
from numosim_eval.evaluation.standings import typical_run
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.changes import ANOMALIES, FALSE_POSITIVES, Change, Changes, findings_of_change
from numosim_eval.explanation.filters import Filter, InGroups
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, cuts_a_tie
from numosim_eval.figures.markup import html

BY_LABEL = {change.label: change for change in (*FALSE_POSITIVES, *ANOMALIES)}


def draw_changes(workspace: Workspace, view: View, one: Model, other: Model) -> None:
    """A list of alerts is one run's, so a group is stood for by its focused run, or else a typical one."""
    after, before = (view if view in model.runs else typical_run(model) for model in (one, other))
    changes = Changes(after, before)

    def open_change(change: Change, *more: Filter) -> None:
        lister, filters = changes.on_map(change)
        workspace.set(pair=[after.detector.id, before.detector.id])  # it outlasts a change of focus
        open_on_map([*filters, *more], lister)

    def open_finding(position: str) -> None:
        change, finding = findings[int(position)]
        open_change(change, InGroups.of(after, finding.factor, finding.groups))

    rows = [
        (heading, kind, {change.label: len(changes.of(change)) for change in some})
        for heading, kind, some in (
            ("False positives", FALSE_POSITIVE, FALSE_POSITIVES),
            ("Anomalies", CAUGHT, ANOMALIES),
        )
    ]
    title = f"From {before.name} to {after.name}, in the top {after.k:,}"
    panel(html("changes", title, rows), "changes", lambda label: open_change(BY_LABEL[label]))
    # At full size the factors take seconds, and the sliders would wait with them.
    work = grouping(after.units)
    if is_looking := work.is_alive():
        workspace.awaited_work = work
    findings = [] if is_looking else findings_of_change(changes)
    if findings:
        panel(html("findings", [finding for _, finding in findings]), "change findings", open_finding)
    notes = {
        "Click a count to map it.": True,
        "Looking for patterns in what changed…" if is_looking else "No group stands out in what changed.": not findings,
        "A group is counted by its focused run, or else its median one.": len(one.runs) + len(other.runs) > 2,
        "The budget cuts through tied scores; a hash of each key picks among them.": cuts_a_tie(after)
        or cuts_a_tie(before),
    }
    show("notes", [words for words, holds in notes.items() if holds])
