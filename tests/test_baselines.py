import shutil

import numpy as np
import pandas as pd
import pytest
from loaded import dataset_of

from numosim_eval import InputError, release
from numosim_eval.baselines import BASELINES, baseline_table


def scores_of(name, folder):
    return baseline_table(name, dataset_of(folder))["score"].to_numpy()


@pytest.mark.parametrize("training_days", [28, 14])
def test_visit_rate_follows_its_definition(city, stays, tmp_path, training_days):
    folder, pair = shutil.copytree(city, tmp_path / "city"), ["agent_id", "poi_id"]
    training = pd.read_parquet(city / release.TRAIN)
    training = training[training["start_datetime"].dt.day <= training_days]
    training.to_parquet(folder / release.TRAIN)
    visits = stays.join(training.groupby(pair).size().rename("visits"), on=pair)["visits"]
    expected = (visits * 28 / training_days).fillna(0.5)
    wanted = (stays.groupby(pair)["score"].transform("size") - expected).abs() / np.sqrt(expected)
    assert np.allclose(scores_of("visit-rate", folder), wanted)


def test_stay_count_is_the_agents_number_of_staypoints(city, stays):
    assert np.array_equal(scores_of("stay-count", city), stays.groupby("agent_id")["score"].transform("size"))


@pytest.mark.parametrize("name", BASELINES)
def test_no_baseline_depends_on_labels_or_row_order(city, stays, tmp_path, name):
    folder = shutil.copytree(city, tmp_path / "city")
    shuffled = stays.drop(columns="score").assign(anomaly=False, anomaly_type=0).sample(frac=1, random_state=0)
    shuffled.to_parquet(folder / release.LABELLED, index=False)
    scores = scores_of(name, city)
    assert np.array_equal(scores_of(name, folder), scores[shuffled.index])
    assert np.isfinite(scores).all()


def test_without_training_weeks_the_file_is_named(city, tmp_path):
    shutil.copy(city / release.LABELLED, tmp_path)
    with pytest.raises(InputError, match=release.TRAIN):
        scores_of("visit-rate", tmp_path)
