"""A score file's other columns: in alerts, factors, filters and files, and read only when asked for."""

import io

import geopandas
import numpy as np
import pandas as pd
import pytest

from numosim_eval import InputError, Project
from numosim_eval.explanation.downloads import export
from numosim_eval.explanation.filters import Scope, apply, parse_filters
from numosim_eval.reading.table import Table

KEYS = ["agent_id", "start_datetime"]
OWN = ["recon", "fold", "reason", "code"]


@pytest.fixture(scope="module")
def frame(stays):
    """Shuffled, with a few rows missing and a few repeated."""
    rng = np.random.default_rng(1)
    own = stays[[*KEYS, "score", "anomaly"]].assign(
        recon=rng.exponential(size=len(stays)).round(6),
        fold=stays["agent_id"] % 3,
        reason=rng.choice(["=new place", "late", "long"], len(stays)),
        code=rng.choice(["007", "7"], len(stays)),
    )
    own = own.sample(frac=0.99, random_state=0)
    return pd.concat([own, own.head(20)], ignore_index=True)


@pytest.fixture(scope="module")
def detector(city, frame):
    return Project(data=city).add(frame, "ours")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_alerts_carry_each_units_own_row(city, frame, tmp_path, suffix):
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"ours.{suffix}", index=False)
    Project(tmp_path / "project", data=city).add(path)
    path.unlink()
    for _ in ("from the project's copy", "from its cache"):
        detector = Project(tmp_path / "project")["ours"]
        assert detector.scores.receipt.lines()["Own columns"] == ", ".join(OWN)
        alerts = detector.at().alerts()
        wanted = alerts[KEYS].merge(frame.drop_duplicates(), how="left")
        assert wanted["score"].isna().any()
        pd.testing.assert_frame_equal(*(f[OWN].astype(object).where(f[OWN].notna(), None) for f in (alerts, wanted)))


def test_a_coarser_unit_has_the_values_of_its_top_scored_row(detector, frame):
    top = frame.loc[frame.groupby("agent_id")["score"].idxmax()].set_index("agent_id")
    view = detector.at("agent", pool="mean")
    alerts = view.alerts().set_index("agent_id")
    assert alerts["recon"].tolist() == top.loc[alerts.index, "recon"].tolist()
    assert view.breakdown("reason").set_index("group")["units"].to_dict() == top["reason"].value_counts().to_dict()
    for level in ("trip", "day"):
        alerts = detector.at(level).alerts().dropna(subset="score")
        assert alerts["recon"].tolist() == alerts[["score"]].merge(frame.drop_duplicates())["recon"].tolist()


def test_gps_fixes_keep_their_columns(city, stays):
    fixes = pd.DataFrame(
        {"agent_id": stays["agent_id"], "timestamp": stays["start_datetime"], "speed": stays["score"] * 2}
    )
    fixes = fixes.assign(score=stays["score"].mask(stays.index % 50 == 0)).iloc[::-1]
    detector = Project(data=city).add(fixes, unit="point")
    for level in ("point", "agent"):
        alerts = detector.at(level).alerts()
        assert alerts["speed"].tolist() == (2 * alerts["score"]).tolist()


def test_they_are_factors_and_filters(detector, frame, stays):
    view, rows = detector.at(top=200), frame.drop_duplicates()
    alerts = rows.nlargest(200, "score")
    folds = view.breakdown("fold").set_index("group")
    assert folds["units"].to_dict() == {**rows["fold"].astype(str).value_counts(), "empty": len(stays) - len(rows)}
    assert folds["caught"].tolist()[:3] == alerts.groupby("fold")["anomaly"].sum().tolist()
    ranges = view.breakdown("Own column: recon")
    assert ranges["units"][0] == (rows["recon"] < float(ranges["group"][0].removeprefix("under "))).sum()
    filters = parse_filters(["outcome|caught|false positive", "group|Own column: reason||late"])
    assert len(apply(filters, Scope(view.view))) == (alerts["reason"] == "late").sum()


def test_any_column_survives_the_downloads(city, stays):
    odd = {"Rank": 1, "fid": "=1+1", "when": stays["end_datetime"], "raw": b"\xff", "flag": True, "nothing": None}
    odd["vector"] = [[1.0, 2.0]] * len(stays)
    view = Project(data=city).add(stays[[*KEYS, "score"]].assign(**odd), column="score").at(top=5)
    alerts = view.alerts()
    assert pd.read_csv(io.BytesIO(export(alerts, "csv")))["own fid"][0] == "'=1+1"
    assert geopandas.read_file(io.BytesIO(export(alerts, "geojson")))["own Rank"][0] == 1
    assert export(alerts, "gpkg").startswith(b"SQLite")
    assert [view.breakdown(name)["units"].sum() for name in odd] == [len(stays)] * len(odd)


def test_nothing_reads_them_unasked(city, frame, monkeypatch):
    read, column = set(), Table.column
    monkeypatch.setattr(Table, "column", lambda table, name: read.add(name) or column(table, name))
    view = Project(data=city).add(frame).at()
    view.result(), view.findings(), view.breakdown("Hour")
    assert read.isdisjoint(OWN)
    view.breakdown("reason")
    assert read & set(OWN) == {"reason"}


@pytest.mark.parametrize("keys", [KEYS, []])
def test_a_score_column_becomes_an_own_column_and_no_number_changes(city, stays, tmp_path, keys):
    project = Project(tmp_path, data=city)
    before = project.add(stays[[*keys, "score"]].assign(kl_loss=-stays["score"]), "vae").at().result().ap
    project["vae: kl_loss"].keep_as_column()
    [detector] = Project(tmp_path).detectors
    alerts = detector.at().alerts()
    assert (detector.at().result().ap, alerts["kl_loss"].tolist()) == (before, (-alerts["score"]).tolist())
    with pytest.raises(InputError, match="only detector"):
        detector.keep_as_column()
