"""Where a dropped file goes, what is asked about it, and what it must never change."""

import shlex
import shutil
import subprocess
from functools import partial

import layouts
import numpy as np
import pandas as pd
import pytest
from driver import COMMAND

from numosim_eval import evaluate, release
from numosim_eval.dashboard.questions import correcting, remove_list
from numosim_eval.dashboard.sidebar import run_baselines
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.figures.map_data import map_data
from numosim_eval.figures.style import mean_text
from numosim_eval.model.units import units_of
from numosim_eval.project import demo
from numosim_eval.project.project import quietly
from numosim_eval.reading.options import ReadOptions
from numosim_eval.report.reproduce import commands
from numosim_eval.simulation import simulate
from numosim_eval.writing import template

from .tab import Tab

KEYS = ["agent_id", "start_datetime"]


def saved(frame, path, **options):
    frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_csv(path, index=False, **options)
    return path


@pytest.fixture(scope="module")
def other_city(tmp_path_factory):
    simulate(folder := tmp_path_factory.mktemp("other") / "other", agents=300, anomalous=30, seed=8)
    return folder


@pytest.fixture
def agents(stays):
    return stays.groupby("agent_id")[["anomaly", "score"]].max().reset_index()


def test_the_demo_opens_with_four_baselines_and_none_is_perfect():
    tab = Tab()
    views = tab.view().peers(tab.shown)
    assert tab.names == ["visit-rate", "isolation-forest", "stay-count", "random"]
    assert all(view.scores.is_baseline and view.table.ap < 0.9 for view in views)
    assert views[0].agents == (4900, 100)


@pytest.mark.parametrize(("level", "asks"), [("staypoint", False), ("trip", False), ("day", True), ("agent", True)])
def test_the_demo_takes_its_own_templates_and_asks_where_the_keys_prove_little(level, asks, tmp_path):
    tab = Tab()
    filled = template(units_of(tab.dataset, level)).to_pandas().assign(score=lambda rows: np.arange(len(rows)))
    tab.drop(saved(filled, tmp_path / "mine.parquet"))
    assert ("mine" not in tab.names) == asks
    if asks:
        tab.answer("The demo city")
    assert (tab.project_id, tab.view().name, tab.view().level) == ("demo", "mine", level)


def test_a_file_for_the_users_own_simulation_follows_its_dataset_out_of_the_demo(tmp_path):
    simulate(tmp_path / "own")  # the demo's agents and seed, with other anomalies
    stays = pd.read_parquet(tmp_path / "own" / release.LABELLED)
    mine = saved(stays[KEYS].assign(score=stays["anomaly"] * 1.0), tmp_path / "mine.parquet")
    tab = Tab().drop(mine)
    assert "mine" not in tab.names
    assert "probably for other data" in tab.said
    assert (tab.open_path(tmp_path / "own").names, tab.ap) == (["mine"], 1)
    assert Tab("project=demo").contents.waiting == []


def test_the_demo_names_the_real_cause_of_a_mismatch(score_file, city):
    tab = Tab().drop(score_file)
    assert "rows match no staypoint of Demo city" in tab.said
    assert "--" not in tab.said
    assert "has no labels of its own" in tab.answer("Open it in a project").said
    assert tab.drop(city / release.LABELLED).ap == evaluate(score_file, city)[0].ap


def test_a_file_that_labels_itself_leaves_the_demo_at_once(stays, tmp_path):
    tab = Tab().drop(saved(stays, tmp_path / "own.parquet"))
    assert (tab.project.name, tab.names, tab.said) == ("own", ["own"], "")


def test_a_dataset_can_come_one_file_at_a_time_and_keeps_its_detectors(city, score_file):
    tab = Tab().drop(city / release.POI).drop(score_file).drop(city / release.LABELLED)
    before = tab.ap
    tab.drop(city / release.TRAIN)
    assert (set(tab.contents.parts), tab.names, tab.ap) == ({"labels", "places", "training"}, ["ours"], before)
    assert tab.view().dataset.context.training()


def test_one_damaged_part_costs_only_itself(city, tmp_path):
    folder = shutil.copytree(city, tmp_path / "city")
    (folder / release.TRAIN).write_bytes((city / release.TRAIN).read_bytes()[:5000])
    tab = Tab().drop(*(folder / name for name in release.FILES.values()))
    assert set(tab.contents.parts) == {"labels", "places", "uninjected", "people"}
    assert f"{release.TRAIN} is damaged" in tab.said


def test_a_part_is_replaced_only_after_a_question(city, tmp_path):
    renamed = saved(pd.read_parquet(city / release.POI).assign(name="renamed"), tmp_path / release.POI)
    tab = Tab().open_path(city).drop(renamed)
    assert "renamed" not in tab.dataset.context.places().name
    assert "renamed" in tab.answer("Replace it").dataset.context.places().name


def test_another_citys_parts_never_mix_in(city, other_city):
    tab = Tab().drop(city / release.LABELLED).drop(other_city / release.POI)
    assert list(tab.contents.parts) == ["labels"]
    assert release.POI in tab.said


def test_other_labels_get_a_project_of_their_own_and_the_first_is_found_again(city, other_city, score_file):
    tab = Tab().open_path(city).drop(score_file)
    first = tab.project_id
    assert (tab.open_path(other_city).project.name, tab.names) == ("other", [])
    assert (tab.drop(city / release.LABELLED).project_id, tab.names) == (first, ["ours"])


def test_refused_labels_lose_nothing(city, score_file, tmp_path):
    tab = Tab().open_path(city).drop(score_file)
    projects = list(tab.projects.listing())
    tab.drop(shutil.copy(city / release.TRUTH, tmp_path / release.LABELLED))
    assert (tab.names, list(tab.projects.listing())) == (["ours"], projects)
    assert "label" in tab.said


LABEL_FILES = {
    "no header": lambda agents, path: saved(agents.loc[agents.anomaly, ["agent_id"]], path, header=False),
    "another header": lambda agents, path: saved(agents.loc[agents.anomaly, ["agent_id"]], path, header=["who"]),
    "an extra column": lambda agents, path: saved(agents.loc[agents.anomaly, ["agent_id"]].assign(severity=2.5), path),
    "labelled": lambda agents, path: saved(agents[["agent_id", "anomaly"]], path),
}


@pytest.mark.parametrize("kind", LABEL_FILES)
def test_whatever_the_command_line_reads_as_labels_is_offered_as_labels(kind, agents, tmp_path):
    scores = saved(agents[["agent_id", "score"]], tmp_path / "mine.csv")
    tab = Tab().drop(scores, LABEL_FILES[kind](agents, tmp_path / "truth.csv"))
    assert tab.answers.count("Use this file as the labels") == 1
    tab.answer("Use this file as the labels")
    assert (tab.names, tab.ap, tab.questions()) == (["mine"], evaluate(agents)[0].ap, [])


def test_labels_of_minus_one_and_one_ask_with_answers(agents, tmp_path):
    signs = saved(agents[["agent_id"]].assign(label=np.where(agents.anomaly, -1, 1)), tmp_path / "signs.csv")
    tab = Tab().drop(saved(agents[["agent_id", "score"]], tmp_path / "mine.csv"), signs)
    assert tab.answer("Use this file as the labels").answer("-1 is the anomaly").ap == evaluate(agents)[0].ap


def test_a_list_of_agents_becomes_the_test_set_until_it_is_removed(city, score_file, tmp_path):
    listed = saved(pd.DataFrame({"agent_id": range(200)}), tmp_path / "validation.csv")
    tab = Tab().open_path(city).drop(score_file, listed).answer("Use its agents as the test set")
    assert tab.ap == evaluate(score_file, city, test_set=listed)[0].ap != evaluate(score_file, city)[0].ap
    within = tab.ap
    tab.run(partial(remove_list, tab.project, tab.get_id("test"), tab.dataset))
    assert (tab.done().view().test_set, tab.contents.agent_lists, tab.said) == (None, {}, "validation.csv was removed.")
    assert tab.answer("Undo").ap == within


def test_leaving_units_out_sets_a_visible_test_set_that_goes_with_its_file(city, score_file, stays, tmp_path):
    tab = Tab().open_path(city).drop(score_file)
    whole = tab.ap
    tab.drop(saved(stays.loc[stays.start_datetime < "2024-02-05", [*KEYS, "score"]], tmp_path / "week.csv"))
    view = tab.answer("Leave them out").view().at(level="agent")
    assert view.test_set.name == "week"
    assert len({each.table.ap for each in view.peers(tab.shown)}) == 1 < len(view.peers(tab.shown))
    tab.project.set_hidden([view.detector], True)
    tab.put_away([view.detector.id])
    assert (tab.done().view().test_set, tab.ap) == (None, whole)


def test_a_wrong_correction_is_refused_in_the_dashboards_words(city, score_file):
    tab = Tab().open_path(city).drop(score_file)
    tab.run(correcting(tab.project, tab.project.entry("ours"), ReadOptions(unit="row")))
    assert "“One row is” row needs keys" in tab.done().said
    assert tab.names == ["ours"]


def test_a_changed_source_is_offered_once(city, stays, tmp_path):
    path = saved(stays[[*KEYS, "score"]], tmp_path / "model.parquet")
    tab = Tab().open_path(city).open_path(path)
    saved(stays[KEYS].assign(score=1.0), path)
    assert "model.parquet has changed" in tab.said
    assert tab.answer("Add the new version").names == ["model", "model (version 2)"]
    assert (tab.view().name, tab.said) == ("model (version 2)", "")


def printed_by(command, cwd):
    for line in command.splitlines():
        words = [COMMAND, *shlex.split(line)[1:]]
        printed = subprocess.run(words, capture_output=True, text=True, check=True, cwd=cwd).stdout
    return " ".join(printed.replace("+/-", "±").split())


@pytest.mark.parametrize("is_private", [True, False])
def test_the_copied_command_gives_the_screens_numbers(is_private, city, stays, tmp_path):
    shutil.copytree(city, tmp_path / "Dropped dataset")
    scores = stays[[*KEYS, "score"]]
    tab = Tab(is_private=is_private).drop(city / release.LABELLED)
    tab.drop(saved(scores[scores.agent_id < 400], tmp_path / "subset.csv")).answer("Leave them out")
    tab.drop(saved(scores.nlargest(300, "score"), tmp_path / "alerts.csv")).answer("Rank them last")
    tab.drop(saved(scores.assign(loss=scores.score.round()), tmp_path / "-two's.csv"))
    for name in tab.names[2:]:
        tab.project.set_group(name, "both")
    tab.change(level="day", prevalence=0.2, threshold=2.5)
    views = tab.done().view().peers(tab.shown)
    printed = printed_by(commands(tab.project, tab.view(), views, with_folders=is_private), tmp_path)
    models = leaderboard(views)
    assert len(models) == 3
    for model in models:
        assert " ".join(mean_text(model, metric) for metric in ("ap", "ap_trapezoid", "aucroc", "hits")) in printed


def test_the_command_works_on_the_demo_with_its_sample_and_a_hidden_baseline(tmp_path):
    tab = Tab().drop(demo.demo_folder(quietly) / demo.SAMPLE)
    tab.project.set_hidden(["random"], True)
    views = tab.done().view().peers(tab.shown)
    printed = printed_by(commands(tab.project, tab.view(), views, with_folders=True), tmp_path)
    assert f"sample {tab.ap:.3f}" in printed
    assert "random" not in printed


@pytest.mark.parametrize("layout", [layouts.urban_anomalies, layouts.geolife])
def test_another_layout_works_from_the_drop_to_the_baselines(layout, city, tmp_path):
    layout(city, tmp_path / "next door")
    tab = Tab().drop(*sorted((tmp_path / "next door").iterdir()))
    if tab.questions():
        tab.answer("Use this file as the labels")
    tab.run(partial(run_baselines, tab.project))
    assert (len(tab.done().names), tab.questions()) == (4, [])
    assert tab.view().table.aucroc > 0.5
    assert map_data(tab.view())["marks"]["unit"]


def test_parts_under_any_name_are_asked_about(city, tmp_path):
    labelled, training = (
        layouts.stays_of(city, name).drop(columns="poi_id") for name in (release.LABELLED, release.TRAIN)
    )
    tab = Tab().drop(saved(labelled, tmp_path / "berlin.parquet")).answer("Use this file as the labels")
    tab.drop(saved(training, tmp_path / "berlin_before.parquet")).answer("Use this file as the training stays")
    assert (tab.said, len(tab.dataset.context.training().start)) == ("", len(training))


def test_projected_coordinates_ask_for_their_system_in_a_text_box(city, tmp_path):
    layouts.patterns_of_life(city, tmp_path)
    tab = Tab().drop(tmp_path / "Checkin.tsv")
    [typed] = [answer.label for notice in tab.news() for answer in notice.answers if answer.is_typed]
    tab.answer(typed, layouts.CRS).drop(tmp_path / "anomalous_agents.csv").answer("Use this file as the labels")
    assert tab.dataset.context.places().latitude[0] == pytest.approx(34, abs=0.6)


def test_a_new_version_reads_each_column_as_its_last_version_was(city, stays, tmp_path):
    def write(shift):
        scores = {"score_a": stays["score"] + shift, "score_b": shift - stays["score"], "score_c": 0.5}
        return saved(stays[KEYS].assign(**scores), tmp_path / "run.parquet")

    tab = Tab().open_path(city).open_path(write(0))
    right = tab.ap
    tab.project.correct("run: score_b", lower_is_anomalous=True)
    tab.project.remove("run: score_c")
    write(1)
    tab.done().answer("Add the new version")
    assert tab.names[2:] == ["run: score_a (version 2)", "run: score_b (version 2)"]
    assert [view.table.ap for view in tab.view().peers(tab.shown)] == pytest.approx([right] * 4)


def test_taking_back_leave_them_out_ends_the_test_set_and_a_threshold(city, stays, tmp_path):
    week = saved(stays.loc[stays.start_datetime < "2024-02-05", [*KEYS, "score"]], tmp_path / "week.csv")
    tab = Tab().open_path(city).drop(week).answer("Leave them out")
    tab.change(threshold=3)
    tab.run(correcting(tab.project, tab.project.entry("week"), ReadOptions(unscored="last")))
    assert (tab.done().ap, tab.settings.threshold) == (evaluate(week, city, unscored="last")[0].ap, None)


def test_lists_of_one_name_stay_apart_in_the_copied_command(stays, tmp_path):
    tab = Tab().drop(saved(stays, tmp_path / "own.parquet"))
    for agents in (range(250), range(250, 500)):
        tab.drop(saved(pd.DataFrame({"agent_id": agents}), tmp_path / "half.csv")).answer("Use its agents")
    tab.change(test=min(tab.contents.agent_lists))
    command = commands(tab.project, tab.view(), [tab.view()], with_folders=True)
    assert f"{evaluate(stays[stays.agent_id < 250])[0].ap:.3f}" == f"{tab.ap:.3f}"
    assert f" {tab.ap:.3f} " in printed_by(command, tmp_path)


def test_a_file_with_other_labels_of_its_own_gets_its_own_project(stays, tmp_path):
    tab = Tab().drop(saved(stays, tmp_path / "results.parquet"))
    first = tab.project
    tab.drop(saved(stays[stays.agent_id < 300], tmp_path / "results.parquet"))
    assert (tab.project.name, tab.names, len(first.contents.entries)) == ("results 2", ["results"], 1)


def test_a_scored_file_that_becomes_the_labels_keeps_its_scores(agents, tmp_path):
    tab = Tab().drop(saved(agents.assign(anomaly=np.where(agents.anomaly, -1, 1)), tmp_path / "both.csv"))
    tab.answer("Use this file as the labels").answer("-1 is the anomaly").answer("-1 is the anomaly")
    assert (tab.names, tab.ap) == (["both"], evaluate(agents)[0].ap)
