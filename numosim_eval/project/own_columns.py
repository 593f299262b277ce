"""A score file's own columns: read from the project's copy when first asked for, and then cached."""

import functools
import threading
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from numosim_eval.arrays import Array
from numosim_eval.cache import Cache, key_of
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import OwnColumns
from numosim_eval.project.contents import Entry
from numosim_eval.project.store import Store
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.own_columns import aligned_column
from numosim_eval.reading.scores import rows_of_units
from numosim_eval.reading.table import Table


class FileColumns(OwnColumns):
    def __init__(self, store: Store, entry: Entry, dataset: Dataset | None, cache: Cache) -> None:
        self.store, self.entry, self.dataset, self.cache = store, entry, dataset, cache
        self._read: dict[str, pa.Array] = {}
        self._lock = threading.Lock()

    def read(self, names: Sequence[str]) -> dict[str, pa.Array]:
        opened = functools.cache(self._open)  # at most once, however many columns are missing

        def packed(name: str) -> Array:
            column, sink = pa.record_batch([aligned_column(name, *opened())], ["values"]), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, column.schema) as writer:
                writer.write(column)
            return np.frombuffer(sink.getvalue(), np.uint8)

        with self._lock:
            for name in (name for name in names if name not in self._read):
                stream = self.cache.value(f"column {key_of(name)}", functools.partial(packed, name))
                self._read[name] = pa.ipc.open_stream(pa.py_buffer(stream)).read_next_batch()[0]
        return {name: self._read[name] for name in names}

    def _open(self) -> tuple[Table, Array | None]:
        entry = self.entry
        self.store.verify(entry.file)
        table = read_table(source := self.store.source(entry.file))
        return table, rows_of_units(source, table, self.dataset, entry.options, entry.column)
