"""The dashboard in headless Chromium, which shares the machine's cores and draws WebGL in software."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.inputs import FULL, SMALL, inputs, scratch
from benchmarks.measure import Row, seconds, under
from tests.driver import Visitor, chromium, serve

# Seconds from an action until the page's answer has arrived and two frames have been painted.
RESPONSE = """async ([selector, position]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const isRunning = () => document.querySelector('[data-test-script-state]').dataset.testScriptState !== 'notRunning';
    const place = location.href, target = document.querySelector(selector), start = performance.now();
    if (position === null) target.click();
    else { target.value = position; target.dispatchEvent(new Event('input')); }
    while ((location.href === place || isRunning()) && performance.now() - start < 60000) await frame();
    await frame(); await frame();
    return (performance.now() - start) / 1000;
}"""
# Holds a slider and moves it on every frame for eight seconds, and counts the frames in which the PR chart has changed.
DRAG = """async (selector) => {
    const input = document.querySelector(selector), chart = document.querySelector('.js-plotly-plot .scatterlayer');
    const start = performance.now(), last = Number(input.max);
    let repaints = 0, step = 0, drawn = chart.innerHTML;
    input.dispatchEvent(new Event('pointerdown'));
    while (performance.now() - start < 8000) {
        input.value = Math.abs(step++ % (2 * last) - last);
        input.dispatchEvent(new Event('input'));
        await new Promise(requestAnimationFrame);
        repaints += drawn !== (drawn = chart.innerHTML);
    }
    input.dispatchEvent(new Event('pointerup'));
    return repaints / 8;
}"""


def quiet(visitor: Visitor) -> Visitor:
    """Until the frames and intervals are in, so that their work is not counted in the next answer."""
    if visitor.settle().page.locator(".ne-live").count():
        frames_arrive(visitor)
    visitor.page.wait_for_function(
        "!/(^|: |luck)…/m.test(document.querySelector('.stMain').innerText)", timeout=300_000, polling=500
    )
    return visitor.settle()


def respond(visitor: Visitor, selector: str, position: int | None = None) -> float:
    took = visitor.page.evaluate(RESPONSE, [selector, position])
    quiet(visitor)
    return float(took)


def slide(visitor: Visitor, setting: str, *positions: int) -> list[float]:
    return [respond(visitor, f".ne-{setting} input", position) for position in positions]


def position(visitor: Visitor, setting: str) -> int:
    return int(visitor.slider(setting).input_value())


def choose_factor(visitor: Visitor, name: str) -> float:
    visitor.page.locator(".st-key-factor input").fill(name)
    visitor.page.get_by_role("option", name=name, exact=True).wait_for()
    return respond(visitor, "[role=option]")


def rows() -> Iterator[Row]:
    with chromium() as browser:
        yield from _start(browser)
        full, small = (dict(_pages(browser, inputs(agents), 3)) for agents in (FULL, SMALL))
        for work, (value, limit) in full.items():
            if work.startswith("Dragging"):
                measured = f"{value:.0f} a second; {small[work][0]:.0f} at 2,000 agents"
                yield Row(work, measured, "30 a second", value >= 30)
            else:
                row = under(work, value, limit)
                yield Row(work, f"{row.measured}; {seconds(small[work][0])} at 2,000 agents", row.target, row.met)
        for work, (value, _) in _pages(browser, inputs(FULL), 10):
            if work.startswith("Dragging"):
                yield Row(f"{work}, ten detectors", f"{value:.0f} a second", "20 a second", value >= 20)
            elif work.startswith("Report"):
                yield under(f"{work}, ten detectors", value, 15)
            elif work.startswith("… until"):
                yield under("The frames of ten detectors have arrived", value, None)


def _start(browser: Any) -> Iterator[Row]:
    with scratch() as folder:
        for work, limit in (("Start to first numbers on the demo, the first time", 15), ("… after", 5)):
            start = time.perf_counter()
            with serve(env={"NUMOSIM_EVAL_CACHE": str(folder / "cache"), "NUMOSIM_EVAL_HOME": str(folder)}) as server:
                visitor = first_numbers(browser, server.url)
                yield under(work, time.perf_counter() - start, limit)
                visitor.context.close()


def first_numbers(browser: Any, url: str) -> Visitor:
    visitor = Visitor(browser, url)
    visitor.page.locator(".ne-value:not(:empty)").first.wait_for(timeout=600_000)
    return visitor


def frames_arrive(visitor: Visitor) -> float:
    start = time.perf_counter()
    visitor.page.locator(".ne-live[data-ready]").wait_for(timeout=300_000)
    return time.perf_counter() - start


def rest_is_saved(visitor: Visitor) -> float:
    """The baselines are offered once the project has its training stays."""
    start = time.perf_counter()
    visitor.page.get_by_role("button", name="Run the baselines").wait_for(timeout=300_000)
    return time.perf_counter() - start


def _pages(browser: Any, folder: Path, detectors: int) -> Iterator[tuple[str, tuple[float, float | None]]]:
    median, start = statistics.median, time.perf_counter()
    files = [folder / f"run{run}.parquet" for run in range(detectors)]
    with scratch() as home, serve(*files, "--data", folder, env={"NUMOSIM_EVAL_HOME": str(home)}) as server:
        visitor = first_numbers(browser, server.url)
        yield (
            "Start to first numbers, making a project of a dataset and three files",
            (time.perf_counter() - start, None),
        )
        yield "… until its frames have arrived, the first time", (frames_arrive(visitor), None)
        yield "… from then, until the rest is saved", (rest_is_saved(visitor), None)
        for setting, name in (("prevalence", "prevalence"), ("top", "the budget")):
            at_first = position(quiet(visitor), setting)
            yield f"Dragging {name}", (visitor.page.evaluate(DRAG, f".ne-{setting} input"), None)
            visitor.slider(setting).fill(str(at_first))
        if detectors == 3:
            quiet(visitor)
            yield "Changing granularity, the first time (slowest level)", (max(slide(visitor, "level", 1, 2, 3)), 1)
            yield "… after", (median(slide(visitor, "level", 2, 1, 3)), 0.2)
            yield "A new pooling", (_new_pooling(visitor), 1)
            slide(visitor, "level", 0)
            yield from _other_pages(visitor)
        quiet(visitor.go("Compare"))
        start = time.perf_counter()
        visitor.download("Report")
        yield "Report from the dashboard, staypoint level", (time.perf_counter() - start, 6)
        visitor.context.close()


def _new_pooling(visitor: Visitor) -> float:
    visitor.click("More").page.locator(".st-key-pool input").fill("Mean of the three")
    visitor.page.get_by_role("option", name="Mean of the three").wait_for()
    took = respond(visitor, "[role=option]")
    visitor.choose("pool", "Highest score (max)").page.keyboard.press("Escape")
    return took


def _other_pages(visitor: Visitor) -> Iterator[tuple[str, tuple[float, float | None]]]:
    median, share, budget = statistics.median, position(visitor, "prevalence"), position(visitor, "top")

    def slowest_slider() -> float:
        """The median of each slider's moves once they have been made before; then the slowest slider."""
        moves = {
            "prevalence": (share + 1, share + 5, share),
            "top": (budget - 2, budget + 1, budget),
            "level": (3, 1, 0),
        }
        shown = {setting: to for setting, to in moves.items() if visitor.slider(setting).count()}
        return max(median(slide(visitor, setting, *to, *to)[3:]) for setting, to in shown.items())

    yield "Opening Errors, the first time", (respond(visitor, "a[href$='/errors']"), None)
    choose_factor(
        visitor,
        "Anomaly type" if visitor.page.locator(".st-key-factor input").input_value() == "Duration" else "Duration",
    )
    factors = ("Weekday", "Region", "Distance from home", "Demographics: age")
    yield "A breakdown, the first time (slowest)", (max(choose_factor(visitor, name) for name in factors), 1.5)
    yield "… after (median)", (median(choose_factor(visitor, name) for name in factors), 0.3)
    yield "Errors: the slowest slider", (slowest_slider(), 0.5)
    quiet(visitor.go("Compare"))
    yield "Compare: the slowest slider", (slowest_slider(), 0.5)
    quiet(visitor.go("Summary"))
    yield "Summary: the slider", (median(slide(visitor, "people", 10, 15, 20, 24, 12)), 0.5)
