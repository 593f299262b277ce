"""What a project holds, as plain data, and the records that it is stored as."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from numosim_eval.model.detector import HUES
from numosim_eval.model.keys import UnitKey
from numosim_eval.reading.options import ReadOptions

POPULATION = "population"  # a part that we write: the normal agents beside a list of anomalous ones
VERDICTS = ("truly odd", "harmless", "data problem")
Records = dict[tuple[str, str], Any]  # by kind and key; the values are JSON
Record = TypeVar("Record")


@dataclass(frozen=True)
class File:
    name: str = ""  # as it was given
    key: str = ""  # the SHA-256 of a saved copy
    size: int = 0
    saved_as: str = ""


@dataclass(frozen=True)
class Entry:
    """A detector; or, until it has a column, a file kept aside with its question."""

    id: int = 0
    name: str = ""
    title: str = ""  # the name that was asked for
    file: File = field(default_factory=File)
    options: ReadOptions = field(default_factory=ReadOptions)
    column: str = ""
    group: str = ""
    colour: int = 0
    added: str = ""  # ISO, in UTC
    accepted: bool = False  # the user has said that it belongs here
    is_baseline: bool = False
    hidden: bool = False
    removed: bool = False


@dataclass(frozen=True)
class Review:
    verdict: str = ""
    note: str = ""
    pin: int = 0  # its place among the pinned cases; 0 if it is not one


@dataclass
class Contents:
    """Only a store's `changing` block may change one."""

    name: str = ""
    is_demo: bool = False
    made: str = ""  # tells it from another project that once had its folder
    dataset_name: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)  # for the dataset's own files
    last_id: int = 0
    parts: dict[str, File] = field(default_factory=dict)
    entries: dict[int, Entry] = field(default_factory=dict)
    agent_lists: dict[int, File] = field(default_factory=dict)
    reviews: dict[UnitKey, Review] = field(default_factory=dict)

    def copy(self) -> "Contents":
        copies: dict[str, Any] = {name: dict(getattr(self, name)) for name in _COLLECTIONS}
        return replace(self, **copies)

    @property
    def detectors(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.column and not entry.removed]

    @property
    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if not entry.column and not entry.removed]

    @property
    def files(self) -> list[File]:
        return [*self.parts.values(), *self.agent_lists.values(), *(entry.file for entry in self.entries.values())]

    @property
    def list_names(self) -> dict[int, str]:
        """Two lists may have come under one file name, and a file of that name may have changed since."""
        return {id: f"list {id} ({file.name})" for id, file in self.agent_lists.items()}

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def update(self, id: int, **changes: Any) -> None:
        self.entries[id] = replace(self.entries[id], **changes)

    def free_name(self, wanted: str, id: int = 0) -> str:
        """A name in use gets the next version number, so the newer is plain and no old name changes its meaning."""
        names = {entry.name for entry in self.detectors if entry.id != id}
        if wanted not in names:
            return wanted
        versions = (re.fullmatch(rf"{re.escape(wanted)} \(version (\d+)\)", name) for name in names)
        return f"{wanted} (version {max((int(found[1]) for found in versions if found), default=1) + 1})"

    def free_colour(self, entry: Entry, *, keep: bool = False) -> int:
        """One of its own, in a hue that the fewest shown detectors have. With `keep`, its own if that will do."""
        others = [other for other in self.detectors if other.id != entry.id]
        taken = {other.colour for other in others}
        shown = Counter(other.colour % HUES for other in others if not other.hidden)
        hues = range(HUES)[::-1] if entry.is_baseline else range(HUES)
        colours = [dash * HUES + hue for dash in range(len(others) + 1) for hue in hues]
        free = (colour for colour in ([entry.colour] if keep else []) + colours if colour not in taken)
        return min(free, key=lambda colour: shown[colour % HUES])

    def records(self) -> Records:
        own = {name: value for name, value in vars(self).items() if name not in _COLLECTIONS}
        records: Records = {("project", ""): own | {"options": asdict(self.options)}}
        for kind in _COLLECTIONS:
            records |= {(kind, str(key)): asdict(value) for key, value in getattr(self, kind).items()}
        return records

    @classmethod
    def of(cls, records: Records) -> "Contents":
        """Raises ValueError, TypeError or KeyError on anything that `records` would not have written."""
        contents = _checked(cls, records["project", ""])
        for (kind, key), value in records.items():
            if kind != "project":
                parse, record = _COLLECTIONS[kind]
                getattr(contents, kind)[parse(key)] = _checked(record, value)
        contents.entries = dict(sorted(contents.entries.items()))
        if None in contents.reviews or any(id != entry.id for id, entry in contents.entries.items()):
            raise ValueError("a record is under the wrong key")
        if not all(re.fullmatch("[0-9a-f]{64}", file.key) for file in contents.files):
            raise ValueError("a file is named by something other than its SHA-256")
        return contents


_COLLECTIONS: dict[str, tuple[Any, type]] = {
    "parts": (str, File),
    "entries": (int, Entry),
    "agent_lists": (int, File),
    "reviews": (UnitKey.parse, Review),
}


def _checked(record: type[Record], stored: Any) -> Record:
    """Each value must have the type of its field's default."""
    values, defaults = dict(stored), vars(record())
    for name, value in values.items():
        if name == "options":
            values[name] = ReadOptions.of(dict(value))
        elif name == "file":
            values[name] = _checked(File, value)
        elif type(value) is not type(defaults[name]) or name in _COLLECTIONS:
            raise TypeError(f"'{name}' has the wrong type")
    return record(**values)
