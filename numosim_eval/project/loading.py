"""From a project's records to its dataset and scores. Each depends on its own files and options, and nothing else."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from numosim_eval.cache import Cache, Values, key_of
from numosim_eval.errors import InputError
from numosim_eval.memo import forget_all, memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import Scores
from numosim_eval.project.cached import dataset_from, dataset_values, scores_from, scores_values
from numosim_eval.project.contents import POPULATION, Contents, Entry, File
from numosim_eval.project.own_columns import FileColumns
from numosim_eval.project.store import Store
from numosim_eval.reading.datasets import AgentList, open_dataset, with_context
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.layouts import Parts
from numosim_eval.reading.scores import read_scores
from numosim_eval.reading.table import Table

PREVIEW_ROWS = 6
BESIDE_THE_LABELS = ("places", "training", "uninjected", "people")  # no number depends on these


class Loader:
    """Looks in memory, then in the cache, then reads the file. It shares memory with its `base`, or one `beside`."""

    def __init__(self, store: Store, base: "Loader | None" = None, beside: "Loader | None" = None) -> None:
        self.store, self.base = store, base
        other = base or beside
        self._shared: WeakValueDictionary[str, Any] = other._shared if other else WeakValueDictionary()
        self._held: dict[str, Any] = {}

    def remembered(self, key: str, make: Callable[[], Any]) -> Any:
        """A refusal is remembered too. Threads that ask together make it once."""
        with self._lock_for(key):
            if key not in self._held:
                try:
                    self._held[key] = self._shared[key] = self._shared.get(key) or make()
                except InputError as problem:
                    # A bare copy: the original's traceback would keep a whole table in memory.
                    self._held[key] = type(problem)(problem.text, problem.choices)
            found = self._held[key]
        if isinstance(found, InputError):
            raise type(found)(found.text, found.choices)
        return found

    @memo(keep=1000)
    def _lock_for(self, key: str) -> Any:
        return threading.Lock()

    def trim(self, contents: Contents) -> None:
        """Let go of whatever these contents no longer use, and of refusals, which may have been mended."""
        live = [entry for entry in contents.entries.values() if not entry.removed]
        keys = {_dataset_key(contents), _context_key(contents), *(self.key(contents, entry) for entry in live)}
        for key, value in list(self._held.items()):
            if key not in keys or isinstance(value, InputError):
                self._held.pop(key, None)

    def rest(self) -> None:
        """Let go of all that was worked out, even while something still refers to a dataset or its scores."""
        for loaded in list(self._shared.values()):
            forget_all(loaded)
            if isinstance(loaded, Dataset):
                forget_all(loaded.context)
            elif isinstance(loaded, Scores):
                forget_all(loaded.units)
                loaded.let_go()

    def trim_cache(self, contents: Contents) -> None:
        self.store.trim_cache(_cache_keys(contents))

    def _cache(self, key: str) -> Cache:
        """A fork uses its base's for what the base has, and puts nothing of its own there."""
        if self.base is None:
            return self.store.cache().within(key)
        return self.base._cache(key) if key in _cache_keys(self.base.store.contents()) else Cache()

    def key(self, contents: Contents, entry: Entry) -> str:
        return _with_parts(contents, _scores_key(contents, entry))

    def is_loaded(self, contents: Contents, entry: Entry) -> bool:
        return self.key(contents, entry) in self._held

    def table(self, file: File) -> Table:
        self.store.verify(file)
        return read_table(self.store.source(file))

    @memo(keep=64)
    def preview(self, file: File) -> pa.Table:
        head = self.table(file).head
        return head.take(list(range(min(PREVIEW_ROWS, len(head)))))  # a copy: a slice would hold the whole file

    def parts(self, contents: Contents) -> Parts:
        return {role: self.store.source(file) for role, file in contents.parts.items() if role != POPULATION}

    def open(self, contents: Contents) -> Dataset | AgentList:
        for file in contents.parts.values():
            self.store.verify(file)
        return open_dataset(contents.dataset_name, self.parts(contents), contents.options)

    def labels(self, contents: Contents, opened: Dataset | AgentList | None = None) -> Dataset | AgentList | None:
        """A list of agents only until it has a population. `opened` saves reading what has just been read."""
        if "labels" not in contents.parts:
            return None
        key = _dataset_key(contents)
        cache = self._cache(key)

        def load() -> Dataset | AgentList:
            if (values := cache.load("dataset")) is None:
                labels = opened or self.open(contents)
                if isinstance(labels, AgentList):
                    if POPULATION not in contents.parts:
                        return labels
                    ids = self.table(contents.parts[POPULATION]).column("agent_id").to_pylist()
                    labels = labels.with_agents([np.array(ids, object if isinstance(ids[0], str) else np.int64)])
                values = cache.get("dataset", lambda: dataset_values(labels))
            return dataset_from(values, self.parts(contents), cache)

        def with_every_part() -> Dataset | AgentList:
            labels = self.remembered(key, load)  # so that another part does not mean reading the labels again
            if isinstance(labels, AgentList):
                return labels
            return with_context(labels, self.parts(contents), self._cache(_context_key(contents)))

        return self.remembered(_context_key(contents), with_every_part)

    def dataset(self, contents: Contents) -> Dataset | None:
        labels = self.labels(contents)
        return labels if isinstance(labels, Dataset) else None

    def read(self, contents: Contents, entry: Entry, table: Table) -> dict[str, Scores]:
        """Every score column of a file, in one pass."""
        found = read_scores(self.store.source(entry.file), table, self.dataset(contents), entry.options)
        return {name: self.scores(contents, replace(entry, column=name), found.pop(name)) for name in list(found)}

    def scores(self, contents: Contents, entry: Entry, just_read: Scores | None = None) -> Scores:
        def load() -> Scores:
            source, dataset = self.store.source(entry.file), self.dataset(contents)
            cache = self._cache(_scores_key(contents, entry))

            def read() -> Values:
                if just_read:
                    return scores_values(just_read, dataset)
                table = self.table(entry.file)
                found = read_scores(source, table, dataset, entry.options, entry.column)
                if entry.column not in found:
                    raise table.error(f"'{entry.column}' is no longer read as a score. Correct the columns.")
                return scores_values(found[entry.column], dataset)

            values, own = cache.get("scores", read), FileColumns(self.store, entry, dataset, cache)
            if dataset and "dataset name" not in values:
                return scores_from(values, dataset, cache, own)
            return scores_from(values, dataset_from(values, {"labels": source}, cache), cache, own)

        return self.remembered(self.key(contents, entry), load)


def _labelling(contents: Contents) -> list[File]:
    return [file for role, file in sorted(contents.parts.items()) if role not in BESIDE_THE_LABELS]


def _dataset_key(contents: Contents) -> str:
    return key_of(contents.dataset_name, [vars(file) for file in _labelling(contents)], contents.options.given())


def _context_key(contents: Contents) -> str:
    return _with_parts(contents, _dataset_key(contents))


def _scores_key(contents: Contents, entry: Entry) -> str:
    return key_of(_dataset_key(contents), vars(entry.file), entry.options.given(), entry.column)


def _cache_keys(contents: Contents) -> set[str]:
    of_scores = (_scores_key(contents, entry) for entry in contents.entries.values())
    return {_dataset_key(contents), _context_key(contents), *of_scores}


def _with_parts(contents: Contents, key: str) -> str:
    """An object in memory also leads to the dataset's other parts."""
    return key_of(key, {role: file.key for role, file in contents.parts.items()})
