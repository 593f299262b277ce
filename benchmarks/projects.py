"""A saved project of twenty detectors: adding to it, scoring it and opening it."""

import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.browser import first_numbers, quiet
from benchmarks.command_line import LABELLED, score
from benchmarks.inputs import FULL, SMALL, inputs, scratch
from benchmarks.measure import Row, ahead, process, timed, under
from numosim_eval import Project
from numosim_eval.project.home import size_on_disk
from tests.driver import COMMAND, chromium, serve

DETECTORS = 20


def rows() -> Iterator[Row]:
    with scratch() as folder:
        small, full = folder / "small", folder / "full"
        for data, project, size in ((inputs(SMALL), small, " at 2,000 agents"), (inputs(FULL), full, "")):
            made = process(COMMAND, "add", data / "run0.parquet", "--data", data, "--project", project, repeats=1)
            yield under(f"`add` of the dataset and a first file{size}", made.seconds, None)
            saved = process(COMMAND, "score", "--project", project, "--json", repeats=5).seconds
            plain = score(data / "run0.parquet").seconds
            row = ahead(f"`score --project`{size}", saved, plain, "`score` on the files", 2)
            yield Row(row.work, row.measured) if size else row
            yield under(f"`project.add` of a DataFrame, saved{size}", _add_frames(data, project), None if size else 2)
        yield Row("Twenty detectors on disk", f"{size_on_disk(full) / 1e9:.1f} GB")
        yield from _opening(full)
        shutil.rmtree(full / "cache")
        process(COMMAND, "score", "--project", full, repeats=1)  # the cache as `add` leaves it
        yield from _reports(full)


def _add_frames(data: Path, folder: Path) -> float:
    """The median."""
    stays, rng = (
        pd.read_parquet(data / LABELLED, columns=["agent_id", "start_datetime", "anomaly"]),
        np.random.default_rng(0),
    )
    project, took = Project(folder), []
    for run in range(1, DETECTORS):
        frame = stays[["agent_id", "start_datetime"]].assign(score=rng.normal(size=len(stays)) + 2.5 * stays["anomaly"])
        took.append(timed(lambda: project.add(frame, f"v{run}"), repeats=1))  # noqa: B023
    return statistics.median(took)


def _reports(folder: Path) -> Iterator[Row]:
    """Each is on detectors that no report has been made of."""
    for runs, limit in ((range(1, 4), 6), (range(4, 14), 15)):
        names = [word for run in runs for word in ("--detector", f"v{run}")]
        words = "report", "--project", folder, *names, "--level", "staypoint", "-o", folder.with_suffix(".html")
        for work in (f"`report --project` on {len(runs)} detectors, the first time", "… after"):
            yield under(work, process(COMMAND, *words, repeats=1).seconds, limit)


def _opening(folder: Path) -> Iterator[Row]:
    with chromium() as browser:
        for when in ("the first time", "after"):
            with serve("--project", folder) as server:
                start = time.perf_counter()
                visitor = first_numbers(browser, server.url)
                took, memory = time.perf_counter() - start, psutil.Process(server.pid).memory_info
                yield under(f"Twenty detectors: from the server being up to first numbers, {when}", took, 2)
                at_first = memory().rss / 1e9
                quiet(visitor)
                later = memory().rss / 1e9
                measured = f"{at_first:.1f} GB; with frames and intervals {later:.1f} GB"
                yield Row("… its memory then", measured, "under 2.5 GB", later < 2.5)
                visitor.context.close()
