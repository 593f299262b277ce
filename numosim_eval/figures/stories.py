"""Single people, told in plain words: the pinned cases, or with none a clear one of each kind."""

from dataclasses import dataclass, replace

import numpy as np

from numosim_eval.evaluation.alerts import tie_at_cut_off
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.anchors import anchors
from numosim_eval.explanation.case import Case, case_of, unit_for
from numosim_eval.explanation.facts import anomaly_fact, facts_of
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED, has_stay_scores, outcomes_of
from numosim_eval.explanation.reviews import Reviews
from numosim_eval.model.keys import UnitKey, unit_with_key
from numosim_eval.model.units import units_of

HEADINGS = {CAUGHT: "Caught", MISSED: "Missed", FALSE_POSITIVE: "False alarm", None: "Not on the list"}
CANDIDATES = 8  # of each kind, among which the clearest is told


@dataclass(frozen=True)
class Story:
    case: Case
    kind: int | None
    heading: str
    standing: str  # where the person is on the list, and what the labels say
    visit: str  # where and when
    facts: list[str]
    note: str  # the presenter's


def stories_of(view: View, reviews: Reviews) -> list[Story]:
    """`view` is at the dataset's coarsest level. A pin at any level tells of its agent."""
    pinned: dict[tuple[int, int | None], tuple[Case, list[str]]] = {}  # pins that lead to one visit are one story
    for _, key in sorted((review.pin, key) for key, review in reviews.items() if review.pin):
        if case := _pinned_case(view, key):
            pinned.setdefault((case.unit, case.stay), (case, []))[1].append(reviews[key].note)
    if pinned:
        return [_story(case, "\n".join(filter(None, notes)), True) for case, notes in pinned.values()]
    clear = (_clear_case(view, kind) for kind in (CAUGHT, MISSED, FALSE_POSITIVE))
    return [_story(case, "", False) for case in clear if case]


def _pinned_case(view: View, key: UnitKey) -> Case | None:
    """Its agent, at the visit that was pinned. None if that is not among the units being judged."""
    person = unit_for(view, key)
    if person is None or not view.sample.holds(np.array([person]))[0]:
        return None
    case = case_of(view, person)
    if key.level == view.level or case.weeks is None or case.stay is None:
        return case
    finer = None if view.scores.why_not(key.level) else view.at(level=key.level)
    if finer is None and key.level not in view.dataset.levels:  # another file's GPS fix
        return None
    units = finer.units if finer else units_of(view.dataset, key.level)
    if (unit := unit_with_key(units, key)) is None or (
        view.kept and not view.kept.holds(finer.scores.units_at(key.level) if finer else units)[unit]
    ):
        return None
    rows, _ = units.rows(np.array([unit]))
    stay = int(anchors(finer, np.array([unit]))[0] if finer else rows[view.rows.anomalous[rows].argmax()])
    return replace(case, stay=stay, weeks=replace(case.weeks, chosen=case.weeks.chosen + stay - case.stay))


def _clear_case(view: View, kind: int) -> Case | None:
    """Not one that a lot decided, nor one caught for a normal visit; then the one with the oddest fact."""

    def clarity(case: Case) -> tuple[bool, bool, float]:
        facts = facts_of(case)
        is_by_luck = kind == CAUGHT and any(fact.topic == "score" for fact in facts)
        return not _is_by_lot(case), not is_by_luck, min(max((fact.oddness for fact in facts), default=0), 2)

    outcomes = outcomes_of(view)
    cases = [case_of(view, unit) for unit in outcomes.unit[outcomes.kind == kind][:CANDIDATES].tolist()]
    return max(cases, key=clarity, default=None)


def _is_by_lot(case: Case) -> bool:
    view = case.view
    return bool(tie_at_cut_off(view.ranking, view.sample, view.budget)) and case.score == view.cut_off


def _story(case: Case, note: str, is_pinned: bool) -> Story:
    # With scores for whole people or days, nothing says which visit raised a false alarm.
    has_visit = case.weeks is not None and (is_pinned or case.is_anomalous or has_stay_scores(case.view))
    visit = ", ".join(filter(None, [case.where, case.when])) if has_visit else ""
    facts = _telling(case) if has_visit else []
    return Story(case, case.kind, HEADINGS[case.kind], _standing(case), visit, facts, note)


def _standing(case: Case) -> str:
    view, outcomes = case.view, outcomes_of(case.view)
    who = case.title.replace("Agent", "Person", 1) if view.dataset.has_agents else case.title
    truth = "did behave unusually" if case.is_anomalous else "is labelled normal"
    is_listed = case.kind in (CAUGHT, FALSE_POSITIVE)
    if np.isnan(case.score):
        place = "has no score"
    elif _is_by_lot(case):
        place = f"shares the last score on the list, {'won' if is_listed else 'lost'} the draw for a place"
    elif case.kind is None:
        place = f"is below the top {view.budget:,}"
    else:
        scores, rank = view.ranking.scores, int(outcomes.rank[outcomes.unit == case.unit][0])
        is_joint = view.sample.holds(np.flatnonzero(scores == scores[case.unit])).sum() > 1
        number = f"{'joint ' if is_joint else ''}number {rank:,}"
        place = f"is {number} on the list" if is_listed else f"comes {number}, below the top {view.budget:,},"
    return f"{who} {place} {'and' if is_listed == case.is_anomalous else 'but'} {truth}."


def _telling(case: Case) -> list[str]:
    """What was odd about the visit. For a true anomaly, that includes what the anomaly was."""
    assert case.weeks
    facts, is_the_anomaly = facts_of(case), bool(case.weeks.anomalous[case.weeks.chosen])
    first = anomaly_fact(case) if is_the_anomaly else None
    oddest = [fact for fact in facts if fact.is_odd][:2]
    told = [f"{fact.words}." for fact in dict.fromkeys([*oddest, first]) if fact]
    if not told and case.weeks.training:
        told = ["Its place, hour and length are much like this person's routine."]
    if case.is_anomalous and not is_the_anomaly:
        told.append("This visit was not part of the unusual behaviour.")
    elif case.kind == CAUGHT and any(fact.topic == "score" for fact in facts):
        told.append("It was another, normal visit that put this person on the list.")
    return told
