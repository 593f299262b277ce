"""The open case, beside the map: its facts, each detector's rank for it, its review and its timeline."""

from typing import TypedDict

import numpy as np

from numosim_eval.dashboard.map_place import MapPlace
from numosim_eval.errors import InputError
from numosim_eval.explanation.case import Case, missing_from
from numosim_eval.explanation.facts import facts_of
from numosim_eval.explanation.listing import Listing
from numosim_eval.explanation.outcomes import ranks_of
from numosim_eval.explanation.own_columns import own_values
from numosim_eval.figures.markup import html
from numosim_eval.figures.style import score_text
from numosim_eval.figures.timeline import timeline_of
from numosim_eval.project.contents import VERDICTS, Review
from numosim_eval.reading.table import shorten

MOST_COLUMNS = 8


class CasePanel(TypedDict):
    key: str
    unit: int
    note: str
    card: str  # HTML, as are the rest
    verdicts: str
    timeline: str


def case_panel(place: MapPlace, listing: Listing, case: Case) -> CasePanel:
    view, unfolded = case.view, place.unfolded(listing)
    peers = sorted(view.peers(place.workspace.shown), key=lambda peer: peer is not view)
    ranks = {peer.name: _rank_text(ranks_of(peer, case.unit)) for peer in peers}
    neighbours = (listing.step(case.unit, by, unfolded) is not None for by in (-1, 1))
    review = listing.scope.reviewed.get(case.unit, Review())
    return CasePanel(
        key=str(case.key),
        unit=case.unit,
        note=review.note,
        card=str(
            html(
                "case_card",
                case,
                facts_of(case),
                score_text(case.score),
                ranks,
                _own(case),
                missing_from(case),
                *neighbours,
            )
        ),
        verdicts=str(html("verdicts", VERDICTS, review, len(place.unreviewed_repeats(listing, case.unit)))),
        timeline=str(html("timeline", timeline_of(case, case.weeks))) if case.weeks else "",
    )


def _rank_text(ranks: tuple[int, int] | None) -> str:
    """A range where scores tie, or a detector that scores all alike would seem to put every case first."""
    return "–".join(f"{rank:,}" for rank in dict.fromkeys(ranks)) if ranks else "none"


def _own(case: Case) -> list[tuple[str, str]]:
    """The file's first own columns, as names and values."""
    view, names = case.view, case.view.scores.receipt.own_columns
    try:
        columns = own_values(view, np.array([case.unit]), names[:MOST_COLUMNS])
    except InputError as error:
        return [(f"Its own columns cannot be read. {error.message}", "")]
    values = {name: column[0].as_py() for name, column in columns.items() if column[0].is_valid}
    pairs = [(name, f"{each:.4g}" if isinstance(each, float) else shorten(str(each))) for name, each in values.items()]
    if pairs and view.level != view.scores.units.level:
        pairs.insert(0, (f"At its top-scored {view.scores.units.level}:", ""))
    more = [(f"and {len(names) - MOST_COLUMNS:,} more in the download", "")] if names[MOST_COLUMNS:] else []
    return [*pairs, *more]
