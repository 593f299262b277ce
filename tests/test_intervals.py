"""The bootstrap of agents, against a plain one with scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from numosim_eval import evaluate
from numosim_eval.evaluation import intervals
from numosim_eval.evaluation.intervals import is_resampled, resampled


def test_intervals_agree_with_a_plain_bootstrap_over_agents(stays, city):
    agents = stays.groupby("agent_id")["anomaly"].max()
    rows = stays[stays["agent_id"].isin(agents.index[agents | (agents.index < 60)])].iloc[::2]
    agents, rng = rows.groupby("agent_id")["anomaly"].max(), np.random.default_rng(1)
    plain = []
    for _ in range(600):
        drawn = np.concatenate([rng.choice(ids, len(ids)) for ids in (agents.index[agents], agents.index[~agents])])
        weight = np.bincount(drawn, minlength=500)[rows["agent_id"]]
        metrics = (average_precision_score, roc_auc_score)
        plain.append([metric(rows["anomaly"], rows["score"], sample_weight=weight) for metric in metrics])
    [result] = evaluate(rows, level="staypoint", ci=True)
    for ours, theirs in zip((result.ap_ci, result.aucroc_ci), np.percentile(plain, [2.5, 97.5], axis=0).T, strict=True):
        assert ours == pytest.approx(theirs, abs=0.12 * np.ptp(theirs))


@pytest.mark.parametrize("settings", [{}, {"prevalence": 0.2, "subset_seed": 3}, {"prevalence": 0.01}])
def test_each_resample_is_scikit_learn_with_its_weights(stays, views_of, settings):
    scores = stays["score"].round(1).mask(stays.index % 50 == 0)
    [view] = views_of(settings=settings, a=scores)
    ours = resampled(view)
    normal, anomalous = intervals.evaluated_agents(view.sample)
    for resample in (0, 999):
        weight = np.zeros(500)
        for kind, agents in enumerate((normal, anomalous)):
            weight[agents] = intervals._draws(len(agents), kind, slice(resample, resample + 1))[:, 0]
        if view.reweighted_share:
            weight[normal] *= 40 / 460 * 99
        weighted = {
            "y_true": stays["anomaly"],
            "y_score": scores.fillna(-99),
            "sample_weight": weight[stays["agent_id"]],
        }
        assert ours["ap"][resample] == pytest.approx(average_precision_score(**weighted), abs=1e-9)
        assert ours["aucroc"][resample] == pytest.approx(roc_auc_score(**weighted), abs=1e-9)


def test_detectors_get_the_same_resamples(stays, views_of):
    one, other = views_of(a=stays["score"], b=stays["score"] * 2 + 1)
    assert np.array_equal(resampled(one)["ap"], resampled(other)["ap"])


def test_resamples_serve_only_their_own_settings(stays, views_of):
    [view] = views_of(a=stays["score"])
    resampled(view)
    assert is_resampled(view.at(top=100))
    assert not is_resampled(view.at(level="agent"))
    assert not is_resampled(view.at(prevalence=0.2, subset_seed=0))


def test_under_twenty_anomalous_agents_give_a_reason_and_no_interval(stays, city, score_file):
    [result] = evaluate(score_file, city, level="agent", ci=True, prevalence=0.02, subset_seed=0)
    assert result.ap_ci is None
    assert "No interval: 9 anomalous agents are too few; it takes 20." in result.notes


def test_bundles_of_agents_give_nearly_the_same_interval(stays, monkeypatch):
    rows = stays[["score", "anomaly"]].iloc[::3]
    [exact] = evaluate(rows, ci=True)
    monkeypatch.setattr(intervals, "MOST_DRAWN", 2048)
    [bundled] = evaluate(rows, ci=True)
    assert bundled.ap_ci != exact.ap_ci
    assert bundled.ap_ci == pytest.approx(exact.ap_ci, abs=0.15 * np.ptp(exact.ap_ci))
