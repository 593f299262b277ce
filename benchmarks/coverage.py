"""How often the 95% intervals hold the true value, and how often two equally good detectors get a winner.

An agent has 5 to 25 units. An anomalous one has a few anomalous units, whose scores share one strength, so that
anomalies cluster by agent; all of an agent's scores also share an offset. The truth comes from very large samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.measure import Row
from numosim_eval.arrays import Array
from numosim_eval.evaluation.comparison import Model, difference
from numosim_eval.evaluation.intervals import interval_of, resampled
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import Detector, Receipt, Scores
from numosim_eval.model.units import units_of

TRIALS = 1000
NO_RECEIPT = Receipt("", {}, "", "", "", "", "", 0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class World:
    name: str
    sizes: tuple[int, ...] = (20, 80)  # anomalous agents
    strength: float = 2.5  # how far anomalous scores lie above normal ones, on average
    agents_each: int = 50  # agents for each anomalous one
    level: str = "row"
    blind: float = 0  # the share of anomalous agents that look normal
    uneven: bool = False  # most anomalous agents have one or two anomalous units, and a few have many
    alerts_above: float | None = None  # lower scores are left out, and the others tie


WORLDS = (
    World("Fair detector", (20, 30, 80, 381)),
    World("Weak detector", strength=1),
    World("Near-perfect detector", strength=6),
    World("Strong, but blind to a tenth", (20, 40, 80), strength=6, blind=0.1),
    World("Strong, but blind to a twentieth", (20, 60, 120), strength=6, blind=0.05),
    World("Good, but blind to a third", (20, 40), strength=4, blind=1 / 3),
    World("Agent level", level="agent"),
    World("525 agents for each anomalous one", agents_each=525),
    World("Uneven agents", uneven=True),
    World("Alerts only", alerts_above=3),
)


def two_equal_detectors(world: World, anomalous_agents: int, seed: int) -> list[View]:
    rng, agents = np.random.default_rng([anomalous_agents, seed]), anomalous_agents * world.agents_each
    sizes = rng.integers(5, 26, agents)
    agent = np.repeat(np.arange(agents, dtype=np.int32), sizes)
    nth = np.arange(len(agent)) - (np.cumsum(sizes) - sizes)[agent]
    anomalies = rng.zipf(1.7, agents) if world.uneven else rng.integers(1, 6, agents)
    anomalous = (agent < anomalous_agents) & (nth < anomalies[agent])
    units = units_of(Dataset("simulated", "row", np.arange(agents), agent, anomalous), "row")
    shared = rng.normal(world.strength, 0.8, agents)

    def scores() -> Array:
        strength = shared + rng.normal(0, 0.5, agents)
        if world.blind:
            strength[rng.random(agents) < world.blind] = 0
        values = rng.normal(size=len(agent)) + rng.normal(0, 0.4, agents)[agent] + anomalous * strength[agent]
        return values if world.alerts_above is None else np.where(values > world.alerts_above, 1.0, np.nan)

    return [View(Detector(0, name, Scores(units, scores(), NO_RECEIPT)), Settings(world.level)) for name in "ab"]


def truth(world: World) -> Array:
    """AP, AUCROC, and the share of anomalies found with one alert for each: means over sets of a million agents."""
    sets = (two_equal_detectors(world, 1_000_000 // world.agents_each, seed) for seed in range(4))
    found = [(view.table.ap, view.table.aucroc, view.hits / view.k) for views in sets for view in views]
    return np.mean(found, axis=0)


def trial(views: list[View], true: Array) -> list[bool]:
    """Whether each of the first detector's intervals holds the truth, and whether the pair gets a winner."""
    for view in views:
        resampled(view)
    first, second = (Model(view.name, [view]) for view in views)
    low, high = np.transpose([interval_of(first.runs, metric) for metric in ("ap", "aucroc", "hits")])
    true = true * [1, 1, views[0].k]
    return [*((low <= true) & (true <= high)), bool(difference(first, second).sign)]


def row(world: World, anomalous_agents: int, true: Array) -> Row:
    trials = [trial(two_equal_detectors(world, anomalous_agents, seed), true) for seed in range(TRIALS)]
    ap, aucroc, hits, winners = np.mean(trials, axis=0)
    return Row(
        f"{world.name} (AP {true[0]:.3f}, AUCROC {true[1]:.4f}), {anomalous_agents} anomalous agents",
        f"AP {ap:.1%}, AUCROC {aucroc:.1%}, hits {hits:.1%}; winners {winners:.1%}",
        "AP and AUCROC 92%; winners 6.5% at most",
        min(ap, aucroc) >= 0.92 and winners <= 0.065,
    )


def rows() -> Iterator[Row]:
    for world in WORLDS:
        true = truth(world)
        yield from (row(world, size, true) for size in world.sizes)
