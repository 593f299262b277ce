"""Whether a file can be a part of a dataset, and of this one. Only what shows that it cannot refuses it."""

import re
from dataclasses import replace

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array, locate, pack, run_starts
from numosim_eval.errors import InputError
from numosim_eval.model.clock import HOUR
from numosim_eval.model.dataset import Dataset, Places, Stays
from numosim_eval.reading.activities import Activities
from numosim_eval.reading.context import RENAME, FileContext, open_part, read_people
from numosim_eval.reading.coordinates import NO_MAP, CoordinatesError, read_coordinates, swapped
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.names import TIME_KEYS, role_of, sounds_like_score, squeeze
from numosim_eval.reading.nearby import nearest, on_the_globe
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.places import Part
from numosim_eval.reading.roles import listing
from numosim_eval.reading.source import Source
from numosim_eval.reading.stays import read_spans
from numosim_eval.reading.table import INDEX
from numosim_eval.reading.values import by_value, read_ids, translate

SAMPLE = 2000  # agents or positions
FEWEST = 100  # stays or trips, for habits to count as evidence
ANOTHER_CITY = 25_000  # metres
FASTEST = 150  # km/h, in a straight line


def roles_that_fit(source: Source) -> list[str]:
    """The parts that a file could be, the likeliest first. Raises InputError if it is no table."""
    table = read_table(source)
    names = [name for name in table.names if name != INDEX]
    roles = {role_of(name) or squeeze(name) for name in names}
    has_coordinates = any(way <= roles for way in ({"latitude", "longitude"}, {"x", "y"}, {"geometry"}, {"center"}))
    fit = []
    if len(names) == 1:
        values = (by_value(value) for value in table.head[names[0]].to_pylist())
        return [] if any(re.fullmatch(r"-?\d*[.,]\d+(e.*)?", str(value)) for value in values) else ["labels"]
    if "label" in roles:
        fit += ["labels"]
    if any(map(sounds_like_score, names)):
        return fit
    if {"agent", "start"} <= roles:
        fit += ["training", "uninjected"] if has_coordinates or "place" in roles else []
        fit += [] if "label" in roles else ["stays"]
    elif not roles & set(TIME_KEYS):
        fit += ["places"] if has_coordinates else []
        fit += ["labels", "people"] if "agent" in roles and "label" not in roles else []
    return fit


def check_part(role: str, source: Source, dataset: Dataset | None, options: ReadOptions) -> None:
    """Refuse a part that is damaged, lacks its role's columns, or is of no use to this dataset."""
    known = ReadOptions.of(dataset.answers if dataset else {})
    crs = options.crs or known.crs
    part = open_part(role, source, known.column if dataset else options.column)
    position = _position(role, part, crs) if part.has_coordinates and role != "people" else None
    if dataset is None or not isinstance(dataset.context, FileContext):
        _read_whole(role, part)
        return
    # The dataset as it would be with this part, and with none that has no bearing on it.
    needed = ("labels", "stays") if role == "places" else ("labels", "stays", "places")
    parts = {each: given for each, given in dataset.context.parts.items() if each in needed}
    context = FileContext(replace(dataset, answers=replace(known, crs=crs).given()), parts | {role: source})
    own = context.part(context.own)
    if known.crs not in (None, NO_MAP, crs) and "x" in own.columns:
        raise part.table.error(f"the coordinates of {dataset.name} are in {known.crs}, and a dataset has one system.")
    if None not in (marks := (_simulation(part), _simulation(own))) and marks[0] != marks[1]:
        raise _foreign(part, dataset, "it comes from another run of the simulation")
    if role == "people":
        _read_whole(role, part)
        _require_its_agents(part, dataset)
        return
    if reason := context.why_unused(role):
        raise InputError(reason)
    mapped = own if own.has_coordinates or role == "places" or "places" not in parts else context.part("places")
    if position is not None and mapped.has_coordinates:
        _require_its_city(part, position, mapped, crs, dataset)
    places = context.places()
    assert places  # or the part would be unused
    if role == "places":
        _require_its_places(part, context, places)
    else:
        _require_its_stays(role, part, context, places)


def _position(role: str, part: Part, crs: str | None) -> Array | None:
    try:
        position = np.stack(read_coordinates(part.table, part.columns, crs))
    except CoordinatesError:
        if crs == NO_MAP and role != "places":  # stays are of use without a map
            return None
        raise
    if np.isnan(position).all() and role == "places":
        raise part.table.error("no row has usable coordinates. Give latitude and longitude in degrees.")
    return position


def _read_whole(role: str, part: Part) -> None:
    table, columns = part.table, part.columns
    if role in ("training", "uninjected") and not part.has_places:
        raise table.error(f"its stays need a place id (poi_id) or coordinates; found: {listing(table.names)}. {RENAME}")
    if role == "places" and {"agent", "start"} <= set(columns):
        raise table.error("it has agents and times, so it holds stays, not places.")
    for each in ("agent", "place"):
        if each in columns:
            ids = read_ids(table, columns[each], allow_empty=each == "place" or role == "places")[0]
            if (role, each) == ("people", "agent") and 2 * len(ids) <= table.rows:
                raise table.error("it has several rows an agent. A table of people has one.")
    if role == "people":
        if not read_people(part):
            raise table.error(f"it has no column of numbers to group agents by; found: {listing(table.names)}.")
        return
    if "start" in columns and role != "places":
        read_spans(table, columns)
    if "activity" in columns:
        Activities().read(table, columns["activity"])
    if "name" in table.names:
        table.column("name")


def _foreign(part: Part, dataset: Dataset, evidence: str) -> InputError:
    return part.table.error(f"it seems to be of another dataset than {dataset.name}: {evidence}.")


def _simulation(part: Part) -> bytes | None:
    """Our simulator's size and seed. The number of anomalies changes only the labels."""
    mark = part.table.metadata.get(release.SIMULATED_KEY)
    return mark and re.sub(rb"[\d,]+ anomalous", b"", mark)


def _require_its_agents(part: Part, dataset: Dataset) -> Array:
    """Either may have agents that the other lacks. Gives the positions of those in both."""
    ids = read_ids(part.table, part.columns["agent"])[0]
    shared = translate(ids, np.arange(len(ids)), dataset.ids)
    shared = np.sort(shared[shared >= 0]) if dataset.has_agents else shared[:0]
    if 2 * len(shared) < min(len(ids), len(dataset.ids)):
        raise _foreign(part, dataset, f"they share {len(shared):,} of its {len(ids):,} agents")
    return shared


def _require_its_city(part: Part, position: Array, mapped: Part, crs: str | None, dataset: Dataset) -> None:
    try:
        known = np.stack(read_coordinates(mapped.table, mapped.columns, crs))
    except CoordinatesError:
        return
    position, known = (each[:, ~np.isnan(each[0])] for each in (position, known))
    if not position.size or not known.size:
        return

    def apart(one: Array) -> float:
        first, second = (on_the_globe(*each[:, :: each.shape[1] // SAMPLE + 1]) for each in (one, known))
        return float(min(np.median(nearest(first, second)[0]), np.median(nearest(second, first)[0])))

    if (metres := apart(position)) > ANOTHER_CITY:
        if apart(position[::-1]) <= ANOTHER_CITY:
            raise swapped(part.table, f"only the other way round are they near those of {mapped.table.name}")
        raise _foreign(part, dataset, f"its places are {metres / 1000:,.0f} km or more away")


def _require_its_places(part: Part, context: FileContext, places: Places) -> None:
    dataset, located = context.dataset, context.located()
    assert located
    _read_whole("places", part)
    is_listed = np.zeros(len(places.name), bool)
    is_listed[located.of_row["places"]] = True
    if (share := is_listed[places.of_stay].mean()) < (0.05 if places.ids is None else 0.5):
        raise _foreign(part, dataset, f"it has the places of only {share:.0%} of the stays")
    if (share := _too_fast(dataset, places)) > 0.02:
        raise _foreign(part, dataset, f"the ids fit, but {share:.0%} of routes would need over {FASTEST} km/h")


def _too_fast(dataset: Dataset, places: Places) -> float:
    """Of the routes that were travelled twice, the share that were impossibly quick both times."""
    rows = slice(100 * SAMPLE)
    agent, place = dataset.agent[rows], places.of_stay[rows].astype(np.int64)
    points = on_the_globe(places.latitude[place], places.longitude[place])
    metres, time = np.linalg.norm(np.diff(points, axis=0), axis=1), dataset.start[rows][1:] - dataset.end[rows][:-1]
    trips = np.flatnonzero((agent[1:] == agent[:-1]) & (metres > 0) & (time > 0))
    route = (place[trips] << 32) + place[trips + 1]
    order = np.argsort(route, kind="stable")
    starts = run_starts(route[order])
    again = starts[np.diff(starts, append=len(order)) > 1]
    first, second = trips[order[again]], trips[order[again + 1]]
    hours = np.array([time[first], time[second]]) / HOUR
    # The gaps between stays are travel times only if a route takes about as long each time.
    if len(first) < FEWEST or not np.ptp(hours, axis=1).all() or np.corrcoef(np.log(hours))[0, 1] < 0.6:
        return 0.0
    return float((metres[first] / 1000 > FASTEST * hours.max(axis=0)).mean())


def _require_its_stays(role: str, part: Part, context: FileContext, places: Places) -> None:
    dataset = context.dataset
    shared = _require_its_agents(part, dataset)
    wanted = np.zeros(len(dataset.ids), bool)
    wanted[shared[:: len(shared) // SAMPLE + 1]] = True
    rows, stays = np.flatnonzero(wanted[dataset.agent]), context.stays(role, wanted)
    assert stays  # it has places, and agents among those wanted
    test = Stays(dataset.agent[rows], dataset.start[rows], dataset.end[rows], places.of_stay[rows])
    tested, given = pack((test.agent, test.start), (stays.agent, stays.start))
    same = (locate(tested, given) >= 0).mean()
    around = np.append(test.agent, np.int32(-1))[np.searchsorted(tested, given) - np.array([[1], [0]])]
    between = (around == stays.agent).all(axis=0).mean()  # two test stays of the same agent
    if role == "training" and (same > 0.2 or between > 0.8):
        raise part.table.error(f"it has stays of the test weeks of {dataset.name}. Training stays are of other weeks.")
    if role == "uninjected" and max(same, between) < 0.5:
        raise part.table.error(f"its stays are not of the test weeks of {dataset.name}, as uninjected stays are.")
    # Agents who return to their places within the test weeks were at those places in other weeks too.
    visits, known = ((each.agent.astype(np.int64) << 32) + each.place for each in (test, stays))
    visits = visits[test.place >= 0]
    if len(visits) >= FEWEST:
        returning, familiar = 1 - len(np.unique(visits)) / len(visits), np.isin(visits, known).mean()
        if returning > 0.5 and familiar < returning / 10:
            raise _foreign(part, dataset, f"its agents were at the places of only {familiar:.0%} of their test stays")
