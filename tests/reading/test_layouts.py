"""Other datasets' layouts give the numbers, places and routines that the same city gives in NUMOSIM's."""

import shutil
from functools import partial

import layouts
import numpy as np
import pandas as pd
import pytest
from loaded import dataset_of
from oracle import KEYS, numbers

from numosim_eval import InputError, Project, evaluate, release
from numosim_eval.baselines import BASELINES, baseline_table
from numosim_eval.explanation.geography import grid_for
from numosim_eval.explanation.routine import HOME, routine_of, stays_of
from numosim_eval.reading.layouts import given_parts, role_of_file, roles_among
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.source import Source
from numosim_eval.simulation import simulate

LAYOUTS = {
    "Urban Anomalies": layouts.urban_anomalies,
    "Urban Anomalies, unzipped": partial(layouts.urban_anomalies, ending=".tsv"),
    "Patterns-of-Life": layouts.patterns_of_life,
    "GeoLife": layouts.geolife,
    "trackintel": layouts.trackintel,
    "GeoParquet": partial(layouts.trackintel, ending=".parquet"),
    "scikit-mobility": layouts.scikit_mobility,
}


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    simulate(folder, agents=40, anomalous=6, seed=3)
    return folder


@pytest.fixture(scope="module")
def scores(town):
    stays = pd.read_parquet(town / release.LABELLED)
    score = np.random.default_rng(0).normal(size=len(stays)) + 2 * stays.anomaly
    return stays[KEYS].assign(start_datetime=stays.start_datetime.dt.tz_localize(None), score=score)


@pytest.fixture(scope="module", params=LAYOUTS)
def project(request, town, tmp_path_factory):
    """Saved and opened again, so that every part was checked and the dataset comes from the cache."""
    folder = tmp_path_factory.mktemp("layout")
    Project(folder / "project", **LAYOUTS[request.param](town, folder / "data"))
    return Project(folder / "project")


def test_the_numbers_are_those_of_the_same_city(project, town, scores):
    detector = project.add(scores)
    levels = ["agent"] if project.dataset.labels_agents_only else ["staypoint", "trip", "day", "agent"]
    assert detector.scores.levels == levels
    for level in set(levels) - (set() if project.dataset.has_ends else {"day"}):
        assert numbers(detector.at(level=level).result()) == numbers(evaluate(scores, town, level=level)[0])


def test_places_and_routines_are_those_of_the_same_city(project, town):
    dataset, original = project.dataset, dataset_of(town)
    places, wanted = dataset.context.places(), original.context.places()
    assert dataset.context.has_coordinates
    assert grid_for(places, 20)
    for axis in ("latitude", "longitude"):
        assert getattr(places, axis)[places.of_stay] == pytest.approx(getattr(wanted, axis)[wanted.of_stay], abs=6e-4)
    visits, truth = (routine_of(each).visits_to(stays_of(each)) for each in (dataset, original))
    assert (visits == truth).mean() > 0.9
    homes = places.activity[routine_of(dataset).homes()]
    assert {places.activity_name(code) for code in homes} <= {"Apartment", "unknown"}
    assert set(homes) <= {HOME, -1}


@pytest.mark.parametrize("name", BASELINES)
def test_every_baseline_scores_every_stay(project, name):
    detector = project.add(baseline_table(name, project.dataset), name=name)
    assert np.isfinite(detector.scores.values).all()
    assert detector.at(level="agent").result().positives == 6


@pytest.mark.parametrize("write", [layouts.urban_anomalies, layouts.geolife])
def test_codes_in_labels_or_in_a_list_are_the_anomaly_types(town, tmp_path, write):
    dataset = Project(**write(town, tmp_path)).dataset
    names, codes = dataset.context.anomaly_types()
    assert set(names[codes[dataset.anomalous]]) == {12, 31}


def test_x_and_y_ask_for_their_system(town, tmp_path):
    given = layouts.patterns_of_life(town, tmp_path)
    for crs, cause in ((None, "does not name"), ("UTM please", "not a coordinate system")):
        with pytest.raises(InputError, match=cause) as caught:
            Project(**given | {"crs": crs})
        assert [choice.options for choice in caught.value.choices] == [{"crs": ""}, {"crs": "none"}]
    dataset = Project(tmp_path / "project", **given | {"crs": "none"}).dataset
    assert "'X' and 'Y'" in dataset.context.why_no_coordinates()
    assert routine_of(dataset)


@pytest.mark.parametrize("order", [("stays", "training", "labels"), ("labels", "stays", "training")])
def test_stays_and_their_list_may_arrive_in_either_order(town, scores, tmp_path, order):
    given = layouts.patterns_of_life(town, tmp_path / "data")
    parts = given_parts(given["data"], given["labels"], given["train"])[1]
    project = Project(tmp_path / "project")
    for role in order:
        options = ReadOptions(crs=layouts.CRS if role == "stays" else None)
        assert project.add_parts("check-ins", {role: parts[role]}, options) == []
    assert project.dataset.context.has_coordinates
    assert project.add(scores).at(level="agent").result().units == 40


def test_stays_with_no_labels_ask_for_a_list_and_labelled_ones_refuse_it(town, tmp_path):
    given = layouts.geolife(town, tmp_path)
    with pytest.raises(InputError, match="list of their anomalous agents"):
        Project(data=given["data"])
    for data in (town, pd.read_parquet(town / release.LABELLED)):
        with pytest.raises(InputError, match="not both"):
            Project(data=data, labels=given["labels"])
    with pytest.raises(InputError, match="2 of the 2 anomalous agents"):
        Project(data=given["data"], labels=pd.DataFrame({"agent_id": [900, 901]}))


def test_a_crs_given_with_later_places_reaches_the_map(town, tmp_path):
    project = Project(tmp_path / "project", pd.read_parquet(town / release.LABELLED))
    layouts.patterns_of_life(town, tmp_path)
    venues = pd.read_csv(tmp_path / "Checkin.tsv", sep="\t").drop_duplicates("VenueId")[["VenueId", "X", "Y"]]
    part = {"places": Source.of(venues, "venues")}
    assert project.add_parts("", part, ReadOptions())[0].choices[0].option == "crs"
    assert project.add_parts("", part, ReadOptions(crs=layouts.CRS)) == []
    assert Project(tmp_path / "project").dataset.context.has_coordinates


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("poi (1).parquet", "places"),
        ("stay_points_test_anomalous (12).parquet", "labels"),
        ("staypoints_train(1).zip", "training"),
        ("Checkin.tsv", "stays"),
        ("test-20-outliers-69-agents-0.8-normal-portion (1).tsv", "stays"),
        ("test-scores.tsv", None),
        ("trajectories_test.zip", None),
    ],
)
def test_a_layouts_names_have_roles(name, role):
    assert role_of_file(name) == role


def test_a_folder_of_several_datasets_never_mixes_them():
    names = ["test-a.tsv", "train-a.tsv", "test-5-outliers.tsv", "train-5-outliers.tsv", "test-9-outliers.tsv"]
    with pytest.raises(InputError, match="Name one of the files"):
        roles_among(names)
    assert roles_among(names, "test-5-outliers.tsv")["training"] == "train-5-outliers.tsv"
    assert "training" not in roles_among(names, "test-9-outliers.tsv")
    assert roles_among(names[:2]) == {"stays": "test-a.tsv", "training": "train-a.tsv"}
    assert roles_among([release.LABELLED, "train-loss.tsv", "labels.json"]) == {"labels": release.LABELLED}
    assert roles_among([*names[:1], "labels.json"]) == {"stays": "test-a.tsv", "labels": "labels.json"}


def test_a_browsers_copies_are_found_in_a_folder(town, tmp_path):
    shutil.copy(town / release.LABELLED, tmp_path / "stay_points_test_anomalous (1).parquet")
    shutil.copy(town / release.POI, tmp_path)
    assert dataset_of(tmp_path).context.has_coordinates
