import json
import shutil
import signal
import subprocess
import time

import pytest
from driver import COMMAND

from numosim_eval import Project, evaluate, release


def run(*words, cwd=None):
    return subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, cwd=cwd, check=False)


def test_json_holds_the_numbers_that_python_gives(city, score_file):
    printed = json.loads(run("score", score_file, "--data", city, "--json", "--pool", "top3", "--ci").stdout)
    wanted = [result.as_dict() for result in evaluate(score_file, city, pool="top3", ci=True)]
    assert printed == json.loads(json.dumps({"results": wanted}))


def test_the_table_shows_names_as_text_and_says_that_the_data_is_ours(city, score_file, tmp_path):
    path = shutil.copy(score_file, tmp_path / "[bold]:smile:.csv")
    printed = run("score", path, "--data", city).stdout
    assert printed.startswith("[bold]:smile:")
    assert f"{evaluate(score_file, city)[0].ap:.3f}" in printed
    assert release.SIMULATED_NOTICE in printed


def test_one_bad_file_is_a_plain_message_and_does_not_stop_the_others(city, score_file):
    done = run("score", "nowhere.csv", score_file, "--data", city, "--json", "--level", "agent")
    assert done.returncode == 2
    assert done.stderr.startswith("nowhere.csv: there is no readable file")
    assert [result["detector"] for result in json.loads(done.stdout)["results"]] == ["ours"]


@pytest.mark.parametrize("name", ["scores.parquet", "scores.csv"])
def test_a_baseline_can_be_scored(city, tmp_path, name):
    run("baseline", "visit-rate", "--data", city, "-o", tmp_path / name)
    assert evaluate(tmp_path / name, city)[0].aucroc > 0.55


def test_an_output_never_replaces_an_input(city, score_file, tmp_path):
    folder, scores = shutil.copytree(city, tmp_path / "city"), shutil.copy(score_file, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert run("baseline", "random", "--data", folder, "-o", folder / release.POI).returncode == 2
    assert run("report", scores, "--data", folder, "-o", scores).returncode == 2
    assert run("simulate", folder, "--agents", 10).returncode == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("command", ["report", "baseline", "simulate"])
def test_an_interrupted_command_leaves_no_file(city, score_file, tmp_path, command):
    words = {
        "report": [score_file, "--data", city, "-o", "out.html"],
        "baseline": ["isolation-forest", "--data", city, "-o", "out.parquet"],
        "simulate": [".", "--agents", 100_000],
    }[command]
    with subprocess.Popen([COMMAND, command, *map(str, words)], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode != 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("rows", "words"),
    [("0.1,0\n0.7,0\n", "every row is normal"), ("0.1,0\n0.7,1\n", "1 anomalous row is too few")],
)
def test_a_report_says_why_a_number_is_missing(tmp_path, rows, words):
    (tmp_path / "<b>.csv").write_text("score,label\n" + rows)
    assert run("report", "<b>.csv", cwd=tmp_path).returncode == 0
    report = (tmp_path / "report.html").read_text()
    assert words in report
    assert "One detector only" in report
    assert "<title>&lt;b&gt; ·" in report
    assert str(tmp_path) not in report


def test_a_saved_project_gives_the_numbers_of_its_files_and_ends_with_a_leaderboard(city, score_file, tmp_path):
    def results(*words):
        return [
            {**each, "detector": "", "group": ""}
            for each in json.loads(run("score", *words, "--json").stdout)["results"]
        ]

    project = tmp_path / "p"
    assert run("add", score_file, "--project", project, "--data", city, "--name", "a", "--group", "g").returncode == 0
    assert run("add", score_file, "--project", project, "--name", "b", "--lower-is-anomalous").returncode == 0
    assert results("--project", project, "--detector", "a") == results(score_file, "--data", city)
    assert (
        "g is better than b" in run("score", "--project", project, "--ci").stdout.split("Leaderboard, agent level")[1]
    )
    assert run("report", "--project", project, "--detector", "b", "-o", tmp_path / "r.html").returncode == 0
    assert "score --project p --detector b" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["score"], "Give score files"),
        (["score", "--project", "nowhere"], "no project at"),
        (["score", "--project", "p", "--detector", "typo"], "no detector 'typo'. It has: ours"),
        (["score", "--project", "p", "--lower-is-anomalous"], "--lower-is-anomalous is for reading files"),
        (["app", "--project", "nowhere"], "no project at"),
        (["add", "--project", "p"], "Give score files"),
    ],
)
def test_a_mistake_about_a_project_is_a_plain_message(words, message, city, score_file, tmp_path):
    Project(tmp_path / "p", city / release.LABELLED).add(score_file)
    done = run(*words, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["p"]


def test_without_a_project_nothing_is_saved(city, score_file, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMOSIM_EVAL_HOME", str(tmp_path / "home"))
    assert run("score", score_file, "--data", city, cwd=tmp_path).returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_reading_flags_never_touch_a_baseline(city, score_file, tmp_path):
    run("baseline", "visit-rate", "--data", city, "-o", baseline := tmp_path / "visit-rate.parquet")
    beside = evaluate([score_file, baseline], city, level="agent", lower_is_anomalous=True)[1]
    assert beside.ap == evaluate(baseline, city, level="agent")[0].ap


@pytest.mark.parametrize("code_page", ["cp1252", "cp932"])
def test_output_survives_a_windows_code_page(code_page, city, score_file, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", code_page)
    files = [shutil.copy(score_file, tmp_path / "β-VAE é 漢.csv"), score_file]
    for words in (["score", *files, "--data", city, "--ci", "--level", "agent"], ["score", "--help"]):
        assert subprocess.run([COMMAND, *words], capture_output=True).returncode == 0
