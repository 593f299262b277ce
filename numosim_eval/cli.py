"""The command line. Bad input is one plain message and exit status 2."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from numosim_eval import __version__, api
from numosim_eval.errors import InputError, as_flag
from numosim_eval.evaluation.comparison import METRIC_NAMES, Model, leaderboard
from numosim_eval.evaluation.result import result_of
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.project.given import given_scores
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project, quietly
from numosim_eval.reading.layouts import given_parts
from numosim_eval.reading.options import ReadOptions

commands = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Scores = Annotated[list[Path] | None, Argument(help="Score files.", show_default=False)]
Data = Annotated[Path | None, Option(metavar="DIR", help="A dataset's folder.")]
Labels = Annotated[Path | None, Option(metavar="FILE", help="A labelled table, or a list of the anomalous agents.")]
Train = Annotated[Path | None, Option(metavar="FILE", help="The dataset's training stays.")]
Places = Annotated[Path | None, Option(metavar="FILE", help="The dataset's places, with their coordinates.")]
Saved = Annotated[Path | None, Option(metavar="DIR", help="A saved project. Any files given are added to it.")]
Detectors = Annotated[list[str] | None, Option(metavar="NAME", help="One of the project's; repeat for more.")]
Level = Annotated[str | None, Option(help="point, row, staypoint, trip, day or agent.")]
Pool = Annotated[str, Option(help="How scores move up a level: max, mean or top3.")]
Prevalence = Annotated[float | None, Option(help="Reweight to this share of anomalous agents.")]
SubsetSeed = Annotated[int | None, Option(help="Reach --prevalence with a real subset, drawn with this seed.")]
Top = Annotated[list[int] | None, Option(help="The alert budget; repeat for more. By default, the anomalous units.")]
Threshold = Annotated[float | None, Option(help="Alert at or beyond this score of the first detector.")]
TestSet = Annotated[str | None, Option(metavar="FILE|DETECTOR", help="A list of agents, or one detector's units.")]
Ci = Annotated[bool, Option("--ci", help="Add 95% intervals. A report always has them.")]
Column = Annotated[list[str] | None, Option(metavar="[ROLE=]NAME", help="A score column, or the column of a role.")]
Lower = Annotated[bool, Option("--lower-is-anomalous", help="Low scores are the odd ones.")]
Unit = Annotated[str | None, Option(help="What one row scores, where its keys do not say.")]
Unscored = Annotated[str | None, Option(help="For units with no score: last or drop.")]
Timezone = Annotated[str | None, Option(help="The clock of times with no zone, or of the days of labels in UTC.")]
Positive = Annotated[str | None, Option(help="The label value that marks an anomaly.")]
Normal = Annotated[str | None, Option(help="Of three or more label words, the one that is normal.")]
Crs = Annotated[str | None, Option(help="The system of projected coordinates, such as EPSG:26916.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@commands.callback()
def _root(version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False) -> None:
    """Judge anomaly detectors on the NUMOSIM mobility benchmark."""


@commands.command()
def app(
    scores: Scores = None,
    data: Data = None,
    labels: Labels = None,
    train: Train = None,
    places: Places = None,
    project: Saved = None,
    detector: Detectors = None,
    timezone: Timezone = None,
    crs: Crs = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")] = None,
    host: Annotated[
        str, Option(help="The address to listen on. Anyone who can reach it can use the app.")
    ] = "127.0.0.1",
    allow_folder: Annotated[Path | None, Option(metavar="DIR", help="Visitors may open paths inside it only.")] = None,
) -> None:
    """Open the dashboard: on the files or the project given, else on the last project."""
    from numosim_eval.dashboard.launch import Launch

    for path in filter(None, [*(scores or []), data, labels, train, places, allow_folder]):
        if not path.exists():
            raise InputError(f"There is nothing at {path}. Check the path.")
    dataset, options = given_parts(data, labels, train, places), ReadOptions(timezone=timezone, crs=crs)
    launch = Launch(scores or [], dataset, options, project, detector or [], allow_folder and allow_folder.resolve())
    launch.serve(host, port)


@commands.command()
def add(
    project: Annotated[Path, Option(metavar="DIR", help="The project's folder, which is made if need be.")],
    scores: Scores = None,
    data: Data = None,
    labels: Labels = None,
    train: Train = None,
    places: Places = None,
    name: Annotated[str | None, Option(help="For the detector; by default, its file's.")] = None,
    group: Annotated[str, Option(help="Runs with one group are ranked as one model.")] = "",
    accept: Annotated[bool, Option("--accept", help="Let the files add agents to a list's population.")] = False,
    column: Column = None,
    lower_is_anomalous: Lower = False,
    unit: Unit = None,
    unscored: Unscored = None,
    timezone: Timezone = None,
    positive: Positive = None,
    normal: Normal = None,
    crs: Crs = None,
) -> None:
    """Save score files, and their dataset if it is new, in a project."""
    options, dataset = ReadOptions.among(locals()), given_parts(data, labels, train, places)
    if not scores and not dataset[1]:
        raise InputError("Give score files to add, or a dataset with --data or --labels.")
    files = given_scores(scores, name) if scores else []
    with _progress() as progress:
        run = api.load(Project(project), files, dataset, options, progress, group, accept=accept)
    for detector in run.detectors:
        print(f"{detector.name} is in {project}")
    _exit_on(run.errors)


@commands.command()
def score(
    scores: Scores = None,
    data: Data = None,
    labels: Labels = None,
    train: Train = None,
    places: Places = None,
    project: Saved = None,
    detector: Detectors = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    level: Level = None,
    pool: Pool = "max",
    prevalence: Prevalence = None,
    subset_seed: SubsetSeed = None,
    top: Top = None,
    threshold: Threshold = None,
    test_set: TestSet = None,
    ci: Ci = False,
    column: Column = None,
    lower_is_anomalous: Lower = False,
    unit: Unit = None,
    unscored: Unscored = None,
    timezone: Timezone = None,
    positive: Positive = None,
    normal: Normal = None,
    crs: Crs = None,
) -> None:
    """Print AP, AUCROC and hits for each detector at each level."""
    arguments = locals()
    with _progress() as progress:
        run, views = _views(arguments, progress)
        progress("Resampling agents" if ci else "Ranking")
        results = [result_of(view, ci=ci, tops=top or (), wording=as_flag) for view in views]
    boards = _leaderboards(views)
    if results and as_json:
        groups = [_group(model) for board in boards for model in board if model.runs[0].detector.group]
        print(
            json.dumps({"results": [result.as_dict() for result in results]} | ({"groups": groups} if groups else {}))
        )
    elif results:
        from numosim_eval.figures.terminal import print_leaderboard, print_results

        print_results(results)
        for board in boards:
            if board[0].runs[0].level == (level or board[0].runs[0].dataset.levels[-1]) and len(run.detectors) > 1:
                print_leaderboard(board, with_verdict=ci)
    _exit_on(run.errors)


@commands.command()
def report(
    scores: Scores = None,
    output: Output = Path("report.html"),
    data: Data = None,
    labels: Labels = None,
    train: Train = None,
    places: Places = None,
    project: Saved = None,
    detector: Detectors = None,
    level: Level = None,
    pool: Pool = "max",
    prevalence: Prevalence = None,
    subset_seed: SubsetSeed = None,
    top: Top = None,
    threshold: Threshold = None,
    test_set: TestSet = None,
    ci: Ci = True,
    column: Column = None,
    lower_is_anomalous: Lower = False,
    unit: Unit = None,
    unscored: Unscored = None,
    timezone: Timezone = None,
    positive: Positive = None,
    normal: Normal = None,
    crs: Crs = None,
) -> None:
    """Write one HTML file about the first detector, beside the others. It opens without a network."""
    arguments = locals()
    from numosim_eval.report.document import report_html
    from numosim_eval.writing import output_file

    inputs = filter(None, [*(scores or []), labels, data, train, places, project, Path(test_set or ".")])
    with _progress() as progress, output_file(output, inputs) as draft:
        run, views = _views(arguments, progress)
        if not views:
            _exit_on(run.errors)
        view = [view for view in views if view.detector is views[0].detector][-1]
        draft.write_text(report_html(run.project, view, run.detectors, progress=progress), encoding="utf-8")
    print(f"Wrote {output}")
    _exit_on(run.errors)


def _views(given: dict[str, Any], progress: Progress) -> tuple[api.Run, list[View]]:
    """What `score` and `report` judge, from the arguments that they share."""
    options, level, top = ReadOptions.among(given), given["level"], (given["top"] or [None])[-1]
    settings = Settings(
        level or "agent", given["pool"], given["prevalence"], given["subset_seed"], top, given["threshold"]
    )
    scores, folder, names = given["scores"], given["project"], given["detector"] or []
    if not folder and (names or not scores):
        raise InputError("Give score files, or a saved project with --project. --detector names one of a project's.")
    if options.given() and not scores:
        raise InputError(f"{as_flag(min(options.given()), None)} is for reading files; a project's are read already.")
    project = Project.open(folder) if folder and not scores else Project(folder)
    dataset = given_parts(given["data"], given["labels"], given["train"], given["places"])
    is_assembled = bool(given["train"] or given["places"])  # its parts may not belong together
    run = api.load(project, given_scores(scores) if scores else [], dataset, options, progress, check=is_assembled)
    if folder and (names or not scores):
        run.include(names, progress)
        for entry in project.contents.waiting:
            print(f"{entry.file.name} is kept aside with a question. The dashboard shows it.", file=sys.stderr)
    return run, list(run.views(settings, level, given["test_set"]))


def _leaderboards(views: list[View]) -> list[list[Model]]:
    """One for each set of views that can be ranked together."""
    alike: list[list[View]] = []
    for view in (view for view in views if not view.on_own_units):
        known = next((each for each in alike if each[0].units.same_as(view.units)), None)
        if known is None:
            alike.append(known := [])
        known.append(view)
    return [leaderboard(each) for each in alike]


def _group(model: Model) -> dict[str, Any]:
    metrics = {metric: model.summary(metric) for metric in METRIC_NAMES}
    return {"group": model.name, "level": model.runs[0].level, "runs": [run.name for run in model.runs], **metrics}


@commands.command()
def baseline(
    name: Annotated[str, Argument(help="visit-rate, isolation-forest, stay-count or random.")],
    output: Output,
    data: Data = None,
    labels: Labels = None,
    train: Train = None,
    places: Places = None,
    timezone: Timezone = None,
    crs: Crs = None,
) -> None:
    """Score a dataset's test staypoints with a baseline, as Parquet or CSV."""
    from numosim_eval.baselines import baseline_table
    from numosim_eval.writing import csv_bytes, output_file, parquet_bytes

    if output.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{output} must end in .parquet or .csv.")
    inputs = [part.path for part in given_parts(data, labels, train, places)[1].values()]
    with _progress() as progress, output_file(output, inputs) as draft:
        progress(f"Running {name}")
        dataset = Project(None, data, labels=labels, train=train, places=places, timezone=timezone, crs=crs).dataset
        if dataset is None or not dataset.has_stays:
            raise InputError("A baseline needs a dataset of staypoints. Give its folder with --data.")
        table = baseline_table(name, dataset)
        draft.write_bytes(csv_bytes(table) if output.suffix.lower() == ".csv" else parquet_bytes(table))
    print(f"Wrote {len(table):,} scores to {output}")


@commands.command()
def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write the five files.")],
    agents: int = 5000,
    anomalous: Annotated[int | None, Option(help="How many agents; by default, the benchmark's 0.19%.")] = None,
    seed: int = 0,
) -> None:
    """Write our simulated Los Angeles in the release's layout. It is not NUMOSIM."""
    from numosim_eval import simulation

    with _progress() as progress:
        simulation.simulate(folder, agents=agents, anomalous=anomalous, seed=seed, progress=progress)
    print(f"Wrote {agents:,} agents, simulated by numosim-eval, to {folder}")


@contextmanager
def _progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield quietly
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda step: status.update(Text(step))


def _exit_on(errors: list[InputError]) -> None:
    if errors:
        raise InputError("\n\n".join(error.worded(as_flag) for error in errors))


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):  # as for Ctrl-C, so that temporary files are removed
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):  # a Windows code page lacks most letters
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        commands()
    except InputError as error:
        print(error.worded(as_flag), file=sys.stderr)
        sys.exit(2)
