"""Alerts and misses as a table with names, times and coordinates: for maps, lists and downloads."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.outcomes import KINDS, Outcomes, anchors, has_stay_scores
from numosim_eval.model.dataset import Places
from numosim_eval.writing import csv_bytes, key_table

MOST_MARKS = 5000
EXPORTS = {"CSV": "csv", "GeoJSON": "geojson", "GeoPackage": "gpkg"}


def place_names(places: Places, which: Array) -> list[str]:
    def fallback(place: int) -> str:
        return "unnamed place" if places.ids is None or place < 0 else f"place {places.ids[place]}"

    return [str(name) if name else fallback(place) for name, place in zip(places.name[which], which, strict=True)]


def marks_of(view: View, outcomes: Outcomes) -> pd.DataFrame:
    dataset, units = view.dataset, outcomes.unit
    agent = dataset.ids[view.units.agent[units]]
    marks = pd.DataFrame(
        {
            "unit": units,
            "kind": outcomes.kind,
            "rank": outcomes.rank,
            "score": view.ranking.scores[units],
            "agent": (agent if dataset.has_agents else agent + 1).astype(str),
            "time": "",
            "place": "",
            "latitude": np.nan,
            "longitude": np.nan,
        }
    )
    if not dataset.has_stays or not len(units):
        return marks
    stay = anchors(view, units)
    instant = dataset.start[stay] if view.level in ("agent", "day") else view.units.time(units)
    wall = dataset.clock.wall(instant).astype("datetime64[us]")
    marks["time"] = np.char.replace(np.datetime_as_string(wall, "m"), "T", " ")
    if places := dataset.context.places():
        place = places.of_stay[stay]
        marks["place"] = place_names(places, place)
        marks["latitude"], marks["longitude"] = places.latitude[place], places.longitude[place]
    return marks


def what_a_mark_is(view: View) -> str:
    if view.level == "staypoint":
        return "One mark a staypoint; marks on one spot fan out around it."
    if view.level == "point":
        return "One mark a point, at the staypoint that holds it or at an end of its trip."
    spot = "top-scored staypoint (an anomalous one, if it has any)" if has_stay_scores(view) else "most visited place"
    return f"One mark for each {view.level}, at its {spot}."


def export(view: View, outcomes: Outcomes, suffix: str) -> bytes:
    """Every listed unit with its exact key. Rows with no coordinates stay, with no geometry."""
    marks = marks_of(view, outcomes).rename(columns={"time": "local_time"})
    keys = key_table(view.units, outcomes.unit)
    as_text = {name: keys[name].cast(pa.string()).to_pandas() for name in keys.column_names}
    details = marks[["rank", "score", "local_time", "place", "latitude", "longitude"]]
    frame = pd.DataFrame({"outcome": np.array(KINDS)[outcomes.kind], "level": view.level, **as_text, **details})
    if suffix == "csv":
        return csv_bytes(pa.Table.from_pandas(frame, preserve_index=False))
    import geopandas  # slow to import

    points = geopandas.GeoSeries.from_xy(frame["longitude"], frame["latitude"], crs=4326)
    frame["score"] = frame["score"].clip(-np.finfo(float).max, np.finfo(float).max)  # JSON has no infinity
    with tempfile.TemporaryDirectory(prefix="numosim-eval-") as folder:
        path = Path(folder, f"alerts.{suffix}")
        geopandas.GeoDataFrame(frame, geometry=points.where(frame["latitude"].notna())).to_file(path)
        return path.read_bytes()
