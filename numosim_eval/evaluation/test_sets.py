"""Test sets: some units of one level, and what that leaves of every other level."""

from dataclasses import dataclass, replace

import numpy as np

from numosim_eval.arrays import Array, locate, pack
from numosim_eval.cache import key_of
from numosim_eval.memo import memo
from numosim_eval.model.detector import Scores
from numosim_eval.model.units import LEVELS, Points, Units, units_of


@dataclass(frozen=True, eq=False)
class Kept:
    """Finer units are kept if their owner is. Coarser ones are kept if a member is, and labelled by those alone."""

    units: Units
    mask: Array
    key: str | None = None  # under which results may be cached

    @memo(keep=8)
    def narrow(self, units: Units) -> Units:
        """The same units, with `kept` and `anomalous` as this test set has them."""
        labels = self._labels(units)
        kept = ~np.isnan(labels)
        return replace(units, anomalous=labels == 1, kept=None if kept.all() else kept)

    def _labels(self, units: Units) -> Array:
        """1 or 0 for each kept unit and NaN for the others, so that labels pool just as scores do."""
        own, dataset = self.units, self.units.dataset
        if isinstance(units, Points):
            return _only(self._fixes(units), units.anomalous)
        if units.level == own.level:
            return _only(self.mask, units.anomalous)
        if own.level == "agent":
            return _only(self.mask[units.agent], units.anomalous)
        if units.level == "agent" or isinstance(own, Points):
            return units.pool(own, _only(self.mask, own.anomalous), "max")
        stays = units_of(dataset, dataset.level)
        in_kept_unit = np.zeros(len(stays), bool)
        in_kept_unit[own.rows(np.flatnonzero(self.mask))[0]] = True
        labels = _only(in_kept_unit, stays.anomalous)
        return labels if units.level == stays.level else units.pool(stays, labels, "max")

    def _fixes(self, points: Points) -> Array:
        own = self.units
        if isinstance(own, Points):
            found = locate(*pack((own.agent, own.instant), (points.agent, points.instant)))
            return np.append(self.mask, False)[found]
        if own.level in ("day", "agent"):
            kept = np.zeros(len(points), bool)
            kept[points.groups_in(own).expand(np.flatnonzero(self.mask))[0]] = True
            return kept
        stays, trips = (self.holds(units_of(own.dataset, level)) for level in ("staypoint", "trip"))
        return np.where(points.moving, np.append(trips, False)[points.stay - points.agent], stays[points.stay])

    def holds(self, units: Units) -> Array:
        kept = self.narrow(units).kept
        return np.ones(len(units), bool) if kept is None else kept

    def shared_with(self, other: "Kept") -> "Kept":
        """The units in both; this very test set if the other leaves out nothing more."""
        finer, coarser = sorted([self, other], key=lambda kept: LEVELS.index(kept.units.level))
        mask = finer.mask & coarser.holds(finer.units)
        between_fixes = finer is other and isinstance(other.units, Points)  # staypoints with no fix are left out too
        if not between_fixes and np.array_equal(mask, self.holds(finer.units)):
            return self
        return Kept(finer.units, mask, self.key and other.key and key_of(self.key, other.key))


@dataclass(frozen=True)
class TestSet:
    __test__ = False  # not one for pytest to collect

    name: str
    kept: Kept | None  # None if it leaves nothing out


def _only(kept: Array, anomalous: Array) -> Array:
    return np.where(kept, anomalous, np.nan)


@memo()
def scored_by(scores: Scores) -> Kept | None:
    """The units that a detector scores; None if that is all of them."""
    if not scores.is_partial:
        return None
    units = scores.judged_units
    mask = ~np.isnan(scores.at(units.level))
    return Kept(units, mask, scores.cache.below[-1] if scores.cache.root else None)


@memo(keep=4)
def judged_on(scores: Scores, chosen: Kept | None) -> Kept | None:
    """A detector read as a test subset is never judged on units that it does not score."""
    own = scored_by(scores) if scores.drops_unscored else None
    if own is None or chosen is None or chosen is own:
        return chosen or own
    return chosen.shared_with(own)
