"""A saved project's records, in SQLite: every change is one transaction, so several writers and a crash are safe."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from numosim_eval.errors import InputError
from numosim_eval.project.contents import Contents, Records
from numosim_eval.project.store import Place

FORMAT = 1
FILE_NAME = "project.sqlite"
SCHEMA = "CREATE TABLE records (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID"
_CANNOT_WRITE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_PERM")


def damaged(folder: Path, cause: object) -> InputError:
    return InputError(f"The project at {folder} is damaged ({cause}), and was left as it is. Restore it from a copy.")


def unwritable(folder: Path, cause: object) -> InputError:
    return InputError(
        f"The project at {folder} cannot be written: {cause}. What it held is unchanged. "
        "Free some space or check its permissions, then try again."
    )


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE_NAME
        self._latest: tuple[object, Contents] | None = None

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that threads and forked processes need no care."""
        if not self.path.is_file():
            raise InputError(f"The project at {self.folder} is no longer there. It was moved or deleted.")
        try:
            address = f"{self.path.as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, uri=True, timeout=120, isolation_level=None)) as database:
                database.execute("PRAGMA trusted_schema = OFF")
                database.execute(f"BEGIN {mode}")
                yield database
                database.execute("COMMIT")
        except sqlite3.Error as error:
            cannot_write = getattr(error, "sqlite_errorname", "").startswith(_CANNOT_WRITE)
            raise (unwritable if cannot_write else damaged)(self.folder, error) from None

    def is_blank(self) -> bool:
        with self._transaction("DEFERRED") as database:
            return not database.execute("SELECT 1 FROM sqlite_master").fetchone()

    def start(self, contents: Contents) -> None:
        with self._transaction("IMMEDIATE") as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():  # another writer may have been first
                database.execute(SCHEMA)
                database.execute(f"PRAGMA user_version = {FORMAT}")
                _write(database, {}, contents.records() | {("revision", ""): 0, ("place", ""): {}})

    def check(self) -> None:
        with self._transaction("DEFERRED") as database:
            self._read(database)
            if [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")] != [SCHEMA]:
                raise damaged(self.folder, "its catalogue has other tables")
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise damaged(self.folder, "its catalogue fails SQLite's check")

    def contents(self) -> Contents:
        with self._transaction("DEFERRED") as database:
            return self._read(database)[1]

    @contextmanager
    def changing(self) -> Iterator[Contents]:
        with self._transaction("IMMEDIATE") as database:
            revision, before = self._read(database)
            contents = before.copy()
            yield contents
            if contents != before:
                _write(database, before.records(), contents.records() | {("revision", ""): revision + 1})

    def _read(self, database: sqlite3.Connection) -> tuple[int, Contents]:
        """The same object until anyone commits a change."""
        (stored_format,) = database.execute("PRAGMA user_version").fetchone()
        if stored_format > FORMAT:
            raise InputError(
                f"The project at {self.folder} was saved by a newer numosim-eval (format {stored_format}), "
                "and was left as it is. Upgrade numosim-eval to open it."
            )
        try:
            revision = int(_value(database, "revision"))
            latest, version = self._latest, (revision, _value(database, "project"))
            if latest is None or latest[0] != version:
                rows = database.execute("SELECT kind, key, value FROM records WHERE kind NOT IN ('revision', 'place')")
                contents = Contents.of({(kind, key): json.loads(value) for kind, key, value in rows})
                latest = self._latest = (version, contents)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise damaged(self.folder, f"a record cannot be read: {error}") from None
        return revision, latest[1]

    def place(self) -> Place:
        with self._transaction("DEFERRED") as database:
            try:
                return {name: list(map(str, values)) for name, values in _value(database, "place").items()}
            except (ValueError, TypeError, AttributeError):
                return {}

    def save_place(self, place: Place) -> None:
        """No new revision: where one tab looks is no news to another."""
        with self._transaction("IMMEDIATE") as database:
            self._read(database)
            _write(database, {}, {("place", ""): place})


def _value(database: sqlite3.Connection, kind: str) -> Any:
    (text,) = database.execute("SELECT value FROM records WHERE kind = ?", [kind]).fetchone()
    return json.loads(text)


def _write(database: sqlite3.Connection, before: Records, after: Records) -> None:
    database.executemany("DELETE FROM records WHERE kind = ? AND key = ?", before.keys() - after.keys())
    changed = [(*key, json.dumps(value)) for key, value in after.items() if before.get(key) != value]
    database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", changed)
