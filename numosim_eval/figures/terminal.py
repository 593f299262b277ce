"""Results as the command line prints them."""

from collections.abc import Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Column, Table

from numosim_eval.evaluation.comparison import METRIC_NAMES, Model, verdict
from numosim_eval.evaluation.result import Result
from numosim_eval.figures.style import amount, mean_text, number, span
from numosim_eval.release import SIMULATED_NOTICE

HEADINGS = ("Units", "Anomalous", "AP", "AP (recipe)", "AUCROC", "Hits / top K")


def print_results(results: Sequence[Result]) -> None:
    console = _console()
    for name, group in groupby(results, lambda result: result.detector):
        levels = list(group)
        table = Table("Level", *(Column(heading, justify="right") for heading in HEADINGS), box=box.SIMPLE_HEAD)
        for result in levels:
            metrics = (number(value) for value in (result.ap, result.ap_trapezoid, result.aucroc))
            hits = f"{amount(result.top.hits)} / {result.top.k:,}"
            table.add_row(result.level, f"{result.units:,}", f"{result.positives:,}", *metrics, hits)
            if result.hits_ci:
                intervals = (result.ap_ci, result.ap_trapezoid_ci, result.aucroc_ci)
                spans = (span("ap", interval) for interval in intervals)
                table.add_row("  95%", "", "", *spans, span("hits", result.hits_ci), style="dim")
        console.print(name, style="bold")
        console.print(table)
        notes = [f"{result.level.capitalize()}: {note}" for result in levels for note in result.notes]
        receipt = [f"{heading}: {text}" for heading, text in levels[0].receipt.lines().items()]
        for line in [SIMULATED_NOTICE] * levels[0].simulated + notes + receipt:
            console.print(f"  {line}", soft_wrap=True)
        console.print()


def print_leaderboard(models: Sequence[Model], *, with_verdict: bool) -> None:
    console, first = _console(), models[0].runs[0]
    headings = ("AP", "AP (recipe)", "AUCROC", f"Hits in the top {first.k:,}")
    names = Column("Detector", overflow="fold")
    table = Table(names, *(Column(each, justify="right", no_wrap=True) for each in headings), box=box.SIMPLE_HEAD)
    for model in models:
        runs = f" (mean +/- SD, n = {len(model.runs)})" if len(model.runs) > 1 else ""
        table.add_row(model.name + runs, *(mean_text(model, metric).replace("±", "+/-") for metric in METRIC_NAMES))
        if intervals := [span(metric, found) for metric in METRIC_NAMES if (found := model.interval(metric))]:
            table.add_row("  95%", *intervals, style="dim")
    console.print(f"Leaderboard, {first.level} level", style="bold")
    console.print(table)
    if with_verdict and len(models) > 1:
        console.print(f"  {verdict(*models[:2])}", soft_wrap=True)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, 100)  # narrower, Rich would cut digits off
    return console
