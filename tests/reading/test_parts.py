"""A part is refused if it is damaged, lacks its columns, or is of no use to the dataset; and only then."""

import layouts
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from loaded import dataset_of

from numosim_eval import InputError, Project, release
from numosim_eval.reading.checks import check_part, roles_that_fit
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.source import Source
from numosim_eval.simulation import simulate
from reading.samples import BY_AGENT, SCORES, STAYS, saved

BESIDE = ["places", "training", "uninjected", "people"]


@pytest.fixture(scope="module")
def other_city(tmp_path_factory):
    """With the same agent ids and place ids."""
    folder = tmp_path_factory.mktemp("other")
    simulate(folder, agents=500, anomalous=40, seed=8)
    return folder


@pytest.fixture(scope="module")
def dataset(city):
    return dataset_of(city)


def refusal(role, given, dataset):
    try:
        check_part(role, Source.of(given, "part"), dataset, ReadOptions())
    except InputError as error:
        return error.message
    return None


def unmarked(folder, role):
    return pd.read_parquet(folder / release.FILES[role])


@pytest.mark.parametrize("role", BESIDE)
def test_a_datasets_own_parts_are_accepted_in_any_format(city, dataset, tmp_path, role):
    unmarked(city, role).to_csv(tmp_path / "part.csv")
    for given in (city / release.FILES[role], tmp_path / "part.csv"):
        assert [refusal(role, given, known) for known in (dataset, None)] == [None, None]


def test_training_stays_may_be_few_or_of_more_agents(city, dataset):
    training = unmarked(city, "training")
    few = training[(training.agent_id < 50) & (training.start_datetime.dt.day < 3)]
    more = pd.concat([training.assign(agent_id=training.agent_id + 500 * copy) for copy in range(3)])
    assert [refusal("training", each, dataset) for each in (few, more)] == [None, None]


@pytest.mark.parametrize("role", BESIDE)
def test_another_run_of_the_simulation_is_known_by_its_mark(other_city, dataset, role):
    assert "another run" in refusal(role, other_city / release.FILES[role], dataset)


@pytest.mark.parametrize("role", ["training", "uninjected"])
def test_another_city_with_the_same_ids_is_known_by_its_contents(other_city, dataset, role):
    assert "of another dataset" in refusal(role, unmarked(other_city, role), dataset)


@pytest.mark.parametrize(
    ("role", "taken_from", "change", "cause"),
    [
        ("training", "uninjected", lambda rows: rows, "of the test weeks"),
        ("uninjected", "training", lambda rows: rows, "not of the test weeks"),
        ("training", "training", lambda rows: rows.assign(agent_id=rows.agent_id + 490), "share 10 of its 500"),
        ("training", "training", lambda rows: rows.drop(columns="poi_id"), "a place id"),
        ("training", "training", lambda rows: rows.rename(columns={"start_datetime": "t0"}), "'t0' was not recognised"),
        ("training", "places", lambda rows: rows, "no agent column"),
        ("places", "places", lambda rows: rows.drop(columns="longitude"), "no longitude column"),
        ("places", "places", lambda rows: rows.drop(columns="poi_id"), "a place id"),
        ("places", "places", lambda rows: rows.assign(poi_id=rows.poi_id + 10**6), "only 0%"),
        ("places", "places", lambda rows: rows.assign(latitude=rows.longitude, longitude=rows.latitude), "swapped"),
        (
            "places",
            "places",
            lambda rows: rows.assign(poi_id=rows.poi_id.sample(frac=1, random_state=0).values),
            "km/h",
        ),
        ("people", "people", lambda rows: rows[["agent_id"]], "no column of numbers"),
        ("people", "training", lambda rows: rows, "several rows an agent"),
    ],
    ids=range(13),
)
def test_a_part_that_does_not_fit_is_refused_with_the_cause(city, dataset, role, taken_from, change, cause):
    assert cause in refusal(role, change(unmarked(city, taken_from)), dataset)


def test_coordinates_tell_another_city_and_a_swap(city):
    def in_berlin(name):
        stays = layouts.stays_of(city, name)
        return stays.assign(latitude=stays.latitude + 18.5, longitude=stays.longitude + 131.6)

    berlin, training = dataset_of(in_berlin(release.LABELLED)), in_berlin(release.TRAIN)
    assert refusal("training", training, berlin) is None
    assert "km or more away" in refusal("training", layouts.stays_of(city, release.TRAIN), berlin)
    assert "km or more away" in refusal("places", unmarked(city, "places"), berlin)
    swapped = training.assign(latitude=training.longitude, longitude=training.latitude)
    assert "swapped" in refusal("training", swapped, berlin)


def test_a_part_that_no_stay_could_use_is_refused(city):
    for labels, cause in ((STAYS, "no place id and no coordinates"), (BY_AGENT, "no staypoints")):
        assert cause in refusal("places", unmarked(city, "places"), dataset_of(labels))


@pytest.mark.parametrize("column", range(4))
def test_damage_is_found_past_the_first_rows_of_any_column(city, dataset, tmp_path, column):
    path = tmp_path / "part.parquet"
    pq.write_table(pq.read_table(city / release.TRAIN), path, row_group_size=10_000)
    chunk, data = pq.read_metadata(path).row_group(3).column(column), bytearray(path.read_bytes())
    data[chunk.data_page_offset : chunk.data_page_offset + 40] = b"\xff" * 40
    path.write_bytes(data)
    assert all("damaged" in refusal("training", path, known) for known in (dataset, None))


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("3\n6\n9\n", ["labels"]),
        ("suspects\n3\n6\n", ["labels"]),
        ("agent_id,reason\n3,late\n", ["labels", "people"]),
        ("agent_id,label\n3,-1\n4,1\n", ["labels"]),
        ("0.5\n0.25\n", []),
        (SCORES.to_csv(), []),
        (STAYS.drop(columns=["score", "anomaly"]).assign(poi_id=1).to_csv(), ["training", "uninjected", "stays"]),
        ("name,lat,lng\nPier,34,-118\n", ["places"]),
    ],
    ids=range(8),
)
def test_columns_say_which_parts_a_file_could_be(tmp_path, text, roles):
    assert roles_that_fit(Source.of(saved(tmp_path, text))) == roles


def test_people_in_a_text_file_give_their_numbers(tmp_path):
    project, part = Project(data=STAYS), Source.of(saved(tmp_path, "agent_id,age,job\n1,30,cook\n"))
    assert project.add_parts("", {"people": part}, ReadOptions()) == []
    people = project.dataset.context.demographics()
    assert list(people) == ["age"]
    np.testing.assert_array_equal(people["age"][:2], [np.nan, 30])


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("training", ["who", "start", "poi_id"]),
        ("training", ["agent_id", "arrival", "poi_id"]),
        ("training", ["agent_id", "start", "spot"]),
        ("places", ["poi_id", "north", "east"]),
    ],
)
def test_unknown_column_names_are_to_be_renamed(role, names):
    with pytest.raises(InputError, match=r"[Rr]ename .* in the file"):
        check_part(role, Source.of({name: [1, 2] for name in names}), None, ReadOptions())
