"""Filters, and the list that they leave."""

import json
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numosim_eval.explanation.breakdown import breakdown_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.filters import (
    PINNED,
    UNSEEN,
    Agent,
    Dates,
    Hours,
    InGroups,
    Outcome,
    OutcomeUnder,
    Reviewed,
    Scope,
    apply,
    parse_filters,
)
from numosim_eval.explanation.listing import Listing
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED, outcomes_of
from numosim_eval.figures.errors import breakdown_sheet
from numosim_eval.model.keys import key_of_unit
from numosim_eval.project.contents import Review


@pytest.fixture(scope="module")
def pair(stays, views_of):
    other = stays["score"] + np.random.default_rng(1).normal(size=len(stays))
    return views_of(settings={"top": 3000}, a=stays["score"], b=other)


@given(st.text(st.characters(exclude_characters="\0"), min_size=1))
def test_a_filter_survives_being_text(text):
    filters = [
        Outcome((CAUGHT, MISSED)),
        InGroups(text, (text, "b"), 900),
        Dates(date(2024, 1, 1), date(2024, 1, 2)),
        Hours(22, 5),
        Agent(text),
        Reviewed((UNSEEN,)),
        OutcomeUnder(FALSE_POSITIVE, False, 3),
    ]
    assert parse_filters(map(str, filters)) == filters


def test_text_that_is_no_filter_is_passed_over():
    texts = [
        "",
        "outcome",
        "outcome|x",
        "hours|1",
        "hours|3|99",
        "dates|x|y",
        "group|Hour|",
        "under|is|caught",
        '"\n\0',
    ]
    assert parse_filters([*texts, "agent|1", "agent|2"]) == [Agent("2")]


def test_filters_combine(stays, pair):
    outcomes = outcomes_of(pair[0])
    listed = stays.loc[outcomes.unit]
    start = listed["start_datetime"].dt
    wanted = (outcomes.kind == FALSE_POSITIVE) & ~start.hour.between(9, 17) & (start.day_of_week < 2)
    wanted &= start.date.between(date(2024, 2, 5), date(2024, 2, 12))
    texts = ["outcome|false positive", "hours|18|9", "group|Weekday||Monday|Tuesday", "dates|2024-02-05|2024-02-12"]
    listing = Listing(Scope(pair[0]), parse_filters(texts))
    assert listing.outcomes.unit.tolist() == listed.index[wanted].tolist() != []
    assert listing.counts[FALSE_POSITIVE] == len(listing.marks.mark) == wanted.sum()


@pytest.mark.parametrize("level", ["staypoint", "trip", "day", "agent"])
def test_every_count_that_is_a_link_opens_that_many(pair, level):
    view, links = pair[0].at(level=level), 0
    for name in factor_names(view.units):
        for row in breakdown_sheet(breakdown_of(view, factor_of(view.units, name)), name).rows:
            for cell in (cell for cell in row if cell.action):
                link, links = json.loads(cell.action), links + 1
                filters = [Outcome(tuple(link["kinds"])), InGroups.of(view, name, [link["group"]])]
                assert f"{len(apply(parse_filters(map(str, filters)), Scope(view))):,}" == cell.text
    assert links > 50


def test_a_filter_that_means_nothing_at_a_level_says_so_and_keeps_everything(pair):
    view = pair[0]
    trips, agents = view.at(level="trip"), Scope(view.at(level="agent"))
    region, home = InGroups.of(view, "Region", [3]), InGroups.of(trips, "Home region", [3])
    filters = [region, home, Hours(1, 2), Dates(date.min, date.min), Agent("x"), OutcomeUnder(CAUGHT, True, 99)]
    assert all(each.why_not(agents) for each in filters)
    assert not home.why_not(Scope(trips))
    assert len(apply(filters, agents)) == len(outcomes_of(agents.view))


def test_false_positives_new_since_another_detector(pair):
    new, old = (set(each.unit[each.kind == FALSE_POSITIVE]) for each in map(outcomes_of, pair))
    filters = [Outcome((FALSE_POSITIVE,)), OutcomeUnder(FALSE_POSITIVE, False, pair[1].detector.id)]
    scope = Scope(pair[0], [pair[1].detector])
    assert set(apply(filters, scope).unit) == new - old != set()
    assert filters[1].label(scope) == "Not a false positive of b"


def test_reviews_follow_their_units_to_another_detector(pair):
    first, second = np.intersect1d(*(outcomes_of(view).unit for view in pair))[:2]
    reviews = {key_of_unit(pair[0].units, first): Review("harmless"), key_of_unit(pair[0].units, second): Review(pin=1)}
    scope = Scope(pair[1], reviews=reviews)
    assert set(outcomes_of(pair[1]).unit) - set(apply([Reviewed((UNSEEN,))], scope).unit) == {first}
    assert set(apply([Reviewed(("harmless", PINNED))], scope).unit) == {first, second}


def test_next_goes_on_from_a_case_that_its_verdict_has_hidden(pair):
    view = pair[0]
    whole = Listing(Scope(view), [])
    mark = np.flatnonzero(whole.marks.sizes > 2)[1]
    first = whole.marks.firsts[mark]
    before, case, repeat = whole.marks.outcomes.unit[[whole.marks.firsts[mark - 1], first, first + 1]]
    assert whole.step(case, 1, None) == whole.marks.outcomes.unit[whole.marks.firsts[mark + 1]]
    assert whole.step(case, 1, case) == repeat

    unseen = Listing(Scope(view, reviews={key_of_unit(view.units, case): Review("harmless")}), [Reviewed((UNSEEN,))])
    assert (unseen.step(case, -1, None), unseen.step(case, 1, None)) == (before, repeat)
