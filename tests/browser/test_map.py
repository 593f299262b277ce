"""The Map page in a browser, and the ways to it from Errors."""

import json
import re
from itertools import combinations

import pandas as pd
import pytest
from driver import serve
from playwright.sync_api import expect

from numosim_eval.explanation.case import case_of
from numosim_eval.figures.decks import marks_deck
from numosim_eval.figures.map_data import map_data, map_script, map_style

MAP = "document.querySelector('.ne-map').alertMap"


@pytest.fixture(scope="module")
def scores(stays, city):
    """A detector that raises false alarms late in the evening."""
    night = stays["start_datetime"].dt.hour.between(21, 23)
    frame = stays.assign(score=stays["score"] + 2.5 * night)
    frame[["agent_id", "start_datetime", "score"]].to_parquet(city.parent / "night.parquet")
    return frame.assign(night=night, alert=frame["score"].rank(ascending=False) <= stays["anomaly"].sum())


@pytest.fixture(scope="module")
def served(scores, city, score_file, tmp_path_factory):
    home = {"NUMOSIM_EVAL_HOME": str(tmp_path_factory.mktemp("home"))}
    with serve(city.parent / "night.parquet", score_file, "--data", city, env=home) as process:
        yield process


@pytest.fixture
def tab(visit, served):
    def open_tab(page="map", query="", **options):
        visitor = visit(f"{served.url}/{page}?project=city&detector=1&{query}", **options).settle()
        if page == "map":
            visitor.page.wait_for_function("document.querySelector('.ne-map')?.alertMap.targets")
        return visitor

    return open_tab


def press(visitor, *keys):
    for key in keys:
        visitor.page.keyboard.press(key)
    visitor.page.wait_for_function("!document.querySelector('.ne-map-page').queue.length")
    return visitor.settle()


def open_row(visitor, row):
    visitor.page.locator(".ne-row .ne-rank").nth(row).click()
    return press(visitor)


def counts(visitor):
    return [int(text.replace(",", "")) for text in visitor.texts(".ne-toggles b")]


def view_of_map(visitor):
    return visitor.page.evaluate(f"[{MAP}.map.getZoom(), {MAP}.map.getCenter().lng]")


def test_from_a_finding_to_the_map_to_a_case(tab, scores):
    wanted = int((scores["night"] & scores["alert"] & ~scores["anomaly"]).sum())
    visitor = tab("errors")
    assert visitor.texts(".ne-findings li")[0].startswith("Staypoints that begin from 21:00 to 24:00 hold")
    visitor.click(f"Map these {wanted}")
    expect(visitor.page.locator(".ne-pager")).to_contain_text(f"{wanted} staypoints")

    open_row(visitor, 1)
    expect(visitor.page.locator(".ne-case")).to_contain_text("false positive")
    assert any(re.match("Arrived 2[123]:", fact) for fact in visitor.texts(".ne-case li"))
    third = visitor.page.locator(".ne-row").nth(2).get_attribute("data-unit")
    visitor.click("Next")
    expect(visitor.page.locator(".ne-row[aria-current]")).to_have_attribute("data-unit", third)


def test_a_bar_opens_its_rows_a_second_filter_narrows_them_and_they_download(tab):
    visitor = tab("errors", "factor=Weekday")
    bar = visitor.page.locator(".st-key-breakdown .bars .point").first
    bar.wait_for()
    box = bar.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for nudge in (2, 0):  # plotly clicks what it has noticed the pointer resting on
        visitor.page.mouse.move(spot[0] + nudge, spot[1])
        visitor.page.wait_for_timeout(400)
    visitor.page.mouse.click(*spot, delay=50)
    expect(visitor.page.locator(".ne-chip span")).to_have_text(["False positives", "Weekday: Monday"])

    visitor.settle().page.locator(".st-key-filter-editor button").click()
    visitor.choose("filter-from", "22:00")
    expect(visitor.page.locator(".ne-chip").last).to_contain_text("22:00 to 24:00")
    visitor.settle().page.reload()
    rows = pd.read_csv(visitor.settle().click("Download").download("CSV"))
    times = pd.to_datetime(rows["local_time"]).dt
    assert len(rows) == counts(visitor)[1]
    assert set(times.day_name() + " " + rows["outcome"]) == {"Monday false positive"}
    assert times.hour.min() == 22

    visitor.page.keyboard.press("Escape")
    visitor.drag("level", 1)
    expect(visitor.page.locator(".ne-idle").last).to_contain_text("not applied: agents have no hour")
    visitor.page.locator(".ne-idle").last.click()
    expect(visitor.page.locator(".ne-chip")).to_have_count(2)


def test_the_map_outlasts_a_burst_of_changes_and_a_verdict_can_cover_repeats(tab):
    visitor = tab()
    visitor.page.locator(".st-key-filter-editor button").click()
    first_date = visitor.page.locator(".st-key-filter-dates").get_by_role("slider").first
    for _ in range(3):
        first_date.press("ArrowRight")
    expect(visitor.page.locator(".ne-chip")).to_contain_text("Thu 1 Feb 2024 to Sun 25 Feb 2024")
    visitor.page.keyboard.press("Escape")
    row = visitor.settle().page.locator(".ne-row", has=visitor.page.locator(".ne-repeats")).first
    row.locator(".ne-rank").click()
    press(press(press(visitor), "2"), "a")
    repeats = int(row.locator(".ne-repeats").inner_text().removeprefix("×"))
    row.locator(".ne-repeats").click()
    expect(visitor.page.locator(".ne-reviewed")).to_have_text(["harmless"] * repeats)
    assert visitor.page.evaluate(f"{MAP}.labels.length")


def test_every_unit_is_in_one_glyph_and_a_mark_opens_its_case(tab):
    visitor = tab(query="level=agent")
    glyphs = visitor.page.evaluate(f"{MAP}.targets")
    assert sum(each["total"] for each in glyphs) == sum(counts(visitor))
    mark = next(each for each in glyphs if len(each["marks"]) == 1)
    agent = visitor.page.evaluate(f"{MAP}.data.marks.agent[{mark['marks'][0]}]")
    visitor.page.locator(".ne-map").hover(position={"x": mark["x"], "y": mark["y"]})
    expect(visitor.page.locator(".ne-map-tip")).to_contain_text(re.compile(rf"{agent}: .*rank \d", re.S))
    visitor.page.locator(".ne-map").click(position={"x": mark["x"], "y": mark["y"]})
    expect(visitor.page.locator(".ne-row[aria-current]")).to_contain_text(agent)
    assert visitor.drag("top", 0.9).drag("level", 0).texts(".ne-title") == [agent]


def test_a_crowd_comes_apart_and_close_returns_to_the_same_view_and_rows(tab):
    visitor = tab()
    first, crowds = view_of_map(visitor), visitor.page.evaluate(f"{MAP}.layout.crowds.length")
    crowd = max(visitor.page.evaluate(f"{MAP}.targets"), key=lambda each: len(each["marks"]))
    visitor.page.locator(".ne-map").click(position={"x": crowd["x"], "y": crowd["y"]})
    zoomed = pytest.approx(view_of_map(visitor), abs=0.002)
    assert visitor.page.evaluate(f"{MAP}.layout.crowds.length") > crowds
    assert view_of_map(visitor.drag("top", 0.7)) == zoomed != first

    rows = visitor.page.locator(".ne-rows")
    rows.evaluate("list => list.scrollTop = 800")
    assert view_of_map(open_row(visitor, 22)) != zoomed
    assert view_of_map(press(visitor, "ArrowRight", "Escape")) == zoomed
    assert rows.evaluate("list => list.scrollTop") == 800


@pytest.mark.parametrize("size", [(1280, 720), (1440, 900), (1920, 1080)])
def test_a_case_fills_the_window_with_its_labels_apart(tab, size):
    visitor = tab(size=size)
    for _ in range(4):
        press(visitor, "ArrowDown")
        for part in (".ne-map", ".ne-case", ".ne-timeline", ".ne-pager"):
            expect(visitor.page.locator(part)).to_be_in_viewport(ratio=0.99)
        labels = visitor.page.evaluate(f"{MAP}.labels")
        assert len(labels) == visitor.page.evaluate(f"{MAP}.data.case.places.filter(place => place.label).length")
        for a, b in combinations(labels, 2):
            assert any(a[x] + a[w] <= b[x] or b[x] + b[w] <= a[x] for x, w in ("xw", "yh"))
    box = visitor.page.locator(".ne-map-page").bounding_box()
    assert size[0] - box["x"] - box["width"] < 50
    assert size[1] - box["y"] - box["height"] < 50


def test_search_lists_all_of_an_agents_alerts_and_misses(tab, scores):
    theirs = scores[scores["alert"] | scores["anomaly"]].groupby("agent_id").size()
    visitor = tab(query="filter=outcome|caught")
    for text in ("nobody", f"Agent {theirs.idxmax()}"):
        visitor.page.get_by_label("Find an agent").fill(text)
        assert ("no agent 'nobody'" in press(visitor, "Enter").texts(".ne-find")[0]) == (text == "nobody")
    visitor.click("Show all")
    expect(visitor.page.locator(".ne-pager")).to_contain_text(f"{theirs.max()} staypoints")
    rows, repeats = visitor.page.locator(".ne-row").count(), visitor.page.locator(".ne-repeats").first
    more = int(repeats.inner_text().removeprefix("×")) - 1
    repeats.click()
    expect(visitor.page.locator(".ne-row")).to_have_count(rows + more)


def test_reviews_are_given_by_key_last_and_show_under_another_detector(tab):
    visitor = tab(query="level=agent&top=500")
    before, agents = counts(visitor), visitor.texts(".ne-who b")[:3]
    press(press(visitor, "ArrowRight"), "1", "ArrowRight", "2", "p", "ArrowRight", "3")
    press(visitor, "n").page.keyboard.type("=<b>1 2</b>")
    press(visitor, "Enter").page.reload()
    expect(visitor.page.get_by_label("Note")).to_have_value("=<b>1 2</b>")
    assert visitor.texts(".ne-reviewed") == ["truly odd", "harmless · pinned", "data problem · note"]
    assert counts(visitor) == before

    visitor.choose("focus", "ours").page.locator(".st-key-filter-editor button").click()
    visitor.page.locator(".st-key-filter-review button", has_text=re.compile("^reviewed$")).click()
    expect(visitor.page.locator(".ne-row")).to_have_count(3)
    visitor.page.keyboard.press("Escape")
    rows = pd.read_csv(visitor.settle().click("Download").download("CSV"), keep_default_na=False)
    assert {f"Agent {row.agent_id}": (row.verdict, row.note) for row in rows.itertuples()} == dict(
        zip(agents, [("truly odd", ""), ("harmless", ""), ("data problem", "'=<b>1 2</b>")], strict=True)
    )


def test_street_tiles_are_asked_for_only_after_the_switch_and_are_credited(tab):
    visitor = tab()
    assert visitor.faults == []
    with visitor.page.expect_event("requestfailed") as failed:
        visitor.page.get_by_role("button", name="Streets").click()
    assert failed.value.url.startswith("https://tile.openstreetmap.org/")
    expect(visitor.page.locator(".ne-map-credit")).to_contain_text("© OpenStreetMap contributors")
    expect(visitor.page.locator(".ne-map-note")).to_have_text("Street tiles could not be loaded.")
    visitor.page.close()
    visitor.faults.clear()


def test_the_map_and_the_deck_work_in_a_file_with_no_server(visit, views_of, stays, tmp_path):
    [view] = views_of(a=stays["score"])
    data = json.dumps(map_data(view, case=case_of(view, 5)))
    (path := tmp_path / "map.html").write_text(
        f"<meta charset=utf-8><style>{map_style()}</style><div id=map style='height: 500px'></div>"
        f"<script>{map_script()};drawMap(document.getElementById('map'), {data})</script>",
        encoding="utf-8",
    )
    assert visit(path.as_uri()).page.evaluate(f"{MAP}.labels.length") > 1
    path.write_text(marks_deck(view).page(), encoding="utf-8")
    expect(visit(path.as_uri()).page.locator("canvas").first).to_be_visible()
