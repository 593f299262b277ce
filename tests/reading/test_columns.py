"""Which column is what, and the values in each."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from numosim_eval import evaluate
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.roles import assign_roles
from numosim_eval.reading.source import Source
from numosim_eval.reading.values import read_numbers
from reading.samples import BY_AGENT, RIGHT, SCORES, STAYS, error_of, finest, flags, saved

SEEN = {
    "agent": "agent_id agent uid user_id",
    "start": "start_datetime start_time start started_at timestamp time CheckinTime ArrivingTime",
    "end": "end_datetime end_time finished_at LeavingTime",
    "departure": "departure departure_datetime",
    "date": "date",
    "place": "poi_id",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng",
    "label": "anomaly is_anomaly is_anomalous label gt y_true outlier stay_targets",
    "type": "anomaly_type type",
}


def table_of(**columns):
    return read_table(Source.of(pa.table(columns)))


@pytest.mark.parametrize("role", SEEN)
def test_names_match_whatever_their_case_and_spacing(role):
    for name in SEEN[role].split():
        for written in (name, name.upper().replace("_", " "), name.replace("_", "")):
            assert assign_roles(table_of(**{written: [1]})).columns == {role: written}


@pytest.mark.parametrize("name", ["AnomalyScore", "prob", "y_pred", "recon_loss", "perplexity"])
def test_a_score_is_found_by_its_name(name):
    assert finest(SCORES.rename(columns={"score": name}).assign(duration=3.5)) == RIGHT["staypoint"]


def test_the_only_column_left_is_the_score():
    assert finest(SCORES.rename(columns={"score": "distance"}).assign(anomaly_type=1)) == RIGHT["staypoint"]


def test_ids_words_and_flags_are_not_scores():
    busy = SCORES.assign(pred_poi_id=range(200), pred_activity="Work", pred=SCORES.score > 0.5)
    assert [result.receipt.columns["score"] for result in evaluate(busy, STAYS, level="agent")] == ["score"]


def test_an_unclear_score_is_asked_for():
    unclear = SCORES.rename(columns={"score": "alpha"}).assign(beta=1.5)
    assert flags(error_of(unclear)) == ["--column score=alpha", "--column score=beta"]
    assert finest(unclear, column="alpha") == RIGHT["staypoint"]


def test_two_columns_for_one_role_are_asked_about():
    assert flags(error_of(SCORES.assign(uid=1))) == ["--column agent=agent_id", "--column agent=uid"]
    assert finest(SCORES.assign(uid=1), column="agent=agent_id") == RIGHT["staypoint"]


def test_a_column_option_must_name_a_column():
    assert "the columns are: agent_id, start_datetime, score" in error_of(SCORES, column="agent=who").message


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1e-3", " +2 ", "-Inf", "Infinity"], [0.001, 2, -np.inf, np.inf]),
        (["1", "NA", "null", "", "#N/A", "NaN"], [1, *[np.nan] * 5]),
        (["0,125", "1.234,5"], [0.125, 1234.5]),
        (["1,234.5", "1 000"], [1234.5, 1000]),
        (["True", "false"], [1, 0]),
    ],
)
def test_numbers_are_read_however_they_are_spelled(written, values):
    np.testing.assert_array_equal(read_numbers(table_of(score=written), "score"), values)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("1;0.5;0\n\n2;pending;1", "line 4 has 'pending' in 'score', which is not a number"),
        ("1;1,234;0\n2;5;1", "line 2 has '1,234' in 'score', whose comma may or may not be a decimal mark"),
        ("1;tensor(0.5);0", "line 2 has 'tensor(0.5)'"),
        ("1;0.5;0\n2;0.7;", "'label' is empty on line 3"),
        ("1;0.5;0\n;0.7;1", "'agent' is empty on line 3"),
        ("1;0.5;0\n2;0.7;1\nTotal;1.2;1", "line 4 has 'Total' in 'agent'"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(tmp_path, lines, cause):
    assert cause in error_of(saved(tmp_path, f"agent;score;label\n{lines}\n"), None).message


@pytest.mark.parametrize("written", ["100000.0", " 100000", "1e+05", "1.000000e+05"])
def test_ids_match_by_value(written):
    labels = pd.DataFrame({"agent_id": [7, 100_000], "label": [0, 1]})
    assert finest(pd.DataFrame({"agent_id": ["7", written], "score": [1, 2]}), labels)["ap"] == 1


def test_ids_that_a_float_has_rounded_are_refused():
    rounded = BY_AGENT.assign(agent_id=(BY_AGENT.agent_id + 2**25).astype("float32"))
    assert "too large for a float" in error_of(rounded, None).message


def labelled(normal, anomalous):
    return BY_AGENT.assign(anomaly=np.where(BY_AGENT.anomaly, anomalous, normal))


@pytest.mark.parametrize("pair", [(0, 1), (0.0, 1.0), ("FALSE", "True"), ("no", "Yes"), (0, np.arange(40) % 2 + 1)])
def test_plain_labels_need_no_question(pair):
    assert finest(labelled(*pair), None) == RIGHT["agent"]


@pytest.mark.parametrize("pair", [(1, -1), (1, 2), ("Normal", "Odd")])
def test_other_label_pairs_are_asked_about(pair):
    assert [flag[:10] for flag in flags(error_of(labelled(*pair), None))] == ["--positive"] * 2
    assert finest(labelled(*pair), None, positive=pair[1]) == RIGHT["agent"]


def test_positive_is_never_silently_overruled_by_codes():
    assert "`positive`" in error_of(labelled(0, np.arange(40) % 2 + 1), None, positive=2).message


def test_a_continuous_label_may_be_the_score():
    assert "--column score=anomaly" in flags(error_of(BY_AGENT.assign(anomaly=BY_AGENT.score), None))
