"""Compare in a browser: what changed, two detectors on Errors, own columns, and the table for a paper."""

import numpy as np
import pandas as pd
import pytest
from driver import serve
from playwright.sync_api import expect

from numosim_eval import Project

KEYS = ["agent_id", "start_datetime"]
LONG = "transformer_autoencoder_lr1e-4_hidden256_seed"


@pytest.fixture(scope="module")
def scored(stays):
    late = stays["start_datetime"].dt.hour >= 21
    return stays.assign(v1=stays["score"], v2=stays["score"] + 2 * late, reason=np.where(late, "<b>late</b>", "other"))


@pytest.fixture(scope="module")
def served(city, scored, tmp_path_factory):
    """Detector 1 is v1, 2 is v2's score and 3 its kl_loss; then a subset, and sixteen runs, four of them grouped."""
    project, keys = Project(tmp_path_factory.mktemp("project"), data=city), scored[KEYS]
    project.add(keys.assign(score=scored["v1"]), "v1")
    project.add(keys.assign(score=scored["v2"], kl_loss=-scored["v1"], reason=scored["reason"]), "v2")
    project.rename("v2: score", "v2")
    project.add(keys.assign(score=scored["v1"])[scored["agent_id"] % 2 == 0], "half", unscored="drop")
    for seed in range(16):
        noise = np.random.default_rng(seed + 1).normal(size=len(keys))
        project.add(keys.assign(score=noise), f"{LONG}{seed}", "GRU" if seed < 4 else None)
    with serve("--project", project.folder, env={"NUMOSIM_EVAL_HOME": str(tmp_path_factory.mktemp("home"))}) as process:
        yield process


@pytest.fixture
def tab(visit, served):
    return lambda page="compare", query="": visit(f"{served.url}/{page}?detector=2&{query}", size=(1280, 720)).settle()


def changes(scored, top):
    before, after = (scored[name].rank(ascending=False) <= top for name in ("v1", "v2"))
    odd = scored["anomaly"]
    masks = {"fixed": before & ~after & ~odd, "new": after & ~before & ~odd, "kept": before & after & ~odd}
    masks |= {"gained": after & ~before & odd, "lost": before & ~after & odd}
    return {label: int(mask.sum()) for label, mask in masks.items()}


def test_each_count_opens_that_many_rows_and_the_pair_stays(tab, scored):
    visitor, wanted = tab(query="threshold=3.5"), changes(scored, (scored["v2"] >= 3.5).sum())
    for label, count in wanted.items():
        assert visitor.texts(".ne-changes button")[:5] == [f"{n:,} {words}" for words, n in wanted.items()]
        visitor.page.locator(f".ne-changes [data-action='{label}']").click()
        expect(visitor.page.locator(".ne-pager")).to_contain_text(f"{count:,} staypoints")
        visitor.settle().go("Compare").page.reload()
        visitor.settle()


def test_a_finding_opens_its_rows(tab):
    visitor = tab()
    finding = visitor.page.locator(".ne-findings li", has_text="new false positives")
    expect(finding).to_contain_text("21:00 to 24:00")
    count = finding.get_by_role("button").inner_text().removeprefix("Map these ")
    finding.get_by_role("button").click()
    expect(visitor.page.locator(".ne-pager")).to_contain_text(f"{count} staypoints")


def test_the_leaderboard_of_twenty_is_whole_on_a_projector(tab):
    visitor = tab()
    board = visitor.page.locator(".ne-leaderboard .ne-scroll")
    expect(board).not_to_contain_text("…", timeout=120_000)
    assert board.evaluate(
        "board => [board.scrollWidth - board.clientWidth, board.scrollHeight - board.clientHeight]"
    ) == [0, 0]
    rows = visitor.texts(".ne-leaderboard tbody tr")
    assert (len(rows), rows[-1].startswith("half on its own units, not ranked")) == (17, True)
    assert any(row.startswith("GRU mean ± SD, n = 4") for row in rows)
    expect(visitor.page.locator(".st-key-versions .point")).to_have_count(16)


def test_the_table_for_a_paper_follows_its_choices(tab):
    visitor = tab()
    for choice in ("Day", "F1"):
        visitor.page.locator("[class*=st-key-paper_]").get_by_text(choice, exact=True).click()
        visitor.settle()
    visitor.page.reload()
    table = pd.read_csv(visitor.settle().download("Table as CSV"))
    assert (set(table["level"]), "f1" in table, "hits" in table) == ({"staypoint", "day", "agent"}, True, False)
    assert r"\multicolumn{3}{c}{Day}" in visitor.download("Table as LaTeX").read_text()
    assert "<svg" in visitor.download("SVG").read_text()


def test_two_detectors_side_by_side_by_an_own_column(tab, scored):
    visitor = tab("errors").choose("factor", "Own column: reason").choose("beside", "v1")
    expect(visitor.page.locator(".st-key-breakdown .legendtext")).to_have_text(["v2", "v1"])
    table = pd.read_csv(visitor.download("Table as CSV")).set_index(["detector", "Own column: reason"])
    for name in ("v1", "v2"):
        alerts = scored.nlargest(scored["anomaly"].sum(), name)
        assert table.loc[name, "caught"].to_dict() == alerts.groupby("reason")["anomaly"].sum().to_dict()


def test_a_score_column_becomes_a_column_of_the_case(tab, scored):
    visitor = tab("data").choose("receipt", "v2: kl_loss").click("Keep as a column")
    assert "Own columns kl_loss, reason" in visitor.choose("receipt", "v2").texts(".ne-pairs")[-1]
    visitor.go("Map").page.locator(".ne-row").first.click()
    first = scored.loc[scored["v2"].idxmax()]
    expect(visitor.page.locator(".ne-own")).to_have_text(f"kl_loss {-first['v1']:.4g} reason {first['reason']}")
