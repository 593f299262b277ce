"""The best-scored units, in order, and the score at which a budget cuts them off."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import BLOCK, Array, blocks, fill, in_parallel
from numosim_eval.evaluation.population import Sample
from numosim_eval.evaluation.ranking import Ranking
from numosim_eval.memo import memo

LEADERS = 10_000


def alerts_of(ranking: Ranking, sample: Sample, budget: int) -> Array:
    """A hash of each unit's key orders those that tie."""
    return _leaders(ranking, sample, _enough(ranking, sample, budget))[:budget]


def cut_off(ranking: Ranking, sample: Sample, budget: int) -> float:
    """The score of the last alert; NaN with none."""
    if not budget:
        return np.nan
    return float(_best_scores(ranking, sample, _enough(ranking, sample, budget))[budget - 1])


@dataclass(frozen=True)
class Tie:
    units: int  # that share the last alert's score
    places: int  # in the budget, for them all


@memo(keep=2)
def tie_at_cut_off(ranking: Ranking, sample: Sample, budget: int) -> Tie | None:
    """None unless some units with the last alert's score are left out."""
    last = cut_off(ranking, sample, budget)
    reaching = count_beyond(ranking, sample, last)
    if reaching <= budget:
        return None
    above = int(np.count_nonzero(ranking.scores[alerts_of(ranking, sample, budget)] > last))
    return Tie(reaching - above, budget - above)


def _enough(ranking: Ranking, sample: Sample, budget: int) -> int:
    """So that a drag of the budget only slices one list."""
    return min(max(LEADERS, 10 ** len(str(max(budget - 1, 0)))), ranking.table(sample).scored)


@memo(keep=2)
def _best_scores(ranking: Ranking, sample: Sample, length: int) -> Array:
    def best() -> Array:
        keys = -ranking.scores[_contenders(ranking, sample, length)]
        return -np.sort(np.partition(keys, length - 1)[:length])

    return best() if sample.draw else ranking.cache.value(f"best {length}", best)


@memo(keep=4)
def count_beyond(ranking: Ranking, sample: Sample, threshold: float) -> int:
    return int(np.count_nonzero(sample.holds(_reaching(ranking.scores, threshold))))


def _reaching(scores: Array, lowest: float) -> Array:
    parts = blocks(len(scores), 4 * BLOCK)
    return np.concatenate(in_parallel(lambda part: np.flatnonzero(scores[part] >= lowest) + part.start, parts))


def _contenders(ranking: Ranking, sample: Sample, length: int) -> Array:
    """Few units, among which are the sample's `length` best and all that tie with those."""
    table, scores = ranking.table(sample), ranking.scores
    floor = np.fmax(-ranking.thresholds[np.searchsorted(table.hits + table.through, length)], -np.inf)
    spaced = np.arange(0, len(scores), 100)  # where the anomalies give no tight floor, a 1% sample does
    guess = np.sort(-scores[spaced[sample.holds(spaced)]])[length // 50 + 10 :][:1]
    for lowest in (np.fmax.reduce(-guess, initial=floor), floor):
        units = _reaching(scores, lowest)
        units = units[sample.holds(units)]
        if len(units) >= length:
            break
    return units


@memo(keep=2)
def _leaders(ranking: Ranking, sample: Sample, length: int) -> Array:
    if not length:
        return np.empty(0, np.int64)
    units = _contenders(ranking, sample, length)
    keys = -ranking.scores[units]
    cut = np.partition(keys, length - 1)[length - 1]
    above, tied = units[keys < cut], units[keys == cut]
    hashes = fill(len(tied), np.uint64, lambda block: ranking.units.key_hashes(tied[block]))
    tied = tied[hashes <= np.partition(hashes, length - len(above) - 1)[length - len(above) - 1]]
    return in_rank_order(ranking, np.concatenate([above, tied]))[:length]


def in_rank_order(ranking: Ranking, units: Array) -> Array:
    return units[np.lexsort((ranking.units.key_hashes(units), -ranking.scores[units]))]
