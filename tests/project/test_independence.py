"""Whatever is done to one file, every detector's numbers are those of a fresh load."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from oracle import KEYS, expected, numbers

from numosim_eval import InputError, Project, evaluate

STAYS = oracle.city(agents=30, tidy=True)
LABELS = STAYS.drop(columns="score")
SCORES = STAYS[[*KEYS, "score"]]
AGENTS = STAYS.groupby("agent_id")[["score", "anomaly"]].max().reset_index()
AGENT_SCORES = AGENTS[["agent_id", "score"]]
LISTED = AGENTS.loc[AGENTS.anomaly, ["agent_id"]]
FILES = {
    "whole": SCORES,
    "siblings": SCORES.assign(loss=np.random.default_rng(0).random(len(SCORES))),
    "early": SCORES[SCORES.start_datetime < "2024-01-30"],
    "alerts": SCORES.nlargest(12, "score"),
    "agents": AGENT_SCORES,
    "foreign": SCORES.assign(agent_id=SCORES.agent_id + 1000),
    "labelled": STAYS[["score", "anomaly"]],
}
OPTIONS = [{}, {"lower_is_anomalous": True}, {"unscored": "drop"}, {"unscored": "last"}]
PICK = st.integers(0, 100)


def all_numbers(detector):
    return [numbers(detector.at(level).result()) for level in detector.scores.levels]


class Weeks(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.project = Project(self.root / "0", data=LABELS)
        self.wanted = {}  # by id: the file, its column and its options
        self.removed = {}

    def teardown(self):
        shutil.rmtree(self.root)

    def pick(self, position):
        return sorted(self.wanted)[position % len(self.wanted)]

    @rule(file=st.sampled_from(list(FILES)), options=st.sampled_from(OPTIONS), name=st.sampled_from("ab"))
    def add(self, file, options, name):
        with suppress(InputError):
            self.project.add(FILES[file], name, **options)
        for entry in self.project.contents.detectors:
            self.wanted.setdefault(entry.id, (file, entry.column, options))

    @precondition(lambda self: self.wanted)
    @rule(position=PICK, lower=st.booleans(), unscored=st.sampled_from(["drop", "last"]))
    def correct(self, position, lower, unscored):
        id, options = self.pick(position), {"lower_is_anomalous": lower, "unscored": unscored}
        self.project.correct(id, **options)
        self.wanted[id] = (*self.wanted[id][:2], options)

    @precondition(lambda self: self.wanted)
    @rule(position=PICK, name=st.sampled_from("abc"), hidden=st.booleans())
    def rename_and_hide(self, position, name, hidden):
        with suppress(InputError):  # the name may be taken
            self.project.rename(self.pick(position), name)
        self.project.set_hidden([self.pick(position)], hidden)

    @precondition(lambda self: self.wanted)
    @rule(position=PICK)
    def remove(self, position):
        self.project.remove(id := self.pick(position))
        self.removed[id] = self.wanted.pop(id)

    @precondition(lambda self: self.removed)
    @rule(undo=st.booleans())
    def undo_or_purge(self, undo):
        if undo:
            id, self.wanted[id] = self.removed.popitem()
            self.project.restore(id)
        else:
            self.project.purge()
            self.removed.clear()

    @rule(moved=st.booleans(), cold=st.booleans())
    def reopen(self, moved, cold):
        folder = self.project.folder
        if cold:
            shutil.rmtree(folder / "cache", ignore_errors=True)
        self.project = Project(folder.rename(folder.with_name(folder.name + "0")) if moved else folder)

    @invariant()
    def each_detector_is_as_if_alone(self):
        detectors = self.project.detectors
        assert [detector.id for detector in detectors] == sorted(self.wanted)
        assert len({each.name for each in detectors}) == len({each.colour for each in detectors}) == len(detectors)
        for detector in detectors:
            file, column, options = self.wanted[detector.id]
            assert all_numbers(detector) == list(map(numbers, evaluate(FILES[file], LABELS, column=column, **options)))


TestWeeks = Weeks.TestCase
TestWeeks.settings = settings(
    max_examples=12, stateful_step_count=14, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)


@pytest.fixture(params=["saved", "in memory"])
def folder(request, tmp_path):
    return tmp_path / "project" if request.param == "saved" else None


def test_foreign_agents_never_join_a_lists_population_unasked(folder):
    project, right = Project(folder, labels=LISTED), expected(oracle.units(STAYS, "agent"))
    foreign = AGENT_SCORES.assign(agent_id=AGENT_SCORES.agent_id + 1000)
    with pytest.raises(InputError, match="another dataset"):
        project.add(foreign, "first", unscored="last")
    good = project.add(AGENT_SCORES, "good")
    with pytest.raises(InputError) as caught:
        project.add(pd.concat([AGENT_SCORES, foreign[:1]]), "wider")
    assert [choice.flag for choice in caught.value.choices] == ["--accept"]
    assert numbers(good.at().result()) == right
    assert "The population is 30 agents" in good.scores.receipt.notes[0]

    for misfit in (foreign, pd.concat([AGENT_SCORES[:20], foreign[:5]])):  # for other data; and with a further question
        with pytest.raises(InputError):
            project.add(misfit, "misfit", accept=True)
    assert numbers(good.at().result()) == right

    project.correct(good, unscored="last")
    project.add(pd.concat([AGENT_SCORES, foreign[:1]]), "wider", accept=True)
    assert [detector.at().result().units for detector in project.detectors] == [31, 31]
    project.remove("wider")
    project.purge([entry.id for entry in project.contents.waiting])
    project.add_parts("", {"labels": project.contents.parts["labels"]}, project.contents.options, replacing=True)
    assert numbers(good.at().result()) == right


def test_a_refused_file_given_with_a_list_adds_no_agents():
    wordy = pd.DataFrame({"agent_id": range(60), "score": [*range(59), "oops"]})
    with pytest.raises(InputError, match="oops") as caught:
        evaluate({"good": AGENT_SCORES, "bad": wordy}, labels=LISTED)
    assert list(map(numbers, caught.value.results)) == [expected(oracle.units(STAYS, "agent"))]


def test_flipping_a_column_leaves_its_sibling(folder):
    project = Project(folder, LABELS)
    project.add(FILES["siblings"], "m")
    before = [all_numbers(detector) for detector in project.detectors]
    project.correct("m: loss", lower_is_anomalous=True)
    assert all_numbers(project["m: score"]) == before[0]
    assert all_numbers(project["m: loss"])[0]["aucroc"] == pytest.approx(1 - before[1][0]["aucroc"])


def test_a_wrong_answer_is_on_the_receipt_and_can_be_changed(folder):
    project = Project(folder)
    wrong = project.add(AGENTS.assign(anomaly=np.where(AGENTS.anomaly, -1, 1)), positive=1)
    assert wrong.scores.receipt.lines()["Answers"] == "1 marks an anomaly"
    project.correct(wrong, positive=-1)
    assert numbers(wrong.at().result()) == expected(oracle.units(STAYS, "agent"))


def test_a_refused_correction_costs_no_detector(folder):
    project = Project(folder, LABELS)
    before = all_numbers(detector := project.add(SCORES))
    with pytest.raises(InputError, match="typo"):
        project.correct(detector, column="agent=typo")
    assert all_numbers(project[detector]) == before


def test_files_that_label_themselves_keep_their_own_types_and_still_rank_together(folder):
    project = Project(folder)
    one = project.add(STAYS.assign(anomaly_type=STAYS.anomaly * 7), "one")
    other = project.add(STAYS.assign(anomaly_type=STAYS.anomaly * 9, lat=1.0, lon=2.0), "other")
    assert [list(each.scores.dataset.context.anomaly_types()[0]) for each in (one, other)] == [[0, 7], [0, 9]]
    assert not one.scores.dataset.context.has_coordinates
    assert len(one.at().view.peers(project.detectors)) == 2


def test_frames_that_change_afterwards_change_nothing(folder):
    labels, scores = LABELS.assign(anomaly_type=LABELS.anomaly * 1), SCORES.score.to_numpy().copy()
    project = Project(folder, labels)
    detector = project.add(scores)
    labels.loc[:, ["anomaly_type", "agent_id"]] = 5
    scores[:] = 0
    project.correct(detector, unscored="last")
    assert numbers(detector.at("day").result()) == expected(oracle.units(STAYS, "day"))
    assert list(project.dataset.context.anomaly_types()[0]) == [0, 1]


def test_the_same_content_is_added_once_and_a_retrained_one_is_the_next_version(folder):
    project = Project(folder, LABELS)
    first = project.add(SCORES, "gru")
    assert project.add(SCORES.copy(), "gru").id == first.id
    newer = [project.add(SCORES.assign(score=SCORES.score + step), "gru").name for step in (1, 2)]
    assert newer == ["gru (version 2)", "gru (version 3)"]
    assert project["gru"].id == first.id


def test_a_new_name_keeps_what_was_worked_out(folder):
    project = Project(folder, LABELS)
    ranking = project.add(SCORES, "old").at().view.ranking
    project.rename("old", "new")
    assert project["new"].at().view.ranking is ranking


def test_shown_detectors_get_hues_of_their_own_and_keep_them():
    project = Project(data=LABELS)
    many = [project.add(SCORES, f"run {run}") for run in range(12)]
    project.set_hidden(many[1:10], True)
    project.set_hidden(many[10:], True)
    project.set_hidden([many[10], many[5]], False)
    hues = [project[each].colour % 10 for each in (many[0], many[5], many[10])]
    assert len(set(hues)) == 3
    assert hues[0] == many[0].colour
