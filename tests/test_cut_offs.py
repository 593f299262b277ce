"""Budgets, thresholds and best F1 against scikit-learn; and the frames that show them."""

import numpy as np
import oracle
import pytest
from oracle import KEYS
from sklearn.metrics import precision_recall_curve, precision_recall_fscore_support

from numosim_eval import InputError, Project, evaluate
from numosim_eval.evaluation.spread import ap_spread
from numosim_eval.figures.curves import pr_figure, short_names
from numosim_eval.figures.frames import Look, reel_of
from numosim_eval.figures.style import number

STAYS = oracle.city(2, agents=40, values=np.arange(12) / 4)
SCORES = STAYS[[*KEYS, "score"]]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("level", ["staypoint", "day", "agent"])
def test_a_threshold_and_best_f1_equal_scikit_learn_in_the_files_own_direction(level, sign):
    _, labels, scores, _ = map(np.array, zip(*oracle.units(STAYS, level), strict=True))
    given = SCORES.assign(score=sign * SCORES.score)
    [result] = evaluate(given, STAYS, level=level, threshold=sign * 2.0, lower_is_anomalous=sign < 0)
    top, wanted = result.top, precision_recall_fscore_support(labels, scores >= 2, average="binary")[:3]
    assert (top.k, top.threshold) == ((scores >= 2).sum(), sign * scores[scores >= 2].min())
    assert (top.precision, top.recall, top.f1) == pytest.approx(wanted)

    precision, recall, thresholds = precision_recall_curve(labels, scores)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-300))[:-1]
    strictest = thresholds[np.isclose(f1, f1.max())].max()
    assert vars(result.max_f1) == pytest.approx(
        {"f1": f1.max(), "threshold": sign * strictest, "k": (scores >= strictest).sum()}
    )


def test_beside_a_threshold_the_others_get_as_many_alerts():
    first, other = evaluate([SCORES, SCORES.assign(score=-SCORES.score)], STAYS, level="staypoint", threshold=2.5)
    assert first.top.k == other.top.k == (SCORES.score >= 2.5).sum()
    assert evaluate(SCORES, STAYS, threshold=99)[0].top.k == 0


def test_one_budget_holds_for_all_and_a_short_list_says_so():
    short, whole = evaluate([SCORES.nlargest(3, "score"), SCORES], STAYS, level="staypoint", unscored="last")
    assert (short.top.k, whole.top.k) == (3, whole.positives)
    assert f"fewer than the budget of {whole.positives}" in " ".join(short.notes)


def test_several_budgets_are_all_given():
    [result] = evaluate(SCORES, STAYS, level="agent", top=[3, 10])
    assert [top.hits for top in result.tops] == [oracle.top(oracle.units(STAYS, "agent"), k)["hits"] for k in (3, 10)]
    assert result.top == result.tops[-1]
    with pytest.raises(InputError, match="not both"):
        evaluate(SCORES, STAYS, top=3, threshold=1)


def test_reweighting_says_that_the_counts_are_not():
    assert "unweighted" in " ".join(evaluate(SCORES, STAYS, prevalence=0.01)[0].notes)


def test_every_frame_shows_the_numbers_of_its_stop(city, score_file):
    project = Project(data=city)
    detector = project.add(score_file)
    frames = reel_of(detector.at("day", subset_seed=0).view, project.detectors, Look())["frames"]
    assert len(frames) > 15
    for frame, share in zip(frames, frames[0]["sliders"][0]["values"], strict=True):
        result = detector.at("day", prevalence=share, subset_seed=0, top=50).result()
        assert [tile["value"] for tile in frame["tiles"]] == [number(result.ap), number(result.aucroc)]
        assert frame["cuts"]["50"]["dots"]["precision-recall"] == pytest.approx(
            [result.top.recall, result.top.precision], rel=1e-4
        )
        assert {str(top or "default") for top in frame["sliders"][2]["values"]} <= set(frame["cuts"])


@pytest.mark.parametrize("most_counted", [10**9, 1000])
def test_the_band_holds_most_real_subsets(city, score_file, most_counted, monkeypatch):
    monkeypatch.setattr("numosim_eval.evaluation.spread.MOST_COUNTED", most_counted)
    monkeypatch.setattr("numosim_eval.evaluation.spread.BUNDLES", 100)
    view = Project(data=city).add(score_file).at("staypoint").view
    inside = [
        low <= view.at(prevalence=share, subset_seed=seed).table.ap <= high
        for share, low, high in ap_spread(view).T
        for seed in range(30)
        if high > low
    ]
    assert 0.78 < np.mean(inside) < 0.97


def test_long_names_stay_apart_and_a_group_is_one_colour_and_one_entry():
    names = [f"transformer_autoencoder_lr1e-3_seed{seed}_with_a_long_tail_of_settings" for seed in range(3)]
    assert len(set(short_names(names, 28).values())) == 3
    project = Project(data=STAYS)
    for seed, name in enumerate(names):
        project.add(SCORES.assign(score=SCORES.score + seed), name, group="model" if seed else None)
    view = project[names[0]].at().view
    lines = [trace for trace in pr_figure(view, view.peers(project.detectors))["data"] if trace["name"] == "model"]
    assert (len({line["line"]["color"] for line in lines}), [line["showlegend"] for line in lines]) == (
        1,
        [True, False],
    )
