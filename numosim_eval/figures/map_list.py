"""The rows of the list beside the map, as plain text."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.explanation.anchors import anchors, when_texts, where_texts
from numosim_eval.explanation.listing import Listing
from numosim_eval.explanation.outcomes import KINDS
from numosim_eval.explanation.reviews import Review
from numosim_eval.explanation.words import agent_names
from numosim_eval.figures.style import counted, score_text

PAGE_ROWS = 50


@dataclass(frozen=True)
class Row:
    unit: int
    kind: int
    outcome: str
    rank: str
    score: str
    who: str
    where: str
    when: str
    review: Review | None
    repeats: int  # on a mark's first row, all its units; 0 on its other rows
    judged: int  # how many of those have a verdict
    is_unfolded: bool


def rows_of(listing: Listing, lines: Array, unfolded: int | None) -> list[Row]:
    view, marks, reviewed = listing.scope.view, listing.marks, listing.scope.reviewed
    shown, firsts = marks.outcomes[lines], marks.firsts
    where = when = [""] * len(lines)
    if view.dataset.has_stays:
        stays = anchors(view, shown.unit)
        where, when = where_texts(view, shown.unit, stays), when_texts(view, shown.unit, stays, year=False)
    who, scores = agent_names(view.dataset, view.units.agent[shown.unit]), view.ranking.scores[shown.unit]
    mark = np.searchsorted(firsts, lines, "right") - 1
    repeats = np.where(firsts[mark] == lines, marks.sizes[mark], 0)
    has_verdict = np.isin(marks.outcomes.unit, [unit for unit, review in reviewed.items() if review.verdict])
    is_unfolded = np.isin(shown.unit, marks.repeats(unfolded))
    return [
        Row(
            unit=unit,
            kind=int(shown.kind[i]),
            outcome=KINDS[shown.kind[i]],
            rank=f"{int(shown.rank[i]):,}",
            score=score_text(view.as_in_file(scores[i])),
            who=who[i],
            where=where[i],
            when=when[i],
            review=reviewed.get(unit),
            repeats=int(repeats[i]),
            judged=int(has_verdict[lines[i] : lines[i] + repeats[i]].sum()),
            is_unfolded=bool(is_unfolded[i]),
        )
        for i, unit in enumerate(shown.unit.tolist())
    ]


def total_text(listing: Listing) -> str:
    """Such as "412 staypoints in 230 rows"."""
    units, rows = len(listing.marks.mark), len(listing.marks.firsts)
    total = counted(units, listing.scope.view.level)
    return total if units == rows else f"{total} in {counted(rows, 'row')}"
