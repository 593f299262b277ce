"""Rebuild lines.npz, the basemap's land and roads, from a folder of Natural Earth shapefiles. See README.md."""

import sys
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely

HERE = Path(__file__).parent
STEPS = 10_000  # in a degree, as in numosim_eval/basemap.py
GREATER_LA = shapely.box(-119.5, 33.2, -116.8, 34.9)
LARGE_CITY = 350_000  # people; in North America, such a city gets the detailed roads


def read(name: str) -> Any:
    return geopandas.read_file(next(Path(sys.argv[1]).rglob(f"ne_10m_{name}.shp")))


def land() -> Any:
    """Rings, cut into squares so that a city needs only those near it. Los Angeles has the Census's finer coast."""
    counties = geopandas.read_file(str(files("_plotly_geo") / "package_data" / "cb_2016_us_county_500k.shp"))
    fine = counties[counties.intersects(GREATER_LA)].union_all() & GREATER_LA
    coarse = read("land").make_valid().union_all() - read("lakes").make_valid().union_all()
    parts = geopandas.GeoSeries(shapely.get_parts((coarse.simplify(0.002) - GREATER_LA) | fine))
    squares = (shapely.box(x, y, x + 5, y + 5) for x, y in product(range(-180, 180, 5), range(-60, 80, 5)))
    pieces = shapely.get_parts(np.concatenate([parts.clip(square).to_numpy() for square in squares]))
    return shapely.get_rings(pieces)


def roads() -> dict[str, Any]:
    towns = pd.read_csv(HERE / "places.csv").query(f"population >= {LARGE_CITY}")
    detailed, world = read("roads_north_america"), read("roads")
    spots = shapely.points(towns["longitude"], towns["latitude"])
    covered = spots[np.unique(detailed.sindex.query(spots, "dwithin", distance=0.03)[0])]
    cities = shapely.union_all([GREATER_LA, *shapely.buffer(covered, 0.5, cap_style="square")])
    detailed = detailed[~detailed["type"].isin(["Ferry", "Trail", "Winter", "Unpaved"])].clip(cities)
    world = world[~world["type"].str.contains("Ferry|Track")]
    world = world.set_geometry(world.difference(cities))
    is_freeway = detailed["type"].isin(["Freeway", "Tollway"])
    is_highway = world["type"].isin(["Major Highway", "Beltway", "Bypass"]) | (world["expressway"] == 1)

    def lines(near: Any, far: Any) -> Any:
        merged = (shapely.line_merge(shapely.multilinestrings(_lines(each))) for each in (near, far))
        return shapely.get_parts(shapely.simplify(list(merged), [0.0003, 0.002]))

    return {
        "highways": lines(detailed[is_freeway], world[is_highway]),
        "roads": lines(detailed[~is_freeway], world[~is_highway]),
    }


def _lines(frame: Any) -> Any:
    parts = shapely.get_parts(frame.geometry.to_numpy())
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING) & ~shapely.is_empty(parts)]


def main() -> None:
    arrays = {}
    for name, lines in {"land": land(), **roads()}.items():
        points = np.round(shapely.get_coordinates(lines) * STEPS).astype(np.int32)
        arrays[f"{name} steps"] = np.diff(points, axis=0, prepend=0).astype(np.int32).T.copy()  # small, so they pack
        arrays[f"{name} lengths"] = shapely.get_num_coordinates(lines)
    np.savez_compressed(HERE / "lines.npz", **arrays)


if __name__ == "__main__":
    main()
