"""The bundled land, roads and town names, and where the product's other files are."""

import csv
import functools
import os
from pathlib import Path
from typing import TypedDict

import numpy as np

from numosim_eval.arrays import Array

_PACKAGE = Path(__file__).parent
SITE = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent  # in a wheel, or in a checkout
ASSETS = SITE / "assets"
CREDIT = "Map: Natural Earth, US Census Bureau, GeoNames (CC BY 4.0)."
STEPS = 10_000  # in a degree: lines are kept to about 10 m
MOST_POINTS = 20_000  # in one layer of a basemap
MOST_TOWNS = 400

Bounds = tuple[float, float, float, float]  # west, south, east, north


class Basemap(TypedDict):
    """What lies around one dataset. A line is x, y, x, y…, each in `STEPS` from the point before, to keep it short."""

    bounds: Bounds
    land: list[list[int]]
    highways: list[list[int]]
    roads: list[list[int]]
    towns: list[tuple[str, float, float]]  # name, longitude and latitude, most populous first
    credit: str


class Tiles(TypedDict):
    url: str
    credit: str
    link: str


def street_tiles() -> Tiles:
    """OpenStreetMap's tile policy asks that the address can be changed without a new release."""
    url = os.environ.get("NUMOSIM_EVAL_TILES") or "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    credit = os.environ.get("NUMOSIM_EVAL_TILES_CREDIT") or "© OpenStreetMap contributors"
    return Tiles(url=url, credit=credit, link="https://www.openstreetmap.org/copyright")


@functools.cache
def _towns() -> tuple[list[str], Array]:
    with (ASSETS / "basemap" / "places.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["name"] for row in rows], np.array([[row["longitude"], row["latitude"]] for row in rows], float)


def towns_in(bounds: Bounds, across: float) -> list[tuple[str, float, float]]:
    """Name, longitude and latitude, most populous first, thinned so that about `across` labels fit side by side."""
    names, spots = _towns()
    corner, size = np.array(bounds[:2]), np.subtract(bounds[2:], bounds[:2])
    apart = size.max() / across * np.array([1, 0.45])
    kept: list[int] = []
    for town in np.flatnonzero(((spots >= corner) & (spots <= corner + size)).all(axis=1)):
        if (np.abs(spots[kept] - spots[town]) >= apart).any(axis=1).all():
            kept.append(int(town))
    return [(names[town], float(spots[town, 0]), float(spots[town, 1])) for town in kept]


def town_near(longitude: float, latitude: float, degrees: float) -> str:
    """The most populous town within some degrees of latitude; else the coordinates, after any town not far off."""
    names, spots = _towns()
    distance = np.hypot((spots[:, 0] - longitude) * np.cos(np.radians(latitude)), spots[:, 1] - latitude)
    if distance.min() <= degrees:
        return names[np.argmax(distance <= degrees)]
    coordinates = f"{latitude:.3f}, {longitude:.3f}"
    return f"{names[distance.argmin()]} ({coordinates})" if distance.min() < 0.2 else coordinates


def around(bounds: Bounds) -> Bounds:
    """Wide enough to fill any window that shows the bounds."""
    west, south, east, north = bounds
    reach = max(east - west, north - south, 0.6)
    return max(west - reach, -180), max(south - reach * 0.7, -85), min(east + reach, 180), min(north + reach * 0.7, 85)


@functools.lru_cache(4)
def basemap_around(bounds: Bounds) -> Basemap:
    wide = around(bounds)

    def steps(layer: str) -> list[list[int]]:
        lines = (np.round(line * STEPS).astype(int) for line in lines_in(layer, wide))
        return [np.diff(line, axis=0, prepend=0).ravel().tolist() for line in lines]

    names, spots = _towns()
    inside = np.flatnonzero(((spots >= wide[:2]) & (spots <= wide[2:])).all(axis=1))[:MOST_TOWNS]
    towns = [(names[town], float(spots[town, 0]), float(spots[town, 1])) for town in inside]
    return Basemap(
        bounds=wide, land=steps("land"), highways=steps("highways"), roads=steps("roads"), towns=towns, credit=CREDIT
    )


@functools.lru_cache(16)
def lines_in(layer: str, bounds: Bounds) -> list[Array]:
    """The rings of "land", or the "highways" or "roads", within some bounds, as longitudes and latitudes."""
    import shapely  # slow to import

    with np.load(ASSETS / "basemap" / "lines.npz") as file:
        points, lengths = np.cumsum(file[f"{layer} steps"], axis=1).T / STEPS, file[f"{layer} lengths"]
    starts = np.cumsum(lengths) - lengths
    near = (np.maximum.reduceat(points, starts) >= bounds[:2]) & (np.minimum.reduceat(points, starts) <= bounds[2:])
    shape = shapely.Polygon if layer == "land" else shapely.LineString
    shapes = np.array([shape(points[starts[i] :][: lengths[i]]) for i in np.flatnonzero(near.all(axis=1))], object)
    shapes = shapely.get_parts(shapely.intersection(shapely.make_valid(shapes), shapely.box(*bounds)))
    shapes = shapely.get_rings(shapely.get_parts(shapes)) if layer == "land" else shapes
    tolerance = max(0.0002, (bounds[2] - bounds[0]) / 8000)
    while shapely.get_num_coordinates(shapes).sum() > MOST_POINTS:  # a country or more: coarser, with no small pieces
        tolerance *= 2
        shapes = shapely.simplify(shapes[shapely.length(shapes) > 10 * tolerance], tolerance)
    return [line for line in map(shapely.get_coordinates, shapes) if len(line) > 1]
