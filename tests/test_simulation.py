import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from numosim_eval import release
from numosim_eval.basemap import lines_in
from numosim_eval.errors import InputError
from numosim_eval.simulation import dataset, simulate

AGENTS, ANOMALOUS = 1_000, 200
FILES = sorted(release.FILES.values())
STAY_FILES = [release.TRAIN, release.TRUTH, release.LABELLED]
STAY_COLUMNS = ["agent_id", "poi_id", "start_datetime", "end_datetime"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("city")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dataset, "BATCH", 400)  # several batches, the last one short
        simulate(folder, agents=AGENTS, anomalous=ANOMALOUS, seed=1)
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return {name: pd.read_parquet(folder / name) for name in FILES}


@pytest.fixture(scope="module")
def labelled(tables):
    return tables[release.LABELLED]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def anomalous_agents(folder):
    return pd.read_parquet(folder / release.LABELLED).query("anomaly").agent_id.nunique()


def with_main_activity(stays, pois):
    activity = pois.set_index("poi_id").act_types.map(lambda codes: release.ACTIVITIES[codes[0]])
    return stays.assign(activity=stays.poi_id.map(activity))


def on_land(longitude, latitude):
    """A ray going east from a point on land crosses the coasts an odd number of times."""
    crossings = np.zeros(len(longitude), int)
    for ring in lines_in("land", (-119.5, 33, -117, 35)):
        (x0, y0), (x1, y1) = ring.T, np.roll(ring, -1, axis=0).T
        point, edge = np.nonzero((y0 > latitude[:, None]) != (y1 > latitude[:, None]))
        x = x0[edge] + (latitude[point] - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
        crossings += np.bincount(point[x > longitude[point]], minlength=len(longitude))
    return crossings % 2 == 1


def test_columns_are_those_of_the_release(tables):
    assert {name: list(table) for name, table in tables.items()} == {
        release.LABELLED: [*STAY_COLUMNS, "anomaly", "anomaly_type"],
        release.TRAIN: STAY_COLUMNS,
        release.TRUTH: STAY_COLUMNS,
        release.POI: ["poi_id", "name", "latitude", "longitude", "act_types"],
        release.DEMOGRAPHICS: ["agent_id", "sex", "age", "race", "education", "hh_income"],
    }


@pytest.mark.parametrize("name", FILES)
def test_every_file_says_that_it_is_simulated(folder, name):
    assert b"not NUMOSIM" in pq.read_schema(folder / name).metadata[release.SIMULATED_KEY]


def test_times_are_on_the_local_clock(folder):
    assert pq.read_schema(folder / release.LABELLED).field("start_datetime").type == pa.timestamp("us", "-08:00")


@pytest.mark.parametrize(("name", "first_day"), list(zip(STAY_FILES, ["01", "29", "29"], strict=True)))
def test_files_span_four_weeks(tables, name, first_day):
    opens = pd.Timestamp(f"2024-01-{first_day}T00:00-08:00")
    assert tables[name].start_datetime.min() == opens == tables[name].end_datetime.max() - pd.Timedelta(weeks=4)


@pytest.mark.parametrize("name", [*STAY_FILES, release.DEMOGRAPHICS])
def test_every_agent_is_present_in_order(tables, name):
    assert tables[name].agent_id.is_monotonic_increasing
    assert tables[name].agent_id.nunique() == AGENTS


@pytest.mark.parametrize("name", STAY_FILES)
def test_stays_follow_each_other_with_time_to_travel(tables, name):
    stays = tables[name]
    gaps = (stays.start_datetime - stays.groupby("agent_id").end_datetime.shift()).dropna()
    assert (stays.start_datetime < stays.end_datetime).all()
    assert gaps.between(pd.Timedelta(minutes=2), pd.Timedelta(hours=3)).all()


@pytest.mark.parametrize("name", STAY_FILES)
def test_consecutive_stays_are_at_different_places(tables, name):
    assert (tables[name].groupby("agent_id").poi_id.diff() != 0).all()


@pytest.mark.parametrize("name", STAY_FILES)
def test_every_stay_is_at_a_known_place(tables, name):
    assert tables[name].poi_id.isin(tables[release.POI].poi_id).all()


def test_places_are_on_land(tables):
    pois = tables[release.POI]
    assert on_land(pois.longitude.to_numpy(), pois.latitude.to_numpy()).all()
    assert not on_land(np.array([-118.55]), np.array([33.92])).any()  # Santa Monica Bay


def test_no_place_is_in_the_port(tables):
    assert tables[release.POI].query("-118.28 < longitude < -118.19 and latitude < 33.77").empty


def test_agents_have_about_85_stays_with_a_wide_spread(labelled):
    stays = labelled.groupby("agent_id").size()
    assert 80 < stays.mean() < 90
    assert stays.quantile(0.95) > 2 * stays.quantile(0.05)


def test_most_but_not_all_are_home_at_night(tables):
    night = pd.Timestamp("2024-01-10T03:00-08:00")
    stays = with_main_activity(tables[release.TRAIN], tables[release.POI])
    asleep = stays[(stays.start_datetime < night) & (night < stays.end_datetime)]
    assert 0.9 < (asleep.activity == "Home").mean() < 1


def test_work_is_mostly_on_weekdays(tables):
    work = with_main_activity(tables[release.TRAIN], tables[release.POI]).query("activity == 'Work'")
    assert 0 < (work.start_datetime.dt.day_of_week >= 5).mean() < 0.1


def test_only_the_young_go_to_school(tables):
    school = with_main_activity(tables[release.TRAIN], tables[release.POI]).query("activity == 'School'")
    assert school.merge(tables[release.DEMOGRAPHICS]).age.max() < 25


def test_normal_agents_visit_new_places_too(tables):
    known = tables[release.TRAIN][["agent_id", "poi_id"]].drop_duplicates()
    visits = tables[release.TRUTH].merge(known, how="left", indicator="seen")
    assert 0.01 < (visits.seen == "left_only").mean() < 0.15


def test_exactly_the_requested_agents_are_anomalous(folder):
    assert anomalous_agents(folder) == ANOMALOUS


def test_anomalous_agents_are_spread_among_the_ids(labelled):
    assert labelled.query("anomaly").agent_id.drop_duplicates().mean() == pytest.approx(AGENTS / 2, rel=0.15)


def test_types_agree_with_labels(labelled):
    assert set(zip(labelled.anomaly, labelled.anomaly_type, strict=True)) == {(False, 0), (True, 1), (True, 2)}


def test_one_off_anomalies_are_brief_and_recurring_ones_are_not(labelled):
    starts = labelled.query("anomaly").groupby(["anomaly_type", "agent_id"]).start_datetime
    assert starts.agg(np.ptp)[1].max() < pd.Timedelta(days=7) < starts.agg(np.ptp)[2].min()


def test_normal_agents_match_the_truth(tables, labelled):
    anomalous = labelled.query("anomaly").agent_id
    stays, truth = (table[~table.agent_id.isin(anomalous)] for table in (labelled, tables[release.TRUTH]))
    pd.testing.assert_frame_equal(stays[STAY_COLUMNS].reset_index(drop=True), truth.reset_index(drop=True))


def test_every_stay_that_injection_adds_or_moves_is_labelled(tables, labelled):
    joined = labelled.merge(tables[release.TRUTH], on=STAY_COLUMNS[:3], how="left", indicator="source")
    assert joined.query("source == 'left_only'").anomaly.all()


@pytest.mark.parametrize("name", [release.TRAIN, release.TRUTH])
def test_injection_leaves_training_and_truth_alone(tmp_path, name):
    for anomalous in (0, 20):
        simulate(tmp_path / str(anomalous), agents=20, anomalous=anomalous)
    assert pq.read_table(tmp_path / "0" / name).equals(pq.read_table(tmp_path / "20" / name))


def test_the_seed_decides_the_data(tmp_path):
    for name, seed in {"first": 3, "again": 3, "other": 4}.items():
        simulate(tmp_path / name, agents=20, seed=seed)
    assert contents(tmp_path / "first") == contents(tmp_path / "again")
    assert pq.read_table(tmp_path / "first" / release.TRAIN) != pq.read_table(tmp_path / "other" / release.TRAIN)


@pytest.mark.parametrize(("agents", "expected"), [(1, 1), (20, 1), (1_100, 2)])
def test_the_default_is_the_benchmarks_share_and_at_least_one(tmp_path, agents, expected):
    simulate(tmp_path, agents=agents)
    assert anomalous_agents(tmp_path) == expected


def test_progress_is_reported(tmp_path):
    steps = []
    simulate(tmp_path, agents=20, progress=steps.append)
    assert steps == ["Building the city", "Simulating agents 20 of 20"]


@pytest.mark.parametrize("bad", [{"agents": 0}, {"agents": 2.5}, {"anomalous": -1}, {"anomalous": 5001}, {"seed": -1}])
def test_bad_numbers_are_refused(tmp_path, bad):
    with pytest.raises(InputError, match="cannot be"):
        simulate(tmp_path, **bad)


@pytest.mark.parametrize("name", FILES)
def test_a_dataset_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_bytes(b"real")
    with pytest.raises(InputError, match="already holds"):
        simulate(tmp_path, agents=1)
    assert contents(tmp_path) == {name: b"real"}


def test_a_dataset_that_arrives_meanwhile_is_not_overwritten(tmp_path):
    with pytest.raises(InputError, match="already holds"):
        simulate(tmp_path, agents=1, progress=lambda step: (tmp_path / release.POI).write_bytes(b"real"))
    assert contents(tmp_path) == {release.POI: b"real"}


def test_other_files_in_the_folder_are_kept(tmp_path):
    (tmp_path / "notes.txt").touch()
    simulate(tmp_path, agents=1)
    assert set(contents(tmp_path)) == {"notes.txt", *FILES}


def test_an_unwritable_target_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        simulate(tmp_path / "file" / "city", agents=1)


def test_an_interrupted_run_leaves_nothing(tmp_path):
    def interrupt(step):
        if step.startswith("Simulating"):  # the places have been written by now
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path, agents=20, progress=interrupt)
    assert contents(tmp_path) == {}
