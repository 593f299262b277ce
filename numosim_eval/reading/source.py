"""A file on disk or a DataFrame, under the name that its user knows it by."""

import copy
import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numosim_eval.errors import InputError
from numosim_eval.memo import memo


@dataclass(eq=False)
class Source:
    name: str
    path: Path = Path()  # a file, or a folder of Parquet parts
    frame: Any = None  # a DataFrame, Series or array, in place of a file
    saved_as: str = ""  # the ending that gives its format, where a project's copy is not in that of its name
    opened_as: tuple[int, ...] = field(default=(), init=False)

    @classmethod
    def of(cls, given: Any, name: str = "scores") -> "Source":
        if isinstance(given, Source):
            return given
        if isinstance(given, str | os.PathLike):
            return cls(Path(given).name, Path(os.path.expanduser(given)))  # noqa: PTH111 (never raises)
        return cls(name, frame=[] if given is None else given)

    @property
    def format_name(self) -> str:
        """The name whose ending says how to read it."""
        return self.name.lower() + self.saved_as

    def detached(self) -> "Source":
        """One that nothing done to the caller's frame can change."""
        return self if self.frame is None else Source(self.name, frame=copy.deepcopy(self.frame))

    def stamp(self) -> tuple[int, ...]:
        """Changes whenever the file is written to or replaced."""
        every = [path.stat() for path in (self.path, *self.path.rglob("*"))]
        return every[0].st_ino, sum(each.st_size for each in every), max(each.st_mtime_ns for each in every)

    def require_unchanged(self) -> None:
        """Parts of a file are read when first needed, and must all come from one version of it."""
        try:
            now = self.stamp() if self.frame is None else ()
        except (OSError, ValueError):
            raise InputError(f"{self.name}: there is no readable file at {self.path}. Check the path.") from None
        self.opened_as = self.opened_as or now
        if now != self.opened_as:
            raise InputError(f"{self.name} has changed since it was opened. Open it again.")

    def identity(self) -> str:
        """Equal for the same content; for a folder, for the same path."""
        return self.digest() if self.path.is_file() else str(self.path.absolute())

    @memo()
    def digest(self) -> str:
        """The SHA-256 of a file."""
        self.require_unchanged()
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
