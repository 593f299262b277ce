"""A test set holds for every detector and level, whichever level it was chosen at."""

import numpy as np
import oracle
import pandas as pd
import pytest
from oracle import KEYS, expected, numbers

from numosim_eval import InputError, Project, evaluate

LEVELS = ("staypoint", "trip", "day", "agent")
STAYS = oracle.city(3, agents=24)
SCORES = STAYS[[*KEYS, "score"]]
MIDDLE = STAYS.start_datetime.median()
EARLY = SCORES[SCORES.start_datetime < MIDDLE]


@pytest.mark.parametrize("pool", ["max", "mean", "top3"])
def test_scores_cut_to_a_test_set_tie_with_the_same_scores_whole(pool):
    results = evaluate({"cut": EARLY, "whole": SCORES}, STAYS, unscored="drop", pool=pool)
    right = [expected(oracle.units(STAYS, level, pool, lambda stay: stay.start_datetime < MIDDLE)) for level in LEVELS]
    assert list(map(numbers, results)) == right * 2
    assert {result.test_set for result in results} == {"cut"}


def test_a_list_of_agents_keeps_all_their_units():
    results = evaluate(SCORES, STAYS, test_set=pd.DataFrame({"agent_id": range(0, 24, 2)}))
    assert list(map(numbers, results)) == [
        expected(oracle.units(STAYS[STAYS.agent_id % 2 == 0], each)) for each in LEVELS
    ]


@pytest.mark.parametrize(
    ("listed", "words"), [({"agent_id": [1, 99]}, "no agent of"), (EARLY, "no times"), ("typo", "neither")]
)
def test_a_test_set_that_does_not_fit_is_refused(listed, words):
    with pytest.raises(InputError, match=words):
        evaluate(SCORES, STAYS, test_set=listed)


@pytest.mark.parametrize(("level", "key"), [("day", "date"), ("trip", "departure")])
def test_days_and_trips_as_a_test_set_keep_their_staypoints(level, key):
    stays = oracle.city(agents=24, tidy=True)
    units = oracle.units(stays, level)
    whole = pd.DataFrame([(unit.agent, unit.time, unit.score) for unit in units], columns=["agent_id", key, "score"])
    files = {"cut": whole[::2], "whole": whole, "stays": stays[[*KEYS, "score"]]}
    for each in (level, "agent"):
        results = evaluate(files, stays, unscored="drop", level=each)
        assert numbers(results[0]) == numbers(results[1]) == numbers(results[2])
    assert numbers(evaluate(files, stays, unscored="drop", level=level)[2]) == expected(units[::2])


def test_fixes_as_a_test_set_give_the_same_numbers_cut_or_whole():
    stays = oracle.city(agents=24, tidy=True)
    times = pd.concat([stays.start_datetime + pd.Timedelta(minutes=1), stays.start_datetime + pd.Timedelta(minutes=2)])
    fixes = pd.DataFrame({"agent_id": np.tile(stays.agent_id, 2), "time": times.array})
    fixes["score"] = np.random.default_rng(0).random(len(fixes))
    results = evaluate({"cut": fixes[::3], "whole": fixes}, stays, unit="point", unscored="drop")
    assert [result.level for result in results[:4]] == ["point", "staypoint", "day", "agent"]
    assert list(map(numbers, results[:4])) == list(map(numbers, results[4:]))


def test_under_everything_a_subset_is_judged_on_its_own_units_and_narrows_nobody():
    project = Project(data=STAYS)
    cut, whole = project.add(EARLY, "cut", unscored="drop"), project.add(SCORES, "whole")
    assert numbers(whole.at("agent").result()) == expected(oracle.units(STAYS, "agent"))
    assert numbers(cut.at("agent").result()) == numbers(whole.at("agent", test_set="cut").result())
    assert "Judged on its own units" in cut.at("agent").result().notes[0]
    assert [len(each.at("agent").view.peers(project.detectors)) for each in (cut, whole)] == [1, 1]
    assert len(whole.at("agent", test_set=cut).view.peers(project.detectors)) == 2


def test_an_alert_list_under_a_test_set_still_ranks_its_unscored_last():
    project, best = Project(data=STAYS), SCORES.score >= SCORES.score.quantile(0.8)
    project.add(EARLY, "cut", unscored="drop")
    result = project.add(SCORES[best], "alerts", unscored="last").at("staypoint", test_set="cut").result()
    blanked = STAYS.assign(score=STAYS.score.where(best))
    assert numbers(result) == expected(
        oracle.units(blanked, "staypoint", kept=lambda stay: stay.start_datetime < MIDDLE)
    )
