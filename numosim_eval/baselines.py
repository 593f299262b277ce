"""The four baselines. They are fitted on the training weeks alone and never see a label."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from numosim_eval import release
from numosim_eval.arrays import Array, locate, run_starts, scramble
from numosim_eval.errors import InputError, option, require_one_of
from numosim_eval.explanation.routine import Routine, routine_of, stays_of
from numosim_eval.model.clock import DAY, HOUR, MINUTE
from numosim_eval.model.dataset import Dataset, Stays
from numosim_eval.model.units import units_of
from numosim_eval.writing import key_table

FITTED_ON = 200_000  # training staypoints, evenly spread


def visit_rate(dataset: Dataset) -> Array:
    routine, test = _routine(dataset), stays_of(dataset)

    def days(stays: Stays) -> int:
        return int(dataset.clock.wall(stays.start.max()) // DAY - dataset.clock.wall(stays.start.min()) // DAY) + 1

    visits = routine.visits_to(test)
    expected = np.where(visits > 0, visits * days(test) / days(routine.training), 0.5)
    pair = routine.pair(test)
    pairs, test_visits = np.unique(pair, return_counts=True)
    return np.abs(test_visits[locate(pairs, pair)] - expected) / np.sqrt(expected)


def isolation_forest(dataset: Dataset) -> Array:
    from sklearn.ensemble import IsolationForest  # slow to import

    routine = _routine(dataset)
    known = _features(dataset, routine, routine.training, own=1)
    forest = IsolationForest(random_state=0).fit(known[:: max(1, len(known) // FITTED_ON)])
    # Features are whole steps, so millions of staypoints share some thousands of rows, each scored once.
    row = _features(dataset, routine, stays_of(dataset)).view(np.uint32).ravel()
    rows = np.sort(row)
    rows = rows[run_starts(rows)]
    return -forest.score_samples(rows.view(np.uint8).reshape(-1, 4))[locate(rows, row)]


def stay_count(dataset: Dataset) -> Array:
    return np.bincount(dataset.agent).astype(float)[dataset.agent]


def random(dataset: Dataset) -> Array:
    return scramble(units_of(dataset, "staypoint").key_hashes(np.arange(len(dataset.agent))), seed=1) / 2.0**64


def sample(dataset: Dataset) -> Array:
    """The demo's sample score file: the visit rate, weighted by the rarity of the hour and the distance from home."""
    _, distance, hour, _ = _features(dataset, _routine(dataset), stays_of(dataset)).T / 4
    return (1 + visit_rate(dataset)) * (hour + distance + random(dataset))


def _features(dataset: Dataset, routine: Routine, stays: Stays, own: int = 0) -> Array:
    """Newness of the place, distance from home, rarity of the hour and oddness of the duration, in quarter doublings.

    A training staypoint is compared with the rest of its agent's training weeks, so `own` takes it out of the counts.
    """
    training = routine.training

    def hour_of(each: Stays) -> Array:
        return each.agent.astype(np.int64) * 24 + dataset.clock.wall(each.start) // HOUR % 24

    def log_minutes(each: Stays) -> Array:
        return np.log2(1 + np.maximum(each.end - each.start, 0) / MINUTE)

    def steps(doublings: Array) -> Array:
        return np.clip(4 * np.nan_to_num(doublings), 0, 255).astype(np.uint8)

    totals = np.bincount(training.agent, minlength=len(dataset.ids))[stays.agent] + 1.0
    visits = routine.visits_to(stays) - own
    at_hour = np.bincount(hour_of(training), minlength=24 * len(dataset.ids))[hour_of(stays)] - own
    minutes = log_minutes(stays)
    sums = np.append(np.bincount(routine.pair_of(training), log_minutes(training)), 0)[routine.pair_of(stays)]
    usual = np.where(visits > 0, (sums - own * minutes) / np.maximum(visits, 1), np.median(log_minutes(training)))
    surprises = (
        np.log2(totals / (visits + 0.5)),
        np.log2(1 + routine.metres_from_home(stays) / 1000),
        np.log2(totals / (at_hour + 0.5)),
        np.abs(minutes - usual),
    )
    return np.stack([steps(surprise) for surprise in surprises], axis=1)


def _routine(dataset: Dataset) -> Routine:
    if routine := routine_of(dataset):
        return routine
    raise InputError(
        dataset.context.why_no_training()
        or f"{dataset.name} has no training stays. Give them with {option('train')}; NUMOSIM's are {release.TRAIN}."
    )


BASELINES: dict[str, Callable[[Dataset], Array]] = {
    "visit-rate": visit_rate,
    "isolation-forest": isolation_forest,
    "stay-count": stay_count,
    "random": random,
}


def score_table(dataset: Dataset, scores: Array) -> pa.Table:
    """A score file for the dataset's staypoints, in the labelled file's row order."""
    table = key_table(units_of(dataset, "staypoint")).append_column("score", pa.array(scores))
    return table if (rows := dataset.rows_in_file_order()) is None else table.take(rows)


def baseline_table(name: str, dataset: Dataset) -> pa.Table:
    require_one_of("The baseline", name, BASELINES)
    return score_table(dataset, BASELINES[name](dataset)).replace_schema_metadata({release.BASELINE_KEY: name})
