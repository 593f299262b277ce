"""`evaluate`: what it takes, and how it treats several files."""

import subprocess
import sys

import numpy as np
import oracle
import pandas as pd
import pyarrow as pa
import pytest
from loaded import detectors_of
from oracle import KEYS, numbers

from numosim_eval import InputError, evaluate, release

STAYS = oracle.city(tidy=True)
SCORES = STAYS[[*KEYS, "score"]]
RIGHT = oracle.expected(oracle.units(STAYS, "agent"))
OBJECTS = {
    "frame": SCORES,
    "frame of objects": SCORES.astype(object),
    "frame indexed by its keys": SCORES.set_index(KEYS),
    "frame that keeps its index as a column": SCORES.set_index("agent_id", drop=False),
    "series with keys": SCORES.set_index(KEYS).score.rename(None),
    "series by agent": SCORES.groupby("agent_id").score.max()[::-1],
    "bare series": SCORES.score,
    "arrow table": pa.table(SCORES),
    "dict of columns": {name: SCORES[name] for name in SCORES},
    "array": SCORES.score.to_numpy(),
    "column vector": SCORES[["score"]].to_numpy(),
    "list of floats": SCORES.score.tolist(),
    "list of NumPy floats": list(SCORES.score.to_numpy()),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_objects_give_the_same_numbers(kind):
    [result] = evaluate(OBJECTS[kind], STAYS, level="agent")
    assert numbers(result) == RIGHT


def test_masked_scores_are_unscored():
    scores = np.ma.masked_array(SCORES.score.to_numpy(), SCORES.index == 7)
    assert evaluate(scores, STAYS)[0].unscored.normal == 1


def test_the_keys_of_a_dict_of_numbers_are_an_unnamed_index():
    scores = SCORES.groupby("agent_id").score.max()[::-1].to_dict()
    assert numbers(evaluate(scores, STAYS, column={"agent": "index"})[0]) == RIGHT


def test_labels_may_be_an_array_beside_the_scores():
    [result] = evaluate(STAYS.score.to_numpy(), labels=STAYS.anomaly.to_numpy())
    assert numbers(result) == oracle.expected(oracle.units(STAYS, "staypoint"))


@pytest.mark.parametrize("nothing", [None, [], {}, pd.DataFrame(), 0.5])
def test_no_scores_is_refused(nothing):
    with pytest.raises(InputError, match="empty"):
        evaluate(nothing, STAYS)


@pytest.mark.parametrize("option", ["level", "pool", "unit", "unscored", "timezone"])
def test_an_unknown_option_value_is_refused(option):
    with pytest.raises(InputError, match=f"`{option}`"):
        evaluate(SCORES, STAYS, **{option: "nonsense"})


def test_a_dict_names_its_detectors():
    results = evaluate({"run.1": SCORES, "b": SCORES.assign(loss=1.5)}, STAYS, level="agent")
    assert [result.detector for result in results] == ["run.1", "b: score", "b: loss"]


def test_clashing_names_gain_their_folders(tmp_path):
    paths = [tmp_path / folder / "run.csv.gz" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        SCORES.to_csv(path)
    assert [result.detector for result in evaluate(paths, STAYS, level="agent")] == ["a/run", "b/run"]


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv") as caught:
        evaluate([tmp_path / "absent.csv", SCORES], STAYS, level="agent")
    assert list(map(numbers, caught.value.results)) == [RIGHT]


def test_each_file_takes_the_column_options_that_fit_it():
    results = evaluate([SCORES.rename(columns={"agent_id": "who"}), SCORES], STAYS, level="agent", column="agent=who")
    assert list(map(numbers, results)) == [RIGHT, RIGHT]


def test_a_column_option_that_fits_no_file_is_refused():
    with pytest.raises(InputError, match="`column` typo names no column"):
        evaluate([SCORES, SCORES], STAYS, column="typo")


@pytest.mark.parametrize(("other", "datasets"), [(STAYS[::-1], 1), (STAYS.assign(anomaly=~STAYS.anomaly), 2)])
def test_only_files_with_the_same_keys_and_labels_share_a_dataset(other, datasets):
    one, two = (detector.scores.dataset for detector in detectors_of([STAYS, other]))
    assert one.same_as(two) == (datasets == 1)


def test_two_sources_of_labels_are_refused():
    with pytest.raises(InputError, match="not both"):
        evaluate(SCORES, STAYS, labels=STAYS)


def test_clean_files_are_scored_without_importing_pandas(tmp_path):
    STAYS.to_parquet(tmp_path / release.LABELLED)
    SCORES.to_parquet(tmp_path / "a.parquet")
    SCORES.to_csv(tmp_path / "b.csv", index=False)
    STAYS.to_csv(tmp_path / "own.csv", index=False)
    code = (
        "import sys; from numosim_eval import evaluate;"
        "evaluate(['a.parquet', 'b.csv'], '.'); evaluate('own.csv'); print('pandas' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout == "False\n"
