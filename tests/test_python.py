"""Projects and views from Python: DataFrames, figures, a notebook's display, the dashboard, and the manual's loop."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pydeck
import pytest
from sklearn.metrics import average_precision_score, precision_recall_curve

from numosim_eval import InputError, Project
from numosim_eval.model.keys import UnitKey
from numosim_eval.project import home

KEYS = ["agent_id", "start_datetime"]
DOCS = Path(__file__).parents[1] / "docs"
NAME = "<script>alert('$x$')</script>"


@pytest.fixture(scope="module")
def project(city, stays):
    project = Project(data=city)
    project.add(stays[KEYS].assign(score=stays["score"].round()), NAME, NAME)
    project.add(stays[KEYS].assign(score=-stays["score"], **{NAME: "a"}), "low", lower_is_anomalous=True)
    return project


def test_the_leaderboard_is_scikit_learns(project, stays):
    board = project.leaderboard(level="agent", ci=True).set_index("detector")
    agents = stays.groupby("agent_id")[["anomaly", "score"]].max()
    wanted = [
        average_precision_score(agents["anomaly"], scores) for scores in (agents["score"], agents["score"].round())
    ]
    assert board.loc[["low", NAME], "ap"].tolist() == pytest.approx(wanted, abs=1e-12)
    assert ((board["ap_low"] < board["ap"]) & (board["ap"] < board["ap_high"])).all()
    lead = project["low"].at("agent").compare(NAME).set_index("metric").loc["ap"]
    assert lead["low"] < lead["difference"] == pytest.approx(wanted[0] - wanted[1])


def test_the_curve_is_scikit_learns_in_the_files_own_direction(project, stays):
    precision, recall, thresholds = precision_recall_curve(stays["anomaly"], stays["score"])
    wanted = pd.DataFrame({"precision": precision[:-1], "recall": recall[:-1]}, index=-thresholds)
    curve = project["low"].at().curve().set_index("threshold")
    assert len(curve) == stays["anomaly"].sum()
    assert np.allclose(curve[["precision", "recall"]], wanted.loc[curve.index])


def test_the_distribution_and_a_timeline_are_in_the_files_own_direction(project, stays):
    view, scores = project["low"].at(), -stays["score"]
    middle = view.distribution().iloc[20]
    assert middle["normal"] == (scores.between(middle["low"], middle["high"]) & ~stays["anomaly"]).sum()
    assert view.stays(3).query("weeks == 'test'")["score"].tolist() == scores[stays["agent_id"] == 3].tolist()


@pytest.mark.parametrize("level", ["staypoint", "trip", "day", "agent"])
def test_every_table_and_figure_at_every_level(project, level):
    view = project["low"].at(level, prevalence=0.2, subset_seed=0)
    tables = [view.levels(), view.curve(), view.by_prevalence(), view.alerts(), view.diff(NAME), view.facts(3)]
    assert all(len(table) for table in [*tables, *map(view.breakdown, view.factors)])
    assert view.alerts()["agent_id"].dtype == view.diff(NAME)["agent_id"].dtype == np.int64
    figures = [view.pr_figure(), view.roc_figure(), view.prevalence_figure(), view.versions_figure()]
    figures += [view.breakdown_figure(view.factors[-1], NAME), view.regions_figure(), view.distribution_figure()]
    assert all(isinstance(figure, go.Figure) and "<script>" not in str(figure.to_dict()) for figure in figures)
    assert isinstance(view.map(), pydeck.Deck)


def test_scores_alone_give_what_they_can_and_say_what_is_missing():
    view = Project().add(pd.DataFrame({"score": [0.9, 0.2, 0.6], "label": [0, 0, 0]})).at()
    assert view.alerts().empty and view.curve().empty and view.findings().empty
    for call in (view.pr_figure, view.map, view.regions_figure, lambda: view.stays(1), lambda: view.breakdown("Hour")):
        with pytest.raises(InputError):
            call()


def test_a_project_is_like_a_mapping_of_its_detectors(project):
    assert ("low" in project, "nope" in project, [each.name for each in project]) == (True, False, [NAME, "low"])
    with pytest.raises(KeyError, match=r"^city has no detector 'nope'") as raised:
        project["nope"]
    assert isinstance(raised.value, InputError)


def test_a_notebook_shows_numbers_and_names_as_text(project):
    shown = [each._repr_html_() for each in (project, project[NAME], project[NAME].at("agent"))]
    assert all(f"{project[NAME].at('agent').result().ap:.3f}" in html for html in shown)
    assert all("&lt;script&gt;" in html and "<script>" not in html for html in shown)
    assert "No detectors yet" in Project()._repr_html_()


def test_numbers_need_no_pandas(city, score_file):
    code = "import sys, numosim_eval as n; print(n.Project(data=sys.argv[1]).add(sys.argv[2]).at().result().units)"
    code += "; assert not {'pandas', 'plotly', 'streamlit'} & set(sys.modules)"
    assert int(subprocess.check_output([sys.executable, "-c", code, city, score_file])) > 0


def test_showing_a_project_in_memory_shares_it_and_saves_nothing(city, stays, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    monkeypatch.setenv("NUMOSIM_EVAL_HOME", str(tmp_path / "home"))
    project = Project(data=city)
    first = project.add(stays[[*KEYS, "score"]], "v1", "GRU").at("agent", top=1)
    dashboard = project.show()
    try:
        with build_opener(ProxyHandler({})).open(dashboard.url) as page:
            assert (page.status, project.show(), project.folder) == (200, dashboard, None)
        theirs = Project.open(dashboard.store.folder)
        theirs.review(UnitKey("agent", str(first.alerts()["agent_id"][0])), verdict="harmless")
        project.add(stays[KEYS].assign(score=-stays["score"]), "v2")
        assert (first.alerts()["verdict"][0], [each.name for each in theirs]) == ("harmless", ["v1", "v2"])
        project.save(tmp_path / "kept")
        assert dashboard.process.poll() is not None
    finally:
        dashboard.stop()
    kept = Project(tmp_path / "kept")["v1"]
    assert (kept.group, kept.at("agent", top=1).alerts().equals(first.alerts())) == ("GRU", True)
    assert not home.folder().exists()


def test_a_script_leaves_no_temporary_files(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = "from numosim_eval import Project; print(Project().show())"
    printed = subprocess.check_output([sys.executable, "-c", code], stdin=subprocess.DEVNULL, text=True)
    assert "The dashboard is at http://127.0.0.1:" in printed
    assert list(tmp_path.iterdir()) == []


def test_the_manuals_loop_runs(city, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    (tmp_path / "numosim").symlink_to(city)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "loop.md").read_text(encoding="utf-8"), re.DOTALL)
    options = {"cwd": tmp_path, "stdin": subprocess.DEVNULL, "text": True}
    code = "".join(text for language, text in blocks if language == "python")
    assert "false positive" in subprocess.check_output(
        [sys.executable, "-W", "error::FutureWarning", "-c", code], **options
    )
    for line in (line for language, text in blocks if language == "sh" for line in text.splitlines()):
        subprocess.check_output(
            [sys.executable, "-m", "numosim_eval", *shlex.split(line, comments=True)[1:]], **options
        )
    assert [each.name for each in Project(tmp_path / "la")] == ["visit-rate", "v1", "v2"]
