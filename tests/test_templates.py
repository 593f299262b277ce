"""A template, once filled in, is a score file for its level."""

import io

import pandas as pd
import pytest
from loaded import dataset_of

from numosim_eval import evaluate
from numosim_eval.model.units import units_of
from numosim_eval.writing import csv_bytes, parquet_bytes, template

CLOCKS = {
    "fixed offset": lambda times: times,
    "named zone": lambda times: (times + pd.Timedelta(days=30)).dt.tz_convert("America/Los_Angeles"),
    "no zone": lambda times: times.dt.tz_localize(None) + pd.Timedelta(microseconds=7),
}


@pytest.mark.parametrize("level", ["staypoint", "trip", "day", "agent"])
@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_filled_template_matches_every_unit(stays, tmp_path, level, clock, kind):
    labelled = stays[stays["agent_id"] < 60].drop(columns="score")
    labelled = labelled.assign(**{name: CLOCKS[clock](labelled[name]) for name in ("start_datetime", "end_datetime")})
    units, path = units_of(dataset_of(labelled), level), tmp_path / f"filled.{kind}"
    if kind == "csv":
        pd.read_csv(io.BytesIO(csv_bytes(template(units)))).assign(score=units.anomalous * 0.5).to_csv(path)
    else:
        pd.read_parquet(io.BytesIO(parquet_bytes(template(units)))).assign(score=units.anomalous * 0.5).to_parquet(path)
    result = evaluate(path, labelled)[0]
    assert (result.level, result.receipt.matched, result.ap) == (level, len(units), 1.0)
