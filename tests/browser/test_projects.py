"""Work that lasts: links, reloads, restarts, the switcher, the list of detectors, and other visitors."""

import signal
import sys

import pytest
from driver import serve
from playwright.sync_api import expect

from numosim_eval import Project
from numosim_eval.basemap import SITE

KEYS = ["agent_id", "start_datetime"]
VIEW = ".ne-value, .ne-slider output"


def patched(code):
    """The dashboard, after some code has run in its process."""
    return (sys.executable, "-c", f"{code}\nfrom numosim_eval import cli; cli.main()", "app")


def test_a_reload_and_a_copied_link_show_the_same_view_and_then_go_their_own_ways(ours, visit):
    before = ours.drag("prevalence", 0.9).drag("level", 1).texts(VIEW)
    ours.page.reload()
    assert ours.settle().texts(VIEW) == before
    second = visit(ours.page.url).settle()
    assert second.texts(VIEW) == before
    assert second.drag("top", 0.1).texts(VIEW) != before == ours.texts(VIEW)


def test_after_a_crash_an_open_tab_and_a_new_one_are_where_the_user_was(visit, city, score_file, tmp_path):
    home = {"NUMOSIM_EVAL_HOME": str(tmp_path)}
    with serve(env=home) as server:
        visitor = visit(server.url).settle().open_path(city).drop(score_file).drag("level", 1).go("Compare")
        before, url = visitor.texts(".ne-slider output"), visitor.page.url
        server.kill()
    with serve(env=home, port=server.port):
        fresh = visit(server.url)
        expect(fresh.page).to_have_url(url)
        assert fresh.settle().texts(".ne-slider output") == before
        Project(tmp_path / "projects" / "city").set_group("ours", "heard after the restart")
        expect(visitor.page.locator(".ne-table").first).to_contain_text("heard after the restart", timeout=90_000)
        assert (visitor.page.url, visitor.texts(".ne-slider output")) == (url, before)


@pytest.mark.parametrize(
    ("path", "part"), [("errors", ".ne-findings"), ("compare", ".ne-changes"), ("data", ".ne-pairs")]
)
def test_a_deep_link_opens_its_page(visit, server, path, part):
    assert visit(f"{server.url}/{path}").settle().texts(part)


def test_an_unknown_project_is_said_and_the_switcher_leads_on(visit, server):
    visitor = visit(f"{server.url}/?project=gone").settle()
    assert (visitor.texts(".ne-value"), "no project 'gone'" in visitor.texts(".ne-problem")[0]) == ([], True)
    assert len(visitor.choose("project", "Demo city").texts(".ne-value")) == 3
    assert visitor.texts(".ne-problem") == []


def test_projects_are_made_renamed_opened_and_deleted(ours, server):
    numbers = ours.texts(VIEW)
    assert str(server.home / "projects" / "city") in ours.manage_project().texts(".ne-pairs")[0]
    ours.page.get_by_role("textbox", name="Name").fill("Week one")
    ours.page.keyboard.press("Enter")
    assert ours.settle().click("New project").texts(VIEW) == []
    assert ours.choose("project", "Week one").texts(VIEW) == numbers

    assert "Its 1 detector and 0 reviews go" in ours.manage_project().click("Delete").texts(".ne-problem")[0]
    ours.click("Keep it").click("Delete").click("Yes, delete it")
    assert ours.texts(".ne-news")[0].startswith("Week one was deleted")
    assert not (server.home / "projects" / "city").exists()


def test_the_demo_can_be_reset(visit):
    visitor = visit().settle()
    fresh = visitor.texts(VIEW)
    assert visitor.click("Try a sample").drag("level", 1).texts(VIEW) != fresh
    assert visitor.manage_project().click("Reset").click("Yes, reset it").texts(VIEW) == fresh
    assert "sample" not in visitor.page.locator("[data-chart=roc] .legend").text_content()


def test_a_detector_added_by_a_script_appears_unasked(ours, server, stays):
    Project(server.home / "projects" / "city").add(stays[KEYS].assign(score=stays["anomaly"] * 1.0), "v2")
    expect(ours.page.locator("[data-chart=roc] .legend")).to_contain_text("v2")
    assert ours.click("Look at it").texts(".ne-value")[0] == "1.000"


def test_the_list_renames_groups_hides_removes_and_undoes(visit, server):
    visitor = visit().settle().click("Detectors")
    project = Project(server.home / "projects" / "demo")
    visitor.listed("random").get_by_label("Name").fill("dice")
    visitor.listed("stay-count").get_by_label("Shown").uncheck()
    visitor.listed("isolation-forest").get_by_role("button", name="Remove").dblclick()
    expect(visitor.listed("isolation-forest").get_by_role("button", name="Undo")).to_be_visible()
    entries = project.contents.detectors
    assert [(each.name, each.hidden) for each in entries] == [
        ("visit-rate", False),
        ("stay-count", True),
        ("dice", False),
    ]

    visitor.settle().click("Undo").listed("dice").get_by_label("Group").fill("naive")
    visitor.page.keyboard.press("Escape")
    expect(visitor.page.locator("[data-chart=roc] .legend")).to_contain_text("naive")
    assert len(project.contents.detectors) == 4


def test_a_control_moved_during_a_load_is_kept_and_the_load_finishes(visit, city, score_file, tmp_path):
    held_back = f"""
import os, time
from numosim_eval import baselines
run = baselines.baseline_table
def when_told(*arguments):
    while not os.path.exists({str(tmp_path / "go")!r}):
        time.sleep(0.05)
    return run(*arguments)
baselines.baseline_table = when_told"""
    with serve(score_file, "--data", city, command=patched(held_back), env={"NUMOSIM_EVAL_HOME": str(tmp_path)}) as app:
        visitor = visit(app.url).settle()
        visitor.page.get_by_role("button", name="Run the baselines").click()
        visitor.page.locator(".ne-progress").wait_for()
        visitor.slider("level").press("End")
        (tmp_path / "go").touch()
        assert visitor.settle().texts(".ne-level output") == ["agent"]
        expect(visitor.page.locator("[data-chart=roc] .legend")).to_contain_text("random")


def test_streamlit_run_works_from_another_folder(visit, tmp_path):
    command = (sys.executable, "-m", "streamlit", "run", str(SITE / "app.py"))
    with serve(
        command=command, port_flag="--server.port", cwd=tmp_path, env={"NUMOSIM_EVAL_HOME": str(tmp_path)}
    ) as app:
        visitor = visit(app.url).settle()
        assert len(visitor.texts(".ne-value")) == 3
        assert visitor.page.get_by_role("button", name="Try a sample").evaluate(
            "button => getComputedStyle(button).backgroundColor === 'rgb(0, 114, 178)'"
        )


@pytest.mark.parametrize("ending", ["the tab", "the terminal"])
def test_a_visitors_files_outlast_a_reload_reach_nobody_else_and_go_with(ending, visit, city, score_file, tmp_path):
    hurried = "from numosim_eval.dashboard import server, tabs; server.SWEEP_SECONDS = 1; tabs.HELD_SECONDS = 8"
    hurried += "; import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)"  # the tests may run under nohup
    env = {"TMPDIR": str(tmp_path), "NUMOSIM_EVAL_HOME": str(tmp_path / "home")}
    with serve("--data", city, "--allow-folder", city, command=patched(hurried), env=env) as app:
        visitor = visit(app.url).settle().drop(score_file)
        visitor.page.reload()
        assert len(visitor.settle().texts(".ne-value")) == 3
        other = visit(visitor.page.url).settle()
        assert other.texts(".ne-value") == []
        assert len(list(tmp_path.glob("numosim-eval-*/*"))) == 1
        if ending == "the tab":
            visitor.page.close()
        else:
            app.send_signal(signal.SIGHUP)
        for _ in range(600):
            other.page.wait_for_timeout(200 if any(tmp_path.glob("numosim-eval-*")) else 0)
        assert list(tmp_path.glob("numosim-eval-*")) == []
    assert not (tmp_path / "home").exists()
