"""One way to write each date, time and place."""

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.model.clock import DAY, HOUR, MINUTE
from numosim_eval.model.dataset import Dataset, Places


def date_text(day: int, *, year: bool = True) -> str:
    """From days since 1970: "Mon 29 Jan 2024"."""
    date = np.datetime64(int(day), "D").item()
    return f"{date:%a} {date.day} {date:%b} {date.year}" if year else f"{date:%a} {date.day} {date:%b}"


def time_text(wall: float) -> str:
    return f"{int(wall % DAY // HOUR):02}:{int(wall % HOUR // MINUTE):02}"


def moment_text(wall: int, *, year: bool = True) -> str:
    return f"{date_text(wall // DAY, year=year)}, {time_text(wall)}"


def duration_text(duration: float) -> str:
    hours, minutes = divmod(round(duration / MINUTE), 60)
    if not hours:
        return f"{minutes} min"
    return f"{hours} h {minutes:02} min" if minutes else f"{hours} h"


def place_names(places: Places, which: Array) -> list[str]:
    def fallback(place: int) -> str:
        return "unnamed place" if places.ids is None or place < 0 else f"place {places.ids[place]}"

    return [str(name) if name else fallback(place) for name, place in zip(places.name[which], which, strict=True)]


def agent_names(dataset: Dataset, agents: Array) -> list[str]:
    ids = dataset.ids[agents].tolist()
    return [f"Agent {id}" for id in ids] if dataset.has_agents else [f"Row {id + 1}" for id in ids]
