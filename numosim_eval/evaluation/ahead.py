"""Counting before anyone asks, so that a saved detector opens at once."""

from collections.abc import Callable

from numosim_eval.evaluation.alerts import cut_off
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.detector import Detector, Scores


def count_ahead(scores: Scores, progress: Callable[[str], None]) -> None:
    """What the first screen shows, at every level."""
    for level in scores.levels:
        progress(f"{scores.receipt.file}: ranking each {level}")
        view = View(Detector(0, "", scores), Settings(level))
        cut_off(view.ranking, view.whole, view.budget)
        view.ranking.of_anomalous_agents(view.whole)
    scores.let_go()


def count_subsets(view: View) -> None:
    """What every stop of the prevalence slider is summed from. Only the focused detector's scores stay at hand."""
    for share in [share for share in view.population.stops if share != view.population.share][:1]:
        _ = view.at(prevalence=share).table
    if view.beside:
        view.scores.let_go()
