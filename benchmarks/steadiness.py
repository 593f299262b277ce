"""The server's memory with several visitors, over many uploads, and after a tab has closed."""

import time
from collections.abc import Iterator
from typing import Any

import psutil

from benchmarks.browser import quiet
from benchmarks.inputs import FULL, TENTH, inputs, scratch
from benchmarks.measure import Row
from tests.driver import Visitor, chromium, serve


def gigabytes(server: Any) -> float:
    """Once background work has stopped."""
    process = psutil.Process(server.pid)
    while process.cpu_percent(1) > 10:
        pass
    return float(process.memory_info().rss / 1e9)


def rows() -> Iterator[Row]:
    with chromium() as browser:
        yield from _five_visitors(browser)
        yield _fifty_rounds(browser)


def _five_visitors(browser: Any) -> Iterator[Row]:
    full = inputs(FULL)
    with serve("--allow-folder", full) as server:
        first = quiet(Visitor(browser, server.url))
        idle = gigabytes(server)
        visitors, memory = [first, *(Visitor(browser, server.url) for _ in range(4))], []
        for run, visitor in enumerate(visitors):
            quiet(visitor.settle().open_path(full).open_path(full / f"run{run}.parquet"))
            memory.append(gigabytes(server))
        numbers = {visitor.texts(".ne-value")[0] for visitor in visitors}
        further = (memory[-1] - memory[0]) / 4
        measured = (
            f"{memory[0] - idle:.1f} GB for the first, {further:.2f} GB for each other; {len(numbers)} different APs"
        )
        yield Row(
            "Five visitors to a shared server open one full-size dataset and a score file each",
            measured,
            "one copy",
            further < 0.5 and len(numbers) == 5,
        )

        for visitor in visitors:
            visitor.context.close()
        start = time.monotonic()
        while (now := gigabytes(server)) > idle + (memory[-1] - idle) / 5 and time.monotonic() - start < 360:
            time.sleep(4)
        minutes = (time.monotonic() - start) / 60
        measured = f"{memory[-1]:.1f} GB falls to {now:.1f} GB in {minutes:.1f} min (idle: {idle:.1f} GB)"
        yield Row("They close", measured, "four fifths back", minutes < 6)


def _fifty_rounds(browser: Any) -> Row:
    folder, memory = inputs(TENTH), {}
    with scratch() as home, serve("--data", folder, env={"NUMOSIM_EVAL_HOME": str(home)}) as server:
        visitor = Visitor(browser, server.url).settle()
        for turn in range(1, 51):
            visitor.drop(folder / f"run{turn % 10}.parquet").drag("prevalence", 0.4 + turn % 5 / 10)
            visitor.click("Detectors").page.get_by_role("button", name="Remove", exact=True).click()
            visitor.page.keyboard.press("Escape")
            visitor.page.locator(".ne-live").wait_for(state="detached")
            if turn in (10, 50):
                memory[turn] = gigabytes(server)
        visitor.context.close()
    measured = f"{memory[10]:.2f} GB after 10, {memory[50]:.2f} GB after 50"
    return Row(
        "Fifty rounds of upload, drag and remove, 1.7M rows each", measured, "level", memory[50] < 1.15 * memory[10]
    )
