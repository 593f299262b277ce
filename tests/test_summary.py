"""Summary is shown to people who cannot check it, so each sentence is read back against the data."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numosim_eval import Project, release
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.explanation.facts import anomaly_fact, facts_of
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED, outcomes_of
from numosim_eval.figures.stories import stories_of
from numosim_eval.figures.summary import summary_of
from numosim_eval.model.keys import key_of_unit

DETECTORS = {
    "useless": lambda truth, noise: noise,
    "fair": lambda truth, noise: noise + truth,
    "perfect": lambda truth, noise: 1.0 * truth,
    "backwards": lambda truth, noise: noise - 9 * truth,
    "constant": lambda truth, noise: 0 * noise,
    "tied": lambda truth, noise: np.round(noise + truth),
    "alerts only": lambda truth, noise: np.where(noise + truth >= np.sort(noise + truth)[-6], noise + truth, np.nan),
}


def number(pattern, text):
    found = re.search(pattern, text)[1].replace(",", "")
    return 0 if found == "none" else float(found)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(list(DETECTORS)), min_size=1, max_size=3, unique=True),
    st.integers(1, 25),
    st.one_of(st.none(), st.integers(1, 70)),
    st.integers(0, 9),
)
def test_every_sentence_agrees_with_the_counts_and_the_data(names, anomalous, top, seed):
    rng, truth = np.random.default_rng(seed), np.arange(60) < anomalous
    project, scores = Project(labels=pd.DataFrame({"agent_id": range(60), "label": truth})), {}
    for name in names:
        scores[name] = DETECTORS[name](truth, rng.normal(size=60))
        project.add(pd.DataFrame({"agent_id": range(60), "score": scores[name]}), name, unscored="last")
    view, own = project[names[0]].at("agent", top=top).view, scores[names[0]]
    peers = view.peers(project.detectors)
    summary, (caught, false_alarms, missed) = summary_of(view, leaderboard(peers)), outcomes_of(view).counts
    reviewed = min(top or anomalous, np.isfinite(own).sum())

    assert list(summary.counts.values()) == [caught, false_alarms, missed]
    assert (caught + false_alarms, caught + missed) == (reviewed, anomalous)
    assert number(r"(?:top|Only) (\d+) of 60", summary.headline) == reviewed
    assert number(rf"you find (\w+) of the {anomalous} ", summary.headline) == caught
    assert abs(number(r"random .*finds (?:about )?(\w+)", summary.headline) - reviewed * anomalous / 60) <= 0.5
    assert not re.search(r"about 0\b|nan|None\b", " ".join([summary.headline, summary.ties, summary.verdict]))

    last = np.sort(-own)[reviewed - 1] * -1
    is_lot = (own >= last).sum() > reviewed
    assert bool(summary.ties) == is_lot
    if is_lot:
        assert number(r"among (\d+)", summary.ties) == (own == last).sum()
        assert number(r"find ([\d.]+) on", summary.ties) == pytest.approx(view.hits, abs=0.051)
    else:
        assert caught == pytest.approx(view.hits)
    if most := max((peer.hits for peer in peers[1:]), default=0):
        assert abs(number(r", finds (?:about |next to )?(\w+)\.", summary.verdict) - most) <= 0.5

    stories = stories_of(view, {})
    assert [story.kind for story in stories] == [
        k for k in (CAUGHT, MISSED, FALSE_POSITIVE) if outcomes_of(view).counts[k]
    ]
    for story in stories:
        person = int(number(r"Person (\d+)", story.standing))
        assert ("did behave unusually" in story.standing) == truth[person] == (story.kind != FALSE_POSITIVE)
        assert ("has no score" in story.standing) == np.isnan(own[person])
        assert ("the draw" in story.standing) == (is_lot and own[person] == last)
        if "number" in story.standing:
            rank = number(r"number (\d+)", story.standing)
            assert rank == 1 + (own > own[person]).sum()
            assert (rank > reviewed) == (story.kind == MISSED)
            assert ("joint" in story.standing) == ((own == own[person]).sum() > 1)


@pytest.mark.parametrize("strength", [0, 3, 9])
def test_a_story_tells_the_anomaly_and_never_calls_an_odd_visit_routine(views_of, stays, strength):
    [view] = views_of("agent", a=np.random.default_rng(1).normal(size=len(stays)) + strength * stays["anomaly"])
    stories = stories_of(view, {})
    assert stories
    for story in stories:
        told = " ".join(story.facts)
        assert ("much like this person's routine" in told) == (not any(fact.is_odd for fact in facts_of(story.case)))
        assert story.kind == FALSE_POSITIVE or anomaly_fact(story.case).words in told


def test_pinned_cases_are_the_stories_in_order_with_their_own_visit_and_note(city, score_file, stays):
    project = Project(data=city)
    detector = project.add(score_file)
    ordinary = int(np.flatnonzero(~stays["anomaly"] & stays.groupby("agent_id")["anomaly"].transform("any"))[5])
    project.review(key_of_unit(detector.at("agent").view.units, 400), pinned=True)
    project.review(key_of_unit(detector.at("staypoint").view.units, ordinary), pinned=True, note="Ask about this")
    first, second = stories_of(detector.at("agent").view, project.contents.reviews)
    assert first.standing.startswith("Person 400 ")
    assert (second.note, second.facts[-1]) == ("Ask about this", "This visit was not part of the unusual behaviour.")
    assert second.visit.endswith(f"{stays['start_datetime'][ordinary]:%H:%M}")


def test_the_caveat_says_what_the_data_is(views_of, stays):
    [view] = views_of("agent", {"prevalence": 0.2, "subset_seed": 0}, a=stays["score"])
    caveat = summary_of(view, leaderboard([view])).caveat
    assert release.SIMULATED_NOTICE in caveat
    assert "A subset: 200 of the 500 people" in caveat


def test_a_pin_keeps_its_visit_under_any_detector_and_is_left_out_with_its_unit(city, stays):
    project, keys = Project(data=city), ["agent_id", "start_datetime", "score"]
    late = stays["start_datetime"] >= "2024-02-12"
    whole, early = project.add(stays[keys], "whole"), project.add(stays.loc[~late, keys], "early", unscored="drop")
    agents = project.add(stays.groupby("agent_id")["score"].max(), "agents")
    pinned = int(np.flatnonzero(late & stays["anomaly"])[-1])
    project.review(key_of_unit(whole.at("staypoint").view.units, pinned), pinned=True, note="Here")
    for detector in (whole, agents):
        [story] = stories_of(detector.at("agent").view, project.contents.reviews)
        assert (story.note, story.case.stay) == ("Here", pinned)
    view = early.at("agent").view
    assert not any(story.note for story in stories_of(view, project.contents.reviews))
    assert "the part of the data that it scores" in summary_of(view, leaderboard([view])).caveat
