"""Every detector's place at one level, with none silently left out, and which two to compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from numosim_eval.errors import InputError
from numosim_eval.evaluation.comparison import Model, leaderboard, rival_of
from numosim_eval.evaluation.view import View
from numosim_eval.model.detector import Detector
from numosim_eval.model.units import LEVELS


@dataclass(frozen=True)
class Standings:
    ranked: list[Model]  # best first
    apart: list[Model]  # judged on their own units
    absent: dict[str, str]  # by name, why it has no numbers here

    @property
    def models(self) -> list[Model]:
        return [*self.ranked, *self.apart]

    @property
    def runs(self) -> list[View]:
        return [run for model in self.models for run in model.runs]


def levels_reached(view: View, detectors: Sequence[Detector]) -> list[str]:
    """By any detector with this view's labels."""
    alike = [each.scores for each in detectors if each.scores.dataset.same_as(view.dataset)]
    return [level for level in LEVELS if any(not scores.why_not(level) for scores in alike)]


def standings_of(view: View, detectors: Sequence[Detector], level: str | None = None) -> Standings:
    """Under the view's settings and budget. Its own detector need not reach the level."""
    level = level or view.level
    first = view if level == view.level else None if view.scores.why_not(level) else view.at(level=level)
    views, absent = [], {}
    for detector in detectors:
        if reason := detector.scores.why_not(level):
            absent[detector.name] = reason
        elif not detector.scores.dataset.same_as(view.dataset):
            absent[detector.name] = "it has other labels"
        elif first is None:
            views.append(first := View(detector, replace(view.settings, level=level, threshold=None), view.test_set))
        else:
            try:
                views.append(first if detector.id == first.detector.id else _beside(first, detector))
            except InputError:
                absent[detector.name] = "its units do not allow this prevalence"
    whole = sorted((each for each in views if not each.on_own_units), key=lambda each: each is not first)
    ranked = [each for each in views if each in whole and each.units.same_as(whole[0].units)]
    return Standings(leaderboard(ranked), [Model(each.name, [each]) for each in views if each not in ranked], absent)


def _beside(view: View, detector: Detector) -> View:
    """A detector on its own units has another number of anomalies, so the default budget must be spelled out."""
    settings = view.settings if view.settings.threshold is not None else replace(view.settings, top=view.k or None)
    return View(detector, settings, view.test_set, view)


def age(model: Model) -> int:
    """Ids rise with time."""
    return min(run.detector.id for run in model.runs)


def versions(models: Sequence[Model]) -> list[Model]:
    """The user's own, oldest first."""
    return sorted((model for model in models if not model.is_baseline), key=age)


def predecessor(model: Model, models: Sequence[Model]) -> Model | None:
    """The version before; a first version meets the best baseline."""
    earlier = [] if model.is_baseline else [each for each in versions(models) if age(each) < age(model)]
    return earlier[-1] if earlier else rival_of(model, models)


def typical_run(model: Model) -> View:
    """The one with the median AP, or the lower of the middle two: never the luckiest."""
    return model.runs[model.values("ap").argsort(kind="stable")[(len(model.runs) - 1) // 2]]
