"""How things are timed, and the rows of the tables."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str = ""
    met: bool | None = None

    @property
    def verdict(self) -> str:
        return {None: "", True: "yes", False: "**no**"}[None if self.met is None else bool(self.met)]


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    output: str


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value < 10 else f"{value:.0f} s"


def under(work: str, value: float, limit: float | None) -> Row:
    return Row(work, seconds(value), f"under {limit:g} s", value < limit) if limit else Row(work, seconds(value))


def ahead(work: str, ours: float, peer: float, peer_name: str, factor: float) -> Row:
    measured = f"{seconds(ours)}; {peer_name} {seconds(peer)}: {peer / ours:.1f}×"
    return Row(work, measured, f"{factor:g}×", peer / ours >= factor)


def timed(function: Callable[[], object], repeats: int = 3) -> float:
    """The median."""

    def once() -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def process(*command: object, repeats: int = 3, exit_code: int = 0) -> Run:
    """The median run of a whole process, with its peak resident memory."""

    def once() -> Run:
        start = time.perf_counter()
        with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as child:
            output = child.stdout.read() if child.stdout else ""
            _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) != exit_code:
            raise RuntimeError(f"{command} failed")
        return Run(time.perf_counter() - start, usage.ru_maxrss / 1e6, output)

    return sorted((once() for _ in range(repeats)), key=lambda run: run.seconds)[repeats // 2]
