"""Rows find their units exactly, or the user is told why not."""

import numpy as np
import oracle
import pandas as pd
import pytest
from oracle import KEYS

from numosim_eval import evaluate
from reading.samples import BY_AGENT, RIGHT, SCORES, STAYS, error_of, finest, flags, with_times

TIMES = SCORES.start_datetime
UTC = TIMES.dt.tz_convert("UTC")
NORMAL, ANOMALOUS = STAYS.index[~STAYS.anomaly], STAYS.index[STAYS.anomaly]
SPELLINGS = {
    "local": TIMES.dt.tz_localize(None),
    "UTC without a zone": UTC.dt.tz_localize(None),
    "ISO with Z": UTC.dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
    "UTC as a word": UTC.dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
    "polars": TIMES.dt.strftime("%Y-%m-%dT%H:%M:%S.%f%z"),
    "US": TIMES.dt.strftime("%m/%d/%Y %I:%M:%S %p"),
    "European": TIMES.dt.strftime("%d.%m.%Y %H:%M:%S"),
    "named month": TIMES.dt.strftime("%d %b %Y %H:%M:%S"),
    "float seconds": UTC.dt.as_unit("s").astype("int64").astype(float),
    **{f"epoch {unit}": UTC.dt.as_unit(unit).astype("int64").astype(str) for unit in ("s", "ms", "us", "ns")},
}


@pytest.mark.parametrize("seed", range(8))
def test_shuffled_partial_repeated_and_rezoned_rows_find_their_units(seed):
    stays = oracle.city(seed)
    kept = stays.sample(frac=0.8, random_state=seed)
    rows = pd.concat([kept, kept[:seed]]).sample(frac=1, random_state=seed)[[*KEYS, "score"]]
    zones = np.random.default_rng(seed).choice(["UTC", "Asia/Kolkata", "America/New_York"], len(rows))
    rows["start_datetime"] = [str(time.tz_convert(zone)) for time, zone in zip(rows.start_datetime, zones, strict=True)]
    [result] = evaluate(rows, stays, unscored="last", level="staypoint")
    assert oracle.numbers(result) == oracle.expected(oracle.units(stays.assign(score=kept.score), "staypoint"))
    assert (result.receipt.matched, result.receipt.repeated) == (len(kept), seed)


@pytest.mark.parametrize("kind", SPELLINGS)
def test_any_spelling_of_times_matches(kind):
    assert finest(with_times(SPELLINGS[kind])) == RIGHT["staypoint"]


def test_a_date_column_completes_times_of_day():
    assert finest(with_times(TIMES.dt.time).assign(date=TIMES.dt.date)) == RIGHT["staypoint"]


def test_epoch_ends_may_be_empty():
    ends = STAYS.end_datetime.dt.as_unit("s").astype("int64").astype(str).mask(STAYS.index == 3)
    assert finest(STAYS.assign(end_datetime=ends), None) == RIGHT["staypoint"]


def test_times_that_fit_both_clocks_are_asked_about():
    start = pd.date_range("2024-01-29", periods=300, freq="8h", tz="-08:00")
    stays = pd.DataFrame({"agent_id": 1, "start_datetime": start, "anomaly": np.arange(300) == 9})
    scores = stays[KEYS].assign(start_datetime=start.tz_localize(None), score=stays.anomaly * 1.0)
    assert flags(error_of(scores, stays)) == ["--timezone local", "--timezone UTC"]
    assert finest(scores, stays, timezone="local")["ap"] == 1


def test_points_without_a_zone_are_asked_about():
    assert "--timezone UTC" in flags(error_of(with_times(SPELLINGS["local"]), unit="point"))


def test_a_named_zone_reads_times_that_lost_theirs():
    tokyo = TIMES.dt.tz_convert("Asia/Tokyo").dt.tz_localize(None)
    assert finest(with_times(tokyo), timezone="Asia/Tokyo") == RIGHT["staypoint"]


def test_timezone_sets_the_days_of_a_file_that_is_its_own_dataset():
    in_utc = STAYS.assign(start_datetime=UTC, end_datetime=STAYS.end_datetime.dt.tz_convert("UTC"))
    assert finest(in_utc, None, level="day") == oracle.expected(oracle.units(in_utc, "day"))
    assert finest(in_utc, None, level="day", timezone="-08:00") == RIGHT["day"]


@pytest.mark.parametrize("pattern", ["%d/%m/%Y %X", "%m/%d/%Y %X"])
def test_only_a_dataset_settles_day_and_month(pattern):
    stays = oracle.city(first="2024-02-03", tidy=True).drop(columns="end_datetime")
    written = stays.assign(start_datetime=stays.start_datetime.dt.strftime(pattern))
    assert finest(written, stays) == finest(stays, None)
    assert "either way round. Write times as ISO" in error_of(written, None).message


@pytest.mark.parametrize(("key", "level"), [("date", "day"), ("departure", "trip")])
def test_unit_names_the_level_of_a_time_column(key, level):
    rows = pd.DataFrame(oracle.units(STAYS, level)).drop(columns="anomalous")
    assert finest(rows, unit=level) == finest(rows.rename(columns={"time": key})) == RIGHT[level]


def test_a_few_unscored_units_rank_last():
    [result] = evaluate(SCORES.drop(NORMAL[:10]), STAYS, level="staypoint")
    stays = STAYS.assign(score=SCORES.score.drop(NORMAL[:10]))
    assert oracle.numbers(result) == oracle.expected(oracle.units(stays, "staypoint"))
    assert (result.unscored.normal, result.unscored.anomalous) == (10, 0)


@pytest.mark.parametrize(("absent", "cause"), [(NORMAL[:11], "list of alerts"), (ANOMALOUS[:3], "test_truth")])
def test_more_unscored_units_are_asked_about(absent, cause):
    error = error_of(SCORES.drop(absent))
    assert cause in error.message
    assert flags(error) == ["--unscored last", "--unscored drop"]


def test_a_subset_narrows_every_detector():
    result = evaluate([SCORES[:100], SCORES], STAYS, unscored="drop", level="agent")[1]
    assert oracle.numbers(result) == oracle.expected(oracle.units(STAYS[:100], "agent"))
    assert result.subset


def test_up_to_one_percent_of_rows_may_match_nothing():
    [result] = evaluate(pd.concat([SCORES, SCORES[:2].assign(agent_id=99)]), STAYS, level="staypoint")
    assert oracle.numbers(result) == RIGHT["staypoint"]
    assert result.receipt.lines()["Rows"] == "202 read: 200 matched, 2 unmatched, 0 repeated"


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (pd.concat([SCORES, SCORES[:3].assign(agent_id=99)]), "such as row 201: 99, 2024-01-29"),
        (SCORES.assign(agent_id=SCORES.agent_id + 99), "for another one"),
        (with_times(TIMES.dt.floor("min")), "lost their seconds"),
        (with_times(TIMES - pd.Timedelta(days=28)), "outside the test weeks"),
        (with_times(STAYS.end_datetime)[SCORES.index % 5 < 4], "unit='trip'"),
        (with_times(TIMES + pd.Timedelta(microseconds=1)), "unit='point'"),
        (pd.concat([SCORES, SCORES[:1].assign(score=9)]), "different scores in 'score' on row 1 and row 201"),
        (SCORES.score[1:].to_numpy(), "199 scores with no keys"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rows_that_do_not_fit_are_refused_with_the_cause(scores, cause):
    assert cause in str(error_of(scores))


def test_the_nth_repeat_of_a_key_goes_to_the_datasets_nth():
    ends = TIMES[0] + pd.to_timedelta([2, 1], "h")
    stays = pd.DataFrame({"agent_id": 1, "start_datetime": TIMES[0], "end_datetime": ends, "anomaly": [True, False]})
    assert [finest(stays[KEYS].assign(score=pair), stays)["aucroc"] for pair in ([2, 1], [1, 2])] == [1, 0]


def test_bare_scores_follow_the_labelled_file_or_ascending_ids():
    stays = STAYS.sample(frac=1, random_state=0)
    assert finest(stays.score.to_numpy(), stays) == RIGHT["staypoint"]
    assert finest(BY_AGENT.score.to_numpy(), stays) == RIGHT["agent"]


def test_an_unnamed_index_out_of_order_is_asked_about():
    shuffled = SCORES[["score"]].sample(frac=1, random_state=0)
    assert "--column 'row=(index)'" in flags(error_of(shuffled))
    assert finest(shuffled, column="row=(index)") == RIGHT["staypoint"]


def test_rows_counted_from_one_never_slip_by_one():
    from_one = SCORES[["score"]].set_axis(SCORES.index + 1)
    assert "count from 0" in error_of(from_one, column="row=(index)", unscored="last").message
    assert finest(from_one, column="agent=none") == RIGHT["staypoint"]


def test_a_backwards_score_is_offered_a_flip_but_not_flipped():
    [result] = evaluate(SCORES.assign(score=-SCORES.score), STAYS, level="staypoint")
    assert result.aucroc == pytest.approx(1 - finest(SCORES)["aucroc"])
    assert "lower_is_anomalous" in result.notes[-1]
