"""Work that outlives a rerun: loads, which no moved control may interrupt, and intervals, which must not slow one."""

import ctypes
import gc
import logging
import platform
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa

from numosim_eval.errors import InputError
from numosim_eval.evaluation.intervals import is_resampled, resampled, why_no_interval
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import units_of

QUIET_SECONDS = 0.6


def release_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # it keeps what threads have freed until it is asked
        ctypes.CDLL(None).malloc_trim(0)


class Loader:
    """Runs one visitor's loads in order."""

    def __init__(self) -> None:
        self.step = "Starting"
        self.problem = ""
        self._worker = ThreadPoolExecutor(1)
        self.last: Future[None] = self._worker.submit(lambda: None)

    def progress(self, step: str) -> None:
        self.step = step

    def submit(self, load: Callable[[], object]) -> None:
        def run() -> None:
            try:
                load()
            except InputError as error:
                self.problem = error.message
            except Exception:
                logging.getLogger(__name__).exception("A load failed")
                self.problem = "That could not be opened; the terminal has the details. What was loaded is unchanged."
            release_memory()

        self.problem = ""
        self.last = self._worker.submit(run)


class Resampler:
    """Works out intervals for the views on screen, and only while the controls are still."""

    def __init__(self) -> None:
        self._moved = 0.0
        self._wanted: object = None

    def pause(self, *, abandon: bool) -> None:
        self._moved = time.monotonic()
        if abandon:
            self._wanted = None

    def request(self, views: Sequence[View]) -> bool:
        """Whether every interval that can exist is there already."""
        missing = [view for view in views if not why_no_interval(view) and not is_resampled(view)]
        wanted = [(id(view.ranking), view.settings) for view in views]
        if missing and wanted != self._wanted:
            self._wanted = wanted
            threading.Thread(target=self._work, args=(wanted, missing), daemon=True).start()
        return not missing

    def _work(self, wanted: object, views: list[View]) -> None:
        def checkpoint() -> None:
            while self._wanted is wanted and time.monotonic() - self._moved < QUIET_SECONDS:
                time.sleep(0.1)
            if self._wanted is not wanted or not threading.main_thread().is_alive():
                raise CancelledError

        with suppress(CancelledError):
            for view in views:
                checkpoint()
                resampled(view, checkpoint)
        if self._wanted is wanted:
            self._wanted = None


def read_ahead(dataset: Dataset) -> None:
    """Read the training weeks and group the units before the Map or Errors page asks."""

    def work() -> None:
        with suppress(InputError, RuntimeError):  # the page that needs a bad file reports it; or the server is stopping
            dataset.context.truth()
            units = units_of(dataset, dataset.level)
            for name in factor_names(units):
                factor_of(units, name)

    threading.Thread(target=work, daemon=True).start()
