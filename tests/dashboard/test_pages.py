"""Every page with every kind of input, through Streamlit's AppTest."""

import errno
import json
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from numosim_eval import baselines, release
from numosim_eval.basemap import SITE
from numosim_eval.dashboard import tabs
from numosim_eval.dashboard.shell import PAGES
from numosim_eval.explanation.factors import factor_names
from numosim_eval.explanation.outcomes import outcomes_of
from numosim_eval.model.dataset import PARTS
from numosim_eval.model.keys import key_of_unit

KEYS = ["agent_id", "start_datetime"]


@pytest.fixture
def app():
    return AppTest.from_file(SITE / "app.py", default_timeout=120).run()


def workspace_of(app):
    return tabs.TABS[app.session_state["tab"]].workspace


def open_paths(app, *paths):
    for path in paths:
        workspace = workspace_of(app)
        workspace.run(partial(workspace.drops.open_path, str(path), "localhost"))
        app.run()
    return app


def words_on(app, page):
    app.switch_page(f"pages/screens/{page}.py").run()
    assert not app.exception, page
    panels = [json.dumps(json.loads(element.proto.json), ensure_ascii=False) for element in app.get("bidi_component")]
    words = " ".join(
        [*(element.proto.body for element in app.get("html") if "<style" not in element.proto.body), *panels]
    )
    assert "ne-text ne-problem" not in words, page
    return words


def test_the_demo_opens_labelled_as_ours_and_the_sample_takes_the_focus(app):
    words = words_on(app, "evaluate")
    assert release.SIMULATED_NOTICE in words
    assert "2%, above the benchmark&#39;s 0.19%" in words
    next(button for button in app.button if button.label == "Try a sample").click().run()
    assert app.selectbox(key="focus").value == "sample"


def test_a_new_file_takes_the_focus_at_a_level_that_it_reaches(app, city, score_file, stays, tmp_path):
    stays.groupby("agent_id")["score"].max().to_csv(tmp_path / "agents.csv")
    view = workspace_of(open_paths(app, city, score_file, tmp_path / "agents.csv")).view()
    assert (view.name, view.level) == ("agents", "agent")
    assert "unavailable: it scores each agent" in words_on(app, "evaluate")


def test_the_tagline_and_the_sample_go_once_the_user_has_files(app, city, score_file):
    assert "See how well" in words_on(app, "evaluate")
    assert "See how well" not in words_on(open_paths(app, city, score_file), "evaluate")
    assert "Try a sample" not in [button.label for button in app.button]


@pytest.mark.parametrize("page", PAGES)
def test_failed_work_is_said_on_every_page(app, city, score_file, page, monkeypatch):
    def no_room(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(baselines, "baseline_table", no_room)
    words_on(open_paths(app, city, score_file), page)
    next(button for button in app.button if button.label == "Run the baselines").click().run()
    assert "No space left on device" in words_on(app, page)


DATES = pd.DataFrame({"date": pd.date_range("2024-01-29", periods=28), "score": range(28)})
FILES = {
    "agent scores": (lambda s: s.groupby("agent_id")["score"].max().reset_index(), True, "least familiar staypoint"),
    "days": (lambda s: s[["agent_id"]].drop_duplicates().merge(DATES, how="cross"), True, "Each day is drawn at"),
    "no keys": (lambda s: s[["score", "anomaly"]], False, "Nothing to place these on a map"),
    "agent and label": (lambda s: s[["agent_id", "score", "anomaly"]], False, "Nothing to place these on a map"),
    "no coordinates": (lambda s: s.drop(columns=["poi_id", "end_datetime"]), False, "No coordinates, so no map"),
    "no valid coordinates": (lambda s: s.assign(lat=np.nan, lon=500), False, "No coordinates, so no map"),
    "one class": (lambda s: s.assign(anomaly=False, lat=1.0, lon=2.0), False, "every staypoint is normal"),
    "all anomalous": (lambda s: s.head(50).assign(anomaly=True), False, "every staypoint is anomalous"),
    "one row": (lambda s: s.iloc[5:6], False, "every staypoint is normal"),
    "few anomalies": (lambda s: s[s["agent_id"] < 100], False, "too few; it takes 20"),
    "constant": (lambda s: s[KEYS].assign(score=1), True, "draws a straight line across tied scores"),
    "infinite": (lambda s: s[KEYS].assign(score=np.inf * (s["score"] - 1)), True, "Score <b>inf"),
    "text ids": (
        lambda s: s.assign(agent_id="u" + s["agent_id"].astype(str), lat=52.5, lon=13 + s["poi_id"] / 1e4),
        False,
        "Agent u",
    ),
    "no labels": (lambda s: s[[*KEYS, "score"]], False, "rows match no staypoint"),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_page_works_with(kind, app, city, stays, tmp_path):
    make, with_dataset, wanted = FILES[kind]
    make(stays).to_parquet(tmp_path / "mine.parquet")
    workspace = workspace_of(open_paths(app, *[city] * with_dataset, tmp_path / "mine.parquet"))
    if view := workspace.view():
        workspace.set(case=key_of_unit(view.units, int(next(iter(outcomes_of(view).unit), 0))))
    assert wanted in " ".join(words_on(app, page) for page in PAGES)
    workspace.change(level="agent", prevalence=view.population.stops[0] if view and view.population.stops else None)
    for page in PAGES:
        words_on(app, page)


def test_points_join_the_slider_and_every_page(app, city, stays, tmp_path):
    later = stays["start_datetime"] + pd.Timedelta(seconds=1)
    stays[["agent_id", "score"]].assign(timestamp=later).to_parquet(tmp_path / "fixes.parquet")
    workspace = workspace_of(open_paths(app, city, tmp_path / "fixes.parquet"))
    app.switch_page("pages/screens/data.py").run()
    next(box for box in app.selectbox if box.label == "One row is").select(1)
    next(button for button in app.button if button.label == "Read again").click().run()
    workspace.change(level="point")
    workspace.set(case=key_of_unit(workspace.view().units, 5))
    assert "A point is drawn at" in " ".join(words_on(app, page) for page in PAGES)


@pytest.mark.parametrize("level", ["staypoint", "agent"])
def test_every_factor_can_be_chosen(app, city, score_file, level):
    workspace = workspace_of(open_paths(app, city, score_file))
    workspace.change(level=level)
    words_on(app, "errors")
    for name in factor_names(workspace.view().units):
        assert not app.selectbox(key="factor").select(name).run().exception
        assert workspace.get("factor") == name


def test_the_data_page_says_what_each_missing_file_would_add(app, city, score_file, tmp_path):
    shutil.copy(city / release.LABELLED, tmp_path)
    words = words_on(open_paths(app, tmp_path, score_file), "data")
    assert f"missing: would add {PARTS['places']}" in words
    assert "0 unmatched, 0 repeated" in words
