"""How a user tells the reader what it cannot know: the same options in the dashboard, command line and Python."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from numosim_eval.errors import option, require_one_of
from numosim_eval.model.units import LEVELS


@dataclass(frozen=True)
class ReadOptions:
    column: tuple[str, ...] = ()  # "ROLE=NAME", "ROLE=none", or the NAME of a score column
    lower_is_anomalous: bool = False
    unit: str | None = None
    unscored: str | None = None
    timezone: str | None = None
    positive: str | None = None
    normal: str | None = None
    crs: str | None = None

    def __post_init__(self) -> None:
        require_one_of(option("unit"), self.unit, LEVELS)
        require_one_of(option("unscored"), self.unscored, ("last", "drop"))

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """From Python's keywords, or from what `given` stored."""
        column = given.get("column") or ()
        if isinstance(column, Mapping):
            column = [f"{role}={name}" for role, name in column.items()]
        texts: dict[str, Any] = {name: str(value) for name, value in given.items() if value is not None}
        columns = (column,) if isinstance(column, str) else tuple(map(str, column))
        own: dict[str, Any] = {"column": columns, "lower_is_anomalous": bool(given.get("lower_is_anomalous"))}
        return cls(**(texts | own))

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "ReadOptions":
        """From those of a call's arguments that are reading options."""
        return cls.of({each.name: arguments[each.name] for each in fields(cls)})

    def answered(self, answer: Mapping[str, Any]) -> "ReadOptions":
        return replace(self, **{**answer, "column": (*self.column, *answer.get("column", ()))})

    def given(self) -> dict[str, Any]:
        """Those that are set, by name."""
        return {name: value for name, value in asdict(self).items() if value}

    def in_words(self) -> tuple[str, ...]:
        """For the receipt."""
        words = {
            "lower_is_anomalous": "low scores are anomalous",
            "unit": f"a row is one {self.unit}",
            "unscored": f"unscored units {'rank last' if self.unscored == 'last' else 'are left out'}",
            "timezone": f"the time zone given is {self.timezone}",
            "positive": f"{self.positive} marks an anomaly",
            "normal": f"{self.normal} is normal",
            "crs": f"coordinates are in {self.crs}",
        }
        return (*(f"column {each}" for each in self.column), *(words[name] for name in words if getattr(self, name)))
