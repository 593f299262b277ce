"""The join: which unit of the dataset each score row belongs to. Keys match exactly or not at all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array, blocks, in_parallel, is_sorted, locate, pack, run_starts, take
from numosim_eval.errors import Choice, InputError, option
from numosim_eval.model.clock import DAY, MINUTE, named_clock
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import Days, Points, Units, place_fixes, units_of
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import MOST_CHOICES, Roles, counts_rows, listing, time_choices, unknown_times
from numosim_eval.reading.table import INDEX, Table
from numosim_eval.reading.times import FIX, Times, read_times
from numosim_eval.reading.values import read_ids, translate

MOST_UNMATCHED = 0.01
SAVE_KEYS = "Save agent_id and start_datetime beside the scores."
TIME_ROLES = {"staypoint": "start", "trip": "departure", "day": "date", "point": "start"}


class MismatchError(InputError):
    """A score file whose keys are not this dataset's."""


@dataclass(frozen=True, eq=False)
class Match:
    units: Units
    target: Array | None  # each row's unit, or -1; None if row i is unit i
    how: str
    clock: str = ""


def level_of(roles: Roles, options: ReadOptions) -> str:
    return options.unit or next((level for level, role in TIME_ROLES.items() if role in roles.columns), "agent")


def match_by_position(table: Table, roles: Roles, others: list[str], dataset: Dataset, unit: str | None) -> Match:
    unexplained = [name for role, name in roles.columns.items() if role != "row"] + others
    if INDEX in table.names and INDEX not in roles.named_scores and not counts_rows(table, INDEX):
        unexplained.insert(0, INDEX)
    if unexplained and "agent" not in roles.settled and "row" not in roles.columns:
        choices = [Choice(f"{name} is the agent id", "column", f"agent={name}") for name in unexplained[:MOST_CHOICES]]
        if INDEX in unexplained:
            choices.append(Choice(f"{INDEX} is the row in the labelled file, from 0", "column", f"row={INDEX}"))
        choices.append(Choice("None is a key: the rows are in the dataset's order", "column", "agent=none"))
        raise table.error(f"no column is named as the agent, beside {listing(unexplained)}. What is the key?", choices)
    if "row" in roles.columns:
        rows = np.arange(len(dataset.agent)) if (moved := dataset.rows_in_file_order()) is None else moved
        position = translate(*read_ids(table, roles.columns["row"]), np.arange(len(rows)))
        if position.min() < 0:  # even one: rows counted from 1 would all be off by one
            problem = f"which is not one of the {len(rows):,} rows of {dataset.name}"
            raise table.bad_cell(roles.columns["row"], int(position.argmin()), problem, "The rows count from 0.")
        return Match(units_of(dataset, dataset.level), rows[position], "row of the labelled file")
    sizes = {dataset.level: dataset.file_length} | ({"agent": len(dataset.ids)} if dataset.has_agents else {})
    fits = [level for level, size in sizes.items() if size == table.rows and unit in (None, level)]
    if len(fits) > 1 and dataset.file_rows is not None:
        choices = [Choice(f"One for each {level}", "unit", level) for level in fits]
        raise table.error("its scores number both the dataset's rows and its agents. Which are they?", choices)
    if not fits:
        if table.zero_taken_as_header:
            fix = "Its first line, 0, was taken for pandas' header. Give each file a header in words, such as score."
        elif table.rows - 1 in sizes.values() and table.cell(table.names[0], 0) == "0":
            fix = "Its first line, 0, may be a header: change it to score."
        elif table.rows + 1 in sizes.values() and not dataset.has_agents:
            fix = "If the labels begin with pandas' header, 0, change that line to label."
        else:
            fix = SAVE_KEYS
        raise MismatchError(
            f"{table.name}: {table.rows:,} scores with no keys can only match by position, but {dataset.name} has "
            f"{' and '.join(f'{size:,} {level}s' for level, size in sizes.items())}. {fix}"
        )
    if table.first_may_be_header and dataset.first_may_be_header:  # then the counts agree either way
        raise table.error(
            f"its first line, {table.cell(table.names[0], 0)}, and that of {dataset.name} may be values or pandas' "
            "header. Begin the scores with the line score and the labels with label, in place of any such header."
        )
    if fits[0] == "agent":
        return Match(units_of(dataset, "agent"), None, "position: agents by ascending id")
    target = dataset.rows_in_file_order()
    return Match(units_of(dataset, fits[0]), target, "position: the labelled file's row order")


def match_by_key(table: Table, roles: Roles, dataset: Dataset, options: ReadOptions) -> Match:
    level, columns = level_of(roles, options), roles.columns
    if not dataset.has_agents:
        raise MismatchError(f"{table.name} is keyed by agent, but {dataset.name} names no agents. Add agent_id to it.")
    agent = translate(*read_ids(table, columns["agent"]), dataset.ids)
    if level == "agent":
        match = Match(units_of(dataset, level), agent, "agent")
        return _checked(table, [columns["agent"]], match, lambda: ("It is probably for another dataset.", []))
    time_column = columns.get(TIME_ROLES.get(level, "")) or columns.get("start")
    if level == "row" or not time_column:
        times = [] if level == "row" else unknown_times(table, roles)
        unknown = f" '{times[0]}' was not recognised as a time." if times else ""
        raise table.error(
            f"{option('unit', level)} needs keys that name the dataset's {level}s; "
            f"found: {listing(table.names)}.{unknown}",
            time_choices(times, level),
        )
    day_column = columns.get("date") if level != "day" else None
    readings = _on_the_clock(read_times(table, time_column, day_column=day_column), dataset, level, options.timezone)
    keys = [columns["agent"], time_column]
    if not dataset.has_stays or (dataset.labels_agents_only and level != "staypoint"):
        return _own_units(dataset, level, agent, readings[0][2], table, keys)

    def attempt(reading: tuple[int, str, Array], rows: slice = slice(None)) -> Match:
        units, target = _join(dataset, level, agent[rows], reading[2][rows])
        return Match(units, target, f"agent and {'time' if level == 'point' else TIME_ROLES[level]}", reading[1])

    step = table.rows // 2000  # a sample rules out the wrong readings of a long file
    likely = [r for r in readings if len(readings) == 1 or step < 2 or _missed(attempt(r, slice(0, None, step))) < 0.5]
    matches = {reading[:2]: attempt(reading) for reading in likely or readings[:1]}
    good = [key for key, match in matches.items() if _missed(match) <= MOST_UNMATCHED]
    if len({order for order, _ in good}) > 1:
        raise table.bad_cell(time_column, 0, "and day and month could be either way round", FIX)
    if len(good) > 1 or (level == "point" and good and len({clock for _, clock, _ in readings}) > 1):
        raise table.error(
            f"times such as '{table.cell(time_column, 0)}' could be on either clock. Which is it?",
            [Choice(f"Local time ({dataset.clock.name})", "timezone", "local"), Choice("UTC", "timezone", "UTC")],
        )
    best = min(matches, key=lambda key: _missed(matches[key]))
    time = next(reading[2] for reading in readings if reading[:2] == best)
    return _checked(table, keys, matches[best], lambda: _likely_cause(dataset, level, agent, time, options))


def _on_the_clock(
    readings: list[Times], dataset: Dataset, level: str, zone: str | None
) -> list[tuple[int, str, Array]]:
    """Each way to read the times: its order of day and month, its clock, and instants (for days, day numbers)."""
    local = dataset.clock
    given = None if zone is None else local if zone.lower() == "local" else named_clock(zone)
    result: list[tuple[int, str, Array]] = []
    for order, times in enumerate(readings):
        if level == "day":
            wall = times.clock.wall(times.values)
            is_instant = times.has_zone and (wall % DAY).any()
            result.append((order, local.name, (local.wall(times.values) if is_instant else wall) // DAY))
            continue
        if not times.has_zone:
            clocks = [given] if given else [local, named_clock("UTC")]
            ways = [(f"{clock.name} (the file has no zone)", clock.instants(times.values)) for clock in clocks]
        elif not local.has_zone:  # it is the dataset that lost its zone
            clocks = [times.clock if given is local else given] if given else [times.clock, named_clock("UTC")]
            ways = [(f"{clock.name} (the dataset has no zone)", clock.wall(times.values)) for clock in clocks]
        else:
            ways = [("the file's own zone", times.values)]
        distinct = ways[:1] if len(ways) == 1 or np.array_equal(ways[0][1], ways[1][1]) else ways
        result += [(order, *way) for way in distinct]
    return result


def _join(dataset: Dataset, level: str, agent: Array, time: Array) -> tuple[Units, Array | None]:
    if level == "point":
        stay, moving = place_fixes(dataset, agent, time)
        rows, target = _distinct_keys(agent, time, stay >= 0)
        stay, moving = stay[rows], moving[rows]
        anomalous = dataset.anomalous[stay] | dataset.anomalous[stay + moving]
        return Points(dataset, level, agent[rows], anomalous, time[rows], stay, moving), target
    units = units_of(dataset, level)
    unit_time = units.day if isinstance(units, Days) else units.time()
    if unit_time is None or not len(units):
        return units, np.full(len(agent), -1)
    file_rows = dataset.file_rows if level == "staypoint" else None

    def in_step(block: slice) -> bool:
        rows = block if file_rows is None else file_rows[block]
        return np.array_equal(agent[rows], units.agent[block]) and np.array_equal(time[rows], unit_time[block])

    as_many = len(agent) == len(units) and dataset.merged is None
    if as_many and in_step(slice(1000)) and all(in_parallel(in_step, blocks(len(agent)))):
        return units, None if file_rows is None else dataset.rows_in_file_order()
    known, keys = pack((units.agent, unit_time), (agent, time))
    order = None
    if not is_sorted(known) or (file_rows is not None and (known[1:] == known[:-1]).any()):
        order = np.lexsort([known] if file_rows is None else [file_rows, known])
        known = known[order]
    target = _nth_to_nth(known, locate(known, keys))
    return units, target if order is None else take(np.append(order, -1), target)


def _nth_to_nth(known: Array, target: Array) -> Array:
    """Where the dataset repeats a key, the nth score row with that key goes to its nth row."""
    repeated = np.append(known[1:] == known[:-1], False)
    if repeated.any():
        rows = np.flatnonzero(repeated[target])
        rows = rows[np.argsort(target[rows], kind="stable")]
        first = target[rows]
        nth = np.arange(len(rows)) - np.searchsorted(first, first)
        target[rows] = first + nth % (np.searchsorted(known, known[first], "right") - first)
    return target


def _distinct_keys(agent: Array, time: Array, usable: Array) -> tuple[Array, Array]:
    """One row for each distinct key of the usable rows, in order; and every row's position among those, or -1."""
    (key,) = pack((agent, time))
    rows = np.flatnonzero(usable).astype(np.int32)
    key = key[rows]
    if not is_sorted(key):
        order = np.argsort(key)
        rows, key = take(rows, order), take(key, order)
    starts = run_starts(key)
    target = np.full(len(agent), -1, np.int32)
    target[rows] = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff(starts, append=len(rows)))
    return rows[starts], target


def _own_units(dataset: Dataset, level: str, agent: Array, time: Array, table: Table, keys: list[str]) -> Match:
    """The labels name agents only, so the file's finer units have none and can only be pooled."""
    rows, target = _distinct_keys(agent, time, agent >= 0)
    match = Match(Units(dataset, level, agent[rows], np.zeros(len(rows), bool)), target, "agent")
    return _checked(table, keys, match, lambda: ("It is probably for another dataset.", []))


def _missed(match: Match) -> float:
    return 0.0 if match.target is None else np.count_nonzero(match.target < 0) / len(match.target)


def _checked(table: Table, keys: list[str], match: Match, explain: Callable[[], tuple[str, list[str]]]) -> Match:
    if match.target is None or _missed(match) <= MOST_UNMATCHED:
        return match
    row = int(np.argmax(match.target < 0))
    cause, units = explain()
    example = ", ".join(table.cell(key, row) for key in keys)
    raise MismatchError(
        f"{table.name}: {np.count_nonzero(match.target < 0):,} of {table.rows:,} rows match no {match.units.level} "
        f"of {match.units.dataset.name}, such as {table.where(row)}: {example}. {cause}",
        [Choice(f"Each row is a {'GPS point' if unit == 'point' else unit}", "unit", unit) for unit in units],
    )


def _likely_cause(
    dataset: Dataset, level: str, agent: Array, time: Array, options: ReadOptions
) -> tuple[str, list[str]]:
    """The cause in words, and the units that the rows might be instead."""
    if (agent < 0).mean() > MOST_UNMATCHED:
        return "Their agents are not in the dataset, so the file is probably for another one.", []
    instants = time * DAY if level == "day" else time
    if ((instants < dataset.start.min() - DAY) | (instants > dataset.end.max() + DAY)).mean() > MOST_UNMATCHED:
        return "Their times lie outside the test weeks. Keep only the test weeks' rows.", []
    clock = "on another clock " + (f"than {options.timezone}" if options.timezone else f"({option('timezone')})")
    if level not in ("staypoint", "trip"):
        return f"It is probably for another dataset, or {clock}.", []
    sample = slice(0, None, max(1, len(agent) // 2000))
    other = "trip" if level == "staypoint" else "staypoint"
    target = _join(dataset, other, agent[sample], time[sample])[1]
    if target is None or (target >= 0).mean() > 0.9:
        return f"Their times are those of the dataset's {other}s.", [other]
    lost_seconds = not (time % MINUTE).any() and (dataset.start % MINUTE).any()
    if lost_seconds and len(agent) <= len(dataset.agent):
        return "The times have lost their seconds, as in a spreadsheet. Export them again in full.", ["point"]
    return (
        f"Their times are not the dataset's: they may be GPS points, {clock}, "
        "or from another dataset, such as stay_points_test_truth."
    ), ["point"]
