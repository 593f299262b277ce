"""Where a project's contents and files are kept. This one is in memory; `folder.py` has the one on disk."""

import hashlib
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from numosim_eval.arrays import in_parallel
from numosim_eval.cache import Backlog, Cache, key_of
from numosim_eval.errors import InputError
from numosim_eval.project.contents import Contents, File
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source

Place = dict[str, list[str]]  # where the user was in the dashboard, as a URL's query


@dataclass(frozen=True, eq=False)
class Upload:
    """A file that is nowhere on disk."""

    name: str
    data: bytes
    saved_as: str = ""

    def identity(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Store:
    """Files stay where they are. With a `base`, it starts as a copy of that store, which it never changes."""

    folder: Path | None = None

    def __init__(self, base: "Store | None" = None) -> None:
        self.base = base
        self._contents: Contents | None = None if base else Contents()  # None follows the base
        self._sources: dict[str, Source] = {}
        self.backlog = Backlog()
        self._place: Place = base.place() if base else {}
        self._lock = threading.RLock()
        self._scratch: Path | None = None

    def contents(self) -> Contents:
        return self._contents or (self.base.contents() if self.base else Contents())

    @contextmanager
    def changing(self) -> Iterator[Contents]:
        """The latest contents, to change. All of the change is kept, or none of it."""
        with self._lock:
            contents = self.contents().copy()
            yield contents
            self._contents = contents

    def place(self) -> Place:
        return self._place

    def save_place(self, place: Place) -> None:
        self._place = place

    def keep(self, source: Source | Upload | File) -> File:
        if isinstance(source, File):
            return source
        return self._keep_upload(source) if isinstance(source, Upload) else self._keep_source(source)

    def keep_all(self, sources: Sequence[Source | Upload | File]) -> list[File | InputError]:
        """Several at a time. One that is refused does not stop the others."""

        def attempt(source: Source | Upload | File) -> File | InputError:
            try:
                return self.keep(source)
            except InputError as error:
                return error

        return in_parallel(attempt, sources)

    def _keep_source(self, source: Source) -> File:
        source.require_unchanged()
        key = key_of(str(source.path.absolute()), source.stamp()) if source.frame is None else secrets.token_hex(16)
        self._sources[key] = source.detached()
        return File(source.name, key)

    def _keep_upload(self, upload: Upload) -> File:
        with self._lock:
            if self._scratch is None:
                self._scratch = Path(tempfile.mkdtemp(prefix="numosim-eval-"))
                self._finalizer = weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
            key = key_of(str(self._scratch), upload.identity())  # nobody else may come to rely on this copy
            if key not in self._sources:
                (self._scratch / key).write_bytes(upload.data)
                self._sources[key] = Source(upload.name, self._scratch / key, saved_as=upload.saved_as)
        return File(upload.name, key, saved_as=upload.saved_as)

    def source(self, file: File) -> Source:
        if self.base and file.key not in self._sources:
            return self.base.source(file)
        source = self._sources[file.key]
        return source if source.name == file.name else replace(source, name=file.name)

    def verify(self, file: File) -> None:
        """Before a file is read."""
        if self.base and file.key not in self._sources:
            self.base.verify(file)

    def same_content(self, one: File, other: File) -> bool:
        if one.key == other.key:
            return True
        first, second = self.source(one), self.source(other)
        if first.frame is None or second.frame is None:
            return False
        tables = [read_table(first), read_table(second)]
        return tables[0].names == tables[1].names and all(
            tables[0].column(name).equals(tables[1].column(name)) for name in tables[0].names
        )

    def cache(self) -> Cache:
        return Cache()

    def saved_in(self) -> Path | None:
        """The folder that holds just these contents, if any does."""
        return self.base.saved_in() if self.base and self._contents is None else self.folder

    def discard(self, files: list[File]) -> None:
        """Let go of those that nothing refers to."""
        with self._lock:
            for key in {file.key for file in files} - {file.key for file in self.contents().files}:
                source = self._sources.pop(key, None)
                if source and self._scratch and source.path.parent == self._scratch:
                    source.path.unlink(missing_ok=True)

    def trim_cache(self, keys: set[str]) -> None:
        """Keep only what is cached under these."""

    def close(self) -> None:
        if self._scratch:
            self._finalizer()
