"""Drop a file, drag the sliders, read the numbers, and find a false positive on the map."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import average_precision_score, roc_auc_score

from numosim_eval.explanation.geography import bounds_of
from numosim_eval.explanation.marks import marks_of
from numosim_eval.explanation.outcomes import FALSE_POSITIVE, outcomes_of
from numosim_eval.figures.decks import first_view
from numosim_eval.figures.style import number

MAP = "[data-testid=stDeckGlJsonChart]"


def tiles_for(units):
    labels, scores = units["anomaly"], units["score"]
    hits = units.nlargest(labels.sum(), "score")["anomaly"].sum()
    return [number(average_precision_score(labels, scores)), number(roc_auc_score(labels, scores)), str(hits)]


def loneliest_false_positive(view, box):
    """Its agent, and where the map's first view draws it."""
    marks = marks_of(view, outcomes_of(view))
    state = first_view(bounds_of(view.dataset), (684, 600))

    def mercator(longitude, latitude):
        return np.radians(longitude) - 1j * np.arcsinh(np.tan(np.radians(latitude)))

    spots = mercator(marks["longitude"].to_numpy(), marks["latitude"].to_numpy())
    spots = (spots - mercator(state.longitude, state.latitude)) * 512 * 2**state.zoom / math.tau
    room = (
        np.sort(np.abs(spots[:, None] - spots), axis=1)[:, 1] * (marks["kind"] == FALSE_POSITIVE) * (abs(spots) < 240)
    )
    spot = spots[room.argmax()]
    return marks["agent"][room.argmax()], (
        box["x"] + box["width"] / 2 + spot.real,
        box["y"] + box["height"] / 2 + spot.imag,
    )


def test_from_a_dropped_file_to_a_false_positive_on_the_map(ours, stays, views_of):
    assert ours.texts(".ne-value") == tiles_for(stays)

    ours.drag("prevalence", 0.95, release=False)
    during_the_drag = ours.texts(".ne-value")
    ours.page.mouse.up()
    ours.page.locator(".st-key-options button").first.click()
    subset = stays[stays["agent_id"].isin(pd.read_csv(ours.download("Agent list"))["agent_id"])]
    ours.page.keyboard.press("Escape")
    assert 40 < subset["agent_id"].nunique() < 200
    assert during_the_drag == tiles_for(subset) != tiles_for(stays)
    curve = ours.page.locator(".st-key-precision-recall .js-plotly-plot").evaluate("plot => plot.data.at(-2)")
    assert np.diff(curve["x"]) @ curve["y"][1:] == pytest.approx(float(during_the_drag[0]), abs=0.005)

    agents = subset.groupby("agent_id")[["anomaly", "score"]].max()
    assert ours.drag("level", 1).texts(".ne-value") == tiles_for(agents)

    caught = int(tiles_for(agents)[2])
    assert ours.go("Map").texts(".ne-toggles b") == [str(caught), str(40 - caught), str(40 - caught)]

    ours.click("this data")
    [view] = views_of("agent", ours=stays["score"])
    agent, spot = loneliest_false_positive(view, ours.page.locator(MAP).bounding_box())
    ours.page.wait_for_timeout(1500)
    ours.page.mouse.move(*spot, steps=3)
    expect(ours.page.locator(".deck-tooltip")).to_contain_text(
        re.compile(rf"Agent {agent}: false positive.*rank \d", re.S)
    )
    ours.page.mouse.click(*spot, delay=50)
    expect(ours.page.locator(".ne-case")).to_contain_text(f"Agent {agent} false positive")
    expect(ours.page.locator("tr[aria-current]")).to_contain_text(f"Agent {agent}")

    ours.drag("top", 0.9)
    assert ours.texts(".ne-title") == [f"Agent {agent}"]


def test_sliders_work_from_the_keyboard_and_hold_across_pages(visit):
    visitor = visit().settle()
    visitor.slider("level").press("ArrowRight")
    visitor.slider("top").press("Home")
    before = visitor.settle().texts(".ne-slider output")
    assert before[1:] == ["trip", "top 1"]
    assert visitor.go("Errors").texts(".ne-slider output") == before


def test_the_first_screen_holds_everything(visit):
    visitor = visit().settle()
    for part in (".ne-lead", ".st-key-intake", ".ne-sliders", ".ne-tiles", ".st-key-precision-recall", ".st-key-roc"):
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


def test_the_zoom_of_the_map_survives_a_click_and_a_control(ours):
    def scale():
        """The width of the land's outline on screen cannot be read from WebGL, so ask the map itself."""
        return ours.page.locator(f"{MAP} #deckgl-wrapper").evaluate(
            """node => {
                let fiber = node[Object.keys(node).find(key => key.startsWith('__reactFiber'))];
                while (!fiber.memoizedProps?.viewState) fiber = fiber.return;
                const {zoom, longitude} = fiber.memoizedProps.viewState;
                return [zoom, longitude];
            }"""
        )

    first = (ours.go("Map"), scale())[1]
    box = ours.page.locator(MAP).bounding_box()
    ours.page.mouse.move(box["x"] + 100, box["y"] + 100)
    ours.page.mouse.wheel(0, -300)
    ours.page.wait_for_timeout(1500)
    zoomed = scale()
    ours.page.locator("tr[data-action]").first.click()
    ours.settle().drag("level", 1)
    assert scale() == zoomed != first
