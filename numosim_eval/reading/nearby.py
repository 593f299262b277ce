"""Stays within about 50 m of one another are one place."""

import numpy as np

from numosim_eval.arrays import Array, scramble

NEAR = 50.0  # metres
EARTH = 6_371_000.0
_CELL = np.degrees(NEAR / 2 / EARTH)


def on_the_globe(latitude: Array, longitude: Array) -> Array:
    """Points by x, y and z in metres, so that distances hold in any city."""
    north, east = np.radians(latitude), np.radians(longitude)
    return EARTH * np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=1)


def nearest(points: Array, among: Array, within: float = np.inf) -> tuple[Array, Array]:
    """For each point, the distance to the nearest of the others and its position; inf and -1 if there is none."""
    from scipy.spatial import KDTree  # slow to import

    known = np.flatnonzero(~np.isnan(among[:, 0]))
    distance, found = KDTree(among[known], balanced_tree=False).query(points, distance_upper_bound=within, workers=-1)
    return distance, np.append(known, -1)[found]


def gather(latitude: Array, longitude: Array) -> tuple[Array, Array, Array]:
    """The place of each position, and each place's latitude and longitude.

    Positions are first pooled in 25 m cells. The busiest cells then become centres, no two within 50 m, and every
    cell joins its nearest. Linking all neighbours instead would chain a whole street into one place.
    """
    row = np.floor(latitude / _CELL)
    column = np.floor(longitude * np.cos(np.radians(row * _CELL)) / _CELL)
    keys, cell = np.unique((row.astype(np.int64) << 32) + column.astype(np.int64), return_inverse=True)
    count = np.bincount(cell)
    latitude, longitude = (np.bincount(cell, axis) / count for axis in (latitude, longitude))
    points = on_the_globe(latitude, longitude)
    centres = _centres(points, count, keys)
    place = nearest(points, points[centres])[1]
    total = np.bincount(place, count)
    east = (longitude - longitude[centres][place] + 180) % 360 - 180  # of the centre, even across the date line
    middles = (
        np.bincount(place, count * latitude) / total,
        longitude[centres] + np.bincount(place, count * east) / total,
    )
    return place.astype(np.int32)[cell], middles[0].round(7), middles[1].round(7)


def _centres(points: Array, count: Array, keys: Array) -> Array:
    from scipy.spatial import KDTree

    one, other = KDTree(points, balanced_tree=False).query_pairs(NEAR, output_type="ndarray").astype(np.int32).T
    closeness = 1 - sum((axis[one] - axis[other]) ** 2 for axis in points.T) / NEAR**2
    busyness = count + sum(np.bincount(a, count[b] * closeness, len(count)) for a, b in ((one, other), (other, one)))
    rank = np.empty(len(count), np.int32)
    rank[np.lexsort((scramble(keys), busyness.round(1)))] = np.arange(len(count))
    lower, higher = np.where(rank[one] < rank[other], (one, other), (other, one))
    is_centre, is_open = np.zeros(len(count), bool), np.ones(len(count), bool)
    while is_open.any():  # each round takes every open cell that outranks its open neighbours, and closes those
        wins = is_open.copy()
        wins[lower] = False
        is_centre |= wins
        is_open &= ~wins
        is_open[lower[wins[higher]]] = False
        both_open = is_open[lower] & is_open[higher]
        lower, higher = lower[both_open], higher[both_open]
    return np.flatnonzero(is_centre)
