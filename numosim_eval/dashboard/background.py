"""Work that outlives a rerun: loads, which no moved control may interrupt, and intervals, which must not slow one."""

import ctypes
import gc
import logging
import platform
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress

import pyarrow as pa

from numosim_eval.dashboard.outcome import Notice, Outcome, Work
from numosim_eval.errors import InputError
from numosim_eval.evaluation.intervals import is_resampled, resampled, why_no_interval
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import Units, units_of

QUIET_SECONDS = 0.6


def release_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # it keeps what threads have freed until it is asked
        ctypes.CDLL(None).malloc_trim(0)


def notice_of(error: Exception) -> Notice:
    if isinstance(error, InputError):
        return Notice.of(error)
    logging.getLogger(__name__).error("The dashboard's work failed", exc_info=error)
    cause = error.strerror if isinstance(error, OSError) else "out of memory" if isinstance(error, MemoryError) else ""
    return Notice(f"That could not be done ({cause or 'the terminal has the details'}). Nothing was lost.")


class Worker:
    """Does one tab's work in order."""

    def __init__(self) -> None:
        self.step = "Starting"
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[Future[Outcome]] = deque()

    def submit(self, work: Work) -> None:
        def run() -> Outcome:
            try:
                return work(lambda step: setattr(self, "step", step)) or Outcome()
            except Exception as error:
                return Outcome(notices=[notice_of(error)])
            finally:
                release_memory()

        self._pending.append(self._thread.submit(run))

    def outcomes(self, waiting: Callable[[str], None]) -> Iterator[Outcome]:
        """`waiting` may end the script; what is unfinished is then there for the next."""
        while self._pending:
            first = self._pending[0]
            while wait([first], timeout=0.2).not_done:
                waiting(self.step)
            with suppress(ValueError):  # an overtaken script may have been first
                self._pending.remove(first)
                yield first.result()


class Resampler:
    """Works out intervals for the views on screen, and only while the controls are still."""

    def __init__(self, report: Callable[[Exception], None]) -> None:
        self._report = report
        self._moved = 0.0
        self._wanted: object = None
        self._failed: object = None

    def pause(self, *, abandon: bool) -> None:
        self._moved = time.monotonic()
        if abandon:
            self._wanted = None

    def request(self, views: Sequence[View]) -> bool:
        """Whether there is nothing more to wait for."""
        missing = [view for view in views if not why_no_interval(view) and not is_resampled(view)]
        wanted = [(id(view.ranking), view.settings) for view in views]
        if missing and wanted not in (self._wanted, self._failed):
            self._wanted = wanted
            threading.Thread(target=self._work, args=(wanted, missing), daemon=True).start()
        return not missing or wanted == self._failed

    def _work(self, wanted: object, views: list[View]) -> None:
        def checkpoint() -> None:
            while self._wanted is wanted and time.monotonic() - self._moved < QUIET_SECONDS:
                time.sleep(0.1)
            if self._wanted is not wanted or not threading.main_thread().is_alive():
                raise CancelledError

        try:
            for view in views:
                checkpoint()
                resampled(view, checkpoint)
                if view.beside:
                    view.scores.let_go()
        except CancelledError:
            pass
        except Exception as error:
            self._report(InputError(f"There are no intervals. {notice_of(error).text}"))
            self._failed = wanted
        if self._wanted is wanted:
            self._wanted = None


@memo()
def read_ahead(dataset: Dataset) -> None:
    """Read the training weeks and group the units before the Map or Errors page asks."""
    _in_background(dataset.context.truth, lambda: _group(units_of(dataset, dataset.level)))


@memo()
def grouping(units: Units) -> threading.Thread:
    """Alive until every factor of the units is at hand. It gets a moment's start: small data needs no more."""
    work = _in_background(lambda: _group(units))
    work.join(QUIET_SECONDS)
    return work


def _group(units: Units) -> None:
    for name in factor_names(units):
        factor_of(units, name)


def _in_background(*steps: Callable[[], object]) -> threading.Thread:
    def work() -> None:
        with suppress(InputError, RuntimeError):  # the page that needs a bad file reports it; or the server is stopping
            for step in steps:
                step()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
