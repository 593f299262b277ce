"""The list beside the map: the marks that pass the filters, as lines to step through."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.explanation.filters import Agent, Filter, Outcome, Reviewed, Scope, apply
from numosim_eval.explanation.marks import marks_of
from numosim_eval.explanation.outcomes import Outcomes


class Listing:
    def __init__(self, scope: Scope, filters: Sequence[Filter]) -> None:
        self.scope, self.filters = scope, filters
        # Reviews only hide lines. If they reordered them too, each verdict would move the reader's place in the list.
        self._order = marks_of(scope.view, apply(self._without(Reviewed), scope))
        self._shown = np.ones(len(self._order.mark), bool)
        for each in filters:
            if isinstance(each, Reviewed):
                self._shown &= each.keeps(scope, self._order.outcomes)
        self.marks = self._order[self._shown]

    def _without(self, kind: type[Filter]) -> list[Filter]:
        return [each for each in self.filters if not isinstance(each, kind)]

    @cached_property
    def applied(self) -> list[Filter]:
        return [each for each in self.filters if not each.why_not(self.scope)]

    @cached_property
    def outcomes(self) -> Outcomes:
        """In rank order."""
        return apply(self.filters, self.scope)

    @property
    def counts(self) -> list[int]:
        """For each outcome, the units that choosing it would list."""
        return apply(self._without(Outcome), self.scope).counts

    @property
    def agents_others(self) -> int:
        """If the list is one agent's: how many of its alerts and misses the other filters hide."""
        chosen = [each for each in self.applied if isinstance(each, Agent)]
        return len(apply(chosen, self.scope)) - len(self.marks.mark) if chosen else 0

    def repeats(self, unit: int) -> Array:
        """The units that share its mark, even if a review hides them."""
        return self._order.repeats(unit)

    def place_of(self, unit: int | None) -> int:
        """Its position in `marks`, or where it stood until a review hid it; 0 if it was never there."""
        return int(np.count_nonzero(self._shown[: self._order.position(unit) or 0]))

    def lines(self, unfolded: int | None) -> Array:
        """Positions in `marks`: the first of each mark, and every repeat of the unit that is unfolded."""
        is_line = np.zeros(len(self.marks.mark), bool)
        is_line[self.marks.firsts] = True
        if (position := self._order.position(unfolded)) is not None:
            is_line |= self.marks.mark == self._order.mark[position]
        return np.flatnonzero(is_line)

    def step(self, unit: int | None, by: int, unfolded: int | None) -> int | None:
        """The unit on the line after (1) or before (-1) this one, which a review may have hidden; None at the end."""
        lines = np.flatnonzero(self._shown)[self.lines(unfolded)]
        if (here := self._order.position(unit)) is not None:
            lines = lines[lines > here] if by > 0 else lines[lines < here][::-1]
        elif by < 0:
            return None
        return int(self._order.outcomes.unit[lines[0]]) if len(lines) else None
