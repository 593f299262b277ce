"""Counting before anyone asks, so that a saved detector opens at once."""

from collections.abc import Callable

from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.detector import Detector, Scores


def count_ahead(scores: Scores, progress: Callable[[str], None], *, subsets: bool = False) -> None:
    """Every level's numbers; with `subsets`, also at each stop of the prevalence slider."""
    for level in scores.levels:
        progress(f"{scores.receipt.file}: ranking each {level}")
        view = View(Detector(0, "", scores), Settings(level))
        _ = view.cut_off
        if stops := [share for share in view.population.stops if share != view.population.share]:
            _ = view.at(prevalence=stops[0]).table if scores.cache.root else None
            _ = view.at(prevalence=stops[0], subset_seed=0).counts if subsets else None
