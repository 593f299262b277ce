"""Who catches what."""

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.comparison import Model
from numosim_eval.explanation.outcomes import CAUGHT, outcomes_of


def caught_by(model: Model) -> Array:
    """The anomalous units that more than half of its runs catch."""
    lists = [outcomes.unit[outcomes.kind == CAUGHT] for outcomes in map(outcomes_of, model.runs)]
    units, runs = np.unique(np.concatenate(lists), return_counts=True)
    return units[2 * runs > len(model.runs)]


def overlap(first: Model, second: Model) -> dict[str, Array]:
    """The anomalous units, by who catches them."""
    one, other, outcomes = caught_by(first), caught_by(second), outcomes_of(first.runs[0])
    anomalies = outcomes.unit[first.runs[0].units.anomalous[outcomes.unit]]
    return {
        f"Caught only by {first.name}": np.setdiff1d(one, other),
        "Caught by both": np.intersect1d(one, other),
        f"Caught only by {second.name}": np.setdiff1d(other, one),
        "Caught by neither": np.setdiff1d(anomalies, np.union1d(one, other)),
    }
