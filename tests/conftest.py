import os

import numpy as np
import pandas as pd
import pytest
from loaded import detectors_of

from numosim_eval import release
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.simulation import simulate


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    os.environ["NUMOSIM_EVAL_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["NUMOSIM_EVAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """A folder in the release's layout: 500 agents, 40 of them anomalous."""
    folder = tmp_path_factory.mktemp("data") / "city"
    simulate(folder, agents=500, anomalous=40, seed=7)
    return folder


@pytest.fixture(scope="session")
def stays(city):
    """The city's labelled staypoints, with a fair detector's `score`."""
    frame = pd.read_parquet(city / release.LABELLED)
    return frame.assign(score=np.random.default_rng(0).normal(size=len(frame)) + 2.2 * frame["anomaly"])


@pytest.fixture(scope="session")
def score_file(stays, city):
    path = city.parent / "ours.csv"
    stays[["agent_id", "start_datetime", "score"]].to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def views_of(city, stays):
    """Views of named score arrays for the city's staypoints."""

    def make(level="staypoint", settings=None, data=city, **scores):
        frames = {name: stays[["agent_id", "start_datetime"]].assign(score=values) for name, values in scores.items()}
        return [View(each, Settings(level, **(settings or {}))) for each in detectors_of(frames, data, unscored="last")]

    return make
