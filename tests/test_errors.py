"""Factors, breakdowns and findings."""

import shutil

import geopandas
import numpy as np
import pandas as pd
import pytest
from pyproj import Geod
from shapely import polygons
from sklearn.metrics import average_precision_score, roc_auc_score

from numosim_eval import release
from numosim_eval.explanation import breakdown as breakdowns
from numosim_eval.explanation.breakdown import breakdown_of, distribution_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.findings import findings_of, share_text
from numosim_eval.explanation.geography import bounds_of, geography_of, grid_for
from numosim_eval.explanation.outcomes import FALSE_POSITIVE, MISSED
from numosim_eval.figures.style import percent


def labels_of(view, name):
    factor = factor_of(view.units, name)
    return pd.Series(np.array(factor.labels)[factor.group])


@pytest.mark.parametrize("level", ["staypoint", "day"])
@pytest.mark.parametrize(("settings", "cells"), [({}, 10**7), ({"prevalence": 0.2, "subset_seed": 0}, 10**7), ({}, 0)])
def test_group_metrics_equal_scikit_learn(stays, views_of, monkeypatch, level, settings, cells):
    monkeypatch.setattr(breakdowns, "MOST_CELLS", cells)
    [view] = views_of(level, settings, a=stays["score"])
    scores, labels, held = view.ranking.scores, view.units.anomalous, view.sample.mask()
    alerted = scores >= np.sort(scores[held])[-view.budget]
    judged = 0
    for name in factor_names(view.units):
        factor = factor_of(view.units, name)
        result = breakdown_of(view, factor)
        assert result.tally.units.sum() == held.sum()
        for group in result.groups[:4]:
            rows = held & ((factor.group == group) | (factor.anomalies_only & ~labels))
            if min(labels[rows].sum(), (~labels[rows]).sum()) < 5:
                assert np.isnan(result.ap[group])
                continue
            judged += 1
            assert result.ap[group] == pytest.approx(average_precision_score(labels[rows], scores[rows]), abs=1e-9)
            assert result.aucroc[group] == pytest.approx(roc_auc_score(labels[rows], scores[rows]), abs=1e-9)
            assert result.chance[group] == pytest.approx(labels[rows].mean())
            if alerted[held].sum() == view.budget:
                assert result.tally.caught[group] == (alerted & rows & labels).sum()
    assert judged > 15


def test_groups_mean_what_their_labels_say(stays, views_of, city):
    [view] = views_of(a=stays["score"])
    start = stays["start_datetime"].dt
    assert (labels_of(view, "Weekday") == start.day_name()).all()
    assert (pd.to_datetime(labels_of(view, "Date"), format="%a %d %b %Y").dt.date == start.date).all()
    assert (labels_of(view, "Hour").str[:2].astype(int) == start.hour // 3 * 3).all()
    hours = (stays["end_datetime"] - stays["start_datetime"]) / pd.Timedelta(hours=1)
    assert ((labels_of(view, "Duration") == "1 h to 3 h") == hours.between(1, 3, "left")).all()
    pairs = ["agent_id", "poi_id"]
    seen = pd.MultiIndex.from_frame(pd.read_parquet(city / release.TRAIN)[pairs])
    assert ((labels_of(view, "New or familiar place") == "new") != stays.set_index(pairs).index.isin(seen)).all()
    sex = pd.read_parquet(city / release.DEMOGRAPHICS).set_index("agent_id")["sex"][stays["agent_id"]].to_numpy()
    assert ((labels_of(view, "Demographics: sex") == "female") == (sex == 2)).all()
    assert ((labels_of(view, "Anomaly type") == "type 2") == (stays["anomaly_type"] == 2)).all()


def test_a_factor_is_offered_only_where_it_has_one_meaning(stays, views_of):
    [view] = views_of("agent", a=stays["score"])
    assert not {"Hour", "Weekday", "Date", "Duration", "Region", "Activity at the place"} & set(
        factor_names(view.units)
    )
    assert {"Home region", "How busy the agent is", "Demographics: age"} <= set(factor_names(view.units))


def test_a_planted_weakness_is_named_first(stays, views_of):
    night = stays["start_datetime"].dt.hour < 6
    [view] = views_of(a=stays["score"] + 2 * night)
    first = findings_of(view)[0]
    assert (first.factor, first.kind) == ("Hour", FALSE_POSITIVE)
    assert first.sentence.startswith("Staypoints that begin from 00:00 to 06:00 hold")


def test_ranges_that_meet_are_said_as_one(stays, views_of):
    duration = factor_of(views_of(a=stays["score"])[0].units, "Duration")
    assert duration.words([0, 1, 3]) == "under 1 h or 3 h to 6 h"
    assert duration.words([5, 6, 7]) == "12 h or more or unknown"


@pytest.mark.parametrize(("share", "text"), [(1, "100%"), (861 / 865, "over 99%"), (0.954, "95%"), (0.0123, "1.2%")])
def test_only_all_is_said_as_100_percent(share, text):
    assert share_text(share) == text
    assert (percent(0.9996), percent(1)) == ("99.9%", "100%")


def test_a_blind_spot_is_found_among_the_misses(stays, views_of):
    weekend = stays["start_datetime"].dt.day_of_week >= 5
    [view] = views_of(a=stays["score"] + 4 * stays["anomaly"] * np.where(weekend, -1, 1))
    assert ("Weekday", (5, 6)) in [(f.factor, f.groups) for f in findings_of(view) if f.kind == MISSED]


@pytest.mark.parametrize("level", ["staypoint", "trip"])
def test_shuffled_scores_nearly_always_give_no_finding(stays, views_of, level):
    rng = np.random.default_rng(0)
    views = views_of(level, **{f"run{run}": rng.permutation(stays["score"]) for run in range(30)})
    assert sum(bool(findings_of(view)) for view in views) <= 1


def test_the_distribution_counts_every_scored_unit(stays, views_of):
    scores = stays["score"].mask(stays.index == 5, np.inf).mask(stays.index == 6, -np.inf).mask(stays.index == 7)
    result = distribution_of(views_of(a=scores)[0])
    inner = np.histogram(scores[~stays["anomaly"]].dropna().clip(*result.edges[[0, -1]]), result.edges)[0]
    assert np.array_equal(result.normal, inner)
    assert result.normal.sum() + result.anomalous.sum() == len(stays) - 1


def test_bad_places_and_missing_agents_are_counted_as_unknown(stays, views_of, city, tmp_path):
    folder = shutil.copytree(city, tmp_path / "city")
    missing, impossible, stray = stays["poi_id"].value_counts().index[:3]
    poi = pd.read_parquet(city / release.POI).set_index("poi_id").drop(missing)
    poi.loc[impossible, "latitude"], poi.loc[stray, ["latitude", "longitude"]] = 999, (48.85, 2.35)
    poi.reset_index().to_parquet(folder / release.POI)
    for name in (release.TRAIN, release.DEMOGRAPHICS):
        pd.read_parquet(city / name).query("agent_id != 3").to_parquet(folder / name)

    [view], [clean] = views_of(a=stays["score"], data=folder), views_of(a=stays["score"])
    assert view.table.ap == clean.table.ap
    assert ((labels_of(view, "Region") == "unknown") == stays["poi_id"].isin([missing, impossible, stray])).all()
    for name in ("Demographics: age", "New or familiar place"):
        assert ((labels_of(view, name) == "unknown") == (stays["agent_id"] == 3)).all()
    assert bounds_of(view.dataset) == pytest.approx(bounds_of(clean.dataset), abs=0.05)


def test_cells_and_distances_are_in_metres_in_the_citys_own_zone(stays, views_of):
    places = views_of(a=stays["score"])[0].dataset.context.places()
    geography, grid = geography_of(places), grid_for(places, 1000)
    assert geography.projection.target_crs.to_epsg() == 32611
    true = Geod(ellps="WGS84").inv(places.longitude[0], places.latitude[0], places.longitude[9], places.latitude[9])[2]
    assert abs(geography.position[0] - geography.position[9]) == pytest.approx(true, rel=1e-3)

    points = geopandas.GeoSeries.from_xy(places.longitude[:-1], places.latitude[:-1])
    assert points.distance(geopandas.GeoSeries(polygons(grid.corners[grid.cell[:-1]]))).max() < 1e-4
