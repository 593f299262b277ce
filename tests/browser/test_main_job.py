"""Drop a file, drag the sliders, and read the numbers."""

import re
from urllib.parse import parse_qs, urlparse

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import average_precision_score, roc_auc_score

from numosim_eval import evaluate
from numosim_eval.figures.style import number

CAUGHT_UP = """() => [...document.querySelectorAll('.js-plotly-plot')].every(
    (plot) => plot.drawn.every((trace, index) => String(trace.y) === String(plot.data[index].y)))"""
# The middle and the end of every line on the two curves' charts, and where their dots are. It can move a slider first.
SHAPES = """async (position) => {
    const input = document.querySelector('.ne-prevalence input'), found = [];
    if (position) { input.value = position; input.dispatchEvent(new Event('input')); }
    await Promise.resolve().then().then();
    for (const path of document.querySelectorAll('.ne-chart:nth-child(-n + 3) .scatterlayer path')) {
        const [box, length] = [path.getBoundingClientRect(), path.getTotalLength()];
        const middle = path.getPointAtLength(length / 2);
        found.push([box.x, box.y, box.width, box.height, middle.x, middle.y]);
    }
    return found;
}"""


def tiles_for(units):
    labels, scores = units["anomaly"], units["score"]
    hits = units.nlargest(labels.sum(), "score")["anomaly"].sum()
    return [number(average_precision_score(labels, scores)), number(roc_auc_score(labels, scores)), str(hits)]


def test_from_a_dropped_file_to_its_numbers_at_another_prevalence_and_level(ours, stays):
    assert ours.texts(".ne-value") == tiles_for(stays)

    ours.drag("prevalence", 0.95, release=False)
    during_the_drag = ours.texts(".ne-value")
    ours.page.mouse.up()
    ours.settle().page.locator(".st-key-options button").first.click()
    subset = stays[stays["agent_id"].isin(pd.read_csv(ours.download("Agent list"))["agent_id"])]
    ours.page.keyboard.press("Escape")
    assert 40 < subset["agent_id"].nunique() < 200
    assert during_the_drag == tiles_for(subset) != tiles_for(stays)
    ours.page.wait_for_function(CAUGHT_UP)
    curve = ours.page.locator("[data-chart=precision-recall] .js-plotly-plot").evaluate("plot => plot.data.at(-2)")
    assert np.diff(curve["x"]) @ curve["y"][1:] == pytest.approx(float(during_the_drag[0]), abs=0.005)

    agents = subset.groupby("agent_id")[["anomaly", "score"]].max()
    assert ours.drag("level", 1).texts(".ne-value") == tiles_for(agents)


@pytest.mark.parametrize("log", [False, True])
def test_what_a_drag_sketches_is_what_plotly_then_draws(ours, log):
    if log:
        ours.click("More").page.get_by_text("Log false-positive axis").click()
        ours.settle().page.keyboard.press("Escape")
    page = ours.settle().page
    page.locator(".ne-live[data-ready]").wait_for()
    ours.slider("prevalence").dispatch_event("pointerdown")
    before = page.evaluate(SHAPES)
    sketched = page.evaluate(SHAPES, int(ours.slider("prevalence").input_value()) + 3)
    page.wait_for_function(CAUGHT_UP)
    page.wait_for_timeout(200)
    assert not np.allclose(sketched, before, atol=5)
    assert np.allclose(sketched, page.evaluate(SHAPES), atol=3)  # plotly leaves out points that barely show


def test_sliders_work_from_the_keyboard_and_hold_across_pages(visit):
    visitor = visit().settle()
    visitor.slider("level").press("ArrowRight")
    visitor.slider("top").press("Home")
    before = visitor.settle().texts(".ne-slider output")
    assert before[1:] == ["trip", "top 1"]
    assert visitor.go("Errors").texts(".ne-slider output") == before


def test_the_first_screen_holds_everything(visit):
    visitor = visit().settle()
    for part in (
        ".ne-lead",
        ".st-key-intake",
        ".ne-sliders",
        ".ne-tiles",
        "[data-chart=precision-recall]",
        "[data-chart=roc]",
    ):
        expect(visitor.page.locator(part)).to_be_in_viewport(ratio=1)
    assert "simulated by numosim-eval, not NUMOSIM" in visitor.texts(".ne-dataset")[0]
    assert not visitor.page.get_by_text("Deploy").count()


def test_on_a_small_screen_the_sliders_labels_are_whole_and_apart(visit):
    visitor = visit(size=(1024, 768)).settle()
    boxes = [label.bounding_box() for label in visitor.page.locator(".ne-marks button").all()]
    edges = [edge for box in boxes for edge in (box["x"], box["x"] + box["width"])]
    assert len(boxes) == 7
    assert edges == sorted(edges)
    assert edges[0] >= visitor.slider("prevalence").bounding_box()["x"]


def test_the_sample_can_be_downloaded_and_dropped_back(visit, tmp_path):
    tried = visit().settle().click("Try a sample")
    with tried.page.expect_download() as download:
        tried.page.locator(".st-key-intake [data-testid=stDownloadButton] button").first.click()
    download.value.save_as(tmp_path / "again.csv")
    numbers = tried.texts(".ne-value")
    assert tried.drop(tmp_path / "again.csv").texts(".ne-value") == numbers
    assert tried.page.locator(".st-key-focus input").input_value() == "again"


def test_a_drag_is_exact_and_asks_the_server_nothing_until_it_rests(ours, city, score_file):
    ours.page.locator(".ne-live[data-ready]").wait_for()
    before = ours.page.url
    during = ours.drag("prevalence", 0.9, release=False).texts(".ne-value, .ne-levels td")
    assert ours.page.url == before
    assert not ours.page.evaluate("document.querySelector('.ne-sliders').state.sent")
    ours.page.mouse.up()
    share = float(parse_qs(urlparse(ours.settle().page.url).query)["prevalence"][0])
    assert during == ours.texts(".ne-value, .ne-levels td")
    assert during[0] == number(evaluate(score_file, city, prevalence=share, subset_seed=0)[0].ap)

    top = ours.drag("top", 0.3, release=False).texts(".ne-top output")[0].removeprefix("top ")
    [wanted] = evaluate(score_file, city, level="staypoint", prevalence=share, subset_seed=0, top=int(top))
    assert ours.texts(".ne-value")[2] == f"{wanted.top.hits:.0f}"
    assert f"score ≥ {wanted.top.threshold:.4g}" in ours.texts(".ne-top .ne-caption")[0]


def test_a_prevalence_a_budget_and_a_threshold_can_be_typed(ours, city, score_file):
    def type_in(label, text):
        ours.page.get_by_role("textbox", name=label).fill(text)
        ours.page.keyboard.press("Enter")
        return ours.settle().texts(".ne-slider output")

    ours.click("More")
    assert type_in("Prevalence", "12.5%")[0] == "12.5% of agents"
    assert type_in("Budget", "1,234")[2] == "top 1,234"
    assert type_in("threshold", "2.5")[2] == "score ≥ 2.5"
    [wanted] = evaluate(score_file, city, level="staypoint", prevalence=0.125, subset_seed=0, threshold=2.5)
    assert ours.texts(".ne-tile")[2].startswith(f"Caught in the top {wanted.top.k} {wanted.top.hits:.0f}")
    assert type_in("Budget", "many")[2] == "score ≥ 2.5"
    assert "'many' is not a whole number" in ours.texts(".ne-problem")[0]


def test_a_curve_tells_its_score_and_alerts_and_a_click_cuts_there(ours, stays):
    plot = ours.page.locator("[data-chart=precision-recall] .js-plotly-plot")
    spot = plot.evaluate(
        """plot => {
            const line = plot.querySelectorAll('.js-line')[1], at = line.getPointAtLength(line.getTotalLength() / 3);
            const {x, y} = at.matrixTransform(line.getScreenCTM());
            return [x, y];
        }"""
    )
    for nudge in (2, 0):  # plotly clicks what it has noticed the pointer resting on
        ours.page.mouse.move(spot[0] + nudge, spot[1])
        expect(plot.locator(".hovertext")).to_contain_text("alerts")
        ours.page.wait_for_timeout(300)
    score, alerts = re.search(r"score ([\d.]+), (\d+) alerts", plot.locator(".hovertext").text_content()).groups()
    assert score == f"{stays['score'].nlargest(int(alerts)).iloc[-1]:.4g}"
    ours.page.mouse.click(*spot, delay=50)
    expect(ours.page.locator(".ne-top output")).to_have_text(f"top {alerts}")


def test_an_arrow_key_steps_over_a_level_that_is_off(ours, stays, tmp_path):
    trips = stays[stays["agent_id"] == stays["agent_id"].shift(-1)]
    trips[["agent_id", "score"]].assign(departure=trips["end_datetime"]).to_parquet(tmp_path / "trips.parquet")
    ours.drop(tmp_path / "trips.parquet")
    for key, level in (("ArrowRight", "agent"), ("ArrowLeft", "trip")):
        ours.slider("level").press(key)
        assert ours.settle().texts(".ne-level output") == [level]
