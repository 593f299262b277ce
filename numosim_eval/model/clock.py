"""Local time. Instants are int64 microseconds since 1970 in UTC; wall times are the same count on a local clock."""

import functools
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from numosim_eval.arrays import Array, run_starts
from numosim_eval.errors import InputError, option

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


@dataclass(frozen=True, eq=False)
class Clock:
    """`offsets[0]` from UTC at first, then `offsets[i + 1]` from the instant `changes[i]`."""

    name: str
    offsets: Array
    changes: Array = field(default_factory=lambda: np.empty(0, np.int64))
    has_zone: bool = True

    @property
    def is_utc(self) -> bool:
        return self.has_zone and not self.offsets.any()

    def offset(self, instants: Any) -> Any:
        return self.offsets[np.searchsorted(self.changes, instants, "right") if len(self.changes) else 0]

    def wall(self, instants: Any) -> Any:
        return instants + self.offset(instants)

    def instants(self, wall: Array) -> Array:
        return wall - self.offset(wall - self.offset(wall))

    def datetime(self, instant: int) -> datetime:
        return datetime(1970, 1, 1) + timedelta(microseconds=int(self.wall(instant)))


AS_WRITTEN = Clock("as written, no zone", np.zeros(1, np.int64), has_zone=False)


def parse_offset(text: str) -> int | None:
    """Microseconds east of UTC for 'Z', 'UTC', '-08:00', 'UTC+1' and the like."""
    found = re.fullmatch(r"(?:Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?", text.upper().replace("−", "-"))
    if not found or not text:
        return None
    sign, hours, minutes = found.groups("0")
    return (-1 if sign == "-" else 1) * (int(hours) * HOUR + int(minutes) * MINUTE)


def offset_text(offset: int) -> str:
    return f"{'-' if offset < 0 else '+'}{abs(offset) // HOUR:02}:{abs(offset) % HOUR // MINUTE:02}"


def observed_clock(instants: Array, offsets: Array, name: str = "") -> Clock:
    """The clock that shows the given offset at each instant."""
    if offsets.min() == offsets.max():
        return Clock(name or "UTC" + (offset_text(offsets[0]) if offsets[0] else ""), offsets[:1].copy())
    order = np.lexsort((offsets, instants))
    first = order[run_starts(offsets[order])]
    return Clock(name or "the offsets in the file", offsets[first], instants[first[1:]])


@functools.lru_cache(32)
def named_clock(name: str) -> Clock:
    if (fixed := parse_offset(name)) is not None:
        return observed_clock(np.zeros(1, np.int64), np.array([fixed]))
    try:
        zone = ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"'{name}' is not a time zone. For {option('timezone')}, give local, UTC, an offset such as -08:00 "
            "or a name such as America/Los_Angeles."
        ) from None

    def offsets(instants: Array) -> Array:
        shifts = [datetime.fromtimestamp(second, zone).utcoffset() for second in (instants // SECOND).tolist()]
        return np.array(shifts, "timedelta64[us]").astype(np.int64)

    days = np.arange(1, 100 * 365) * DAY
    days_of_change = days[run_starts(offsets(days))]
    quarter_hours = (days_of_change[:, None] + np.arange(-DAY, 1, 15 * MINUTE)).ravel()
    return observed_clock(quarter_hours, offsets(quarter_hours), name)
