"""What one detector fixed and broke, against pandas."""

import numpy as np
import pandas as pd
import pytest

from numosim_eval import InputError, Project
from numosim_eval.explanation.changes import ANOMALIES, FALSE_POSITIVES, Changes
from numosim_eval.explanation.filters import Scope, apply, parse_filters

KEYS = ["agent_id", "start_datetime"]


@pytest.fixture(scope="module")
def scored(stays):
    """v1 raises false alarms on Sundays, and v2 late in the evening. `twin` is v1 with other noise."""
    time, rng = stays["start_datetime"].dt, np.random.default_rng(3)
    sunday = 1.5 * (time.day_of_week == 6)
    return stays.assign(
        v1=stays["score"] + sunday,
        v2=stays["score"] + 2 * (time.hour >= 21),
        twin=rng.normal(size=len(stays)) + 2.2 * stays["anomaly"] + sunday,
    )


@pytest.fixture(scope="module")
def project(city, scored):
    project = Project(data=city)
    for name in ("v1", "twin"):
        project.add(scored[KEYS].assign(score=scored[name]), name)
    project.add(scored[KEYS].assign(score=-scored["v2"]), "v2", lower_is_anomalous=True)
    project.add(scored[KEYS].assign(score=scored["v2"].round()), "tied")
    project.add(scored.groupby("agent_id", as_index=False)["score"].max(), "by agent")
    return project


def outcome(frame, score, top):
    alert = frame[score].rank(ascending=False) <= top
    return np.select(
        [alert & frame["anomaly"], alert, frame["anomaly"]], ["caught", "false positive", "missed"], "normal"
    )


@pytest.mark.parametrize(("level", "keys", "top"), [("staypoint", KEYS, 300), ("agent", ["agent_id"], 25)])
def test_the_diff_is_that_of_pandas(project, scored, level, keys, top):
    units = scored.groupby(keys, as_index=False)[["anomaly", "v1", "v2"]].max()
    units = units.assign(before=outcome(units, "v1", top), after=outcome(units, "v2", top))
    wanted = units[(units["before"] != "normal") | (units["after"] != "normal")]
    found = project["v2"].at(level, top=top).diff(project["v1"]).sort_values(keys)
    assert (
        found[[*keys, "before", "after"]].to_numpy().tolist() == wanted[[*keys, "before", "after"]].to_numpy().tolist()
    )
    assert found["score_after"].tolist() == (-wanted["v2"]).tolist()


@pytest.mark.parametrize(
    ("name", "settings"),
    [("v2", {}), ("tied", {"top": 77}), ("v2", {"level": "day", "prevalence": 0.2, "subset_seed": 1})],
)
def test_each_count_is_a_list_on_the_map(project, name, settings):
    after = project[name].at(**settings).view
    changes = Changes(after, *after.peers([project["v1"]]))
    listed = []
    for change in (*FALSE_POSITIVES, *ANOMALIES):
        lister, filters = changes.on_map(change)
        units = apply(parse_filters(map(str, filters)), Scope(lister, project.detectors)).unit
        assert sorted(units) == sorted(changes.of(change))
        listed += units.tolist()
    assert sorted(listed) == sorted(changes.units)


def test_beside_a_threshold_the_other_gets_as_many_alerts(project, scored):
    diff = project["v2"].at(threshold=-3.5).diff("v1")
    alerts = diff[["before", "after"]].isin(["caught", "false positive"]).sum()
    assert alerts.tolist() == [(scored["v2"] >= 3.5).sum()] * 2


def test_findings_name_what_changed_and_not_what_both_get_wrong(project, scored):
    found = project["v2"].at(top=400).findings(since="v1").set_index("what")
    assert found.loc["false positives fixed", "groups"] == ["Sunday"]
    before, after = (pd.Series(outcome(scored, name, 400), scored.index) == "false positive" for name in ("v1", "v2"))
    late = scored["start_datetime"].dt.hour >= 21
    assert found.loc["new false positives", "count"] == (late & after & ~before).sum()
    assert found.loc["new false positives", "sentence"] == (
        f"Staypoints that begin from 21:00 to 24:00 hold {late[after & ~before].mean():.0%} of the new false "
        f"positives, but {100 * late[before].mean():.2g}% of v1's false positives."
    )
    twin = project["twin"].at(top=400)
    assert "Weekday" in set(twin.findings()["factor"])
    assert twin.findings(since="v1").empty


def test_a_detector_that_cannot_be_compared_is_refused_with_the_reason(project, stays):
    with pytest.raises(InputError, match="it scores each agent"):
        project["v2"].at().diff("by agent")
    with pytest.raises(InputError, match="another project"):
        project["v2"].at().diff(Project().add(stays))
