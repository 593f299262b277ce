"""One unit, explained: its agent's weeks, and plain facts about the staypoint that stands for it."""

from dataclasses import dataclass

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.geography import geography_of
from numosim_eval.explanation.marks import place_names
from numosim_eval.explanation.outcomes import KINDS, anchors, has_stay_scores, outcomes_of
from numosim_eval.explanation.routine import HOME, routine_of, stays_of
from numosim_eval.model.clock import DAY, HOUR, MINUTE
from numosim_eval.model.dataset import PARTS, Places, Stays

FEWEST_VISITS = 3  # for a place, an hour or a duration to count as usual


@dataclass(frozen=True, eq=False)
class Weeks:
    """An agent's staypoints, and which of its test staypoints the case is about."""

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
    stay: int | None
    weeks: Weeks | None

    @property
    def agent(self) -> int:
        return int(self.view.units.agent[self.unit])

    @property
    def title(self) -> str:
        name = self.view.dataset.ids[self.agent]
        return f"Agent {name}" if self.view.dataset.has_agents else f"Row {name + 1}"

    @property
    def outcome(self) -> str:
        outcomes = outcomes_of(self.view)
        if len(listed := outcomes.kind[outcomes.unit == self.unit]):
            return KINDS[listed[0]]
        return "normal, no alert" if self.view.sample.holds(np.array([self.unit]))[0] else "not in this subset"

    @property
    def where(self) -> str:
        if self.stay is None:
            return ""
        dataset, places = self.view.dataset, self.view.dataset.context.places()
        when = f"{dataset.clock.datetime(dataset.start[self.stay]):%a %d %b %Y, %H:%M}"
        return f"{place_names(places, places.of_stay[[self.stay]])[0]} · {when}" if places else when

    def on_the_day(self, stays: Stays) -> Array:
        """Which of some staypoints overlap the local day on which the chosen one starts."""
        clock = self.view.dataset.clock
        day = clock.wall(self.view.dataset.start[self.stay]) // DAY
        return (clock.wall(stays.start) // DAY <= day) & (
            clock.wall(np.maximum(stays.end - 1, stays.start)) // DAY >= day
        )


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
        anomalous=view.rows.anomalous[rows],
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


def rank_of(view: View, unit: int) -> int | None:
    """1 + the units that score higher; None if it has no score or is outside the sample."""
    scores = view.ranking.scores
    if np.isnan(scores[unit]) or not view.sample.holds(np.array([unit]))[0]:
        return None
    higher = scores > scores[unit]
    return 1 + int(np.count_nonzero(higher if view.sample.is_everything else higher & view.sample.mask()))


def facts_of(case: Case) -> list[str]:
    if case.weeks is None:
        return []
    weeks, dataset = case.weeks, case.view.dataset
    test, training, places = weeks.test, weeks.training, dataset.context.places()
    start, end, place = (int(values[weeks.chosen]) for values in (test.start, test.end, test.place))
    arrived, stayed = f"Arrived {_time_of_day(dataset.clock.wall(start))}", f"Stayed {_span(end - start)}"
    facts = _place_facts(weeks, places) if places and place >= 0 else []
    if training and places:
        here = (training.place == place) & (place >= 0)
        outings = (training.place != weeks.home) & (places.activity[training.place] != HOME)
        usual, words = (here, "usually") if here.sum() >= FEWEST_VISITS else (outings, "other outings usually")
        if usual.sum() >= FEWEST_VISITS:
            early, late = _usual_hours(dataset.clock.wall(training.start[usual]))
            short, long = np.quantile((training.end - training.start)[usual], [0.1, 0.9])
            arrived += f", {words} {_time_of_day(early)} to {_time_of_day(late)}"
            stayed += f", {words} {_span(short)} to {_span(long)}"
    facts += [arrived, stayed] if end > start else [arrived]
    if _scored_for_another_reason(case, weeks):
        facts.append(f"The {case.view.level}'s highest score comes from a normal staypoint, not from this one")
    if weeks.truth and places and weeks.anomalous[weeks.chosen]:
        middle = (start + end) // 2
        there = weeks.truth.place[(weeks.truth.start <= middle) & (middle < weeks.truth.end)]
        where = f"at {place_names(places, there)[0]}" if len(there) else "travelling"
        if not len(there) or there[0] != place:
            facts.append(f"Without the anomaly, would have been {where} at {_time_of_day(dataset.clock.wall(middle))}")
    return facts


def _scored_for_another_reason(case: Case, weeks: Weeks) -> bool:
    if weeks.scores is None or case.view.scores.units.level != "staypoint":
        return False
    rows, _ = case.view.units.rows(np.array([case.unit]))
    return bool(np.fmax.reduce(case.view.scores_at("staypoint")[rows]) > weeks.scores[weeks.chosen])


def _place_facts(weeks: Weeks, places: Places) -> list[str]:
    test, training = weeks.test, weeks.training
    place = test.place[weeks.chosen]
    in_test = _times(int((test.place == place).sum()))
    if training is None:
        return [f"Visited {in_test} in the test weeks"]
    visits = int((training.place == place).sum())
    if visits:
        facts = [f"Visited {_times(visits)} in the training weeks and {in_test} in the test weeks"]
    elif place in test.place[: weeks.chosen]:
        facts = [f"Never visited in the training weeks, but {in_test} in the test weeks"]
    else:
        facts = [f"First visit in {_weeks(test.start[weeks.chosen] - training.start[0])} of records"]
    if geography := geography_of(places):
        known, counts = np.unique(training.place, return_counts=True)
        usual = known[counts >= FEWEST_VISITS]
        to_usual = np.fmin.reduce(np.abs(geography.position[usual] - geography.position[place]), initial=np.nan)
        to_home = abs(geography.position[weeks.home] - geography.position[place])
        distances = {"any usual place": to_usual, "home": to_home}
        words = [f"{metres / 1000:,.1f} km from {what}" for what, metres in distances.items() if metres >= 50]
        facts += [", ".join(words)] if words else []
    return facts


def missing_from(case: Case) -> list[str]:
    """Which files would add to this case."""
    context, weeks = case.view.dataset.context, case.weeks
    if weeks is None:
        return ["A dataset of staypoints would add this agent's weeks."]
    wanted = {
        "places": not context.has_coordinates,
        "training": context.training() is None,
        "uninjected": case.view.units.anomalous[case.unit] and context.truth() is None,
    }
    notes = [f"{release.FILES[role]} would add {PARTS[role]}." for role, lacking in wanted.items() if lacking]
    return notes + ["This agent has no training weeks."] * (weeks.training is None and not wanted["training"])


def _usual_hours(wall: Array) -> tuple[float, float]:
    """The middle 80% of some times of day, on a clock face cut at their widest gap."""
    times = np.sort(wall % DAY)
    first = np.roll(times, -1)[np.argmax(np.diff(times, append=times[0] + DAY))]
    early, late = first + np.quantile((times - first) % DAY, [0.1, 0.9])
    return early, late


def _time_of_day(wall: float) -> str:
    return f"{int(wall % DAY // HOUR):02}:{int(wall % HOUR // MINUTE):02}"


def _span(duration: float) -> str:
    hours, minutes = divmod(round(duration / MINUTE), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _weeks(duration: int) -> str:
    return f"{duration // (7 * DAY)} weeks" if duration >= 14 * DAY else f"{duration / DAY:.0f} days"
