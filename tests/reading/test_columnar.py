"""Folders of Parquet parts, and what pandas, Polars and geopandas keep beside a column."""

import json

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from oracle import KEYS, units

from numosim_eval import evaluate
from numosim_eval.project.folder import FolderStore
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import LIMITS
from numosim_eval.reading.times import read_times
from reading.samples import BY_AGENT, RIGHT, SCORES, STAYS, error_of, finest
from reading.saving import finest_when_saved

POINTS = geopandas.GeoDataFrame(SCORES, geometry=shapely.points(np.arange(200.0), 5), crs=32611)
DAYS = pd.DataFrame(
    [(day.agent, pd.Period(day.time, "D"), day.score) for day in units(STAYS, "day")],
    columns=["agent_id", "date", "score"],
)


def in_parts(folder, frame, size=17, **options):
    folder.mkdir()
    for number, first in enumerate(range(0, len(frame), size)):
        frame[first : first + size].to_parquet(folder / f"part-{number}.parquet", **options)
    (folder / "_SUCCESS").touch()
    (folder / "._part-0.parquet").touch()
    return folder


def as_saved(folder, given):
    store = FolderStore(folder / "project", create=True)
    return read_table(store.source(store.keep(Source.of(given))))


@pytest.mark.parametrize("frame", [SCORES, SCORES[["score"]], SCORES.set_index(KEYS)], ids=["keys", "bare", "index"])
def test_parts_are_one_table_in_the_order_of_their_numbers(tmp_path, frame):
    folder = in_parts(tmp_path / "run.csv", frame)
    frame[:0].to_parquet(folder / "empty.parquet")
    assert finest(folder) == finest_when_saved(tmp_path, folder) == RIGHT["staypoint"]


def test_parts_keep_their_range_indexes(tmp_path):
    folder = in_parts(tmp_path / "run", BY_AGENT[["score"]].rename_axis("agent_id")[::-1])
    assert finest(folder) == finest_when_saved(tmp_path, folder, "agent") == RIGHT["agent"]


def test_folders_named_key_and_value_are_columns(tmp_path):
    SCORES.assign(split="a/b").to_parquet(tmp_path / "run", partition_cols=["split", "agent_id"], index=False)
    assert finest(tmp_path / "run") == finest_when_saved(tmp_path, tmp_path / "run") == RIGHT["staypoint"]
    assert read_table(Source.of(tmp_path / "run")).cell("split", 199) == "a/b"


def test_parts_may_differ_in_the_width_of_their_numbers(tmp_path):
    folder = in_parts(tmp_path / "run", SCORES[:100])
    SCORES[100:].astype({"agent_id": "int8"}).to_parquet(folder / "rest.parquet")
    assert finest(folder) == RIGHT["staypoint"]


@pytest.mark.parametrize("other", [BY_AGENT, SCORES.astype(str)], ids=["columns", "types"])
def test_a_folder_of_different_tables_is_refused(tmp_path, other):
    other.to_parquet(in_parts(tmp_path / "run", SCORES) / "other.parquet")
    assert "not the parts of one table" in error_of(tmp_path / "run").message


def test_a_damaged_part_is_named(tmp_path):
    (in_parts(tmp_path / "run", SCORES) / "part-3.parquet").write_text("cut")
    assert "run/part-3.parquet is damaged" in error_of(tmp_path / "run").message


@pytest.mark.parametrize(("limit", "most"), [("rows", 100), ("cells", 300), ("bytes", 9000), ("bytes unpacked", 2000)])
def test_limits_hold_for_all_parts_together(tmp_path, monkeypatch, limit, most):
    folder = in_parts(tmp_path / "run", SCORES)
    monkeypatch.setitem(LIMITS, limit, most)
    assert read_table(Source.of(folder / "part-0.parquet")).rows == 17
    assert f"run is too large: over the limit of {most:,} {limit}" in error_of(folder, None).message


def with_zone_in_notes(frame, zone, stored="UTC", library="fastparquet"):
    table = pa.table(frame)
    notes = table.schema.pandas_metadata | {"creator": {"library": library}}
    for column in (column for column in notes["columns"] if column["pandas_type"] == "datetimetz"):
        column["metadata"] = {"timezone": zone}
    kind = pa.timestamp("us", stored)
    fields = [field.with_type(kind) if pa.types.is_timestamp(field.type) else field for field in table.schema]
    return table.cast(pa.schema(fields)).replace_schema_metadata({"pandas": json.dumps(notes)})


@pytest.mark.parametrize("stored", ["UTC", None])
@pytest.mark.parametrize("zone", ["-08:00", "UTC-08:00", "America/Los_Angeles", "pytz.FixedOffset(-480)"])
def test_a_zone_in_pandas_notes_is_the_clock(tmp_path, zone, stored):
    table = with_zone_in_notes(STAYS, zone, stored)
    pq.write_table(table, tmp_path / "labels.parquet")
    for data in (table, tmp_path / "labels.parquet"):
        assert finest(DAYS, data) == finest_when_saved(tmp_path, DAYS, "day", data) == RIGHT["day"]
        assert evaluate(SCORES, data, level="day")[0].units == len(units(STAYS, "day"))


def test_notes_left_over_from_before_times_were_made_local_are_ignored():
    table = read_table(Source.of(with_zone_in_notes(STAYS, "-08:00", None, "pyarrow")))
    assert not read_times(table, "start_datetime")[0].has_zone


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_periods_are_days_or_times(tmp_path, kind):
    seconds = SCORES.assign(start_datetime=SCORES.start_datetime.dt.tz_localize(None).dt.to_period("s"))
    for level, frame in {"day": DAYS.set_index("date"), "staypoint": seconds}.items():
        getattr(frame, f"to_{kind}")(path := tmp_path / f"{level}.{kind}")
        assert finest(path) == finest(frame) == finest_when_saved(tmp_path, frame, level) == RIGHT[level]


@pytest.mark.parametrize("frequency", ["M", "W", "2D"])
def test_a_longer_period_is_not_taken_for_a_day(frequency):
    assert f"period[{frequency}" in error_of(DAYS.assign(date=DAYS.date.dt.asfreq(frequency))).message


def test_a_geodataframe_keeps_its_points_and_their_system(tmp_path):
    POINTS.to_parquet(tmp_path / "run.parquet")
    POINTS.to_feather(tmp_path / "run.feather")
    tables = [read_table(Source.of(given)) for given in (POINTS, tmp_path / "run.parquet", tmp_path / "run.feather")]
    for table in [*tables, as_saved(tmp_path, POINTS)]:
        notes = json.loads(table.metadata[b"geo"])
        assert notes["columns"][notes["primary_column"]]["crs"]["id"]["code"] == 32611
        assert shapely.from_wkb(table.column("geometry")[3].as_py()) == shapely.Point(3, 5)
    assert finest(POINTS) == finest(tmp_path / "run.parquet") == RIGHT["staypoint"]


def test_points_of_other_kinds_arrive_as_wkb_or_wkt(tmp_path):
    POINTS.to_parquet(tmp_path / "run.parquet", geometry_encoding="geoarrow")
    objects = SCORES.assign(geometry=np.asarray(POINTS.geometry))
    for given in (tmp_path / "run.parquet", objects):
        assert read_table(Source.of(given)).cell("geometry", 3) == "POINT (3 5)"
    assert read_table(Source.of(POINTS.to_wkb())).column("geometry")[3].as_py() == shapely.Point(3, 5).wkb


def test_columns_of_any_other_type_can_stand_beside_the_scores(tmp_path):
    frame = SCORES.assign(
        band=pd.cut(SCORES.score, 3),
        stay=pd.Timedelta("1h"),
        wave=1j,
        sparse=pd.arrays.SparseArray([0.0] * 200),
        mixed=[1, "a", None, {}] * 50,
        ragged=[[1], ["a"]] * 100,
        nothing=None,
        no_categories=pd.Categorical([None] * 200),
    )
    assert finest(frame) == finest_when_saved(tmp_path, frame) == RIGHT["staypoint"]


def test_categories_as_polars_writes_them_are_read(tmp_path):
    agents = pa.array(SCORES.agent_id.astype(str)).cast(pa.string()).dictionary_encode()
    agents = pa.DictionaryArray.from_arrays(agents.indices, agents.dictionary.cast(pa.string_view()))
    table = pa.table(SCORES).set_column(0, "agent_id", agents)
    assert finest(table) == finest_when_saved(tmp_path, table) == RIGHT["staypoint"]
