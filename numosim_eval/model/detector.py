"""A column of scores matched to a dataset, the receipt that says how, and the detector that it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array, blocks
from numosim_eval.cache import Cache, unload
from numosim_eval.memo import forget, memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import LEVELS, Points, Units, units_of

HUES = 10  # in the palette of detectors; past these, lines differ by their dashes


def any_scored(scores: Array) -> bool:
    return any(not np.isnan(scores[block]).all() for block in blocks(len(scores)))


@dataclass(frozen=True)
class Receipt:
    file: str
    columns: dict[str, str]  # by role
    unit: str
    direction: str
    clock: str
    labels: str
    matched_by: str
    rows: int
    matched: int
    unmatched: int
    repeated: int
    unscored_normal: int
    unscored_anomalous: int
    notes: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # what the user told the reader
    own_columns: tuple[str, ...] = ()  # neither keys, labels nor scores

    def lines(self) -> dict[str, str]:
        """The receipt in words, by heading."""
        lines = {
            "Columns": ", ".join(f"{role}: {name}" for role, name in self.columns.items()),
            "Own columns": ", ".join(self.own_columns),
            "Unit": self.unit,
            "Direction": self.direction,
            "Clock": self.clock,
            "Labels": self.labels,
            "Matched by": self.matched_by,
            "Rows": f"{self.rows:,} read: {self.matched:,} matched, {self.unmatched:,} unmatched, "
            f"{self.repeated:,} repeated",
            "Unscored": f"{self.unscored_normal:,} normal, {self.unscored_anomalous:,} anomalous",
            "Answers": "; ".join(self.answers),
            "Notes": " ".join(self.notes),
        }
        return {heading: text for heading, text in lines.items() if text}


class OwnColumns:
    """The columns that a receipt lists as the file's own. A project subclasses it, to read each when first needed."""

    def read(self, names: Sequence[str]) -> dict[str, pa.Array]:
        """Each has a value, or null, for every one of the file's units."""
        return {}


@dataclass(frozen=True, eq=False)
class Scores:
    """Whatever is worked out from scores is kept on this, so it outlives a change of name."""

    units: Units  # the file's own
    values: Array  # one for each of them; higher is more anomalous, NaN is unscored
    receipt: Receipt
    drops_unscored: bool = False
    is_baseline: bool = False
    is_negated: bool = False  # low scores were the odd ones in the file
    unmatched_rows: Array = field(default_factory=lambda: np.empty(0, np.int64))
    cache: Cache = field(default_factory=Cache)
    own: OwnColumns = field(default_factory=OwnColumns)

    @property
    def dataset(self) -> Dataset:
        return self.units.dataset

    @property
    def judged_units(self) -> Units:
        """The finest that have both scores and labels: a list of agents labels nothing finer than an agent."""
        has_labels = self.dataset.has_stay_labels or self.units.level in self.dataset.levels
        return self.units if has_labels else units_of(self.dataset, "agent")

    @property
    def is_partial(self) -> bool:
        """Whether its units could be a test set."""
        return isinstance(self.units, Points) or self.receipt.unscored_normal + self.receipt.unscored_anomalous > 0

    def units_at(self, level: str) -> Units:
        return self.units if level == self.units.level else units_of(self.dataset, level)

    def at(self, level: str, pool: str = "max") -> Array:
        if level == self.units.level:
            return self.values
        return self._pooled(level, pool if self.pools_at(level) else "max")

    def pools_at(self, level: str) -> bool:
        """Whether the choice of pooling matters: a trip just takes the higher of its two staypoints."""
        return level != self.units.level and (level != "trip" or isinstance(self.units, Points))

    @memo(keep=5)
    def _pooled(self, level: str, pool: str) -> Array:
        return self.units_at(level).pool(self.units, self.values, pool)

    def let_go(self) -> None:
        """Of the memory that counting took. Twenty detectors then cost little more than one."""
        forget(Scores._pooled, self)
        unload(self.values)

    @memo()
    def why_not(self, level: str) -> str:
        """Why this detector cannot be judged at a level; empty if it can."""
        own = self.units.level
        if level not in self.dataset.levels and not (level == own and self.dataset.has_stay_labels):
            if level in ("point", "row") or self.dataset.has_stay_labels:
                return f"it has no score for each {level}"
            return f"its labels name no {level}s"
        if LEVELS.index(level) < LEVELS.index(own):
            return f"it scores each {own}, and scores move up, never down"
        if level == "row" and own != "row":
            return "it has no score for each row"
        if (own, level) == ("trip", "day"):
            return "trip scores pool to agents only"
        if not self.cache.value(f"reaches {level}", lambda: any_scored(self.at(level))):
            return f"it scores no {level}"
        return ""

    @property
    def levels(self) -> list[str]:
        return [level for level in LEVELS if not self.why_not(level)]


@dataclass(frozen=True, eq=False)
class Detector:
    id: int  # never changes, and is never used again in its project
    name: str
    scores: Scores
    group: str = ""  # shared by the runs of one model
    colour: int = 0  # a position in the palette
