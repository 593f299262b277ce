"""Units, labels and pooling at each level, against the plain definitions."""

import numpy as np
import oracle
import pandas as pd
import pytest
from oracle import KEYS, expected, numbers

from numosim_eval import InputError, evaluate
from numosim_eval.arrays import BLOCK

LEVELS = ["staypoint", "trip", "day", "agent"]
POOLS = ["max", "mean", "top3"]
TIES = [-np.inf, -1, 0, 0.25, 0.25, 0.5, 2, 3, np.inf, np.nan]
CITIES = {
    "plain": {},
    "text ids": {"ids": [f"u{n}" for n in range(12)]},
    "sparse huge ids": {"ids": [(n - 6) * 2**60 + n for n in range(12)]},
    "clocks go forward": {"zone": "America/Los_Angeles", "first": "2024-03-09"},
    "clocks go back": {"zone": "Europe/Berlin", "first": "2024-10-26"},
    "before 1970": {"zone": "+05:30", "first": "1969-12-30"},
}


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("kind", CITIES)
def test_staypoint_scores_reach_every_level(kind, pool):
    stays = oracle.city(len(kind + pool), values=TIES, **CITIES[kind])
    scores = stays[[*KEYS, "score"]].sample(frac=1, random_state=1)
    results = evaluate(scores, stays.sample(frac=1, random_state=2), pool=pool, unscored="last")
    assert list(map(numbers, results)) == [expected(oracle.units(stays, level, pool)) for level in LEVELS]


@pytest.mark.parametrize("unscored", ["last", "drop"])
@pytest.mark.parametrize("level", LEVELS)
def test_reweighting_equals_sample_weights(level, unscored):
    stays = oracle.city(5, values=[*TIES, np.nan, np.nan])
    found = oracle.units(stays, level, kept=oracle.kept_by(unscored))
    weights = oracle.weights_for(
        found,
        0.02,
        {unit.agent for unit in oracle.units(stays, "agent", kept=oracle.kept_by(unscored)) if unit.anomalous},
    )
    [result] = evaluate(stays, level=level, prevalence=0.02, unscored=unscored)
    assert numbers(result) == expected(found, weights)


def test_scores_are_negated_before_pooling():
    stays = oracle.city()
    [result] = evaluate(stays.assign(score=-stays.score), level="agent", lower_is_anomalous=True)
    assert numbers(result) == expected(oracle.units(stays, "agent"))


@pytest.mark.parametrize("score", [0.1, 1.7e308])
def test_equal_scores_stay_tied_under_a_mean(score):
    assert {result.aucroc for result in evaluate(oracle.city().assign(score=score), pool="mean")} == {0.5}


def test_a_mean_does_not_depend_on_the_order_of_rows():
    scores = [0.1, 0.2, 0.3, 0.3, 0.2, 0.1]
    rows = pd.DataFrame({"agent": [1, 1, 1, 2, 2, 2], "score": scores, "label": [1, 0, 0, 0, 0, 0]})
    assert evaluate(rows, level="agent", pool="mean")[0].aucroc == 0.5


def test_a_staypoint_with_no_end_lasts_no_time():
    stays = oracle.city()
    [result] = evaluate(stays.drop(columns="end_datetime"), level="day")
    assert numbers(result) == expected(oracle.units(stays.assign(end_datetime=stays.start_datetime), "day"))


@pytest.mark.parametrize(("level", "key"), [("trip", "departure"), ("day", "date")])
def test_trip_and_day_scores_pool_to_agents(level, key):
    stays = oracle.city(tidy=True)
    found = oracle.units(stays, level)
    scores = pd.DataFrame(found).rename(columns={"time": key}).drop(columns="anomalous")
    agents = [
        agent._replace(score=oracle.pooled([unit.score for unit in found if unit.agent == agent.agent], "top3"))
        for agent in oracle.units(stays, "agent")
    ]
    results = evaluate(scores[::-1], stays, pool="top3")
    assert list(map(numbers, results)) == [expected(found), expected(agents)]


def test_scores_never_move_down():
    with pytest.raises(InputError, match="scores move up, never down"):
        evaluate(pd.DataFrame({"agent_id": range(12), "score": 1}), oracle.city(), level="day")


def test_agents_with_one_stay_have_no_trips():
    stays = oracle.city().drop_duplicates("agent_id")
    assert [result.level for result in evaluate(stays)] == ["staypoint", "day", "agent"]


def fixes_in(stays, seed):
    """On each boundary of a staypoint and just before it, wherever a staypoint or trip holds them."""
    fixes = pd.DataFrame(
        (agent, time)
        for agent, rows in oracle.by_agent(stays)
        for row in rows
        for edge in (row.start_datetime, row.end_datetime)
        for time in (edge, edge - oracle.TICK)
        if oracle.holder(rows, time)
    ).drop_duplicates()
    scores = np.random.default_rng(seed).choice(TIES[:-1], len(fixes))
    return fixes.set_axis(["agent_id", "time"], axis=1).assign(score=scores).sample(frac=0.7, random_state=seed)


@pytest.mark.parametrize(("seed", "pool"), list(enumerate(POOLS)))
def test_fixes_reach_every_level(seed, pool):
    stays = oracle.city(seed, **CITIES["clocks go forward"])
    fixes = fixes_in(stays, seed)
    results = evaluate(fixes, stays, unit="point", pool=pool, unscored="last")
    right = [expected(oracle.units_from_fixes(stays, fixes, level, pool)) for level in ["point", *LEVELS]]
    assert list(map(numbers, results)) == right


def test_a_fix_outside_every_stay_and_trip_is_unmatched():
    stays = oracle.city(tidy=True)
    fixes = fixes_in(stays, 0)
    late = pd.DataFrame({"agent_id": [0], "time": [stays.end_datetime[4]], "score": [9.0]})
    [result] = evaluate(pd.concat([fixes, late]), stays, unit="point", level="point")
    assert (result.units, result.receipt.unmatched) == (len(fixes), 1)


def test_keys_too_wide_for_64_bits_still_match():
    count = 3000
    years = np.random.default_rng(0).integers(-200, 200, 2 * count) * 365
    start = (years + np.arange(2 * count) % 2).astype("datetime64[D]").astype("datetime64[us]")
    stays = pd.DataFrame({"agent_id": np.arange(2 * count) // 2, "start_datetime": start, "anomaly": years > 60_000})
    scores = stays[KEYS].assign(score=years % 7 + stays.anomaly)
    [result] = evaluate(scores[::-1], stays, level="staypoint")
    assert result.ap == pytest.approx(oracle.metrics(scores.score, stays.anomaly)["ap"], abs=1e-9)


def test_levels_hold_across_blocks():
    random, count = np.random.default_rng(0), BLOCK + 999
    start = pd.Timestamp("2024-01-29", tz="UTC") + pd.to_timedelta(np.arange(count) % 97 * 5, "h")
    stays = pd.DataFrame({"agent_id": np.arange(count) // 97, "start_datetime": start})
    stays = stays.assign(anomaly=random.random(count) < 0.002, score=random.integers(0, 999, count))
    results = evaluate(stays[[*KEYS, "score"]].sample(frac=1, random_state=0), stays, pool="mean")
    days, agents = (
        stays.groupby(keys).agg({"score": "mean", "anomaly": "max"})
        for keys in (["agent_id", start.floor("D")], "agent_id")
    )
    right = [oracle.metrics(units.score, units.anomaly.tolist())["ap"] for units in (days, agents)]
    assert [result.ap for result in results[2:]] == pytest.approx(right, abs=1e-9)
