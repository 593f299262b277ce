"""Leaderboards, verdicts and the summary's sentences."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from loaded import detectors_of

from numosim_eval.evaluation.comparison import difference, leaderboard, verdict
from numosim_eval.evaluation.intervals import resampled
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.explanation.breakdown import breakdown_of, distribution_of
from numosim_eval.explanation.factors import factor_of
from numosim_eval.figures import curves, errors, flat_maps
from numosim_eval.figures.tables import leaderboard_sheet


@pytest.fixture(scope="module")
def runs(stays, views_of):
    rng = np.random.default_rng(5)
    strengths = {"good": 2.5, "twin": 2.5, "poor": 0.5, "lucky": 4, "unlucky": 0}
    views = views_of(**{name: rng.normal(size=len(stays)) + by * stays["anomaly"] for name, by in strengths.items()})
    for view in views:
        resampled(view)
    return views


def by_name(views, groups=None):
    grouped = [View(replace(v.detector, group=(groups or {}).get(v.name, "")), v.settings) for v in views]
    return {model.name: model for model in leaderboard(grouped)}


def test_verdicts(runs):
    models = by_name(runs)
    assert verdict(models["poor"], models["good"]).startswith("good is better than poor")
    assert verdict(models["good"], models["twin"]).startswith("Too close to call")


def test_runs_of_one_model_are_judged_by_their_mean_never_the_luckiest(runs):
    alone, grouped = by_name(runs), by_name(runs, {"lucky": "ours", "unlucky": "ours", "poor": "ours"})
    aps = [alone[name].mean("ap") for name in ("lucky", "unlucky", "poor")]
    assert difference(alone["lucky"], alone["good"]).sign == 1
    assert difference(grouped["ours"], grouped["good"]).value == pytest.approx(np.mean(aps) - alone["good"].mean("ap"))
    assert difference(grouped["ours"], grouped["good"]).sign != 1
    row = next(row for row in leaderboard_sheet([*grouped.values()], grouped["ours"]).rows if row[0].text == "ours")
    assert (row[0].note, row[1].text) == ("mean ± SD, n = 3", f"{np.mean(aps):.3f} ± {np.std(aps, ddof=1):.3f}")


def test_detectors_with_other_labels_are_never_ranked_together(stays):
    other = stays.assign(anomaly=~stays["anomaly"])
    detectors = detectors_of({"a": stays, "b": stays.iloc[::-1], "c": other})
    assert [view.name for view in View(detectors[0], Settings()).peers(detectors)] == ["a", "b"]


def test_the_area_under_the_drawn_steps_is_ap(runs):
    line = curves.pr_figure(runs[0], runs)["data"][-2]
    assert np.diff(line["x"]) @ line["y"][1:] == pytest.approx(runs[0].table.ap, abs=0.003)


def test_every_figure_fits_plotlys_schema(runs):
    view = runs[0]
    hours, regions = (breakdown_of(view, factor_of(view.units, name)) for name in ("Hour", "Region"))
    for figure in (
        curves.pr_figure(view, runs),
        curves.roc_figure(view, runs, log=True),
        curves.prevalence_figure(view, runs, [0.1], with_spread=True),
        errors.breakdown_figure(hours),
        errors.distribution_figure(distribution_of(view), 1.0, "staypoint"),
        flat_maps.choropleth_figure(regions.tally, regions.tally.factor.grid, 1),
    ):
        assert len(go.Figure(figure).data) == len(figure["data"]) > 1
