"""A detector under one choice of settings: the single path to the numbers for pages, report and command line."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from numosim_eval.arrays import Array
from numosim_eval.errors import InputError, option, require_one_of
from numosim_eval.evaluation.alerts import count_beyond, cut_off
from numosim_eval.evaluation.population import Sample, population_of
from numosim_eval.evaluation.ranking import ranking_of
from numosim_eval.evaluation.ranks import RankTable
from numosim_eval.evaluation.test_sets import TestSet, judged_on
from numosim_eval.memo import memo
from numosim_eval.model.detector import Detector
from numosim_eval.model.groups import POOLS
from numosim_eval.model.units import LEVELS, Units, units_of


@dataclass(frozen=True)
class Settings:
    level: str = "agent"
    pool: str = "max"
    prevalence: float | None = None  # the share of anomalous agents; None for the data's own
    subset_seed: int | None = None  # None reweights instead of drawing a subset
    top: int | None = None  # None for the number of anomalous units
    threshold: float | None = None  # in place of `top`: a score, as the file has it

    def __post_init__(self) -> None:
        require_one_of(option("level"), self.level, LEVELS)
        require_one_of(option("pool"), self.pool, POOLS)
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(
                f"{option('prevalence')} is a share above 0 and below 1, such as 0.002, not {self.prevalence}."
            )
        if self.top is not None and (not isinstance(self.top, Integral) or self.top < 1):
            raise InputError(f"{option('top')} is a whole number of alerts, 1 or more, not {self.top}.")
        if self.threshold is not None and (not isinstance(self.threshold, Real) or math.isnan(self.threshold)):
            raise InputError(f"{option('threshold')} is a score, not {self.threshold}.")
        if self.top is not None and self.threshold is not None:
            raise InputError(f"Give {option('top')} or {option('threshold')}, not both: each sets the cut-off.")


class View:
    def __init__(
        self, detector: Detector, settings: Settings, test_set: TestSet | None = None, beside: "View | None" = None
    ) -> None:
        """`beside` is the view that this one is compared with, whose budget it takes."""
        self.detector, self.settings, self.test_set, self.beside = detector, settings, test_set, beside
        self.scores, self.dataset = detector.scores, detector.scores.dataset
        if reason := self.scores.why_not(settings.level):
            raise InputError(
                f"{detector.name} cannot be judged at the {settings.level} level: {reason}. "
                f"Its levels: {', '.join(self.scores.levels)}."
            )
        chosen = test_set.kept if test_set else None
        if test_set and chosen and not chosen.units.dataset.same_as(self.dataset):
            raise InputError(f"{detector.name} has other labels than the test set {test_set.name}.")
        self.kept = judged_on(self.scores, chosen)
        self.on_own_units = self.kept is not chosen  # so it is not ranked with others
        self.population = population = population_of(self.dataset, self.kept)
        self.ranking = ranking_of(self.scores, self.kept, settings.level, settings.pool)
        self.units = self.ranking.units
        self.whole = self.sample = Sample(population, self.units)
        self.reweighted_share: float | None = None
        if settings.prevalence is None:
            return
        if not population.stops:
            raise InputError(
                f"{option('prevalence')} needs both normal and anomalous agents; {detector.name} is judged on "
                f"{population.normal:,} normal and {population.anomalous:,} anomalous. Leave it out."
            )
        if settings.subset_seed is None:
            self.reweighted_share = settings.prevalence
        elif (sizes := population.sizes(settings.prevalence)) != (population.normal, population.anomalous):
            self.sample = Sample(population, self.units, population.draw(settings.subset_seed), sizes)

    @property
    def name(self) -> str:
        return self.detector.name

    @property
    def level(self) -> str:
        return self.settings.level

    @property
    @memo()
    def counts(self) -> RankTable:
        """Real units, never weighted."""
        return self.ranking.table(self.sample)

    @property
    @memo()
    def table(self) -> RankTable:
        """What AP, AUCROC and the curves are read from."""
        share = self.reweighted_share
        return self.counts if share is None else self.ranking.reweighted(self.sample, share)

    @property
    def rows(self) -> Units:
        """The dataset's own rows, as the test set keeps and labels them."""
        rows = units_of(self.dataset, self.dataset.level)
        return self.kept.narrow(rows) if self.kept else rows

    def scores_at(self, level: str) -> Array:
        return ranking_of(self.scores, self.kept, level, self.settings.pool).scores

    def as_in_file(self, scores: Any) -> Any:
        """Scores in their file's own direction, and back again."""
        return 0.0 - scores if self.scores.is_negated else scores

    @property
    def agents(self) -> tuple[int, int]:
        """Normal and anomalous."""
        return self.sample.sizes if self.sample.draw else (self.population.normal, self.population.anomalous)

    @property
    def prevalence(self) -> float:
        """The share of anomalous units, which is also the AP of a random ranking."""
        return float(self.table.positives / self.table.units) if self.table.units else 0.0

    @property
    def scored(self) -> int:
        return self.counts.scored

    @cached_property
    def k(self) -> int:
        """The budget that holds for every detector beside this one."""
        if self.settings.threshold is None:
            return int(min(self.settings.top or self.counts.positives, self.counts.units))
        if self.beside:
            return self.beside.k
        return count_beyond(self.ranking, self.sample, float(self.as_in_file(self.settings.threshold)))

    @cached_property
    def budget(self) -> int:
        """This detector's alerts: K, or all its scored units if those are fewer."""
        return min(self.k, self.scored)

    @cached_property
    def hits(self) -> float:
        return float(self.counts.hits_in_top(self.budget))

    @property
    def rates(self) -> tuple[float | None, ...]:
        """Precision, recall and F1 at the cut-off."""
        alerts, hits, positives = self.budget, self.hits, int(self.counts.positives)
        return tuple(hits / whole if whole else None for whole in (alerts, positives, (alerts + positives) / 2))

    @property
    def cut_off(self) -> float:
        """The last alert's score, in the file's own direction; NaN with no alerts."""
        return float(self.as_in_file(cut_off(self.ranking, self.sample, self.budget)))

    @cached_property
    def undefined_because(self) -> str:
        if not math.isnan(self.table.ap):
            return ""
        if not self.counts.units:
            return f"the test set holds no {self.level}"
        return f"every {self.level} is {'anomalous' if self.counts.positives else 'normal'}; both kinds are needed"

    @property
    def left_out(self) -> int:
        """The units that are not in the test set."""
        return len(self.units) - int(self.ranking.table(self.whole).units)

    @property
    def unscored(self) -> tuple[int, int]:
        """This detector's normal and anomalous units with no score, whether ranked last or left out."""
        normal, anomalous = self.counts.unscored
        outside = self.ranking.unscored_outside()
        return normal + outside[0], anomalous + outside[1]

    def at(self, **changes: Any) -> "View":
        """Under other settings. A threshold is one level's score, so it stays behind when the level changes."""
        if changes.get("level", self.level) != self.level or changes.get("top"):
            changes = {"threshold": None, **changes}
        settings = replace(self.settings, **changes)
        if changes.keys() - {"top", "threshold"}:
            return View(self.detector, settings, self.test_set, self.beside)
        view = copy.copy(self)  # the same counts, cut elsewhere
        view.settings = settings
        for name in ("k", "budget", "hits"):
            vars(view).pop(name, None)
        return view

    def peers(self, detectors: Sequence[Detector]) -> list["View"]:
        """Those of the detectors that can be ranked beside this one: same units, same labels."""
        return [view for detector in detectors if (view := self._peer(detector))]

    def _peer(self, detector: Detector) -> "View | None":
        if detector.id == self.detector.id:
            return self
        scores, level = detector.scores, self.level
        if self.on_own_units or scores.why_not(level) or not scores.units_at(level).same_as(self.units):
            return None
        if judged_on(scores, self.kept) is not self.kept:
            return None
        return View(detector, self.settings, self.test_set, self.beside or self)
