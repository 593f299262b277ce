"""The units behind the counts: lists, marks, downloads and the facts of one case."""

import io
import json
import re
from datetime import date

import geopandas
import layouts
import numpy as np
import pandas as pd
import pytest
from loaded import detectors_of

from numosim_eval import Project, release
from numosim_eval.basemap import basemap_around
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.explanation.anchors import anchors
from numosim_eval.explanation.case import agent_searched, case_of, missing_from, unit_for, unit_of
from numosim_eval.explanation.downloads import alerts_table, export
from numosim_eval.explanation.facts import anomaly_fact, facts_of
from numosim_eval.explanation.marks import marks_of
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED, fair_share, outcomes_of, ranks_of
from numosim_eval.figures import map_data as drawing
from numosim_eval.figures.decks import marks_deck
from numosim_eval.figures.map_data import map_data
from numosim_eval.figures.markup import html
from numosim_eval.figures.timeline import timeline_of
from numosim_eval.model.keys import key_of_unit
from numosim_eval.simulation import simulate


def words_of(case):
    return [fact.words for fact in facts_of(case)]


def view_of(scores, data=None, unscored=None, **settings):
    return View(detectors_of(scores, data, **({"unscored": unscored} if unscored else {}))[0], Settings(**settings))


@pytest.mark.parametrize("settings", [{}, {"top": 7}, {"top": 30_000}, {"prevalence": 0.2, "subset_seed": 1}])
def test_the_list_is_the_top_of_the_ranking_then_the_missed(stays, views_of, settings):
    scores = stays["score"].round(1).mask(stays.index % 97 == 0)
    [view] = views_of(settings=settings, a=scores)
    outcomes, held = outcomes_of(view), scores[view.sample.mask()]
    assert np.array_equal(scores[outcomes.unit[: view.budget]], held.nlargest(view.budget))
    assert np.array_equal(outcomes.rank, held.rank(ascending=False, method="min", na_option="bottom")[outcomes.unit])
    assert sorted(outcomes.unit[outcomes.kind != FALSE_POSITIVE]) == list(held.index[stays["anomaly"][held.index]])
    unit = outcomes.unit[5]
    assert ranks_of(view, unit) == (outcomes.rank[5], held.rank(ascending=False, method="max")[unit])


def test_ties_are_broken_by_key_not_by_row_order_or_label(stays):
    tied = stays.assign(score=1.0)
    relabelled = tied.assign(anomaly=tied["anomaly"].to_numpy()[::-1]).sample(frac=1, random_state=0)
    lists = [outcomes_of(view_of(frame, level="staypoint", top=500)).unit[:500] for frame in (tied, relabelled)]
    assert np.array_equal(*lists)
    assert lists[0].mean() == pytest.approx(len(stays) / 2, rel=0.1)


def test_a_cap_keeps_the_best_of_every_kind(stays, views_of):
    outcomes = outcomes_of(views_of(settings={"top": 5000}, a=stays["score"])[0])
    capped = outcomes[fair_share(outcomes.kind, 90)]
    assert capped.counts == [30, 30, 30]
    assert np.array_equal(capped.unit[capped.kind == MISSED], outcomes.unit[outcomes.kind == MISSED][:30])


def test_an_agents_mark_is_its_top_staypoint_and_an_anomalous_one_if_it_has_any(stays, views_of):
    [view] = views_of("agent", a=stays["score"])
    wanted = stays.sort_values(["anomaly", "score"]).groupby("agent_id").tail(1).sort_values("agent_id").index
    assert np.array_equal(anchors(view, np.arange(500)), wanted)


@pytest.mark.parametrize("level", ["day", "agent"])
def test_with_coarse_scores_an_anomaly_opens_at_an_anomalous_staypoint(stays, city, level):
    keys = [stays["agent_id"], stays["start_datetime"].dt.date.rename("date")][: 2 if level == "day" else 1]
    view = view_of(stays.groupby(keys)["score"].mean().reset_index(), city, "last", level=level)
    assert stays["anomaly"][anchors(view, view.units.anomalies())].all()


def test_of_tied_staypoints_a_day_takes_one_that_begins_on_it(stays, views_of):
    [view] = views_of("day", a=1.0)
    begun = stays[~stays["anomaly"]].groupby(["agent_id", stays["start_datetime"].dt.date]).size()
    table = alerts_table(view).query("outcome == 'false positive'")
    began = stays["start_datetime"].dt.date[anchors(view, outcomes_of(view).unit[table.index])]
    assert [day == own for day, own in zip(table["date"], began, strict=True)] == [
        key in begun for key in zip(table["agent_id"], table["date"], strict=True)
    ]


def test_under_a_test_set_an_anchor_is_in_it(stays, city):
    project = Project(data=city)
    frame = stays[["agent_id", "start_datetime", "score"]]
    half = project.add(frame[::2], name="half", unscored="drop")
    view = project.add(frame, name="all").at("agent", test_set=half).view
    assert not (anchors(view, np.arange(500)) % 2).any()


def test_one_agents_repeats_at_one_place_are_one_mark(stays, views_of, monkeypatch):
    [view] = views_of(settings={"top": 3000}, a=stays["score"])
    outcomes = outcomes_of(view)
    listed = stays.loc[outcomes.unit].assign(kind=outcomes.kind)
    marks = marks_of(view, outcomes)
    assert marks.sizes.tolist() == listed.groupby(["agent_id", "poi_id", "kind"], sort=False).size().tolist()
    assert sum(map_data(view)["marks"]["count"]) == len(outcomes)

    monkeypatch.setattr(drawing, "MOST_MARKS", 100)
    capped = map_data(view)
    assert f"Only listed: {len(outcomes) - sum(capped['marks']['count']):,} staypoints" in capped["note"]


@pytest.mark.parametrize("suffix", ["csv", "geojson", "gpkg"])
def test_downloads_hold_every_listed_unit_with_its_key_and_place(stays, views_of, city, suffix, tmp_path):
    [view] = views_of(a=stays["score"])
    outcomes = outcomes_of(view)
    (path := tmp_path / f"alerts.{suffix}").write_bytes(export(alerts_table(view), suffix))
    table = pd.read_csv(path) if suffix == "csv" else geopandas.read_file(path)
    wanted = stays.loc[outcomes.unit].merge(pd.read_parquet(city / release.POI), on="poi_id")
    assert (table["outcome"] == "caught").sum() == outcomes.counts[CAUGHT]
    assert table["agent_id"].tolist() == wanted["agent_id"].tolist()
    assert np.array_equal(
        pd.to_datetime(table["start_datetime"], utc=True), wanted["start_datetime"].dt.tz_convert("UTC")
    )
    assert np.allclose(table["longitude"] if suffix == "csv" else table.geometry.x, wanted["longitude"])
    assert export(alerts_table(view, outcomes[:0]), suffix)


def test_the_table_merges_with_the_dataset_and_has_the_files_scores_and_the_reviews(stays, city):
    project = Project(data=city)
    frame = stays[["agent_id", "start_datetime"]].assign(score=-stays["score"])
    view = project.add(frame, name="low", lower_is_anomalous=True).at("staypoint").view
    project.review(key_of_unit(view.units, outcomes_of(view).unit[1]), verdict="harmless", note="a, b", pinned=True)
    table = alerts_table(view, reviews=project.contents.reviews)
    merged = table.merge(frame, on=["agent_id", "start_datetime"])
    assert merged["score_x"].tolist() == merged["score_y"].tolist() == table["score"].tolist()
    assert table[["verdict", "note", "pinned"]][:2].values.tolist() == [["", "", ""], ["harmless", "a, b", "yes"]]


def test_geojson_follows_rfc_7946(one_agent):
    view = view_of(np.array([0, np.inf, 0, np.nan, 1, 0]), one_agent, level="staypoint", unscored="last")
    written = json.loads(export(alerts_table(view), "geojson"), parse_constant=pytest.fail)
    assert "crs" not in written
    assert [each["geometry"]["coordinates"] for each in written["features"]] == [[-118, 34], [-118, 34.2]]


def test_a_local_time_lies_inside_its_unit(stays, views_of):
    days, trips = (alerts_table(views_of(level, a=stays["score"])[0]) for level in ("day", "trip"))
    assert (days["local_time"].dt.date == days["date"]).all()
    assert (trips["local_time"] == trips["departure"].dt.tz_localize(None)).all()


def test_a_download_runs_no_formula_and_keeps_negative_numbers():
    stays = {"agent_id": ["=1+1", "-7"], "start": ["2024-01-29 08:00"] * 2, "anomaly": [1, 0], "score": [-1.5, -2]}
    view = view_of(
        pd.DataFrame(stays | {"lat": [1, 2], "lon": -3, "name": ["@SUM(A1)", "+x"]}), level="staypoint", top=2
    )
    table = pd.read_csv(io.BytesIO(export(alerts_table(view), "csv")))
    assert table[["agent_id", "place", "score"]].values.tolist() == [["'=1+1", "'@SUM(A1)", -1.5], ["-7", "'+x", -2]]
    assert table["local_time"][0] == "2024-01-29 08:00:00"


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


def test_the_facts_of_a_case_begin_with_the_most_unusual(one_agent):
    view = view_of(np.array([0, 0, 0, 9, 1, 0.0]), one_agent, level="staypoint")
    case = case_of(view, 3)
    assert (case.outcome, case.description, missing_from(case)) == ("caught", "Pier · Tue 30 Jan 2024, 22:10", [])
    assert words_of(case) == [
        "First visit in 4 weeks of records",
        "22.2 km from home; never beyond 11.1 km in the training weeks",
        "Arrived 22:10; other outings usually 08:00",
        "Stayed 50 min; other outings usually 9 h",
        "Without the anomaly, would have been at Flat at 22:35",
    ]
    assert anomaly_fact(case).topic == "injection"
    routine = case_of(view, 4)
    assert "Visited 28 times in the training weeks and 3 times in the test weeks" in words_of(routine)
    assert not any(fact.is_odd for fact in facts_of(routine))
    assert anomaly_fact(routine) is None


def test_an_odd_hour_at_a_familiar_place_comes_first(one_agent):
    test = pd.read_parquet(one_agent / release.LABELLED)
    test.loc[2, "start_datetime"] -= pd.Timedelta(hours=4)
    test.assign(anomaly=test.index == 2).to_parquet(one_agent / release.LABELLED)
    assert words_of(case_of(view_of(np.arange(6.0), one_agent, level="staypoint"), 2))[:2] == [
        "Arrived 04:00; usually 08:00",
        "Without the anomaly, would have arrived at 08:00, not 04:00",
    ]


def test_a_stay_at_the_edge_of_the_test_weeks_did_not_arrive(stays, views_of):
    words = words_of(case_of(views_of(a=stays["score"])[0], 0))
    assert "Already there when the test weeks began" in words
    assert [each[:15] for each in words if each.startswith(("Arrived", "Stayed"))] == ["Stayed at least"]


def test_a_day_shows_itself_even_if_its_staypoint_began_the_evening_before(one_agent):
    test = pd.read_parquet(one_agent / release.LABELLED)
    test.loc[3, "end_datetime"] += pd.Timedelta(hours=3)
    test.to_parquet(one_agent / release.LABELLED)
    case = case_of(view_of(np.arange(6.0), one_agent, level="day"), 2)
    assert (case.description, case.day) == ("Wed 31 Jan 2024", (date(2024, 1, 31) - date(1970, 1, 1)).days)
    assert "Arrived 22:10 the day before; other outings usually 08:00" in words_of(case)
    labels = {place["label"] for place in map_data(case.view, case=case)["case"]["places"]}
    assert labels == {"1  Pier", "2  Work", "3  Home"}


def test_a_trip_says_from_to_and_when(one_agent):
    view = view_of(np.array([0, 0, 0, 9, 1, 0.0]), one_agent, level="trip")
    case = case_of(view, 2)
    assert case.description == "Office → Pier · left Tue 30 Jan 2024, 17:00, arrived 22:10"
    assert case.anchor_description == "Its destination: Pier"
    assert sorted(alerts_table(view)[["from", "to"]].values.tolist()) == [["Office", "Pier"], ["Pier", "Office"]]


def test_a_case_names_the_parts_that_would_add_to_it(one_agent):
    for name in (release.TRAIN, release.POI):
        (one_agent / name).unlink()
    case = case_of(view_of(np.arange(6.0), one_agent, level="staypoint"), 3)
    assert {"Visited once in the test weeks", "Arrived 22:10", "Stayed 50 min"} <= set(words_of(case))
    assert missing_from(case) == ["Training stays would add this agent's routine."]
    assert map_data(case.view, case=case) is None


def test_a_staypoint_leads_to_the_unit_that_holds_it(one_agent):
    views = [view_of(np.arange(6.0), one_agent, level=level) for level in ("staypoint", "trip", "day", "agent")]
    assert [unit_of(view, 0, stay=3) for view in views] == [3, 3, 1, 0]
    assert [unit_for(view, key_of_unit(views[0].units, 3)) for view in views] == [3, 3, 1, 0]


def test_search_takes_an_id_with_or_without_its_word(stays, views_of):
    dataset = views_of(a=stays["score"])[0].dataset
    assert {agent_searched(dataset, text) for text in ("31", " Agent 31 ", "agent31", "Person #31", "31.0")} == {31}
    assert {agent_searched(dataset, text) for text in ("", "Agent", "500", "x", "9" * 40)} == {None}


def test_users_text_stays_text_in_the_timeline_and_the_deck(one_agent):
    places = pd.read_parquet(one_agent / release.POI)
    places.assign(name="</script><img src=x>").to_parquet(one_agent / release.POI)
    case = case_of(view_of(np.arange(6.0), one_agent, level="staypoint"), 3)
    timeline = timeline_of(case, case.weeks)
    assert (len(timeline.bars), len(timeline.scores), len(timeline.marked)) == (62, 6, 1)
    page = marks_deck(case.view).page()
    assert "<img src=x>" not in page + html("timeline", timeline)
    assert "https://" not in page[: page.index("<script")] + page[page.rindex("<style>") :]


@pytest.mark.parametrize("bounds", [(-118.6, 33.7, -117.7, 34.3), (116.1, 39.7, 116.7, 40.1), (13.1, 52.3, 13.7, 52.7)])
def test_cities_have_land_highways_and_names(bounds):
    basemap = basemap_around(bounds)
    assert all(basemap[layer] for layer in ("land", "highways", "towns"))
    assert len(json.dumps(basemap)) < 400_000


@pytest.mark.parametrize("write", [layouts.urban_anomalies, layouts.patterns_of_life, layouts.geolife])
def test_cases_claim_no_end_and_no_label_that_a_dataset_lacks(write, tmp_path):
    simulate(tmp_path / "town", agents=40, anomalous=6, seed=3)
    stays = pd.read_parquet(tmp_path / "town" / release.LABELLED)
    scores = stays[["agent_id"]].assign(start=stays["start_datetime"].dt.tz_localize(None), score=stays.index % 97)
    detector = Project(**write(tmp_path / "town", tmp_path / "data")).add(scores)
    dataset = detector.scores.dataset
    for level in detector.scores.levels:
        view = detector.at(level).view
        case = case_of(view, outcomes_of(view).unit[-1])
        words = " ".join([case.description, *words_of(case)])
        assert dataset.has_ends or not re.search("Stayed|left|travelling", words)
        assert ("anomalous" in case.anchor_description + html("timeline", timeline_of(case, case.weeks)).lower()) == (
            dataset.has_stay_labels
        )
        assert case.weeks.scores is not None
        assert sum(map_data(view)["marks"]["count"]) == len(alerts_table(view))
