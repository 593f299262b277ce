"""One detector's scores at one level, counted for any sample of its units."""

from dataclasses import asdict

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.bundles import Bundles
from numosim_eval.evaluation.population import Draw, Population, Sample
from numosim_eval.evaluation.ranks import RankTable, count, thresholds_of
from numosim_eval.evaluation.test_sets import Kept
from numosim_eval.memo import memo
from numosim_eval.model.detector import Scores

MOST_CELLS = 10_000_000  # in a table of groups by thresholds; past it, each group is counted on its own


class Ranking:
    """Its tables are cached, so a saved detector shows its numbers without touching its scores."""

    def __init__(self, source: Scores, kept: Kept | None, level: str, pool: str) -> None:
        self.source, self.kept, self.pool = source, kept, pool
        self.units = kept.narrow(source.units_at(level)) if kept else source.units_at(level)
        self.cache = source.cache.within(kept.key if kept else "everything").within(f"{level} {pool}")

    @property
    def scores(self) -> Array:
        source, level = self.source, self.units.level
        cuts_members = self.kept and self.kept.units.level != "agent" and level != source.units.level
        return self._pooled_from_kept() if cuts_members else source.at(level, self.pool)

    @memo()
    def _pooled_from_kept(self) -> Array:
        members = self.source.units
        values = np.where(self.kept.holds(members), self.source.values, np.nan) if self.kept else self.source.values
        return self.source.units_at(self.units.level).pool(members, values, self.pool)

    @property
    def anomalies(self) -> Array:
        return self.units.anomalies()

    @property
    @memo()
    def thresholds(self) -> Array:
        return self.cache.value("thresholds", lambda: thresholds_of(self.scores[self.anomalies]))

    def table(self, sample: Sample) -> RankTable:
        return self._subset_table(sample) if sample.draw else self._whole_table(sample)

    @memo(keep=1)
    def _whole_table(self, sample: Sample) -> RankTable:
        def counted() -> dict[str, Array]:
            return asdict(self.table_of(None if sample.is_everything else sample.mask()))

        return RankTable(**self.cache.get("whole", counted))

    @memo(keep=2)
    def _subset_table(self, sample: Sample) -> RankTable:
        bands = sample.bands
        if sample.draw is None or bands is None or len(bands) * len(self.thresholds) > MOST_CELLS:
            return self.table_of(sample.mask())
        return RankTable.from_columns(self._band_tables(sample.draw)[bands].sum(0))

    @memo(keep=2)
    def _band_tables(self, draw: Draw) -> Array:
        def counted() -> Array:
            return self.tables_of(draw.bundles).astype(np.int32)

        return self.cache.value("band tables", counted) if draw.seed == 0 else counted()

    def table_of(self, which: Array | None) -> RankTable:
        """Of the units that a mask or their positions pick; with None, of all."""
        scores = self.scores if which is None else self.scores[which]
        anomalous = self.scores[self.anomalies] if which is None else scores[self.units.anomalous[which]]
        return RankTable.from_counts(count(scores, self.thresholds)[0], count(anomalous, self.thresholds)[0])

    def tables_of(self, bundles: Bundles) -> Array:
        return bundles.tables(self.units, self.scores, (self.thresholds, self.thresholds))

    def counts_by(self, group: Array, groups: int) -> tuple[Array, Array]:
        """The counts of all units, and of the anomalous ones, in each group."""
        anomalous = count(self.scores[self.anomalies], self.thresholds, group[self.anomalies], groups)
        return count(self.scores, self.thresholds, group, groups), anomalous

    @memo()
    def unscored_outside(self) -> tuple[int, int]:
        """The normal and anomalous units that have no score and are not in the test set."""
        if (kept := self.units.kept) is None:
            return 0, 0

        def counted() -> list[int]:
            level = self.units.level
            outside = np.isnan(self.source.at(level, self.pool)) & ~kept
            return np.bincount(self.source.units_at(level).anomalous[outside], minlength=2).tolist()

        normal, anomalous = self.cache.value("unscored outside", counted)
        return normal, anomalous

    def reweighted(self, whole: Sample, share: float) -> RankTable:
        """The table with normal agents weighted so that anomalous agents are this share of all."""
        table, part = self.table(whole), self.of_anomalous_agents(whole)
        weight = normal_weight(whole, share)
        return RankTable(
            table.hits,
            part.above + weight * (table.above - part.above),
            part.through + weight * (table.through - part.through),
        )

    @memo(keep=1)
    def of_anomalous_agents(self, whole: Sample) -> RankTable:
        def counted() -> dict[str, Array]:
            units, _ = self.units.by_agent().expand(np.flatnonzero(whole.population.classes[1]))
            return asdict(self.table_of(units[whole.holds(units)]))

        return RankTable(**self.cache.get("anomalous agents", counted))


def evaluated_agents(sample: Sample) -> tuple[Array, Array]:
    """The normal and the anomalous agents that have a unit in the sample."""
    return _evaluated_agents(sample.population, sample)


@memo(keep=8)
def _evaluated_agents(population: Population, sample: Sample) -> tuple[Array, Array]:
    groups, kept = sample.units.by_agent(), sample.units.kept
    present = np.diff(groups.bounds) > 0 if kept is None else groups.any(kept)
    if sample.draw:
        present &= sample.agents
    normal, anomalous = (np.flatnonzero(present & members) for members in population.classes)
    return normal, anomalous


def normal_weight(sample: Sample, share: float) -> float:
    normal, anomalous = map(len, evaluated_agents(sample))
    return anomalous / normal * (1 - share) / share if normal and anomalous else 1.0


def ranking_of(scores: Scores, kept: Kept | None, level: str, pool: str) -> Ranking:
    return _ranking(scores, kept, level, pool if scores.pools_at(level) else "max")


@memo(keep=12)
def _ranking(scores: Scores, kept: Kept | None, level: str, pool: str) -> Ranking:
    return Ranking(scores, kept, level, pool)
