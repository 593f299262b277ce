"""What the user has said about units. A project stores reviews by key; here they are found among a level's units."""

from collections.abc import Mapping
from typing import Protocol

from numosim_eval.model.keys import UnitKey, unit_with_key
from numosim_eval.model.units import Units


class Review(Protocol):
    @property
    def verdict(self) -> str: ...
    @property
    def note(self) -> str: ...
    @property
    def pin(self) -> int: ...


Reviews = Mapping[UnitKey, Review]


def reviews_among(units: Units, reviews: Reviews) -> dict[int, Review]:
    found = ((unit_with_key(units, key), review) for key, review in reviews.items() if key.level == units.level)
    return {unit: review for unit, review in found if unit is not None}
