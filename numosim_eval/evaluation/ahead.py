"""Counting before anyone asks, so that a saved detector opens at once."""

from collections.abc import Callable

from numosim_eval.arrays import in_parallel
from numosim_eval.evaluation.alerts import cut_off
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.detector import Detector, Scores
from numosim_eval.model.units import LEVELS


def count_ahead(scores: Scores, progress: Callable[[str], None]) -> None:
    """What the first screen shows, at every level."""

    def count_level(level: str) -> None:
        if not scores.why_not(level):
            view = View(Detector(0, "", scores), Settings(level))
            cut_off(view.ranking, view.whole, view.budget)
            view.ranking.of_anomalous_agents(view.whole)

    progress(f"Ranking {scores.receipt.file}")
    in_parallel(count_level, LEVELS)  # one is counted while another waits for the disk
    scores.let_go()


def count_subsets(view: View) -> None:
    """What every stop of the prevalence slider is summed from. Only the focused detector's scores stay at hand."""
    for share in [share for share in view.population.stops if share != view.population.share][:1]:
        _ = view.at(prevalence=share).table, view.ranking.reweighted(view.whole, share)
    if view.beside:
        view.scores.let_go()
