"""Alerts and misses as a table, and as files."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.anchors import anchors, local_times, origins
from numosim_eval.explanation.outcomes import KINDS, Outcomes, outcomes_of
from numosim_eval.explanation.own_columns import own_values
from numosim_eval.explanation.reviews import Reviews, reviews_among
from numosim_eval.explanation.words import place_names
from numosim_eval.model.clock import SECOND
from numosim_eval.writing import frame_csv, key_table

FORMATS = {"CSV": "csv", "GeoJSON": "geojson", "GeoPackage": "gpkg"}


def alerts_table(view: View, outcomes: Outcomes | None = None, reviews: Reviews | None = None) -> pd.DataFrame:
    """A row for each alert and miss, or for those given, with keys that merge and the file's own columns."""
    outcomes = outcomes_of(view) if outcomes is None else outcomes
    units = outcomes.unit
    columns = {
        "outcome": np.array(KINDS)[outcomes.kind],
        "level": view.level,
        **key_table(view.units, units).to_pandas(),
        "rank": outcomes.rank.astype(np.int64),
        "score": view.as_in_file(view.ranking.scores[units]),
        **(_where_and_when(view, units) if view.dataset.has_stays else {}),
        **_reviews(view, units, reviews or {}),
    }
    taken = {"fid", "geom", "geometry", *columns}  # a GeoPackage has those, and ignores case
    for name, values in own_values(view, units).items():
        while name.lower() in taken:
            name = f"own {name}"
        taken.add(name.lower())
        columns[name] = values.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get if values.null_count else None)
    return pd.DataFrame(columns)


def _where_and_when(view: View, units: Array) -> dict[str, Array]:
    stays = anchors(view, units)
    wall = local_times(view, units, stays)
    precision = "us" if (wall % SECOND).any() else "s"
    columns = {"local_time": wall.astype("datetime64[us]").astype(f"datetime64[{precision}]")}
    if (places := view.dataset.context.places()) is None:
        return columns
    if view.level == "trip":
        for name, end in (("from", 0), ("to", 1)):
            columns[name] = np.array(place_names(places, places.of_stay[origins(view, units) + end]), object)
    place = places.of_stay[stays]
    names = np.array(place_names(places, place), object)
    return columns | {"place": names, "latitude": places.latitude[place], "longitude": places.longitude[place]}


def _reviews(view: View, units: Array, reviews: Reviews) -> dict[str, Array]:
    reviewed = reviews_among(view.units, reviews)
    columns = {name: np.full(len(units), "", object) for name in ("verdict", "note", "pinned")}
    for row in np.flatnonzero(np.isin(units, list(reviewed))):
        review = reviewed[int(units[row])]
        columns["verdict"][row], columns["note"][row] = review.verdict, review.note
        columns["pinned"][row] = "yes" if review.pin else ""
    return columns


def export(table: pd.DataFrame, suffix: str) -> bytes:
    """An `alerts_table` as a file. Rows with no coordinates stay, with no geometry."""
    if suffix == "csv":
        return frame_csv(table)
    import geopandas  # slow to import

    # GeoPackage would move times to UTC and cut them to milliseconds; as text, keys stay exact.
    times = [field.name for field in pa.Schema.from_pandas(table) if pa.types.is_temporal(field.type)]
    table = table.assign(**{name: [time.isoformat() for time in table[name]] for name in times})
    table["score"] = table["score"].clip(-np.finfo(float).max, np.finfo(float).max)  # JSON has no infinity
    points = geopandas.GeoSeries.from_xy(table["longitude"], table["latitude"], crs=4326)
    with tempfile.TemporaryDirectory(prefix="numosim-eval-") as folder:
        path = Path(folder, f"alerts.{suffix}")
        options = {"RFC7946": "YES"} if suffix == "geojson" else {}
        geopandas.GeoDataFrame(table, geometry=points.where(table["latitude"].notna())).to_file(path, **options)
        return path.read_bytes()
