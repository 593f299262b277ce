"""When a table's stays start and end, and on which clock."""

from dataclasses import dataclass, replace

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.model.clock import AS_WRITTEN, DAY, Clock, named_clock
from numosim_eval.reading.table import Table
from numosim_eval.reading.times import FIX, NO_TIME, read_times

LONGEST_OVERHANG = 30  # days past the last start; a later end is a placeholder, such as 2099


@dataclass(frozen=True, eq=False)
class Spans:
    start: Array
    end: Array  # the start, where there is none
    clock: Clock
    has_ends: bool
    notes: tuple[str, ...] = ()

    def in_zone(self, zone: str) -> "Spans":
        """Times with a zone have their days cut in this one. Times with none were written in it."""
        clock = named_clock(zone)
        if self.clock.has_zone:
            return replace(self, clock=clock)
        note = "Its times have no zone, so days are cut at midnight as written. For other days, save them with one."
        clock = replace(clock, name=f"as written (said to be {clock.name})")
        return Spans(clock.instants(self.start), clock.instants(self.end), clock, self.has_ends, (*self.notes, note))

    def beside(self, clock: Clock) -> tuple[Array, Array]:
        """The starts and ends, comparable with those of a dataset on that clock."""
        if self.clock.has_zone == clock.has_zone:
            return self.start, self.end
        convert = clock.instants if clock.has_zone else self.clock.wall
        return convert(self.start), convert(self.end)


def read_spans(table: Table, columns: dict[str, str]) -> Spans:
    starts = read_times(table, columns["start"], day_column=columns.get("date"))
    ends = read_times(table, columns["end"], allow_empty=True) if "end" in columns else starts
    if len(starts) > 1 and len(ends) > 1:
        raise table.bad_cell(columns["start"], 0, "and day and month could be either way round", FIX)
    # One column that can be read only one way settles the other.
    pairs = [(start, end) for start in starts for end in ends]
    start, end = pairs[0] if len(pairs) == 1 else min(pairs, key=lambda p: np.median(np.abs(p[1].values - p[0].values)))
    first, last = start.values, end.values
    clock, latest = start.clock if start.has_zone else AS_WRITTEN, last.max()
    if "end" not in columns or latest == NO_TIME:
        return Spans(first, first, clock, False, ("The stays have no end times, so each counts on its first day.",))
    if start.has_zone != end.has_zone:
        raise table.error(f"only one of '{columns['start']}' and '{columns['end']}' has a time zone. {FIX}")
    notes = []
    if latest > (limit := first.max() + LONGEST_OVERHANG * DAY):
        notes.append(
            f"Placeholder ends, over {LONGEST_OVERHANG} days after the last start: {np.count_nonzero(last > limit):,}. "
            "Those stays have no end."
        )
        last = np.where(last > limit, first, last)
    if last.min() == NO_TIME:
        last = np.where(last == NO_TIME, first, last)
    return Spans(first, last, clock, True, tuple(notes))
