"""A project on disk: its catalogue, a copy of each file under its SHA-256, and a cache.

A file is written whole before the record that names it is committed, so a crash leaves at most a file that
nothing names, and a later change sweeps that up.
"""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from numosim_eval import __version__
from numosim_eval.cache import Cache, key_of
from numosim_eval.errors import InputError
from numosim_eval.files import draft_in, publish
from numosim_eval.project.catalogue import FILE_NAME, Catalogue, damaged, unwritable
from numosim_eval.project.contents import Contents, File
from numosim_eval.project.store import Place, Store, Upload
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import damage_reported

CACHE_FORMAT = 2
SLOW_TO_COPY = 10**9  # bytes
ABANDONED_SECONDS = 3600  # an unnamed file younger than this may be another writer's work in hand


def is_project(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


class Copy(Source):
    """Named by its content, so it is the same file for as long as it is there."""

    def stamp(self) -> tuple[int, ...]:
        return (self.path.stat().st_size,)

    def digest(self) -> str:
        return self.path.name


class FolderStore(Store):
    folder: Path

    def __init__(self, folder: Path, *, create: bool) -> None:
        super().__init__()
        self.folder, self.files = folder, folder / "files"
        self.catalogue = Catalogue(folder)
        self._verified: set[str] = set()
        if any((folder / name).is_symlink() for name in (FILE_NAME, "files", "cache")):
            raise damaged(folder, "it holds a link that could lead outside it")
        if create and not is_project(folder):
            self._create()
        if not is_project(folder):
            raise InputError(f"There is no project at {folder}. Check the path.")
        if self.catalogue.is_blank():  # new, or its making was cut short
            if any(self.files.glob("*")) and self.catalogue.is_blank():
                raise damaged(folder, "its catalogue is empty")
            self.catalogue.start(Contents(name=folder.name, made=datetime.now(UTC).isoformat()))
        self.catalogue.check()
        # A cache that came with a copied project is never believed: the catalogue's inode is part of its name.
        self._cache_name = key_of(CACHE_FORMAT, __version__, self.catalogue.path.stat().st_ino)

    def _create(self) -> None:
        with self._writing():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if any(not path.name.startswith(".") for path in self.folder.iterdir()) and not is_project(self.folder):
                raise InputError(f"{self.folder} holds other files and no {FILE_NAME}. Name a new or empty folder.")
            with suppress(FileExistsError):
                self.catalogue.path.touch(0o600, exist_ok=False)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise unwritable(self.folder, error.strerror or error) from None

    def contents(self) -> Contents:
        return self.catalogue.contents()

    @contextmanager
    def changing(self) -> Iterator[Contents]:
        with self.catalogue.changing() as contents:
            before = set(contents.files)
            yield contents
            for file in set(contents.files) - before:
                self.source(file)  # another writer may have swept it up meanwhile

    def place(self) -> Place:
        return self.catalogue.place()

    def save_place(self, place: Place) -> None:
        self.catalogue.save_place(place)

    def _keep_source(self, source: Source) -> File:
        source.require_unchanged()
        if source.frame is not None or not source.path.is_file():
            return self._keep(source.name, lambda draft: _write_table(source, draft), ".parquet")
        size = source.path.stat().st_size
        if size > SLOW_TO_COPY and all(file.size != size for file in self.contents().files):
            read_table(source)  # a file past a limit is refused before it fills the disk
        with damage_reported(source.name):
            file = File(source.name, source.digest(), size, source.saved_as)
        if self._holds(file):
            return file

        def copy(draft: Path) -> None:
            shutil.copyfile(source.path, draft)
            source.require_unchanged()  # so its digest is the copy's

        return self._keep(source.name, copy, source.saved_as, file.key)

    def _keep_upload(self, upload: Upload) -> File:
        return self._keep(upload.name, lambda draft: draft.write_bytes(upload.data), upload.saved_as)

    def _keep(self, name: str, write: Callable[[Path], object], saved_as: str = "", digest: str = "") -> File:
        with self._writing():
            self.files.mkdir(0o700, exist_ok=True)
            with draft_in(self.files, 0o600) as draft:
                write(draft)
                file = File(name, digest or _digest(draft), draft.stat().st_size, saved_as)
                publish(draft, self.files / file.key)
        self._verified.add(file.key)
        return file

    def _holds(self, file: File) -> bool:
        with suppress(InputError):
            self.verify(file)
            return True
        return False

    def source(self, file: File) -> Source:
        path = self.files / file.key
        if path.is_symlink() or not path.is_file() or path.stat().st_size != file.size:
            raise self._lost(file)
        return Copy(file.name, path, saved_as=file.saved_as)

    def verify(self, file: File) -> None:
        path = self.source(file).path
        with damage_reported(file.name):
            if file.key not in self._verified and _digest(path) != file.key:
                raise self._lost(file)
        self._verified.add(file.key)

    def _lost(self, file: File) -> InputError:
        return InputError(f"The project's copy of {file.name} is missing or damaged. Add that file again to mend it.")

    def same_content(self, one: File, other: File) -> bool:
        return one.key == other.key

    def cache(self) -> Cache:
        return Cache(self.folder / "cache", (self._cache_name,), self.backlog)

    def discard(self, files: list[File]) -> None:
        with suppress(OSError, InputError), self.catalogue.changing() as contents:  # no other writer commits meanwhile
            named, unwanted = ({file.key for file in some} for some in (contents.files, files))
            for path in self.files.glob("*"):
                is_abandoned = time.time() - path.lstat().st_mtime > ABANDONED_SECONDS
                if path.name not in named and (path.name in unwanted or is_abandoned):
                    path.unlink()

    def trim_cache(self, keys: set[str]) -> None:
        root = self.folder / "cache"
        stale = [path for path in root.glob("*") if path.name != self._cache_name]
        for path in stale + [path for path in root.glob(f"{self._cache_name}/*") if path.name not in keys]:
            shutil.rmtree(path, ignore_errors=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_table(source: Source, path: Path) -> None:
    """Ids and times shrink as differences; scores do not shrink at all, and trying takes seconds."""
    table = read_table(source)
    data = pa.table([table.column(name) for name in table.names], table.names, metadata=table.metadata)
    whole = (
        field.name for field in data.schema if pa.types.is_integer(field.type) or pa.types.is_timestamp(field.type)
    )
    encodings = dict.fromkeys(whole, "DELTA_BINARY_PACKED")
    others = [field.name for field in data.schema if field.name not in encodings and field.type != pa.float64()]
    try:
        pq.write_table(
            data, path, compression="none", use_dictionary=others, column_encoding=encodings, write_statistics=False
        )
    except pa.ArrowNotImplementedError as error:
        raise table.error(f"a column cannot be saved ({error}). Leave it out, or make it numbers or text.") from None
