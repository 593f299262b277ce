"""The units behind the counts: lists, marks, downloads and the facts of one case."""

import io

import geopandas
import numpy as np
import pandas as pd
import pytest
from loaded import detectors_of

from numosim_eval import release
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.explanation.case import case_of, facts_of, missing_from, rank_of, unit_of
from numosim_eval.explanation.marks import export, marks_of
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED, anchors, outcomes_of
from numosim_eval.figures.decks import fanned_out


def view_of(scores, data=None, **settings):
    return View(detectors_of(scores, data)[0], Settings(**settings))


@pytest.mark.parametrize("settings", [{}, {"top": 7}, {"top": 30_000}, {"prevalence": 0.2, "subset_seed": 1}])
def test_the_list_is_the_top_of_the_ranking_then_the_missed(stays, views_of, settings):
    scores = stays["score"].round(1).mask(stays.index % 97 == 0)
    [view] = views_of(settings=settings, a=scores)
    outcomes, held = outcomes_of(view), scores[view.sample.mask()]
    assert np.array_equal(scores[outcomes.unit[: view.budget]], held.nlargest(view.budget))
    assert np.array_equal(outcomes.rank, held.rank(ascending=False, method="min", na_option="bottom")[outcomes.unit])
    assert sorted(outcomes.unit[outcomes.kind != FALSE_POSITIVE]) == list(held.index[stays["anomaly"][held.index]])
    assert rank_of(view, outcomes.unit[3]) == outcomes.rank[3]


def test_ties_are_broken_by_key_not_by_row_order_or_label(stays):
    tied = stays.assign(score=1.0)
    relabelled = tied.assign(anomaly=tied["anomaly"].to_numpy()[::-1]).sample(frac=1, random_state=0)
    lists = [outcomes_of(view_of(frame, level="staypoint", top=500)).unit[:500] for frame in (tied, relabelled)]
    assert np.array_equal(*lists)
    assert lists[0].mean() == pytest.approx(len(stays) / 2, rel=0.1)


def test_a_cap_keeps_the_best_of_every_kind(stays, views_of):
    outcomes = outcomes_of(views_of(settings={"top": 5000}, a=stays["score"])[0])
    capped = outcomes.capped(90)
    assert capped.counts == [30, 30, 30]
    assert np.array_equal(capped.unit[capped.kind == MISSED], outcomes.unit[outcomes.kind == MISSED][:30])


def test_an_agents_mark_is_its_top_staypoint_and_an_anomalous_one_if_it_has_any(stays, views_of):
    [view] = views_of("agent", a=stays["score"])
    wanted = stays.sort_values(["anomaly", "score"]).groupby("agent_id").tail(1).sort_values("agent_id").index
    assert np.array_equal(anchors(view, np.arange(500)), wanted)


def test_with_agent_scores_the_mark_is_the_most_visited_place(stays, city):
    view = view_of(stays.groupby("agent_id")["score"].max().reset_index(), city)
    visits = stays.groupby(["agent_id", "poi_id"])["score"].transform("size")
    assert np.array_equal(visits[anchors(view, np.arange(500))], visits.groupby(stays["agent_id"]).max())


def test_marks_on_one_spot_fan_out():
    offsets = fanned_out(pd.DataFrame({"latitude": [34.0] * 30 + [35.0], "longitude": -118.0}))
    assert offsets[-1] == 0
    assert np.sort(np.abs(offsets[:30, None] - offsets[:30]), axis=1)[:, 1].min() > 0.6


@pytest.mark.parametrize("suffix", ["csv", "geojson", "gpkg"])
def test_downloads_hold_every_listed_unit_with_its_key_and_place(stays, views_of, city, suffix, tmp_path):
    [view] = views_of(a=stays["score"])
    outcomes = outcomes_of(view)
    (path := tmp_path / f"alerts.{suffix}").write_bytes(export(view, outcomes, suffix))
    table = pd.read_csv(path) if suffix == "csv" else geopandas.read_file(path)
    wanted = stays.loc[outcomes.unit].merge(pd.read_parquet(city / release.POI), on="poi_id")
    assert (table["outcome"] == "caught").sum() == outcomes.counts[CAUGHT]
    assert np.array_equal(
        pd.to_datetime(table["start_datetime"], utc=True), wanted["start_datetime"].dt.tz_convert("UTC")
    )
    assert np.allclose(table["longitude"] if suffix == "csv" else table.geometry.x, wanted["longitude"])


def test_a_download_runs_no_formula_and_keeps_negative_numbers():
    stays = {"agent_id": ["=1+1", "-7"], "start": ["2024-01-29 08:00"] * 2, "anomaly": [1, 0], "score": [-1.5, -2]}
    view = view_of(
        pd.DataFrame(stays | {"lat": [1, 2], "lon": -3, "name": ["@SUM(A1)", "+x"]}), level="staypoint", top=2
    )
    table = pd.read_csv(io.BytesIO(export(view, outcomes_of(view), "csv")))
    assert table[["agent_id", "place", "score"]].values.tolist() == [["'=1+1", "'@SUM(A1)", -1.5], ["-7", "'+x", -2]]
    assert marks_of(view, outcomes_of(view))["time"][0] == "2024-01-29 08:00"


@pytest.fixture
def one_agent(tmp_path):
    """Home and work every day; then, on the second test day, a night at a place 0.1° further north."""

    def days(first, count):
        rows = [
            (day + pd.Timedelta(hours=h), hours, poi)
            for day in pd.date_range(first, periods=count, tz="-08:00")
            for h, hours, poi in ((8, 9, 2), (18, 5, 1))
        ]
        return pd.DataFrame(
            [(0, poi, start, start + pd.Timedelta(hours=hours)) for start, hours, poi in rows],
            columns=["agent_id", "poi_id", "start_datetime", "end_datetime"],
        )

    days("2024-01-01", 28).to_parquet(tmp_path / release.TRAIN)
    test = days("2024-01-29", 3)
    test.to_parquet(tmp_path / release.TRUTH)
    test.loc[3, ["poi_id", "start_datetime"]] = 3, pd.Timestamp("2024-01-30 22:10-08:00")
    test.assign(anomaly=test.index == 3).to_parquet(tmp_path / release.LABELLED)
    places = {"name": ["Flat", "Office", "Pier"], "latitude": [34.0, 34.1, 34.2], "longitude": -118.0}
    pd.DataFrame(places | {"poi_id": [1, 2, 3], "act_types": [[1], [2], [9]]}).to_parquet(tmp_path / release.POI)
    return tmp_path


def test_the_facts_of_a_case(one_agent):
    view = view_of(np.array([0, 0, 0, 9, 1, 0.0]), one_agent, level="staypoint")
    case = case_of(view, 3)
    assert (case.outcome, case.where, missing_from(case)) == ("caught", "Pier · Tue 30 Jan 2024, 22:10", [])
    assert facts_of(case) == [
        "First visit in 4 weeks of records",
        "11.1 km from any usual place, 22.2 km from home",
        "Arrived 22:10, other outings usually 08:00 to 08:00",
        "Stayed 50 min, other outings usually 9 h 00 min to 9 h 00 min",
        "Without the anomaly, would have been at Flat at 22:35",
    ]
    assert facts_of(case_of(view, 4))[0] == "Visited 28 times in the training weeks and 3 times in the test weeks"


def test_a_case_names_the_files_that_would_add_to_it(one_agent):
    for name in (release.TRAIN, release.POI):
        (one_agent / name).unlink()
    case = case_of(view_of(np.arange(6.0), one_agent, level="staypoint"), 3)
    assert facts_of(case)[:3] == ["Visited once in the test weeks", "Arrived 22:10", "Stayed 50 min"]
    assert [note.split()[0] for note in missing_from(case)] == [release.POI, release.TRAIN]


def test_a_staypoint_leads_to_the_unit_that_holds_it(one_agent):
    views = [view_of(np.arange(6.0), one_agent, level=level) for level in ("staypoint", "trip", "day", "agent")]
    assert [unit_of(view, 0, stay=3) for view in views] == [3, 3, 1, 0]
