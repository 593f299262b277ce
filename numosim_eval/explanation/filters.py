"""Which alerts and misses to list. A filter is plain data, with a text form for URLs; several must all hold.

To add a kind of filter, subclass `Filter` and name it in `_BY_NAME`. What it needs beside the view goes in `Scope`.
"""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.factors import Factor, factor_names
from numosim_eval.explanation.outcomes import KINDS, PLURALS, Outcomes, outcomes_of
from numosim_eval.explanation.own_columns import factor_for, factors_for
from numosim_eval.explanation.reviews import Review, Reviews, reviews_among
from numosim_eval.explanation.words import date_text
from numosim_eval.model.clock import DAY, HOUR
from numosim_eval.model.detector import Detector
from numosim_eval.model.keys import agent_named

UNSEEN, SEEN, PINNED = "not reviewed", "reviewed", "pinned"


class DoesNotApplyError(Exception):
    """Why a filter means nothing under this view. It is then shown, but not obeyed."""


@dataclass(frozen=True, eq=False)
class Scope:
    """All that a filter may look at."""

    view: View
    detectors: Sequence[Detector] = ()
    reviews: Reviews = field(default_factory=dict)

    @cached_property
    def reviewed(self) -> dict[int, Review]:
        """By unit, at the view's level."""
        return reviews_among(self.view.units, self.reviews)


class Filter(ABC):
    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def read(cls, parts: list[str]) -> Self:
        """The reverse of `parts`. Raises ValueError."""

    @abstractmethod
    def parts(self) -> Sequence[object]: ...

    @abstractmethod
    def label(self, scope: Scope) -> str: ...

    @abstractmethod
    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        """A mask of the outcomes. Raises DoesNotApplyError."""

    @property
    def subject(self) -> tuple[object, ...]:
        """A filter replaces another with the same subject."""
        return (self.name,)

    def why_not(self, scope: Scope) -> str:
        try:
            self.keeps(scope, outcomes_of(scope.view)[:0])
        except DoesNotApplyError as reason:
            return str(reason)
        return ""

    def __str__(self) -> str:
        """Such as "group|Weekday|Saturday|Sunday"."""
        text = io.StringIO()
        csv.writer(text, delimiter="|").writerow([self.name, *self.parts()])
        return text.getvalue().removesuffix("\r\n")


@dataclass(frozen=True)
class Outcome(Filter):
    name = "outcome"
    kinds: tuple[int, ...]

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        return cls(tuple(sorted({KINDS.index(part) for part in parts})))

    def parts(self) -> Sequence[object]:
        return [KINDS[kind] for kind in self.kinds]

    def label(self, scope: Scope) -> str:
        return " or ".join(PLURALS[kind] for kind in self.kinds).capitalize()

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        return np.isin(outcomes.kind, self.kinds)


@dataclass(frozen=True)
class InGroups(Filter):
    """Some groups of a factor. Each level has hexagons of its own size, so a region also keeps its width."""

    name = "group"
    factor: str
    labels: tuple[str, ...]
    metres: int = 0

    @classmethod
    def of(cls, view: View, name: str, groups: Iterable[int]) -> Self:
        factor = factor_for(view, name)
        return cls(name, tuple(factor.labels[group] for group in groups), _metres(factor))

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        factor, metres, first, *more = parts
        return cls(factor, (first, *more), int(metres or 0))

    def parts(self) -> Sequence[object]:
        return [self.factor, self.metres or "", *self.labels]

    @property
    def subject(self) -> tuple[object, ...]:
        return self.name, self.factor

    def label(self, scope: Scope) -> str:
        return f"{self.factor}: {' or '.join(self.labels)}"

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        view = scope.view
        if self.factor not in factors_for(view):
            raise DoesNotApplyError(f"{view.level}s are not grouped this way")
        factor = factor_for(view, self.factor)
        if _metres(factor) != self.metres:
            raise DoesNotApplyError(f"these {view.level}s' regions have other borders")
        groups = [group for group, label in enumerate(factor.labels) if label in self.labels]
        if not groups:
            raise DoesNotApplyError(f"{view.level}s have no such group")
        return np.isin(factor.group[outcomes.unit], groups)


def _metres(factor: Factor) -> int:
    return round(factor.grid.width) if factor.grid else 0


@dataclass(frozen=True)
class Dates(Filter):
    """Units that begin on these local dates, both included."""

    name = "dates"
    first: date
    last: date

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        first, last = sorted(map(date.fromisoformat, parts))
        return cls(first, last)

    def parts(self) -> Sequence[object]:
        return [self.first, self.last]

    @property
    def days(self) -> list[int]:
        return [(each - date(1970, 1, 1)).days for each in (self.first, self.last)]

    def label(self, scope: Scope) -> str:
        return " to ".join(dict.fromkeys(map(date_text, self.days)))

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        day, (first, last) = _beginnings(scope.view, outcomes, "Date") // DAY, self.days
        return (first <= day) & (day <= last)


@dataclass(frozen=True)
class Hours(Filter):
    """Units that begin from one o'clock until another. 22 to 5 runs through midnight."""

    name = "hours"
    start: int
    end: int

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        start, end = map(int, parts)
        if not (0 <= start < 24 and 0 <= end <= 24):
            raise ValueError("no such hour")
        return cls(start, end)

    def parts(self) -> Sequence[object]:
        return [self.start, self.end]

    def label(self, scope: Scope) -> str:
        return f"{self.start:02}:00 to {self.end:02}:00"

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        hour = _beginnings(scope.view, outcomes, "Hour") // HOUR
        return (hour - self.start) % 24 < ((self.end - self.start) % 24 or 24)


def _beginnings(view: View, outcomes: Outcomes, factor: str) -> Array:
    """Wall times, at the levels where that factor is offered."""
    if factor not in factor_names(view.units):
        raise DoesNotApplyError(f"{view.level}s have no {factor.lower()}")
    return view.dataset.clock.wall(view.units.time(outcomes.unit))


@dataclass(frozen=True)
class Agent(Filter):
    name = "agent"
    id: str

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        [id] = parts
        return cls(id)

    def parts(self) -> Sequence[object]:
        return [self.id]

    def label(self, scope: Scope) -> str:
        return f"Agent {self.id}"

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        dataset = scope.view.dataset
        if not dataset.has_agents or (agent := agent_named(dataset, self.id)) is None:
            raise DoesNotApplyError("this data has no such agent")
        return scope.view.units.agent[outcomes.unit] == agent


@dataclass(frozen=True)
class Reviewed(Filter):
    """Units in any of some states: UNSEEN (no verdict), SEEN, PINNED or a verdict."""

    name = "review"
    states: tuple[str, ...]

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        return cls(tuple(parts))

    def parts(self) -> Sequence[object]:
        return self.states

    def label(self, scope: Scope) -> str:
        return " or ".join(self.states).capitalize()

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        def matches(review: Review) -> bool:
            states = {review.verdict, SEEN} if review.verdict else {UNSEEN}
            return bool(states & set(self.states)) or (PINNED in self.states and review.pin > 0)

        kept = np.isin(outcomes.unit, [unit for unit, review in scope.reviewed.items() if matches(review)])
        return kept | ~np.isin(outcomes.unit, list(scope.reviewed)) if UNSEEN in self.states else kept


@dataclass(frozen=True)
class OutcomeUnder(Filter):
    """Units that have, or lack, an outcome under another detector."""

    name = "under"
    kind: int
    holds: bool
    detector: int  # its id

    @classmethod
    def read(cls, parts: list[str]) -> Self:
        holds, kind, detector = parts
        return cls(KINDS.index(kind), bool(["not", "is"].index(holds)), int(detector))

    def parts(self) -> Sequence[object]:
        return ["is" if self.holds else "not", KINDS[self.kind], self.detector]

    @property
    def subject(self) -> tuple[object, ...]:
        return self.name, self.kind, self.detector

    def _other(self, scope: Scope) -> Detector | None:
        return next((each for each in scope.detectors if each.id == self.detector), None)

    def label(self, scope: Scope) -> str:
        what, other = ("caught by", "a false positive of", "missed by")[self.kind], self._other(scope)
        return f"{what.capitalize() if self.holds else 'Not ' + what} {other.name if other else 'another detector'}"

    def keeps(self, scope: Scope, outcomes: Outcomes) -> Array:
        if (other := self._other(scope)) is None:
            raise DoesNotApplyError("that detector is gone")
        if other.id == scope.view.detector.id:
            raise DoesNotApplyError("this is its own list")
        if not (peers := scope.view.peers([other])):
            raise DoesNotApplyError(f"that detector is not judged on these {scope.view.level}s")
        theirs = outcomes_of(peers[0])
        return np.isin(outcomes.unit, theirs.unit[theirs.kind == self.kind]) == self.holds


_BY_NAME: dict[str, type[Filter]] = {
    each.name: each for each in (Outcome, InGroups, Dates, Hours, Agent, Reviewed, OutcomeUnder)
}


def parse_filters(texts: Iterable[str]) -> list[Filter]:
    """Text that is no filter is passed over: a URL may hold anything."""
    filters: list[Filter] = []
    for text in texts:
        with suppress(ValueError, KeyError, csv.Error):
            [[name, first, *more]] = csv.reader(io.StringIO(text, newline=""), delimiter="|")
            filters = adding(filters, _BY_NAME[name].read([first, *more]))
    return filters


def adding(filters: Sequence[Filter], new: Filter) -> list[Filter]:
    return list({each.subject: each for each in (*filters, new)}.values())


def apply(filters: Iterable[Filter], scope: Scope, outcomes: Outcomes | None = None) -> Outcomes:
    """The view's alerts and misses, or those given, that pass every filter that applies."""
    outcomes = outcomes_of(scope.view) if outcomes is None else outcomes
    for each in filters:
        with suppress(DoesNotApplyError):
            outcomes = outcomes[each.keeps(scope, outcomes)]
    return outcomes
