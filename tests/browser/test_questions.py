"""Questions, refusals and hostile names, as a visitor meets them."""

import shutil

import pandas as pd
from playwright.sync_api import expect

from numosim_eval import evaluate, release
from numosim_eval.figures.style import number

KEYS = ["agent_id", "start_datetime"]
HOSTILE = "<img src=http:example.invalid> ![x](http:example.invalid) **b** @@=1 {t}"


def test_a_refusal_loses_nothing_and_a_question_is_one_click(ours, stays, city, tmp_path):
    before = ours.texts(".ne-value")
    (tmp_path / "empty.csv").touch()
    stays.nlargest(300, "score")[[*KEYS, "score"]].to_csv(tmp_path / "alerts.csv", index=False)

    refusal, question = ours.drop(tmp_path / "empty.csv", tmp_path / "alerts.csv").texts(".ne-problem")
    assert "empty.csv is empty" in refusal
    assert "have no score" in question
    assert ours.texts(".ne-value") == before

    ours.click("Rank them last").click("Dismiss")
    [wanted] = evaluate(tmp_path / "alerts.csv", city, unscored="last", level="staypoint")
    assert ours.texts(".ne-problem") == []
    assert ours.texts(".ne-value")[0] == number(wanted.ap)
    assert "Unscored staypoints rank last" in ours.texts(".ne-remarks")[0]


def test_the_direction_is_corrected_without_uploading_again(ours, city, score_file):
    ours.go("Data").page.get_by_text("Correct the columns").click()
    ours.page.wait_for_timeout(1000)  # the fold opens with an animation
    direction = ours.page.get_by_role("combobox", name="Anomalous scores are")
    direction.scroll_into_view_if_needed()
    ours.page.wait_for_timeout(500)  # a scroll closes the list
    direction.fill("low")
    expect(ours.page.get_by_role("option", name="low")).to_be_visible()
    direction.press("Enter")
    assert "lower is more anomalous" in ours.click("Read again").texts(".ne-pairs")[-1]

    flipped, plain = (evaluate(score_file, city, lower_is_anomalous=low)[0].aucroc for low in (True, False))
    assert ours.go("Evaluate").texts(".ne-value")[1] == number(flipped)
    assert ours.click("flip the scores").texts(".ne-value")[1] == number(plain)


def test_names_stay_text_on_every_page(visit, city, stays, tmp_path):
    folder = shutil.copytree(city, tmp_path / HOSTILE)
    pd.read_parquet(city / release.POI).assign(name=f"@@={HOSTILE}").to_parquet(folder / release.POI)
    scores = stays[KEYS].assign(**{f"score {HOSTILE}": stays["score"], "loss": -stays["score"]})
    scores.to_parquet(tmp_path / "@@= **a**.parquet")
    visitor = visit().settle().open_path(folder).drop(tmp_path / "@@= **a**.parquet")
    for name in ("Map", "Errors", "Compare", "Summary", "Data", "Evaluate"):
        visitor.go(name)
        assert visitor.page.locator(".st-key-project input").input_value() == HOSTILE
        assert not visitor.page.locator("img[src*=example]").count()
    assert "@@= **a**: sco…*b** @@=1 {t}" in visitor.page.locator(".legendtext").all_text_contents()
    visitor.click("Detectors").page.keyboard.press("Escape")
    assert HOSTILE in visitor.manage_project().click("Delete").texts(".ne-problem")[0]
    assert not visitor.page.locator("img[src*=example]").count()


def test_a_list_of_anomalous_agents_becomes_the_labels(visit, stays, tmp_path):
    agents = stays.groupby("agent_id")[["anomaly", "score"]].max()
    agents["score"].to_csv(tmp_path / "agents.csv")
    agents.index[agents["anomaly"]].to_frame().to_csv(tmp_path / "list.csv", index=False)
    visitor = visit().settle().drop(tmp_path / "agents.csv", tmp_path / "list.csv").click("Use this file as the labels")
    assert visitor.texts(".ne-value")[0] == number(evaluate(agents.reset_index())[0].ap)


def test_unmatched_and_unscored_rows_can_be_seen_and_downloaded(ours, stays, tmp_path):
    scores = stays[[*KEYS, "score"]]
    scores.assign(agent_id=scores["agent_id"].mask(scores.index < 3, 777_777)).to_parquet(tmp_path / "gaps.parquet")
    ours.drop(tmp_path / "gaps.parquet").go("Data")
    for fold, agent in (("3 unmatched rows", 777_777), ("3 unscored staypoints", 0)):
        ours.page.get_by_text(fold).click()
        assert list(pd.read_csv(ours.settle().download("Download all 3"))["agent_id"]) == [agent] * 3
        ours.page.get_by_text(fold).click()
        expect(ours.page.get_by_role("button", name="Download all 3")).to_have_count(0)
