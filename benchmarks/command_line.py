"""Whole processes, from files to numbers, beside the peers."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import FULL, SMALL, TENTH, inputs
from benchmarks.measure import Row, Run, ahead, process, seconds, under
from tests.driver import COMMAND

LABELLED = "stay_points_test_anomalous.parquet"


def score(file: Path, *more: object, repeats: int = 5) -> Run:
    return process(COMMAND, "score", file, "--data", file.parent, "--json", *more, repeats=repeats)


def beside_peer(work: str, ours: Run, file: Path, peer: str, factor: float) -> Row:
    theirs = process(sys.executable, "-m", "benchmarks.peers", peer, file, file.with_name(LABELLED), repeats=1)
    if abs(float(theirs.output) - json.loads(ours.output)["results"][0]["aucroc"]) > 1e-6:
        raise RuntimeError(f"{work}: {peer} disagrees")
    return ahead(work, ours.seconds, theirs.seconds, {"pandas": "pandas", "duckdb": "DuckDB"}[peer], factor)


def rows() -> Iterator[Row]:
    small, tenth, full = map(inputs, (SMALL, TENTH, FULL))
    for work, name, targets in (
        ("Parquet in the dataset's order", "run0.parquet", {"pandas": 10, "duckdb": 2.5}),
        ("Shuffled Parquet", "shuffled.parquet", {"pandas": 4}),
        ("CSV", "scores.csv", {"pandas": 4}),
        ("Heavy ties", "ties.parquet", {"pandas": 10}),
        ("float32", "float32.parquet", {"pandas": 10}),
        ("Text ids", "text/run0.parquet", {"pandas": 10}),
        ("Half the rows anomalous", "half/run0.parquet", {"pandas": 1}),
    ):
        ours = score(full / name)
        for peer, factor in targets.items():
            yield beside_peer(work, ours, full / name, peer, factor)
        yield under("… at 2,000 agents", score(small / name).seconds, 1)

    one, ten = (
        score(full / "run0.parquet"),
        score(full / "run0.parquet", *sorted(full.glob("run[1-9].parquet")), repeats=1),
    )
    further = (ten.gigabytes - one.gigabytes) / 9
    yield Row("Peak memory, one detector", f"{one.gigabytes:.2f} GB", "under 4 GB", one.gigabytes < 4)
    yield Row(
        "Each further detector, of ten",
        f"{further:.2f} GB, {seconds((ten.seconds - one.seconds) / 9)}",
        "under 0.4 GB",
        further < 0.4,
    )
    smaller = score(tenth / "run0.parquet")
    growth = one.seconds / smaller.seconds, one.gigabytes / smaller.gigabytes
    yield Row(
        "From 20,000 to 200,000 agents",
        f"{growth[0]:.1f}× the time, {growth[1]:.1f}× the memory",
        "12× at most",
        max(growth) <= 12,
    )
    yield under("51M GPS points, five levels", score(full / "points.parquet", "--unit", "point", repeats=1).seconds, 60)
    for level in ("staypoint", "agent"):
        plain, resampled = (score(full / "run0.parquet", "--level", level, *ci) for ci in ((), ("--ci",)))
        yield under(f"What `--ci` adds, {level} level", resampled.seconds - plain.seconds, 0.5)
    for label, folder in (("", full), (" at 2,000 agents", small)):
        script = f"import numosim_eval; numosim_eval.evaluate({str(folder / 'run0.parquet')!r}, {str(folder)!r})"
        yield under(f"`evaluate` in a new Python{label}", process(sys.executable, "-c", script).seconds, None)
    yield from _writers(small, full)


def _writers(small: Path, full: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=full.parent) as name:
        scratch = Path(name)

        def both_sizes(work: str, limit: float | None, *words: str) -> Row:
            runs = [process(COMMAND, *(w.format(f) for w in words), "--data", f, repeats=1) for f in (small, full)]
            row = under(work, runs[1].seconds, limit)
            return Row(work, f"{row.measured}; {seconds(runs[0].seconds)} at 2,000 agents", row.target, row.met)

        yield under(
            "`simulate`", process(COMMAND, "simulate", scratch / "city", "--agents", FULL, repeats=1).seconds, 120
        )
        for baseline, limit in (("visit-rate", 30), ("isolation-forest", None)):
            yield both_sizes(f"`baseline {baseline}`", limit, "baseline", baseline, "-o", str(scratch / "b.parquet"))
        report, files = scratch / "report.html", [f"{{}}/run{run}.parquet" for run in range(10)]
        yield both_sizes("`score` on three files", None, "score", *files[:3])
        for count, level, limit in ((3, "agent", 6), (3, "staypoint", 6), (10, "staypoint", 15)):
            words = "report", *files[:count], "--level", level, "-o", str(report)
            yield both_sizes(f"`report` from {count} bare files, {level} level", limit, *words)
        megabytes = report.stat().st_size / 1e6
        yield Row("The size of the report on ten", f"{megabytes:.1f} MB", "under 10 MB", megabytes < 10)
