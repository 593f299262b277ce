"""A labelled table's clock, repeats, placeholder ends and label words."""

import numpy as np
import oracle
import pandas as pd
import pytest
from loaded import dataset_of
from oracle import KEYS

from numosim_eval import Project, evaluate
from reading.samples import BY_AGENT, RIGHT, SCORES, STAYS, error_of, finest, flags, saved, with_times

LABELS = STAYS.drop(columns="score")
WORDS = np.where(STAYS.anomaly, np.where(STAYS.agent_id % 2, "Detour", "switch"), "regular")


def on_clock(stays, zone):
    times = stays.filter(like="datetime")
    return stays.assign(**{n: times[n].dt.tz_convert(zone) if zone else times[n].dt.tz_localize(None) for n in times})


def notes(result):
    return " ".join([*result.notes, *result.receipt.notes])


@pytest.mark.parametrize("source", ["data", "labels"])
def test_labels_in_utc_have_their_days_cut_in_the_zone_given(source):
    [result] = evaluate(SCORES, **{source: on_clock(LABELS, "UTC")}, level="day", timezone="America/Los_Angeles")
    assert oracle.numbers(result) == RIGHT["day"]
    assert "America/Los_Angeles" in notes(result)


def test_labels_with_a_local_zone_keep_it():
    assert finest(on_clock(SCORES, "UTC"), LABELS, level="day", timezone="UTC") == RIGHT["day"]
    assert dataset_of(LABELS, timezone="UTC").answers == {}


@pytest.mark.parametrize("own", [True, False])
def test_a_zone_for_times_without_one_does_not_move_the_days_or_claim_to(own):
    bare = on_clock(STAYS, None)
    [result] = evaluate(bare, None if own else bare, level="day", timezone="Asia/Tokyo")
    assert oracle.numbers(result) == RIGHT["day"]
    assert "Days follow the clock: as written" in notes(result)


def test_a_zone_for_times_without_one_lets_zoned_scores_match():
    assert finest(on_clock(SCORES, "UTC"), on_clock(LABELS, None), timezone="-08:00") == RIGHT["staypoint"]


def test_only_the_answers_that_the_labels_needed_are_kept():
    given = {"positive": "switch", "normal": "regular", "column": ["label=anomaly", "score"], "unscored": "last"}
    assert dataset_of(STAYS, **given).answers == {}
    assert dataset_of(STAYS.assign(anomaly=WORDS), **given).answers == {"normal": "regular"}


@pytest.mark.parametrize("level", RIGHT)
def test_rows_alike_in_every_role_count_once(level):
    padded = pd.concat([STAYS, STAYS[:30], STAYS[:5]]).assign(batch_id=range(235)).sample(frac=1, random_state=0)
    for labels in (None, padded):
        [result] = evaluate(padded, labels, level=level)
        assert oracle.numbers(result) == RIGHT[level]
        assert (result.receipt.matched, result.receipt.repeated) == (200, 35)
    assert finest(padded.score.to_numpy(), padded, level=level) == finest(SCORES, padded, level=level) == RIGHT[level]


@pytest.mark.parametrize(("key", "level"), [("date", "day"), ("departure", "trip")])
def test_days_and_trips_that_label_themselves_count_once_too(key, level):
    rows = pd.DataFrame(oracle.units(STAYS, level)).rename(columns={"time": key, "anomalous": "label"})
    padded = pd.concat([rows, rows[:30]])
    assert finest(padded, None) == finest(padded, None, unit=level) == RIGHT[level]


@pytest.mark.parametrize("data", [None, STAYS], ids=["alone", "with a dataset"])
def test_agents_that_label_themselves_count_once_too(data):
    [result] = evaluate(pd.concat([BY_AGENT, BY_AGENT[:7]]), data)
    assert (oracle.numbers(result), result.receipt.repeated) == (RIGHT["agent"], 7)


def test_rows_that_differ_only_in_score_are_refused():
    twice = pd.concat([STAYS, STAYS[:1].assign(score=9)])
    assert "different scores in 'score' on row 1 and row 201" in error_of(twice, None).message
    assert evaluate(twice, unit="row")[0].units == 201


@pytest.mark.parametrize("change", [{"poi_id": 2}, {"anomaly": True}, {"end_datetime": STAYS.end_datetime[9]}])
def test_rows_that_differ_in_another_role_are_separate_stays(change):
    stays = STAYS.assign(poi_id=1)
    rows = pd.concat([stays, stays[5:6].assign(score=9, **change)])
    results = [evaluate(each, level="trip")[0] for each in (rows, rows[::-1])]
    assert oracle.numbers(results[0]) == oracle.numbers(results[1])
    assert results[0].units == 161
    assert "count separately: 1." in notes(results[0])


def test_a_dataset_keeps_its_repeated_rows_and_the_receipt_counts_them():
    [result] = evaluate(pd.concat([SCORES, SCORES[:2]]), pd.concat([LABELS, LABELS[:2]]), level="staypoint")
    assert result.units == 202
    assert "count separately: 2." in notes(result)


@pytest.mark.parametrize(("days", "is_placeholder"), [(30, False), (31, True), (27_000, True)])
def test_an_end_long_after_the_last_start_is_no_end(days, is_placeholder):
    is_last = STAYS.index % 5 == 4
    ends = STAYS.end_datetime.mask(is_last, STAYS.start_datetime.max() + pd.Timedelta(days=days))
    read_as = ends.mask(is_last & is_placeholder, STAYS.start_datetime)
    [result] = evaluate(SCORES, LABELS.assign(end_datetime=ends), level="day")
    assert oracle.numbers(result) == oracle.expected(oracle.units(STAYS.assign(end_datetime=read_as), "day"))
    assert ("after the last start: 40." in notes(result)) == is_placeholder


@pytest.mark.parametrize("normal", ["regular", "none", "-1"])
def test_three_labels_ask_which_is_normal_and_the_rest_are_types(tmp_path, normal):
    path = saved(tmp_path, STAYS.assign(anomaly=np.where(WORDS == "regular", normal, WORDS)).to_csv())
    for data in (None, path):
        assert error_of(path, data).choices[0].options == {"normal": normal}
        assert finest(path, data, normal=normal.upper()) == RIGHT["staypoint"]
    dataset = dataset_of(path, normal=normal)
    names, codes = dataset.context.anomaly_types()
    assert set(names[codes[dataset.anomalous]]) == {"detour", "switch"}


def test_a_normal_that_is_no_label_is_said():
    assert "no label is 'usual'" in error_of(STAYS.assign(anomaly=WORDS), None, normal="usual").message


@pytest.mark.parametrize("pair", [(1, -1), ("normal", "odd")])
def test_an_unnamed_label_of_any_spelling_is_not_taken_for_a_list(pair):
    labels = BY_AGENT[["agent_id"]].assign(target=np.where(BY_AGENT.anomaly, *pair[::-1]))
    assert flags(error_of(SCORES, labels))[0] == "--column label=target"
    assert finest(SCORES, labels, column="label=target", positive=pair[1]) == RIGHT["agent"]


def test_a_lists_type_is_the_anomaly_type():
    project = Project(labels=pd.DataFrame({"agent_id": [6, 3], "type": ["work", "hunger"]}))
    project.add(SCORES)
    names, codes = project.dataset.context.anomaly_types()
    assert names[codes[[3, 6]]].tolist() == ["hunger", "work"]
    assert (codes >= 0).sum() == 2


@pytest.mark.parametrize("unit", [None, "staypoint"])
def test_a_time_column_that_was_not_recognised_is_named(unit):
    scores = SCORES.rename(columns={"start_datetime": "arrived"})
    error = error_of(scores, unit=unit)
    assert "'arrived'" in error.message
    assert finest(scores, unit=unit, **error.choices[0].options) == RIGHT["staypoint"]


def test_the_labels_own_unrecognised_time_is_named_and_can_be_given():
    labels = LABELS.rename(columns={"start_datetime": "arrived"})
    assert "'arrived' was not recognised" in notes(evaluate(SCORES, labels)[0])
    assert finest(SCORES, labels, column="start=arrived") == RIGHT["staypoint"]


def test_a_score_files_column_option_takes_no_column_from_the_labels():
    trips = pd.DataFrame(oracle.units(STAYS, "trip")).drop(columns="anomalous").rename(columns={"time": "end_datetime"})
    assert finest(trips, LABELS, column="departure=end_datetime") == RIGHT["trip"]


def test_no_message_advises_an_option_that_was_given():
    late = with_times(SCORES.start_datetime + pd.Timedelta(seconds=1))
    assert "`timezone`" in error_of(late).message
    assert "`timezone`" not in error_of(late, timezone="UTC").message
    assert "`labels`" not in error_of(SCORES[KEYS], None, labels=LABELS).message
