"""A dataset and a column of scores as the plain values that a cache holds, and back."""

from dataclasses import asdict, fields
from typing import Any

from numosim_eval.cache import Cache, Values
from numosim_eval.model.clock import Clock
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import OwnColumns, Receipt, Scores
from numosim_eval.model.units import Points, Units, units_of
from numosim_eval.reading.datasets import with_context
from numosim_eval.reading.layouts import Parts


def _plain_fields(record: Any, *without: str) -> Values:
    return {each.name: getattr(record, each.name) for each in fields(record) if each.name not in without}


def _prefixed(prefix: str, values: Values) -> Values:
    return {f"{prefix} {name}": value for name, value in values.items()}


def _under(prefix: str, values: Values) -> Values:
    return {name.removeprefix(f"{prefix} "): value for name, value in values.items() if name.startswith(f"{prefix} ")}


def dataset_values(dataset: Dataset) -> Values:
    own = _plain_fields(dataset, "clock", "context", "cache")
    return _prefixed("dataset", own) | _prefixed("clock", _plain_fields(dataset.clock))


def dataset_from(values: Values, parts: Parts, cache: Cache) -> Dataset:
    clock = Clock(**_under("clock", values))
    return with_context(Dataset(**_under("dataset", values), clock=clock, cache=cache), parts)


def scores_values(scores: Scores, project_dataset: Dataset | None) -> Values:
    units, dataset = scores.units, scores.dataset
    values = _prefixed("scores", _plain_fields(scores, "units", "receipt", "cache", "own"))
    values |= {"receipt": asdict(scores.receipt), "level": units.level}
    if units.level not in dataset.levels:  # the file's own: GPS fixes, or finer units under a list of agents
        values |= _prefixed("units", _plain_fields(units, "dataset"))
    return values if dataset is project_dataset else values | dataset_values(dataset)


def scores_from(values: Values, dataset: Dataset, cache: Cache, columns: OwnColumns) -> Scores:
    own = _under("units", values)
    units = (Points if "instant" in own else Units)(dataset, **own) if own else units_of(dataset, values["level"])
    receipt = values["receipt"] | {name: tuple(values["receipt"][name]) for name in ("notes", "answers", "own_columns")}
    return Scores(units, receipt=Receipt(**receipt), cache=cache, own=columns, **_under("scores", values))
