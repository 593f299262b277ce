"""The three sources of labels, and what a dataset's other files add."""

import numpy as np
import pandas as pd
import pytest
from loaded import dataset_of

from numosim_eval import InputError, evaluate, release
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.scores import NoLabelsError
from numosim_eval.reading.source import Source
from reading.samples import BY_AGENT, RIGHT, SCORES, STAYS, error_of, finest, flags, saved

LISTED = BY_AGENT.agent_id[BY_AGENT.anomaly][::-1]
AGENT_SCORES = BY_AGENT[["agent_id", "score"]]


@pytest.mark.parametrize("name", ["", release.LABELLED])
def test_a_release_is_named_by_its_folder_or_its_labelled_file(tmp_path, name):
    STAYS.to_parquet(tmp_path / release.LABELLED)
    assert finest(SCORES, tmp_path / name) == RIGHT["staypoint"]


@pytest.mark.parametrize(
    ("written", "given"),
    [(release.TRUTH, ""), (release.TRUTH, release.TRUTH), (release.LABELLED, ""), ("x", "absent"), ("x", "x" * 300)],
    ids=range(5),
)
def test_a_dataset_without_labels_names_the_file_to_use(tmp_path, written, given):
    STAYS.drop(columns="anomaly").to_parquet(tmp_path / written)
    assert release.LABELLED in error_of(SCORES, tmp_path / given).message


@pytest.mark.parametrize(
    ("own", "levels"),
    [
        (STAYS, {level: level for level in RIGHT}),
        (STAYS[["agent_id", "score", "anomaly"]], {"row": "staypoint", "agent": "agent"}),
        (BY_AGENT, {"agent": "agent"}),
        (STAYS[["score", "anomaly"]], {"row": "staypoint"}),
    ],
)
@pytest.mark.parametrize("data", [None, STAYS], ids=["alone", "with a dataset"])
def test_the_keys_of_a_labelled_file_decide_its_levels(own, levels, data):
    assert [result.level for result in evaluate(own, data)] == list(levels)
    assert [finest(own, data, level=level) for level in levels] == [RIGHT[like] for like in levels.values()]


def test_a_file_with_no_labels_names_the_three_sources():
    error = error_of(SCORES, None)
    assert isinstance(error, NoLabelsError)
    assert all(flag in error.message for flag in ("`data`", "`labels`", "label="))


@pytest.mark.parametrize("answer", ["label=none", "label=anomaly"])
def test_labels_that_disagree_with_the_dataset_are_asked_about(answer):
    predicted = SCORES.assign(anomaly=SCORES.score > 0.9)
    assert flags(error_of(predicted)) == ["--column label=none"]
    assert finest(predicted, column=answer) == RIGHT["staypoint"]


def test_a_threshold_of_the_score_is_asked_about_in_over_100_rows():
    predicted = SCORES[["score"]].assign(label=SCORES.score > 0.9)
    assert "just a threshold" in error_of(predicted[:101], None).message
    assert finest(predicted[:100], None)["ap"] == finest(predicted, None, column="label=label")["ap"] == 1


@pytest.mark.parametrize(
    "text",
    [
        LISTED.to_csv(),
        LISTED.to_csv(index=False, header=False),
        LISTED.rename("suspects").to_csv(),
        LISTED.to_frame().assign(type=2).to_csv(index=False),
        BY_AGENT[["agent_id", "anomaly"]].to_csv(),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("scores", [AGENT_SCORES, SCORES], ids=["agents", "staypoints"])
def test_a_separate_file_labels_the_agents(tmp_path, scores, text):
    assert finest(scores, None, labels=saved(tmp_path, text)) == RIGHT["agent"]


def test_a_list_makes_a_population_of_every_agent_scored_or_listed():
    results = evaluate([AGENT_SCORES[:30], AGENT_SCORES[5:35]], labels=LISTED, unscored="last")
    assert [result.units for result in results] == [37, 37]
    assert "The population is 37 agents" in results[0].receipt.lines()["Notes"]


@pytest.mark.parametrize("text", ["u3\nu6\n", "0\n3\n6\n"])
def test_a_list_whose_first_line_may_be_a_header_is_refused(tmp_path, text):
    assert "a header or an agent" in error_of(AGENT_SCORES, None, labels=saved(tmp_path, text)).message


@pytest.mark.parametrize("name", ["target", "anomaly_type"])
def test_a_table_with_an_unnamed_label_is_not_taken_for_a_list(name):
    labels = BY_AGENT[["agent_id"]].assign(**{name: BY_AGENT.anomaly * 1})
    assert flags(error_of(AGENT_SCORES, None, labels=labels))[0] == f"--column label={name}"
    assert finest(AGENT_SCORES, None, labels=labels, column=f"label={name}") == RIGHT["agent"]


def test_a_list_may_carry_a_column_that_is_no_label():
    labels = LISTED.to_frame().assign(recurring=LISTED % 2)
    assert finest(AGENT_SCORES, None, labels=labels, column="label=none") == RIGHT["agent"]


def test_labels_with_no_agents_cannot_label_keyed_scores():
    assert "names no agents" in error_of(AGENT_SCORES, None, labels=BY_AGENT.anomaly.to_numpy() * 1).message


def test_points_pool_only_to_agents_where_labels_have_no_times():
    results = evaluate(SCORES, labels=STAYS[["agent_id", "anomaly"]], unit="point")
    assert [result.level for result in results] == ["agent"]


def test_a_labelled_table_with_coordinates_has_places():
    stays = STAYS.assign(lat=np.where(STAYS.index == 0, 99, STAYS.agent_id + 1.0), lon=5.0)[::-1]
    places = dataset_of(stays).context.places()
    np.testing.assert_array_equal(places.latitude[places.of_stay][:6], [np.nan, 1, 1, 1, 1, 2])


def test_the_other_files_of_a_release_are_joined_by_id(tmp_path):
    stays = STAYS.assign(poi_id=np.where(STAYS.index == 0, 70, 5))
    poi = {"poi_id": [9, 5], "name": ["Pier", "Gym"], "lat": 34.0, "lon": -118.0, "act_types": [[9], [10, 2]]}
    for name in (release.LABELLED, release.TRAIN):
        stays[::-1].to_parquet(tmp_path / name)
    pd.DataFrame(poi).to_parquet(tmp_path / release.POI)
    pd.DataFrame({"agent_id": [1, 77], "age": [30, 40]}).to_parquet(tmp_path / release.DEMOGRAPHICS)
    context = dataset_of(tmp_path).context
    places = context.places()
    assert places.name[places.of_stay[:2]].tolist() == [None, "Gym"]
    assert places.activity[context.training().of_agent(0).place].tolist() == [-1, 10, 10, 10, 10]
    np.testing.assert_array_equal(context.demographics()["age"][:3], [np.nan, 30, np.nan])


def test_a_file_that_changes_while_open_is_refused(tmp_path):
    source = Source.of(saved(tmp_path, "score\n1\n"))
    read_table(source)
    saved(tmp_path, "score\n1\n2\n")
    with pytest.raises(InputError, match="has changed"):
        read_table(source)
