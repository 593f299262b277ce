"""Metrics, weights and subsets, against scikit-learn."""

from itertools import pairwise

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loaded import detectors_of
from oracle import KEYS, expected, numbers

from numosim_eval import InputError, evaluate
from numosim_eval.arrays import BLOCK
from numosim_eval.evaluation.bundles import Bundles
from numosim_eval.evaluation.ranks import thresholds_of
from numosim_eval.evaluation.result import result_of
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import Units
from numosim_eval.recipe import compute_metrics

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
awkward = st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52, np.inf, -np.inf, np.nan]) | st.floats()
rows = st.lists(st.tuples(awkward, st.booleans()), min_size=1, max_size=25)
CITY = oracle.city(agents=45, values=[0, 0.25, 0.5, 1, 2, np.inf, np.nan])


def recipe_of(scores, labels):
    right = oracle.metrics(scores, labels)
    return pytest.approx({"AP": right["ap_trapezoid"], "AUCROC": right["aucroc"]}, abs=1e-9)


@seeded
@given(rows)
def test_recipe_equals_scikit_learn(pairs):
    scores, labels = zip(*pairs, strict=True)
    assert compute_metrics(scores, labels) == recipe_of(scores, labels)


@seeded
@given(rows, st.none() | st.integers(1, 30), st.none() | st.floats(0.001, 0.999))
def test_rows_equal_scikit_learn_at_any_budget_and_prevalence(pairs, budget, share):
    pairs = [(0.5, True), (0.5, False), *pairs]
    found = [oracle.Unit(row, label, score) for row, (score, label) in enumerate(pairs)]
    weights = share and oracle.weights_for(found, share, {unit.agent for unit in found if unit.anomalous})
    frame = pd.DataFrame(pairs, columns=["score", "label"])
    [result] = evaluate(frame, top=budget, prevalence=share, unscored="last")
    assert numbers(result) == expected(found, weights, budget)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "uint64", "bool"])
def test_recipe_takes_scores_of_any_type(dtype):
    random = np.random.default_rng(0)
    scores, labels = (3 * random.random(50)).astype(dtype), random.random(50) < 0.3
    assert compute_metrics(scores[:, None], labels) == recipe_of(scores, labels)


def test_recipe_keeps_huge_integers_apart():
    assert compute_metrics([2**60, 2**60 + 1], [0, 1])["AUCROC"] == 1


@pytest.mark.parametrize("labels", [[1, -1], [1, 2], [0, 0.5], [0, np.nan], [0], ["a", "b"]])
def test_recipe_refuses_unclear_labels(labels):
    with pytest.raises(InputError, match=r"(?i)label"):
        compute_metrics([0.1, 0.2], labels)


def test_recipe_counts_across_blocks():
    random = np.random.default_rng(1)
    labels = random.random(2 * BLOCK + 5) < 0.01
    scores = (random.normal(size=len(labels)) + labels).round(2).astype("float32")
    assert compute_metrics(scores, labels) == recipe_of(scores, labels)


def test_one_class_is_undefined_with_a_reason():
    [result] = evaluate(pd.DataFrame({"score": [1, 2], "label": [0, 0]}))
    assert (result.ap, result.ap_trapezoid, result.aucroc) == (None, None, None)
    assert "every row is normal" in result.notes[0]


@pytest.mark.parametrize("share", [0, 1, np.nan, 0.5])
def test_prevalence_needs_a_share_and_both_kinds_of_agent(share):
    with pytest.raises(InputError, match="`prevalence`"):
        evaluate(pd.DataFrame({"score": [1, 2], "label": [0, 0]}), prevalence=share)


def view_of(stays, unscored="last", **chosen):
    [detector] = detectors_of(stays, unscored=unscored)
    return View(detector, Settings(**chosen))


def agents_of(view):
    return set(view.dataset.ids[view.sample.agents])


@pytest.mark.parametrize("unscored", ["last", "drop"])
@pytest.mark.parametrize("level", ["staypoint", "trip", "day", "agent"])
def test_a_subset_equals_scikit_learn_on_its_agents(level, unscored):
    whole = view_of(CITY, unscored, level=level, subset_seed=3)
    found = oracle.units(CITY, level, kept=oracle.kept_by(unscored))
    for share in [*whole.population.stops[::5], 0.137, 0.9]:
        view = whole.at(prevalence=share)
        agents = agents_of(view)
        assert numbers(result_of(view)) == expected([unit for unit in found if unit.agent in agents])


@pytest.mark.parametrize("unscored", ["last", "drop"])
def test_slider_stops_agree_with_direct_counting(unscored):
    whole = view_of(CITY, unscored, level="day", subset_seed=0)
    for share in set(whole.population.stops) - {whole.population.share}:
        view = whole.at(prevalence=share)
        direct = view.ranking.table_of(view.sample.mask())
        assert view.sample.bands is not None
        assert np.array_equal(view.counts.corners, direct.corners)


def test_subsets_nest_on_either_side_of_the_own_share():
    for shares in ([1 / 3, 0.4, 0.5, 0.9], [1 / 3, 0.2, 0.1, 0.0001]):
        subsets = [agents_of(view_of(CITY, prevalence=share, subset_seed=1)) for share in shares]
        assert all(smaller < larger for larger, smaller in pairwise(subsets))


@pytest.mark.parametrize(("share", "agents"), [(0.5, (15, 15)), (0.25, (30, 10)), (0.0001, (30, 1))])
def test_a_subset_drops_one_kind_of_agent(share, agents):
    assert view_of(CITY, prevalence=share, subset_seed=0).agents == agents


def test_a_subset_depends_on_seed_and_ids_alone():
    other = CITY.assign(score=1.0).sample(frac=1, random_state=0)
    first, same, redrawn = (
        agents_of(view_of(stays, prevalence=0.5, subset_seed=seed))
        for stays, seed in ((CITY, 0), (other, np.int64(0)), (CITY, 1))
    )
    assert first == same != redrawn


def test_weights_count_the_agents_evaluated_at_the_level():
    files = {"stays": CITY[[*KEYS, "score"]], "some agents": pd.DataFrame({"agent_id": range(8), "score": 1.0})}
    result = evaluate(files, CITY, unscored="drop", prevalence=0.1)[0]
    found = oracle.units(CITY[CITY.agent_id < 8], "staypoint", kept=oracle.kept_by("drop"))
    assert numbers(result) == expected(
        found, oracle.weights_for(found, 0.1, {unit.agent for unit in found if unit.anomalous})
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_bundle_counts_its_agents_wherever_the_batches_are_cut(seed, monkeypatch):
    monkeypatch.setattr("numosim_eval.evaluation.bundles.BLOCK", 5)
    rng, agents = np.random.default_rng(seed), 40
    agent = np.sort(rng.integers(agents, size=90)).astype(np.int32)  # some have no unit
    scores, kept = rng.choice([0, 1, 2, np.inf, np.nan], 90), rng.random(90) < (0.7 if seed % 2 else 1)
    anomalous = (rng.random(90) < 0.3) & kept
    dataset = Dataset("", "row", np.arange(agents), agent, anomalous)
    units = Units(dataset, "row", agent, anomalous, kept=kept if seed % 2 else None)
    bundles = Bundles(rng.integers(agents, size=60), np.sort([0, *rng.integers(61, size=12), 60]))
    thresholds = thresholds_of(scores[anomalous])
    ranks, cuts = np.nan_to_num(scores, nan=-1, posinf=9), np.nan_to_num(-thresholds, nan=-1, posinf=9)[:, None]
    for table, ends in zip(bundles.tables(units, scores, (thresholds,) * 2), pairwise(bundles.bounds), strict=True):
        copies = np.bincount(bundles.agents[slice(*ends)], minlength=agents)[agent] * kept
        counted = [(ranks >= cuts) & anomalous, (ranks > cuts) & ~anomalous, (ranks >= cuts) & ~anomalous]
        assert np.array_equal(table, np.array(counted) @ copies)
