"""Who is evaluated: the dataset's agents within a test set, and their nested subsets at other prevalences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numosim_eval.arrays import Array, fill, scramble, take
from numosim_eval.evaluation.bundles import Bundles
from numosim_eval.evaluation.test_sets import Kept
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import Units, units_of
from numosim_eval.release import BENCHMARK_SHARE

STEPS = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)  # ten to a decade, evenly spaced on a log scale
_SHARES = [round(step * 10.0**power, 8) for power in range(-4, 0) for step in STEPS if step * 10.0**power <= 0.5]
LEFT_OUT = 255  # the band of agents and units that no subset holds


class Population:
    def __init__(self, dataset: Dataset, kept: Kept | None) -> None:
        self.dataset = dataset
        agents = units_of(dataset, dataset.levels[-1])
        agents = kept.narrow(agents) if kept else agents
        normal = ~agents.anomalous if agents.kept is None else agents.kept & ~agents.anomalous
        self.classes = (normal, agents.anomalous)  # two masks over the agents
        self.normal, self.anomalous = (int(np.count_nonzero(members)) for members in self.classes)

    @property
    def share(self) -> float:
        return self.anomalous / max(self.anomalous + self.normal, 1)

    @cached_property
    def stops(self) -> list[float]:
        """The prevalence slider's values: a log scale through the data's own share and the benchmark's."""
        if not self.normal or not self.anomalous:
            return []
        marks = [self.share] if abs(self.share / BENCHMARK_SHARE - 1) < 0.002 else [self.share, BENCHMARK_SHARE]
        shares = [share for share in _SHARES if all(abs(np.log(share / mark)) > 0.1 for mark in marks)]
        reachable = (1 / (self.normal + 1), self.anomalous / (self.anomalous + 1))
        return sorted(share for share in shares + marks if reachable[0] <= share <= reachable[1])

    def sizes(self, share: float) -> tuple[int, int]:
        """The normal and anomalous agents of the largest subset with this share."""
        odds = share / (1 - share)
        if share >= self.share:
            return max(1, min(self.normal, round(self.anomalous / odds))), self.anomalous
        return self.normal, max(1, round(self.normal * odds))

    @memo(keep=2)
    def draw(self, seed: int) -> "Draw":
        return Draw(self, seed)


class Draw:
    """A random order of the agents: a subset is the first so many of each kind.

    Agents that join between two stops of the slider form a band, and counts add over bands. If the stops take 10, 40
    and 100 normal agents, their bands hold 10, 30 and 60, and the second stop's counts are those of the first two.
    """

    def __init__(self, population: Population, seed: int) -> None:
        self.population, self.seed = population, seed
        self.lot = scramble(population.dataset.agent_hashes(), seed)  # lowest first
        self.lots = [np.sort(self.lot[members]) for members in population.classes]
        self.stop_sizes = [np.unique(sizes) for sizes in zip(*map(population.sizes, population.stops), strict=True)]
        self.bands = sum(map(len, self.stop_sizes))

    @cached_property
    def _band_of_agent(self) -> Array:
        band = np.full(len(self.lot), LEFT_OUT, np.uint8)
        firsts = (0, len(self.stop_sizes[0]))
        classes = zip(self.population.classes, self.lots, self.stop_sizes, firsts, strict=True)
        for members, lots, sizes, first in classes:
            band[members] = first + np.searchsorted(lots[sizes - 1], self.lot[members])
        return band

    @cached_property
    def bundles(self) -> Bundles:
        """One for each band."""
        order = np.argsort(self._band_of_agent, kind="stable")
        bounds = np.searchsorted(self._band_of_agent[order], np.arange(self.bands + 1, dtype=np.uint8))
        return Bundles(order[: bounds[-1]], bounds)

    @memo(keep=4)
    def band(self, units: Units) -> Array:
        band = take(self._band_of_agent, units.agent)
        if units.kept is not None:
            band[~units.kept] = LEFT_OUT
        return band


@dataclass(frozen=True)
class Sample:
    """The units evaluated at one level: the whole population's, or with a draw those of its first agents."""

    population: Population
    units: Units
    draw: Draw | None = None
    sizes: tuple[int, int] = (0, 0)

    @cached_property
    def agents(self) -> Array:
        classes = self.population.classes
        if self.draw is None:
            return classes[0] | classes[1]
        last = [lots[size - 1] for lots, size in zip(self.draw.lots, self.sizes, strict=True)]
        return (classes[0] & (self.draw.lot <= last[0])) | (classes[1] & (self.draw.lot <= last[1]))

    @property
    def name(self) -> str:
        """Among the samples of its population and level."""
        return f"seed {self.draw.seed} sizes {self.sizes[0]} {self.sizes[1]}" if self.draw else "whole"

    @property
    def is_everything(self) -> bool:
        return self.draw is None and self.units.kept is None

    def holds(self, units: Array | slice) -> Array:
        agent = self.units.agent[units]
        held = np.ones(len(agent), bool) if self.draw is None else self.agents.take(agent)
        return held if self.units.kept is None else held & self.units.kept[units]

    def mask(self) -> Array:
        return fill(len(self.units), bool, self.holds)

    def select(self, values: Array) -> Array:
        return values if self.is_everything else values[self.mask()]

    @property
    def bands(self) -> Array | None:
        """Which bands make up this sample; None unless it is a subset at one of the slider's stops."""
        pairs = list(zip(self.draw.stop_sizes, self.sizes, strict=True)) if self.draw else []
        if not pairs or any(size not in stop_sizes for stop_sizes, size in pairs):
            return None
        return np.concatenate([stop_sizes <= size for stop_sizes, size in pairs])


def population_of(dataset: Dataset, kept: Kept | None) -> Population:
    return _within(kept) if kept else _everyone(dataset)


@memo()
def _everyone(dataset: Dataset) -> Population:
    return Population(dataset, None)


@memo()
def _within(kept: Kept) -> Population:
    return Population(kept.units.dataset, kept)
