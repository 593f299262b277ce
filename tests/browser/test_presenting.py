"""Summary on a projector, and the report with nothing installed."""

import pytest
from playwright.sync_api import expect

from numosim_eval import Project, evaluate
from numosim_eval.figures.style import number
from numosim_eval.model.keys import UnitKey


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080)])
def test_the_summary_fills_a_projector_and_arrow_keys_turn_its_stories(visit, server, size):
    visitor = visit(f"{server.url}/summary", size=size).settle()
    for heading in ("Caught:", "Missed:", "False alarm:", "Everyone at once:", "Caught:"):
        expect(visitor.page.locator(".ne-story")).to_contain_text(heading)
        for part in (".ne-slide", ".ne-map", ".st-key-caveat"):
            expect(visitor.page.locator(part)).to_be_in_viewport(ratio=0.99)
        box = visitor.page.locator(".ne-slide").bounding_box()
        assert box["y"] + box["height"] > 0.85 * size[1]
        assert visitor.page.locator(".ne-map").bounding_box()["height"] > 0.4 * size[1]
        visitor.page.keyboard.press("ArrowRight")


def test_the_report_keeps_the_screen_and_its_sliders_work_offline(ours, visit, server, city, score_file, tmp_path):
    Project(server.home / "projects" / "city").review(UnitKey("agent", "7"), pinned=True, note="<b>Ask about this</b>")
    ours.click("Run the baselines").drag("level", 1).click("More").page.get_by_text("Log false-positive axis").click()
    ours.page.keyboard.press("Escape")
    [wanted] = evaluate(score_file, city, level="agent", ci=True)
    expect(ours.page.locator(".ne-aside").first).to_have_text("95%: " + " to ".join(map(number, wanted.ap_ci)))
    tiles = ours.texts(".ne-tile")
    assert "<svg" in ours.download("SVG").read_text()
    ours.go("Compare").choose("second", "stay-count")
    expect(ours.page.locator(".ne-verdict").first).to_contain_text("is better than stay-count")
    verdict = ours.texts(".ne-verdict")[0]
    headline = ours.go("Summary").texts(".ne-headline")
    assert ours.texts(".ne-story blockquote") == ["<b>Ask about this</b>"]

    report = visit(ours.download("Report").replace(tmp_path / "report.html").as_uri())
    roc = report.page.locator("[data-chart=roc] .js-plotly-plot")
    expect(roc).to_be_attached()
    assert (report.texts(".ne-tile"), report.texts("h1")) == (tiles, headline)
    assert verdict in report.texts(".ne-verdict")
    assert report.texts(".ne-story blockquote") == ["<b>Ask about this</b>"]
    assert roc.evaluate("plot => plot.layout.xaxis.type") == "log"
    assert "…" not in " ".join(report.texts(".ne-verdict, .ne-table"))

    for setting, key in (("level", "ArrowLeft"), ("prevalence", "End"), ("top", "Home")):
        report.slider(setting).press(key)
    [wanted] = evaluate(score_file, city, level="day", prevalence=0.5, subset_seed=0, top=1)
    assert report.texts(".ne-value") == [number(wanted.ap), number(wanted.aucroc), f"{wanted.top.hits:.0f}"]
    report.page.get_by_role("button", name="Back to those").click()
    assert report.texts(".ne-tile") == tiles
