"""The Map page at full size, in headless Chromium, which shares the machine's cores."""

import statistics
import subprocess
from collections.abc import Iterator

import psutil

from benchmarks.inputs import FULL, inputs, scratch
from benchmarks.measure import Row, under
from tests.driver import COMMAND, Visitor, chromium, serve

# Seconds from an action until the page has new data, has drawn it, and two frames have been painted.
RESPONSE = """async ([selector, position]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const page = document.querySelector('.ne-map-page'), shown = () => `${page.data.list} ${page.data.case?.key}`;
    const target = document.querySelector(selector), before = shown(), start = performance.now();
    if (position === null) target.click();
    else { target.value = position; target.dispatchEvent(new Event('input')); }
    while (shown() === before) {
        if (performance.now() - start > 60000) throw new Error(`no answer to ${selector}`);
        await frame();
    }
    await frame(); await frame();
    return (performance.now() - start) / 1000;
}"""


def rows() -> Iterator[Row]:
    folder = inputs(FULL)
    with scratch() as home, chromium() as browser:
        repeats = home / "visit-rate.parquet"  # its alerts repeat at one place, as a real detector's do
        subprocess.run(
            [COMMAND, "baseline", "visit-rate", "--data", folder, "-o", repeats], check=True, capture_output=True
        )
        files = (folder / "run0.parquet", folder / "run1.parquet", repeats)
        with serve(*files, "--data", folder, env={"NUMOSIM_EVAL_HOME": str(home)}) as server:
            visitor = Visitor(browser, server.url)
            visitor.page.locator(".ne-value").first.wait_for(timeout=600_000)
            visitor.go("Map")
            while psutil.Process(server.pid).cpu_percent(2) > 10:  # until the training weeks have been read ahead
                pass
            yield from measured(visitor, "random scores")
            yield from measured(visitor.choose("focus", "visit-rate"), "visit-rate")


def measured(visitor: Visitor, scores: str) -> Iterator[Row]:
    def respond(selector: str, position: int | None = None) -> float:
        took = visitor.page.evaluate(RESPONSE, [selector, position])
        visitor.settle()
        return float(took)

    def slide(setting: str, *steps: int) -> float:
        """The median of moves that have been made before."""
        home = int(visitor.slider(setting).input_value())
        times = [respond(f".ne-{setting} input", home + step) for step in 2 * [*steps, 0]]
        return statistics.median(times[len(steps) + 1 :])

    median = statistics.median
    visitor.page.locator(".ne-map canvas").first.wait_for()
    yield under(f"Map, {scores}: the first case", respond(".ne-row:nth-child(3)"), 1)
    yield under("… the next case", median(respond(".ne-case-head button:nth-of-type(2)") for _ in range(9)), 0.25)
    yield under("… closing it", respond(".ne-case-head button:nth-of-type(3)"), 0.3)
    yield under("… a filter", median(respond(f".ne-toggles button:nth-child({n})") for n in (2, 2, 3, 3, 1, 1)), 0.3)
    yield under("… the budget", slide("top", -2, -1, 1), 0.3)
    yield under("… prevalence", slide("prevalence", 1, 3, 5), 0.3)
    yield under("… granularity", slide("level", 1, 2, 3), 0.3)
