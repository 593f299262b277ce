"""Derived values kept on disk. Any of them may be missing, damaged or unwritable: it is then worked out again."""

import hashlib
import json
import mmap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from numosim_eval.errors import InputError
from numosim_eval.files import whole_file

MAPPED_BYTES = 1 << 22  # a larger array gets a file of its own, and is read only where it is touched
Values = dict[str, Any]  # arrays, and whatever JSON holds


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def unload(array: Any) -> None:
    """Give back the memory of an array that is mapped from a cache. It is read again where it is next touched."""
    while isinstance(array, np.ndarray):
        array = array.base
    if isinstance(array, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        array.madvise(mmap.MADV_DONTNEED)


class Backlog:
    """Work that only fills the cache. It is done at once, unless it has been put off while someone waits."""

    def __init__(self) -> None:
        self._jobs: list[Callable[[], None]] | None = None

    def put_off(self) -> None:
        self._jobs = []

    def do(self, job: Callable[[], None]) -> None:
        if (jobs := self._jobs) is None:
            job()
        else:
            jobs.append(job)

    def catch_up(self) -> None:
        jobs, self._jobs = self._jobs, None
        for job in jobs or ():
            with suppress(InputError):  # whoever needs its result is told
                job()


@dataclass(frozen=True)
class Cache:
    root: Path | None = None  # None keeps nothing
    below: tuple[str, ...] = ()
    backlog: Backlog = field(default_factory=Backlog, compare=False)

    @property
    def folder(self) -> Path | None:
        return self.root and self.root.joinpath(*self.below)

    def within(self, name: str | None) -> "Cache":
        """With no name, one that keeps nothing."""
        return replace(self, below=(*self.below, name)) if name else Cache()

    def get(self, name: str, compute: Callable[[], Values]) -> Values:
        if (values := self.load(name)) is None:
            values = compute()
            self.backlog.do(partial(self.save, name, values))
            return self.load(name) or values  # mapped, large arrays no longer hold memory
        return values

    def value(self, name: str, compute: Callable[[], Any]) -> Any:
        return self.get(name, lambda: {"value": compute()})["value"]

    def load(self, name: str) -> Values | None:
        if self.folder is None:
            return None
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            with (self.folder / f"{name}.npz").open("rb") as file:
                values = dict(np.load(file, allow_pickle=False))
            plain, texts, mapped = json.loads(values.pop("_json").tobytes())
            values |= {key: np.asarray(np.load(self.folder / f"{name}.{key}.npy", mmap_mode="r")) for key in mapped}
            return values | plain | {key: np.array(words, object) for key, words in texts.items()}
        return None

    def save(self, name: str, values: Values) -> None:
        if self.root is None or self.folder is None:
            return
        arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
        plain = {key: value for key, value in values.items() if key not in arrays}
        texts = {key: arrays.pop(key).tolist() for key in list(arrays) if arrays[key].dtype == object}
        mapped = {key: arrays.pop(key) for key in list(arrays) if arrays[key].nbytes > MAPPED_BYTES}
        arrays["_json"] = np.frombuffer(json.dumps([plain, texts, list(mapped)]).encode(), np.uint8)
        with suppress(OSError):
            for depth in range(len(self.below) + 1):  # nothing above the root, so a deleted project stays deleted
                self.root.joinpath(*self.below[:depth]).mkdir(0o700, exist_ok=True)
            for key, array in mapped.items():
                with whole_file(self.folder / f"{name}.{key}.npy", 0o600) as draft, draft.open("wb") as file:
                    np.save(file, array)
            with whole_file(self.folder / f"{name}.npz", 0o600) as draft, draft.open("wb") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
