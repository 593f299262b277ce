"""One unit, with its agent's weeks and the staypoint that stands for it; and the ways to find one."""

import re
from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.anchors import anchors, local_times, origins, what_an_anchor_is, when_texts, where_texts
from numosim_eval.explanation.outcomes import KINDS, has_stay_scores, outcomes_of
from numosim_eval.explanation.routine import routine_of, stays_of
from numosim_eval.explanation.words import agent_names, moment_text, place_names, time_text
from numosim_eval.memo import memo
from numosim_eval.model.clock import DAY
from numosim_eval.model.dataset import Context, Dataset, Stays
from numosim_eval.model.keys import UnitKey, agent_named, key_of_unit, unit_with_key
from numosim_eval.reading.values import by_value


@dataclass(frozen=True, eq=False)
class Weeks:
    """An agent's staypoints, and which of its test staypoints is the case's anchor."""

    test: Stays
    anomalous: Array
    scores: Array | None
    chosen: int
    training: Stays | None
    truth: Stays | None  # only for a true anomaly
    home: int


@dataclass(frozen=True, eq=False)
class Case:
    view: View
    unit: int
    stay: int | None  # its anchor; None if the dataset has no staypoints
    weeks: Weeks | None

    @property
    def key(self) -> UnitKey:
        return key_of_unit(self.view.units, self.unit)

    @property
    def agent(self) -> int:
        return int(self.view.units.agent[self.unit])

    @property
    def title(self) -> str:
        return agent_names(self.view.dataset, np.array([self.agent]))[0]

    @property
    def is_anomalous(self) -> bool:
        return bool(self.view.units.anomalous[self.unit])

    @property
    def score(self) -> float:
        """In the file's own direction."""
        return float(self.view.as_in_file(self.view.ranking.scores[self.unit]))

    @property
    def kind(self) -> int | None:
        """None if it is neither an alert nor a miss."""
        outcomes = outcomes_of(self.view)
        return next(iter(outcomes.kind[outcomes.unit == self.unit].tolist()), None)

    @property
    def outcome(self) -> str:
        if (kind := self.kind) is not None:
            return KINDS[kind]
        return "normal, no alert" if self.view.sample.holds(np.array([self.unit]))[0] else "not in this subset"

    @property
    def _as_arrays(self) -> tuple[View, Array, Array]:
        return self.view, np.array([self.unit]), np.array([self.stay])

    @property
    def day(self) -> int:
        """The local day that the case shows, as days since 1970."""
        return int(local_times(*self._as_arrays)[0] // DAY)

    @property
    def where(self) -> str:
        """Its anchor's place, or a trip's two ends."""
        return "" if self.stay is None else where_texts(*self._as_arrays)[0]

    @property
    def when(self) -> str:
        return "" if self.stay is None else when_texts(*self._as_arrays)[0]

    @property
    def origin(self) -> int | None:
        """If it is on the move: which of `weeks.test` it left."""
        left = int(origins(self.view, np.array([self.unit]))[0])
        return None if left < 0 or self.weeks is None or self.stay is None else left - self.stay + self.weeks.chosen

    @property
    def description(self) -> str:
        """The unit itself."""
        if self.weeks is None or self.view.level == "agent":
            return ""
        if self.view.level == "day":
            return self.when
        if self.view.level == "trip" and self.origin is not None:
            arrival = self.view.dataset.clock.wall(self.weeks.test.start[self.origin + 1])
            arrived = time_text(arrival) if arrival // DAY == self.day else moment_text(arrival, year=False)
            if self.weeks.test.end[self.origin] == self.weeks.test.start[self.origin]:  # no end, so no departure
                return " · ".join(filter(None, [self.where, f"{self.when} to {arrived}"]))
            times = f"{self.when}, arrived {arrived}"
            return f"{self.where} · left {times}" if self.where else f"Left {times}"
        return " · ".join(filter(None, [self.where, self.when]))

    @property
    def anchor_description(self) -> str:
        """The staypoint that the facts are about, if that is not the unit itself."""
        if self.weeks is None or (self.view.level in ("point", "staypoint") and self.origin is None):
            return ""
        dataset, weeks = self.view.dataset, self.weeks
        which = what_an_anchor_is(self.view, anomalous=bool(weeks.anomalous[weeks.chosen]))
        if self.origin is not None:
            which = "origin" if self.origin == weeks.chosen else "destination"
        places = dataset.context.places()
        words = place_names(places, weeks.test.place[[weeks.chosen]]) if places else []
        if self.view.level == "agent" or not words:
            words.append(moment_text(dataset.clock.wall(weeks.test.start[weeks.chosen])))
        return f"Its {which}: {' · '.join(words)}"

    def on_the_day(self, stays: Stays) -> Array:
        """Which of some staypoints overlap the case's day."""
        wall, day = self.view.dataset.clock.wall, self.day
        return (wall(stays.start) // DAY <= day) & (wall(np.maximum(stays.end - 1, stays.start)) // DAY >= day)


def case_of(view: View, unit: int) -> Case:
    dataset = view.dataset
    if not dataset.has_stays:
        return Case(view, unit, None, None)
    agent, stay = int(view.units.agent[unit]), int(anchors(view, np.array([unit]))[0])
    rows = slice(*dataset.rows_by_agent().bounds[agent : agent + 2])
    routine = routine_of(dataset)
    truth = dataset.context.truth() if view.units.anomalous[unit] else None
    training, would_be = (stays.of_agent(agent) if stays else None for stays in (routine and routine.training, truth))
    weeks = Weeks(
        test=stays_of(dataset).of_agent(agent),
        anomalous=view.rows.anomalous[rows] & dataset.has_stay_labels,
        scores=view.scores_at("staypoint")[rows] if has_stay_scores(view) else None,
        chosen=int(stay - rows.start),
        training=training if training and len(training.start) else None,
        truth=would_be if would_be and len(would_be.start) else None,
        home=int(routine.homes()[agent]) if routine else -1,
    )
    return Case(view, unit, stay, weeks)


def unit_of(view: View, agent: int, stay: int | None = None) -> int | None:
    """The agent's top-scored unit at this level, among those that hold the staypoint if any does."""
    units, _ = view.units.by_agent().expand(np.array([agent]))
    rows, owner = view.units.rows(units)
    units = units[owner[rows == stay]] if (rows == stay).any() else units
    return int(units[np.argsort(-view.ranking.scores[units], kind="stable")[0]]) if len(units) else None


def unit_for(view: View, key: UnitKey | None) -> int | None:
    """The unit with this key. A key of another level leads, through its anchor, to the nearest unit at this one."""
    if key is None or (agent := agent_named(view.dataset, key.agent)) is None:
        return None
    if key.level == view.level:
        return unit_with_key(view.units, key)
    stay = None
    if view.dataset.has_stays and not view.scores.why_not(key.level):
        other = view.at(level=key.level)
        if (unit := unit_with_key(other.units, key)) is not None:
            stay = int(anchors(other, np.array([unit]))[0])
    return unit_of(view, agent, stay)


def agent_searched(dataset: Dataset, text: str) -> int | None:
    """From an id, or from words such as "Agent 31" and "person #31"."""
    bare = re.sub(r"^(agent|person)?\s*#?\s*", "", text.strip(), flags=re.IGNORECASE)
    found = (agent_named(dataset, name) for name in (text, text.strip(), bare, str(by_value(bare))))
    return next((agent for agent in found if agent is not None), None)


def missing_from(case: Case) -> list[str]:
    """Which parts of a dataset would add to this case. The map says for itself what it lacks."""
    dataset, weeks = case.view.dataset, case.weeks
    if weeks is None:
        return ["A dataset of staypoints would add this agent's weeks."]
    notes = []
    if dataset.context.training() is None:
        notes.append(_why_no_training(dataset.context) or "Training stays would add this agent's routine.")
    elif weeks.training is None:
        notes.append("This agent has no training weeks.")
    if weeks.anomalous[weeks.chosen] and dataset.context.truth() is None:
        notes.append("Uninjected test stays would add what it would have done.")
    return notes


@memo()
def _why_no_training(context: Context) -> str:
    return context.why_no_training()
