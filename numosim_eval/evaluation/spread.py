"""How far AP moves with the luck of the draw: its spread over random subsets at each prevalence."""

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.bundles import Bundles
from numosim_eval.evaluation.population import Sample
from numosim_eval.evaluation.ranking import MOST_CELLS, Ranking
from numosim_eval.evaluation.ranks import RankTable
from numosim_eval.evaluation.view import View
from numosim_eval.memo import memo

MIDDLE = 0.9
DRAWS = 40
BUNDLES = 128
MOST_COUNTED = 100_000  # units in a subset that is counted afresh; a larger one is put together from bundles


def ap_spread(view: View) -> Array:
    """Rows: some prevalences, and the low and high ends of the middle of AP at each. Empty if it would take long."""
    return _spread(view.ranking, view.whole)


@memo(keep=1)
def _spread(ranking: Ranking, whole: Sample) -> Array:
    population = whole.population
    if BUNDLES * len(ranking.thresholds) > MOST_CELLS:
        return np.empty((3, 0))

    def compute() -> Array:
        rng, stops = np.random.default_rng(0), population.stops
        own = stops.index(population.share)
        ap = float(ranking.table(whole).ap)
        points = [(population.share, ap, ap)]
        # Above the data's own share normal agents are left out, and below it anomalous ones.
        for kind, shares in enumerate((stops[:own:-3], stops[:own:3])):
            subsets = _Subsets(ranking, whole, np.flatnonzero(population.classes[kind]), rng)
            for share in shares:
                size, aps = subsets.aps(population.sizes(share)[kind])
                normal, anomalous = (population.normal, size) if kind else (size, population.anomalous)
                if len(aps := aps[~np.isnan(aps)]):
                    low, high = np.quantile(aps, [0.5 - MIDDLE / 2, 0.5 + MIDDLE / 2])
                    points.append((anomalous / (normal + anomalous), low, high))
        return np.array(sorted(points)).T

    return ranking.cache.value("spread", compute)


class _Subsets:
    """Random subsets of one kind of agent, each beside all the agents of the other kind."""

    def __init__(self, ranking: Ranking, whole: Sample, agents: Array, rng: np.random.Generator) -> None:
        self.ranking, self.agents, self.rng = ranking, agents, rng
        odd = ranking.of_anomalous_agents(whole).columns
        is_anomalous = whole.population.classes[1][agents[0]]
        self.others = ranking.table(whole).columns - odd if is_anomalous else odd

    def aps(self, size: int) -> tuple[float, Array]:
        """The agents in each subset, as near to `size` as bundles allow, and the subsets' APs."""
        units, fraction = self.ranking.units, size / len(self.agents)
        if size * len(units) / len(units.dataset.ids) <= MOST_COUNTED or len(self.agents) < 4 * BUNDLES:
            drawn = np.concatenate([self.rng.choice(self.agents, size, replace=False) for _ in range(DRAWS)])
            return size, self._aps_of(self.ranking.tables_of(Bundles.even(drawn, DRAWS)))
        chosen = max(1, round(fraction * BUNDLES))
        picks = self.rng.permuted(np.tile(np.arange(BUNDLES) < chosen, (DRAWS, 1)), axis=1)
        return len(self.agents) * chosen / BUNDLES, self._aps_of(np.tensordot(picks, self._bundles(), 1))

    def _aps_of(self, tables: Array) -> Array:
        return RankTable.from_columns(tables + self.others).ap

    @memo()
    def _bundles(self) -> Array:
        return self.ranking.tables_of(Bundles.even(self.rng.permutation(self.agents), BUNDLES)).astype(float)
