"""The column names seen in users' files."""

import re

NAMES = {
    "agent": ("agent_id", "agent", "uid", "user_id"),
    "start": (
        "start_datetime",
        "start_time",
        "start",
        "started_at",
        "timestamp",
        "time",
        "CheckinTime",
        "ArrivingTime",
    ),
    "end": ("end_datetime", "end_time", "end", "finished_at", "LeavingTime"),
    "departure": ("departure", "departure_datetime"),
    "date": ("date",),
    "place": ("poi_id",),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng"),
    "x": (),  # X and Y count only as a pair: alone, x is R's name for any vector, and y is often a label
    "y": (),
    "geometry": (),
    "activity": (),
    "label": ("anomaly", "is_anomaly", "is_anomalous", "label", "labels", "gt", "y_true", "outlier", "stay_targets"),
    "type": ("anomaly_type", "type"),
    "row": (),  # a position in the labelled file; never guessed
}
LESSER_NAMES = {  # the first that a table has fills a role that NAMES leaves empty
    "start": ("datetime", "tracked_at"),
    "end": ("leaving_datetime",),
    "place": ("VenueId", "location_id", "place_id"),
    "geometry": ("geometry", "geom"),
    "activity": ("act_types", "VenueType", "LocationType", "activity", "purpose"),
}
TIME_KEYS = ("start", "departure", "date")


def squeeze(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


_SUMMARIES = {"total", "grand total", "sum", "mean", "average", *NAMES["agent"]}
_ROLES = {squeeze(name): role for role, names in (*NAMES.items(), *LESSER_NAMES.items()) for name in names}
_RANKS = {squeeze(name): rank for names in LESSER_NAMES.values() for rank, name in enumerate(names, 1)}


def role_of(name: str) -> str | None:
    return _ROLES.get(_stem(name))


def rank_of(name: str) -> int:
    """Of the columns that could fill a role, those with the lowest rank do."""
    return _RANKS.get(_stem(name), 0)


def _stem(name: str) -> str:
    return squeeze(re.sub(r" \(\d+\)$", "", name))


def is_id(name: str) -> bool:
    return bool(re.search(r"(^|[\W_])(?i:ids?|idx|index)\W*$|[a-z](Id|ID)s?$", name))


def sounds_like_score(name: str) -> bool:
    return bool(re.search("score|prob|pred|loss|perplexity", squeeze(name))) and not is_id(name)


def is_summary(cell: str) -> bool:
    """Whether a cell among ids begins a spreadsheet's line of totals, or a header that came with a second file."""
    return cell.lower() in _SUMMARIES


def is_known(name: str) -> bool:
    return bool(role_of(name)) or sounds_like_score(name)
