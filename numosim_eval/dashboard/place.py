"""Where a tab is within its project, as the text of a URL's query. Each page owns the names that it uses."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from numosim_eval.evaluation.view import Settings
from numosim_eval.project.store import Place

DEFAULTS = Settings("staypoint", subset_seed=0)
SETTINGS: dict[str, Callable[[str], Any]] = {
    "level": str,
    "pool": str,
    "prevalence": float,
    "subset_seed": int,
    "top": int,
    "threshold": float,
}


class Placed:
    place: Place

    def get(self, name: str) -> str:
        return next(iter(self.get_all(name)), "")

    def get_all(self, name: str) -> list[str]:
        return self.place.get(name, [])

    def get_id(self, name: str) -> int:
        return int(self.get(name)) if self.get(name).isdecimal() and len(self.get(name)) < 18 else 0

    def set(self, **values: Any) -> None:
        """Each is text, a number or a list of those; None or nothing takes the name out."""
        lists = {name: value if isinstance(value, list | tuple) else [value] for name, value in values.items()}
        texts = {name: [str(each) for each in value if each not in (None, "")] for name, value in lists.items()}
        self.place = {name: value for name, value in (self.place | texts).items() if value}

    @property
    def settings(self) -> Settings:
        settings = DEFAULTS
        for name, parse in SETTINGS.items():
            with suppress(ValueError):  # a URL may hold anything
                settings = replace(settings, **{name: parse(self.get(name))}) if self.get(name) else settings
        return settings

    def focus_on(self, id: int) -> None:
        if id != self.get_id("detector"):
            self.set(detector=id, threshold=None, pair=None, story=None)
