"""A saved project outlives its sources, crashes, full disks and other writers, and is never trusted blindly."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from driver import COMMAND
from oracle import KEYS, expected, numbers

from numosim_eval import InputError, Project, release
from numosim_eval.model.keys import UnitKey
from numosim_eval.project import home
from numosim_eval.project.contents import Review
from numosim_eval.reading.context import FileContext
from numosim_eval.reading.layouts import given_parts
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import LIMITS

STAYS = oracle.city(agents=30, tidy=True)
RIGHT = expected(oracle.units(STAYS, "day"))
FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture
def given(tmp_path):
    STAYS.drop(columns="score").to_parquet(tmp_path / "labels.parquet")
    STAYS[[*KEYS, "score"]].to_csv(tmp_path / "run.csv", index=False)
    return tmp_path


@pytest.fixture
def saved(given):
    Project(given / "p", labels=given / "labels.parquet").add(given / "run.csv")
    return given / "p"


def days(folder):
    return {detector.name: numbers(detector.at("day").result()) for detector in Project.open(folder).detectors}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(folder, statement, *values):
    with closing(sqlite3.connect(folder / "project.sqlite")) as database, database:
        database.execute(statement, values)


def test_a_copy_opens_without_its_sources_and_names_no_path(saved, given, tmp_path_factory):
    copy = shutil.copytree(saved, tmp_path_factory.mktemp("colleague") / "theirs")
    shutil.rmtree(given)
    assert days(copy) == {"run": RIGHT}
    assert not any(str(given).encode() in content for content in snapshot(copy).values())


def test_only_its_user_can_read_it(saved):
    assert {path.stat().st_mode & 0o077 for path in [saved, *saved.rglob("*")]} == {0}


@pytest.mark.parametrize("harm", [b"", b"not what was written", None])
def test_a_cache_that_is_damaged_or_gone_changes_nothing(saved, harm):
    still_open = Project(saved)["run"]
    for path in [path for path in (saved / "cache").rglob("*") if path.is_file()]:
        path.unlink() if harm is None else path.write_bytes(harm)
    assert days(saved) == {"run": RIGHT}
    assert numbers(still_open.at("day").result()) == RIGHT


def test_a_damaged_copy_costs_one_detector_and_adding_the_file_mends_it(saved, given):
    Project(saved).add(STAYS[[*KEYS, "score"]], "other")
    (saved / "files" / Project(saved).entry("run").file.key).write_text("agent_id")
    assert days(saved) == {"other": RIGHT}
    with pytest.raises(InputError, match=r"copy of run\.csv is missing or damaged"):
        Project(saved)["run"]
    Project(saved).add(given / "run.csv")
    assert days(saved) == {"run": RIGHT, "other": RIGHT}


HARMS = {
    "newer": (lambda p: edit(p, "PRAGMA user_version = 2"), "newer numosim-eval"),
    "not a database": (lambda p: (p / "project.sqlite").write_text("x" * 5000), "damaged"),
    "emptied": (lambda p: (p / "project.sqlite").write_text(""), "damaged"),
    "no catalogue": (lambda p: (p / "project.sqlite").unlink(), "holds other files"),
    "bad record": (lambda p: edit(p, "UPDATE records SET value = '[' WHERE kind = 'entries'"), "damaged"),
    "wrong type": (lambda p: edit(p, "UPDATE records SET value = json_set(value, '$.name', 5)"), "damaged"),
    "a path": (
        lambda p: edit(p, "UPDATE records SET value = json_set(value, '$.key', '../x') WHERE kind = 'parts'"),
        "damaged",
    ),
    "a trigger": (lambda p: edit(p, "CREATE TRIGGER t AFTER INSERT ON records BEGIN SELECT 1; END"), "damaged"),
    "a link": (lambda p: (shutil.move(p / "files", p.parent / "out"), (p / "files").symlink_to("../out")), "link"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_or_newer_project_is_refused_and_left_as_it_is(saved, harm):
    do, words = HARMS[harm]
    do(saved)
    before = snapshot(saved)
    with pytest.raises(InputError, match=words):
        Project(saved)
    assert snapshot(saved) == before


def test_other_labels_are_refused_and_the_same_are_welcome(saved, given):
    with pytest.raises(InputError, match="a project of its own"):
        Project(saved, STAYS.assign(anomaly=False))
    assert Project(saved, labels=given / "labels.parquet")["run"]
    assert days(saved) == {"run": RIGHT}
    assert len(list((saved / "files").iterdir())) == 2


def test_a_file_with_a_question_is_kept_until_it_is_answered(saved):
    alerts = STAYS.nlargest(9, "score")[[*KEYS, "score"]]
    with pytest.raises(InputError, match="no score"):
        Project(saved).add(alerts, "alerts")
    [waiting] = (project := Project(saved)).contents.waiting
    project.correct(waiting, **project.problem(waiting).choices[0].options)
    assert (list(days(saved)), project.contents.waiting) == (["run", "alerts"], [])


def test_removing_is_undone_until_it_is_purged(saved):
    project = Project(saved)
    project.remove("run")
    assert days(saved) == {}
    project.restore("run")
    assert days(saved) == {"run": RIGHT}
    project.remove("run")
    project.purge()
    assert len(list((saved / "files").iterdir())) == len(list(saved.glob("cache/*/*"))) == 1


def test_a_changed_source_is_noticed(saved, given):
    file = Project(saved).entry("run").file
    assert home.source_of(saved, file) == (given / "run.csv", False)
    (given / "run.csv").write_text("retrained")
    assert home.source_of(saved, file) == (given / "run.csv", True)


def test_writers_that_start_together_all_get_in(given):
    def add(run):
        words = ["add", "run.csv", "--project", "p", "--labels", "labels.parquet", "--name", f"run {run}"]
        return subprocess.run([COMMAND, *words], cwd=given, capture_output=True, text=True).stderr

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(add, range(6))) == [""] * 6
    assert days(given / "p") == {f"run {run}": RIGHT for run in range(6)}


# Forks a writer for each moment at which it touches the disk, and kills it there.
KILLED = """
import itertools, os, signal, sys
from numosim_eval import Project

def die_at(moment, seen=itertools.count()):
    def trace(frame, event, function):
        touches = getattr(function, "__name__", "") in ("replace", "fsync", "mkdir", "execute", "executemany", "unlink")
        is_ours = "numosim_eval" in frame.f_code.co_filename or "pathlib" in frame.f_code.co_filename
        if event == "c_call" and touches and is_ours and next(seen) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(trace)

for moment in itertools.count(0, 4):
    if not (child := os.fork()):
        die_at(moment)
        Project(f"killed/{moment}", labels="labels.parquet").add("run.csv")
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        break
"""


def test_a_writer_killed_at_any_moment_leaves_a_whole_project(given):
    subprocess.run([sys.executable, "-c", KILLED], cwd=given, check=True)
    folders = list((given / "killed").iterdir())
    assert len(folders) > 15
    for folder in folders:
        assert list(Project(folder).contents.entries) in ([], [1])
        Project(folder, labels=given / "labels.parquet").add(given / "run.csv")
        assert days(folder) == {"run": RIGHT}


@pytest.mark.parametrize("room", [100, 7000])  # too little for the copy; enough for that, but not for the catalogue
def test_a_full_disk_is_said_and_loses_nothing(saved, given, room):
    import resource

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    STAYS[[*KEYS, "score"]][::-1].to_csv(given / "next.csv", index=False)
    words = [COMMAND, "add", given / "next.csv", "--project", saved]
    done = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit, env=os.environ)
    assert (done.returncode, "cannot be written" in done.stderr) == (2, True)
    assert days(saved) == {"run": RIGHT}


def test_a_fork_sees_its_base_and_never_changes_it(saved):
    base = Project(saved)
    fork = base.fork()
    base.add(STAYS[[*KEYS, "score"]], "later")
    before = snapshot(saved)
    fork.add(STAYS[[*KEYS, "score"]][::-1], "private").at("day").result()
    fork.rename("run", "mine")
    fork.remove("later")
    fork.purge()
    assert [detector.name for detector in fork.detectors] == ["mine", "private"]
    assert fork.dataset is base.dataset
    assert snapshot(saved) == before


def test_a_project_of_format_1_opens_whole(tmp_path):
    """The folder was written once, by the first release with projects. It must never be written again."""
    project = Project.open(shutil.copytree(FORMAT_1, tmp_path / "p"))
    wanted = json.loads(FORMAT_1.with_suffix(".json").read_text())
    entries = project.contents.entries.values()
    assert [[e.id, e.name, e.group, e.colour, e.hidden, e.removed] for e in entries] == wanted["entries"]
    project.restore("removed")
    for name, ap in wanted["ap"].items():
        assert project[name].at("agent").result().ap == pytest.approx(ap)
    assert project["frame"].at("agent", test_set="validation.csv").result().units == 10
    assert project.problem(project.contents.waiting[0]).choices
    assert project.contents.reviews == {UnitKey("agent", "3"): Review("harmless", "Visits a parent.", 1)}
    assert project.store.place() == {"page": ["map"], "level": ["day"]}
    assert project.dataset.context.has_coordinates


def test_options_that_would_read_the_dataset_another_way_are_refused(tmp_path):
    in_utc = STAYS.assign(**{name: STAYS[name].dt.tz_convert("UTC") for name in ("start_datetime", "end_datetime")})
    Project(tmp_path / "p", in_utc, timezone="-08:00").add(STAYS[[*KEYS, "score"]], "run")
    with pytest.raises(InputError, match="would change how"):
        Project(tmp_path / "p", in_utc, timezone="+09:00")
    assert Project(tmp_path / "p", in_utc, timezone="-08:00").detectors
    assert days(tmp_path / "p") == {"run": RIGHT}


def test_a_large_file_past_a_limit_is_refused_before_it_is_copied(saved, tmp_path, monkeypatch):
    (path := tmp_path / "long.csv").write_text("score\n" + "0.5\n" * 2000)
    monkeypatch.setattr("numosim_eval.project.folder.SLOW_TO_COPY", 1000)
    monkeypatch.setitem(LIMITS, "rows", 1000)
    monkeypatch.delattr(shutil, "copyfile")
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        Project(saved).add(path)


def test_training_stays_are_read_once_and_again_when_they_are_replaced(city, tmp_path, monkeypatch):
    def starts():
        return Project(tmp_path / "p").dataset.context.training().start

    project, training = Project(tmp_path / "p", city), pd.read_parquet(city / release.TRAIN)
    first = starts()
    with monkeypatch.context() as patch:
        patch.delattr(FileContext, "stays")
        assert np.array_equal(starts(), first)
    fewer = training[training["agent_id"] > 9]
    assert not project.add_parts("", {"training": Source.of(fewer)}, ReadOptions(), replacing=True)
    assert len(starts()) == len(fewer) < len(first)
    assert len(list(project.folder.glob("cache/*/*/training.npz"))) == 1


def test_a_large_damaged_part_costs_only_that_part(city, tmp_path, monkeypatch):
    folder = shutil.copytree(city, tmp_path / "city")
    (folder / release.TRAIN).write_text("cut short" * 200)
    monkeypatch.setattr("numosim_eval.project.folder.SLOW_TO_COPY", 1000)
    project = Project(tmp_path / "p")
    [refusal] = project.add_parts(*given_parts(folder), ReadOptions())
    assert (refusal.role, "is damaged" in refusal.message) == ("training", True)
    assert set(project.contents.parts) == {"labels", "places", "uninjected", "people"}
