"""Our own simulated city, written in the layouts of other datasets. None of it is their data.

Each function takes the folder of a simulation and a folder to write, and gives the keywords that open the result.
"""

import json
import zipfile

import geopandas
import numpy as np
import pandas as pd

from numosim_eval import release

NOTICE = f"{release.SIMULATED_NOTICE} It only imitates the file layout of another dataset.\n"
VENUE_TYPES = {1: "Apartment", 2: "Workplace", 3: "Workplace", 7: "Restaurant"}  # anything else is a Pub
CODES = {0: 0, 1: 12, 2: 31}  # for our two anomaly types
CRS = "EPSG:26911"
GEOLIFE = "4-outliers-simulated-0.5-normal-portion.tsv"


def stays_of(city, name, noise=0.0):
    """With their places, on the local clock. `noise` is that of GPS, in metres along each axis."""
    places = pd.read_parquet(city / release.POI).set_index("poi_id")
    places["venue"] = [VENUE_TYPES.get(codes[0], "Pub") for codes in places.act_types]
    stays = pd.read_parquet(city / name).join(places[["latitude", "longitude", "venue"]], on="poi_id")
    north, east = np.random.default_rng(len(stays)).normal(0, noise / 111_000, (2, len(stays)))
    stays["latitude"] += north
    stays["longitude"] += east / np.cos(np.radians(stays.latitude))
    return stays


def _both(city, folder, noise=0.0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.txt").write_text(NOTICE)
    return {"train": stays_of(city, release.TRAIN, noise), "test": stays_of(city, release.LABELLED, noise)}


def _codes(test):
    codes = test.groupby("agent_id").anomaly_type.max().map(CODES)
    return codes[codes > 0]


def _list(test, folder):
    _codes(test).rename("type").to_csv(folder / "anomalous_agents.csv")
    return folder / "anomalous_agents.csv"


def urban_anomalies(city, folder, ending=".zip"):
    parts = _both(city, folder)
    for part, stays in parts.items():
        columns = {
            "AgentID": stays.agent_id,
            "Time": stays.start_datetime.dt.strftime("%Y-%m-%dT%H:%M:%S"),
            "Latitude": stays.latitude,
            "Longitude": stays.longitude,
            "VenueId": stays.poi_id,
            "VenueType": stays.venue,
            "Label": stays.anomaly_type.map(CODES) if part == "test" else 0,
        }
        text, path = pd.DataFrame(columns).to_csv(index=False), folder / f"staypoints_{part}{ending}"
        if ending == ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(f"staypoints_{part}.tsv", text)
        else:
            path.write_text(text)
    (folder / "labels.json").write_text(json.dumps(_codes(parts["test"]).astype(str).to_dict(), indent=1))
    return {"data": folder}


def patterns_of_life(city, folder):
    parts = _both(city, folder)
    for name, stays in zip(("earlier_checkins.tsv", "Checkin.tsv"), parts.values(), strict=True):
        points = geopandas.GeoSeries.from_xy(stays.longitude, stays.latitude, crs=4326).to_crs(CRS)
        columns = {
            "UserId": stays.agent_id,
            "CheckinTime": stays.start_datetime.dt.strftime("%Y-%m-%dT%H:%M:%S"),
            "VenueId": stays.poi_id,
            "VenueType": stays.venue,
            "X": points.x,
            "Y": points.y,
        }
        pd.DataFrame(columns).sort_values("CheckinTime").to_csv(folder / name, sep="\t", index=False)
    labels = _list(parts["test"], folder)
    return {"data": folder, "labels": labels, "train": folder / "earlier_checkins.tsv", "crs": CRS}


def geolife(city, folder):
    parts = _both(city, folder, noise=8)
    for part, stays in parts.items():
        columns = {
            "AgentID": stays.agent_id,
            "ArrivingTime": stays.start_datetime.dt.strftime("%Y-%m-%d,%H:%M:%S"),
            "LeavingTime": stays.end_datetime.dt.strftime("%Y-%m-%d,%H:%M:%S"),
            "Latitude": stays.latitude,
            "Longitude": stays.longitude,
            "LocationType": stays.venue,
        }
        pd.DataFrame(columns).to_csv(folder / f"{part}-{GEOLIFE}", sep=" ", index=False)
    return {"data": folder, "labels": _list(parts["test"], folder)}


def trackintel(city, folder, ending=".csv"):
    """As CSV with WKT, or as GeoParquet in a projected system."""
    for part, stays in _both(city, folder, noise=8).items():
        columns = {"user_id": stays.agent_id, "started_at": stays.start_datetime, "finished_at": stays.end_datetime}
        columns |= {"geom": geopandas.points_from_xy(stays.longitude, stays.latitude)}
        columns |= {"anomaly": stays.anomaly} if part == "test" else {}
        frame = geopandas.GeoDataFrame(columns, geometry="geom", crs=4326).rename_axis("id")
        if ending == ".csv":
            frame.to_csv(folder / f"{part}.csv")
        else:
            frame.to_crs(CRS).to_parquet(folder / f"{part}{ending}")
    return {"labels": folder / f"test{ending}", "train": folder / f"train{ending}"}


def scikit_mobility(city, folder):
    names = {"agent_id": "uid", "start_datetime": "datetime", "end_datetime": "leaving_datetime"}
    names |= {"latitude": "lat", "longitude": "lng", "anomaly": "anomaly"}
    for part, stays in _both(city, folder, noise=8).items():
        stays.filter(names).rename(columns=names).to_csv(folder / f"{part}.csv", index=False)
    return {"labels": folder / "test.csv", "train": folder / "train.csv"}
