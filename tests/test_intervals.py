"""The bootstrap of agents, against a plain one with scikit-learn, and the intervals made from it."""

import numpy as np
import pandas as pd
import pytest
from loaded import detectors_of
from sklearn.metrics import average_precision_score, roc_auc_score

from numosim_eval import Project, arrays, evaluate
from numosim_eval.evaluation import bootstrap, bundles, intervals
from numosim_eval.evaluation.comparison import METRIC_NAMES, Model, difference
from numosim_eval.evaluation.intervals import BUDGETS, interval_of, is_resampled, resampled, why_no_interval
from numosim_eval.evaluation.ranking import evaluated_agents
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.groups import Groups

SETTINGS = [{}, {"prevalence": 0.2, "subset_seed": 3}, {"prevalence": 0.01}]


def weights_in(view, resample):
    """How often a resample draws each agent."""
    weight = np.zeros(len(view.dataset.ids))
    for kind in (0, 1):
        dealt, bounds = vars(bootstrap._deal(view.sample, kind)).values()
        weight[dealt] = np.repeat(bootstrap._draws(len(bounds) - 1, kind)[resample + 1], np.diff(bounds))
    return weight


def view_of(rows, level="row", **settings):
    [detector] = detectors_of(rows)
    return View(detector, Settings(level, **settings))


def same(one, other):
    return all(np.array_equal(one[metric], other[metric]) for metric in METRIC_NAMES)


def test_intervals_agree_with_a_plain_bootstrap_over_agents():
    rng, agent = np.random.default_rng(1), np.arange(6000) // 3
    label = (agent < 300) & (rng.random(6000) < 0.5) | (np.arange(6000) % 3 == 0) & (agent < 300)
    score = rng.normal(size=6000) + label * rng.normal(1.5, 1, 2000)[agent]
    plain = []
    for _ in range(400):
        weight = np.bincount(np.append(rng.integers(300, size=300), rng.integers(300, 2000, 1700)), minlength=2000)
        metrics = (average_precision_score, roc_auc_score)
        plain.append([metric(label, score, sample_weight=weight[agent]) for metric in metrics])
    [result] = evaluate(pd.DataFrame({"agent_id": agent, "score": score, "label": label}), level="row", ci=True)
    for ours, theirs in zip((result.ap_ci, result.aucroc_ci), np.percentile(plain, [2.5, 97.5], axis=0).T, strict=True):
        assert ours == pytest.approx(theirs, abs=0.12 * np.ptp(theirs))


@pytest.mark.parametrize("bundles", [(512, 512), (16, 16)])
@pytest.mark.parametrize("settings", SETTINGS)
def test_each_resample_is_scikit_learn_with_its_weights(stays, views_of, settings, bundles, monkeypatch):
    monkeypatch.setattr(bootstrap, "BUNDLES", bundles)
    scores = stays["score"].round(1).mask(stays.index % 50 == 0)
    [view] = views_of(settings=settings, a=scores)
    ours = resampled(view)
    for resample in (0, 999):
        weight = weights_in(view, resample)
        if view.reweighted_share:
            weight[evaluated_agents(view.sample)[0]] *= 40 / 460 * 99
        weighted = {
            "y_true": stays["anomaly"],
            "y_score": scores.fillna(-99),
            "sample_weight": weight[stays["agent_id"]],
        }
        assert ours["ap"][resample] == pytest.approx(average_precision_score(**weighted), abs=1e-9)
        assert ours["aucroc"][resample] == pytest.approx(roc_auc_score(**weighted), abs=1e-9)


def test_a_test_set_is_resampled_as_if_it_were_all(stays, city, score_file):
    kept = stays[stays["agent_id"] % 5 > 0]
    [within] = evaluate(score_file, city, level="day", ci=True, test_set=kept[["agent_id"]].drop_duplicates())
    [alone] = evaluate(kept, level="day", ci=True)
    assert within.ap_ci
    assert (*within.ap_ci, *within.hits_ci) == pytest.approx((*alone.ap_ci, *alone.hits_ci))


@pytest.mark.parametrize("strength", [0.5, 3, 6])
def test_merged_steps_leave_the_intervals_as_they_were(strength, monkeypatch):
    rng, label = np.random.default_rng(2), np.arange(20_000) % 10 == 0
    rows = pd.DataFrame({"score": rng.normal(size=20_000) + strength * label, "label": label})
    merged = view_of(rows)
    assert len(bootstrap._steps(merged.counts)[0]) < 500
    ours = resampled(merged)
    monkeypatch.setattr(bootstrap, "STEP", 1e-9)
    for metric, exact in resampled(view_of(rows)).items():
        ends = np.percentile(exact, [2.5, 97.5])
        assert np.percentile(ours[metric], [2.5, 97.5]) == pytest.approx(ends, abs=0.03 * np.ptp(ends))


@pytest.mark.parametrize(("budget", "tolerance"), [(37, 0), (125, 0.01), (140, 0.05), (4500, 0.05)])
def test_hits_at_any_budget_are_those_of_the_resampled_list(stays, views_of, budget, tolerance):
    [view] = views_of(settings={"top": budget}, a=stays["score"])
    ranked = stays.nlargest(2 * budget + 100, "score")
    plain = []
    for resample in range(200):
        drawn = weights_in(view, resample)[ranked["agent_id"]].astype(int)
        plain.append(np.repeat(ranked["anomaly"].to_numpy(), drawn)[:budget].sum())
    assert np.abs(resampled(view)["hits"][:200] - plain).mean() <= tolerance * np.ptp(plain) + 1e-6


@pytest.fixture(scope="module")
def odd_scores(stays):
    return {
        "perfect": stays["anomaly"] + stays["score"] / 100,
        "reversed": -1.0 * stays["anomaly"],
        "constant": 0.1,
        "tied": (stays["score"] > 2) * 1.0,
        "alerts": stays["score"].where(stays["score"] > 3.5),
        "wrong alerts": stays["score"].where((stays["score"] > 3.5) & ~stays["anomaly"]),
        "infinite": np.where(stays["score"] > 3, np.inf, -np.inf),
    }


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("level", ["staypoint", "agent"])
def test_intervals_hold_their_estimate_and_stay_in_range(views_of, odd_scores, level, settings):
    views = views_of(level, settings, **odd_scores)
    for top in (None, 1, 111, 10**7):
        runs = [view.at(top=top) for view in views]
        models = [*(Model(run.name, [run]) for run in runs), Model("group", runs)]
        for model in models:
            most_hits = min(max(run.budget for run in model.runs), runs[0].counts.positives)
            for metric in METRIC_NAMES:
                low, high = interval_of(model.runs, metric)
                assert 0 <= low <= model.mean(metric) <= high <= (most_hits if metric == "hits" else 1)
                gap = difference(model, models[0], metric)
                assert gap.interval[0] <= gap.value <= gap.interval[1]


def test_a_perfect_sample_proves_no_perfect_detector(views_of, odd_scores):
    perfect, constant = views_of("agent", perfect=odd_scores["perfect"], constant=0.1)
    assert interval_of([perfect], "aucroc") == pytest.approx((1 - 0.5 * 3 / 40, 1))
    assert interval_of([perfect], "ap") == pytest.approx((1 - 0.92 * 3 / 40, 1))
    assert interval_of([constant], "aucroc") == (0.5, 0.5)


def test_few_agents_and_skew_widen_the_middle():
    even = np.random.default_rng(0).normal(size=100_000)
    many, few = (intervals.Evidence(agents, 10**6, agents) for agents in (10**6, 20))
    assert intervals.middle_of(even, 0, many) == pytest.approx((-1.96, 1.96), abs=0.02)
    assert intervals.middle_of(even, 0, few) == pytest.approx((-2.147, 2.147), abs=0.02)
    assert intervals.middle_of(np.exp(even / 2), 1, many)[1] > np.percentile(np.exp(even / 2), 99)


def test_detectors_get_the_same_resamples(stays, views_of):
    one, other = views_of(a=stays["score"], b=stays["score"] * 2 + 1)
    assert same(resampled(one), resampled(other))


@pytest.mark.parametrize("metric", METRIC_NAMES)
def test_copies_of_one_run_never_beat_it(views_of, odd_scores, metric):
    for view in views_of("agent", **odd_scores):
        resampled(view)
        assert difference(Model("copies", [view] * 7), Model("one", [view]), metric).sign == 0


@pytest.mark.parametrize(("lost", "sign"), [(3, -1), (12, 1)])
def test_a_lead_on_a_handful_of_agents_leaves_room_for_the_other_to_be_better(lost, sign):
    """No resample has the other ahead, yet between equals three agents all fall one way once in four times."""
    agent = np.arange(2000)
    project = Project(labels=pd.DataFrame({"agent_id": agent, "label": agent < 40}))
    models = []
    for name, first_found in (("all", 0), ("most", lost)):
        scores = pd.DataFrame({"agent_id": agent, "score": ((agent >= first_found) & (agent < 40)) * 1.0})
        resampled(view := View(project.add(scores, name), Settings()))
        models.append(Model(name, [view]))
    assert np.sign(difference(*models).interval[0]) == sign


def test_resamples_serve_every_budget_and_no_other_settings(stays, views_of):
    [view] = views_of(a=stays["score"])
    assert Model("a", [view]).interval("ap") is None
    resampled(view)
    assert all(is_resampled(view.at(top=budget)) for budget in [*BUDGETS, 137])
    assert not is_resampled(view.at(level="agent"))
    assert not is_resampled(view.at(prevalence=0.2, subset_seed=0))


def test_resamples_depend_on_neither_the_first_budget_nor_the_cores(stays, views_of, monkeypatch):
    one, other = views_of(a=stays["score"], b=stays["score"])
    first = resampled(one.at(top=137))
    monkeypatch.setattr(arrays, "CORES", 5)
    monkeypatch.setattr(bundles, "BLOCK", 999)
    resampled(other.at(top=7))
    assert same(first, resampled(other.at(top=137)))


def test_a_saved_project_resamples_once(city, score_file, tmp_path, monkeypatch):
    first = resampled(View(Project(tmp_path / "saved", city).add(score_file), Settings("staypoint", top=137)))
    monkeypatch.delattr(intervals, "deviations")
    assert same(first, resampled(View(Project(tmp_path / "saved").detectors[0], Settings("staypoint", top=137))))


def test_work_under_way_blocks_no_page_and_can_be_abandoned(stays, views_of):
    [view], seen = views_of(a=stays["score"]), []

    def abandon():
        seen.append(is_resampled(view))
        raise InterruptedError

    with pytest.raises(InterruptedError):
        resampled(view, abandon)
    assert set(seen) == {False}
    assert not is_resampled(view)
    assert len(resampled(view)["ap"]) == 1000


def test_under_twenty_anomalous_agents_give_a_reason_and_no_interval(stays, city, score_file):
    [result] = evaluate(score_file, city, level="agent", ci=True, prevalence=0.02, subset_seed=0)
    assert result.ap_ci is None
    assert "No interval: 9 anomalous agents are too few; it takes 20." in result.notes


def test_normal_units_must_come_from_twenty_agents_too():
    agent = np.arange(100) // 2
    rows = pd.DataFrame({"agent_id": agent, "score": agent % 7, "label": (np.arange(100) % 2 == 0) & (agent > 0)})
    assert why_no_interval(view_of(rows, "agent")) == "1 normal agent is too few; it takes 20"
    assert why_no_interval(view_of(rows, prevalence=0.01)) == "1 normal agent is too few; it takes 20"
    assert not why_no_interval(view_of(rows))
    assert evaluate(rows.assign(label=np.arange(100) % 2), level="row", ci=True)[0].ap_ci


def test_only_agents_with_an_anomaly_at_this_level_count():
    """An agent with one staypoint has no trip."""
    agent = np.concatenate([np.arange(15), np.repeat(np.arange(15, 100), 2)])
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(agent)), "h")
    rows = pd.DataFrame({"agent_id": agent, "start_datetime": start, "score": agent % 7, "label": agent < 25})
    assert not why_no_interval(view_of(rows, "staypoint"))
    assert why_no_interval(view_of(rows, "trip")) == "10 anomalous agents are too few; it takes 20"


def test_a_mean_in_any_order_adds_from_the_lowest_up():
    rng = np.random.default_rng(0)
    agent, scores = np.sort(rng.integers(300, size=2000)), rng.choice([0.1, 0.2, 0.3, 0.7, np.nan], 2000)
    groups = Groups.of(agent, 301)
    ordered = groups.pool(scores[np.lexsort((scores, agent))], "mean")
    assert np.array_equal(groups.pool(scores, "mean", any_order=True), ordered, equal_nan=True)
