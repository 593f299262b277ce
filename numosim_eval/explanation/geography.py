"""Places in metres, in a projection that suits the dataset's city, and a hexagonal grid sized to the data."""

from dataclasses import dataclass

import numpy as np
from pyproj import Transformer

from numosim_eval.arrays import Array
from numosim_eval.basemap import Bounds
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Dataset, Places

MOST_CELLS = 250
FEW_PLACES = 30
MOST_SAMPLED = 10_000
UTM_NORTH, UTM_SOUTH = 32600, 32700  # EPSG codes, less the zone


@dataclass(frozen=True, eq=False)
class Geography:
    projection: Transformer  # from longitude and latitude
    position: Array  # of each place, as x + iy in metres; NaN if unknown, or so far away that it must be a mistake
    bounds: Bounds  # of the bulk of the places


@dataclass(frozen=True, eq=False)
class Grid:
    cell: Array  # of each place; -1 if it has none
    corners: Array  # cells by 7 by longitude and latitude
    width: float  # between a cell's parallel sides, in metres


def _bulk(values: Array, typical: Array) -> tuple[float, float]:
    """The range of the values less any strays: those many spreads away from the typical ones."""
    low, high = np.quantile(typical, [0.1, 0.9], method="nearest")
    reach = max(2 * (high - low), 0.2)
    kept = values[(values >= low - reach) & (values <= high + reach)]
    return float(kept.min()), float(kept.max())


def bounds_of(dataset: Dataset) -> Bounds | None:
    """What a map of the dataset should show; None if it has no coordinates."""
    places = dataset.context.places()
    return _bounds(places) if places else None


@memo()
def _bounds(places: Places) -> Bounds | None:
    known = ~np.isnan(places.latitude)
    if not known.any():
        return None
    # Among a few places, one stray is too large a share to stand out, but among their stays it is not.
    visited = places.of_stay[:: len(places.of_stay) // MOST_SAMPLED + 1]
    typical = visited[known[visited]] if known.sum() < FEW_PLACES and known[visited].any() else known
    (west, east), (south, north) = (_bulk(axis[known], axis[typical]) for axis in (places.longitude, places.latitude))
    return west, south, east, north


@memo()
def geography_of(places: Places) -> Geography | None:
    if (bounds := _bounds(places)) is None:
        return None
    west, south, east, north = bounds
    utm_zone = int(((west + east) / 2 + 180) // 6 % 60) + 1
    projection = Transformer.from_crs(4326, (UTM_NORTH if south + north >= 0 else UTM_SOUTH) + utm_zone, always_xy=True)
    # A projection for one city means nothing a continent away.
    near = np.abs(places.longitude - (west + east) / 2) < 30 + (east - west) / 2
    position = np.full(len(near), np.nan, complex)
    position.real[near], position.imag[near] = projection.transform(places.longitude[near], places.latitude[near])
    position[~np.isfinite(position)] = np.nan
    return Geography(projection, position, bounds)


def grid_for(places: Places, anomalies: int) -> Grid | None:
    """As fine as leaves a typical cell enough anomalies for a rate."""
    return _grid(places, int(np.clip(np.sqrt(anomalies / 5), 3, 14)))


@memo()
def _grid(places: Places, cells_across: int) -> Grid | None:
    geography = geography_of(places)
    if geography is None:
        return None
    west, south, east, north = geography.bounds
    inside = (places.longitude >= west) & (places.longitude <= east) & ~np.isnan(geography.position)
    inside &= (places.latitude >= south) & (places.latitude <= north)
    if not inside.any():
        return None
    position = geography.position[inside]
    width = max(np.ptp(position.real), np.ptp(position.imag), 1000.0) / cells_across
    while len((cells := np.unique(_hexagon_centres(position, width), return_inverse=True))[0]) > MOST_CELLS:
        width *= 1.2
    cell = np.full(len(inside), -1, np.int16)
    cell[inside] = cells[1]
    corners = (cells[0][:, None] + width / np.sqrt(3) * np.exp(1j * np.pi * (np.arange(7) / 3 + 1 / 6))).ravel()
    degrees = geography.projection.transform(corners.real, corners.imag, direction="INVERSE")
    outlines = np.stack(degrees, axis=1).reshape(-1, 7, 2)
    return Grid(cell, outlines, float(width)) if np.isfinite(outlines).all() else None  # too wide for one projection


def _hexagon_centres(position: Array, width: float) -> Array:
    """Hexagon centres form two interleaved rectangular lattices; the nearer candidate wins."""
    x, y = position.real / width, position.imag / (width * np.sqrt(3))
    first, second = (
        width * (np.floor(x + 0.5 - shift) + shift + 1j * np.sqrt(3) * (np.floor(y + 0.5 - shift) + shift))
        for shift in (0, 0.5)
    )
    return np.where(np.abs(position - first) <= np.abs(position - second), first, second)
