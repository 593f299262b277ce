"""Alerts and misses as marks. One agent's repeats of one outcome at one place are one mark, and one row of the list."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, run_starts
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.anchors import anchors, what_an_anchor_is
from numosim_eval.explanation.outcomes import Outcomes


@dataclass(frozen=True, eq=False)
class Marks:
    """Outcomes with each mark's together, and the marks in the order of their best rank.

    Ranks 1, 2, 3, 4 at an agent's salon, another's gym, that salon again and a pier come as ranks 1, 3, 2, 4, with
    `mark` 0, 0, 1, 3, `firsts` 0, 2, 3 and `sizes` 2, 1, 1.
    """

    outcomes: Outcomes
    mark: Array  # of each outcome, ascending

    def __getitem__(self, which: Array) -> "Marks":
        return Marks(self.outcomes[which], self.mark[which])

    @property
    def firsts(self) -> Array:
        return run_starts(self.mark)

    @property
    def sizes(self) -> Array:
        return np.diff(self.firsts, append=len(self.mark))

    def position(self, unit: int | None) -> int | None:
        return next(iter(np.flatnonzero(self.outcomes.unit == unit).tolist()), None) if unit is not None else None

    def repeats(self, unit: int | None) -> Array:
        """The units that share its mark, itself among them; none if it is not listed."""
        position = self.position(unit)
        return self.outcomes.unit[:0] if position is None else self.outcomes.unit[self.mark == self.mark[position]]


def marks_of(view: View, outcomes: Outcomes) -> Marks:
    places, alone = view.dataset.context.places(), np.arange(len(outcomes))
    if places is None or view.level == "agent" or not len(outcomes):
        return Marks(outcomes, alone)
    place = places.of_stay[anchors(view, outcomes.unit)]
    key = (view.units.agent[outcomes.unit].astype(np.int64) << 33) + (place.astype(np.int64) << 2) + outcomes.kind
    _, first, which = np.unique(np.where(place < 0, -1 - alone, key), return_index=True, return_inverse=True)
    order = np.argsort(first[which], kind="stable")
    return Marks(outcomes[order], first[which][order])


def what_a_mark_is(view: View) -> str:
    """Empty where it goes without saying."""
    if view.level == "staypoint":
        return ""
    if view.level == "point":
        return "A point is drawn at the staypoint that holds it, or at an end of its trip."
    drawn = f"Each {view.level} is drawn at its {what_an_anchor_is(view, anomalous=False)}"
    return f"{drawn}, an anomalous one if any." if view.dataset.has_stay_labels else f"{drawn}."
