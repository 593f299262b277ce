"""A tab's place in its URL and its project; starting with files; and what visitors to a shared server can reach."""

import gc
import os
import shutil
import threading
import weakref

import pytest

from numosim_eval import Project, release
from numosim_eval.dashboard import background, start, tabs
from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.project import home
from numosim_eval.reading.layouts import given_parts
from numosim_eval.report.document import report_html

from .tab import Tab

KEYS = ["agent_id", "start_datetime"]


def restart(**launch):
    Launch.current = Launch(**launch)


def test_a_url_and_a_restart_both_lead_to_the_same_view(city, score_file):
    tab = Tab().open_path(city).drop(score_file)
    tab.change(level="day", prevalence=0.2, top=30)
    tab.save_place("errors")
    restart()
    for other in (Tab(tab.query), Tab()):
        assert (other.query, other.ap) == (tab.query, tab.ap)
    assert (Tab().page_wanted, Tab(tab.query).page_wanted) == ("errors", "")


@pytest.mark.parametrize("id", ["gone", "../projects/demo", "shared"])
def test_an_unknown_project_is_said_and_never_swapped_for_the_demo(id):
    tab = Tab(f"project={id}&level=day")
    assert (tab.view(), f"no project '{id}'" in tab.said) == (None, True)


def test_nonsense_in_a_url_falls_back_to_the_defaults():
    tab = Tab("project=demo&level=x&top=-1&prevalence=nan&subset_seed=x&detector=99&test=%C2%B2")
    assert (tab.view().settings, tab.view().name) == (Tab("project=demo&x=1").view().settings, "visit-rate")


def test_a_project_deleted_or_damaged_under_a_tab_is_said(city, score_file):
    tab = Tab().open_path(city).drop(score_file)
    (tab.project.folder / "project.sqlite").write_text("x" * 5000)
    assert tab.is_stale()
    assert (tab.done().view(), "is damaged" in tab.said) == (None, True)
    restart()
    assert "is damaged" in Tab().said


def test_the_demo_opens_after_a_reset_that_a_write_to_its_cache_outlived():
    home.folder("projects", home.DEMO, "cache", "late").mkdir(parents=True)
    assert Tab().view().name == "visit-rate"


def test_a_detector_from_a_script_is_announced_and_leaves_the_focus_alone(city, score_file, stays):
    tab = Tab().open_path(city).drop(score_file)
    assert (tab.view().name, tab.is_stale()) == ("ours", False)
    Project(tab.project.folder).add(stays[KEYS].assign(score=1.0), "v2")
    assert tab.is_stale()
    assert (tab.done().view().name, tab.names, tab.said) == ("ours", ["ours", "v2"], "v2 was added.")


def test_starting_with_files_finds_the_datasets_project_and_hides_older_detectors(city, score_file, stays, tmp_path):
    stays[KEYS].assign(score=1.0).to_parquet(second := tmp_path / "second.parquet")
    restart(scores=[score_file], dataset=given_parts(city))
    Tab().project.rename("ours", "renamed")
    restart(scores=[second], dataset=given_parts(city))
    assert Tab().names == ["second"]
    restart(scores=[score_file, second], dataset=given_parts(city))
    tab = Tab()
    assert (tab.names, tab.view().name, list(home.projects())) == (["renamed", "second"], "renamed", ["city"])


def test_the_numbers_come_before_the_other_parts_and_other_pages_wait_for_those(
    city, score_file, tmp_path, monkeypatch
):
    folder, may_go_on, save = shutil.copytree(city, tmp_path / "city"), threading.Event(), start._save_the_rest
    (folder / release.TRUTH).write_text("cut short")
    monkeypatch.setattr(start, "_save_the_rest", lambda *given: may_go_on.wait(60) and save(*given))
    restart(scores=[score_file], dataset=given_parts(folder))
    tab = Workspace(is_private=True)
    tab.follow({})
    tab.settle(lambda step: None, needs_every_part=False)
    ap = tab.view().table.ap
    assert (list(tab.contents.parts), tab.is_stale()) == (["labels"], False)
    may_go_on.set()
    tab.settle(lambda step: None)
    assert (set(tab.contents.parts), tab.view().table.ap) == ({"labels", "places", "training", "people"}, ap)
    assert [notice.text.partition(",")[0] for notice in tab.news()] == [f"{release.TRUTH} is damaged"]
    assert list(tab.project.folder.glob("cache/*/*/scores.npz"))


def test_the_parts_of_another_dataset_stay_out_of_the_project_named_at_start(city, stays, tmp_path):
    Project(tmp_path / "other", labels=stays.assign(anomaly=~stays["anomaly"]))
    restart(project=tmp_path / "other", dataset=given_parts(city))
    tab = Tab()
    assert (list(tab.contents.parts), "has other labels already" in tab.said) == (["labels"], True)


@pytest.mark.parametrize("is_private", [True, False])
def test_a_report_outlasts_changed_permissions_and_a_deleted_cache(is_private, city, score_file, tmp_path):
    folder = shutil.copytree(city, tmp_path / "city")
    restart(scores=[score_file], dataset=given_parts(folder))
    tab = Tab(is_private=is_private)
    (folder / release.LABELLED).chmod(0o400)
    shutil.rmtree((tab.project.folder or tmp_path) / "cache", ignore_errors=True)
    assert "SHA-256" in report_html(tab.project, tab.view(), tab.shown)


def test_failed_resampling_is_said_once_and_not_waited_for(city, score_file, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    monkeypatch.setattr(background, "resampled", fail)
    tab = Tab().open_path(city).drop(score_file)
    while not tab.resampler.request([tab.view()]):
        os.sched_yield()
    assert "no intervals" in tab.said
    assert "out of memory" in tab.said


def test_visitors_see_only_what_was_named_and_change_nothing(city, score_file, stays, tmp_path):
    owner = Tab().open_path(city).drop(score_file)
    restart(project=owner.project.folder)
    one, other = Tab(is_private=False), Tab(is_private=False)
    stays[KEYS].assign(score=1.0).to_parquet(tmp_path / "private.parquet")
    one.drop(tmp_path / "private.parquet").project.remove("ours")
    one.save_place("map")
    assert (one.done().names, other.done().names, owner.done().names) == (["private"], ["ours"], ["ours"])
    assert one.dataset is other.dataset
    assert list(other.projects.listing()) == ["shared"]
    assert Tab("project=demo", is_private=False).view() is None
    assert owner.project.store.place() == {}


def test_visitors_who_open_one_folder_share_one_copy_of_it(city):
    restart(folder=city.parent)
    one, other = (Tab(is_private=False).open_path(city.name) for _ in range(2))
    assert one.project is not other.project
    assert one.dataset is other.dataset


def test_on_a_network_no_path_opens(score_file):
    assert "shared dashboard" in Tab(is_private=False).open_path(score_file).said


def test_with_a_folder_named_at_start_only_paths_inside_it_open(city, score_file, tmp_path):
    shutil.copytree(city, tmp_path / "city")
    shutil.copy(score_file, tmp_path)
    for link in ("link.csv", f"linked/{release.LABELLED}", "parts.parquet/part-0.parquet"):
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(city / release.LABELLED)
    (tmp_path / "loop").symlink_to("loop")
    restart(folder=tmp_path, dataset=given_parts(tmp_path / "city"))
    assert Tab(is_private=False).open_path("city").open_path("ours.csv").names == ["ours"]
    for outside in (score_file, "../nothing.csv", "link.csv", "linked", "parts.parquet", "loop/../link.csv", "\0"):
        tab = Tab(is_private=False).open_path(outside)
        assert (tab.said.startswith("Only paths"), tab.contents.entries) == (True, {})


def test_a_closed_visitors_files_and_memory_are_released(city, score_file, monkeypatch):
    monkeypatch.setattr(tabs, "TABS", {})
    restart(dataset=given_parts(city))
    key = tabs.open_tab("first", "", lambda session: False, is_private=False)
    tab = tabs.TABS[key].workspace = Tab(is_private=False)
    tab.drop(score_file)
    copy, scores = tab.project.store.source(tab.project.entry("ours").file).path, weakref.ref(tab.view().scores)

    assert tabs.open_tab("reloaded", key, lambda session: False, is_private=False) == key
    assert tabs.open_tab("duplicate", key, lambda session: True, is_private=False) != key
    assert (tabs.expire(lambda session: False), copy.exists()) == (["first"], True)
    monkeypatch.setattr(tabs, "HELD_SECONDS", -1)
    assert tabs.expire(lambda session: False) == ["reloaded", "duplicate"]
    gc.collect()
    assert (scores(), copy.exists()) == (None, False)
