"""Who catches what."""

from numosim_eval.arrays import Array
from numosim_eval.evaluation.comparison import Model
from numosim_eval.explanation.filters import Filter, Outcome, OutcomeUnder, Scope, apply
from numosim_eval.explanation.outcomes import CAUGHT, MISSED


def overlap_filters(first: Model, second: Model) -> dict[str, list[Filter]]:
    """The anomalous units, by who catches them. Every detector lists every anomaly, so these hold under any focus."""
    one, other = (tuple(run.detector.id for run in model.runs) for model in (first, second))
    parts = {
        f"Caught only by {first.name}": (True, False),
        "Caught by both": (True, True),
        f"Caught only by {second.name}": (False, True),
        "Caught by neither": (False, False),
    }
    return {
        label: [Outcome((CAUGHT, MISSED)), OutcomeUnder(CAUGHT, by_one, one), OutcomeUnder(CAUGHT, by_other, other)]
        for label, (by_one, by_other) in parts.items()
    }


def overlap(first: Model, second: Model) -> dict[str, Array]:
    """The units that each of those filters lists."""
    scope = Scope(first.runs[0], [run.detector for run in (*first.runs, *second.runs)])
    return {label: apply(filters, scope).unit for label, filters in overlap_filters(first, second).items()}
