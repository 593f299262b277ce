"""The command line. Bad input is one plain message and exit status 2."""

import gc
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from numosim_eval import __version__, api, flags
from numosim_eval.errors import InputError, as_flag
from numosim_eval.evaluation.comparison import METRIC_NAMES, Model, leaderboards
from numosim_eval.evaluation.result import result_of
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.project.given import given_scores
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project, quietly
from numosim_eval.reading.layouts import given_parts
from numosim_eval.reading.options import ReadOptions

commands = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@commands.callback()
def _root(version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False) -> None:
    """Judge anomaly detectors on the NUMOSIM mobility benchmark."""


@commands.command()
def app(
    scores: flags.Scores = None,
    data: flags.Data = None,
    labels: flags.Labels = None,
    train: flags.Train = None,
    places: flags.Places = None,
    project: flags.Saved = None,
    detector: flags.Detectors = None,
    timezone: flags.Timezone = None,
    crs: flags.Crs = None,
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
    scores: flags.Scores = None,
    data: flags.Data = None,
    labels: flags.Labels = None,
    train: flags.Train = None,
    places: flags.Places = None,
    name: Annotated[str | None, Option(help="For the detector; by default, its file's.")] = None,
    group: Annotated[str, Option(help="Runs with one group are ranked as one model.")] = "",
    accept: Annotated[bool, Option("--accept", help="Let the files add agents to a list's population.")] = False,
    column: flags.Column = None,
    lower_is_anomalous: flags.Lower = False,
    unit: flags.Unit = None,
    unscored: flags.Unscored = None,
    timezone: flags.Timezone = None,
    positive: flags.Positive = None,
    normal: flags.Normal = None,
    crs: flags.Crs = None,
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
    scores: flags.Scores = None,
    data: flags.Data = None,
    labels: flags.Labels = None,
    train: flags.Train = None,
    places: flags.Places = None,
    project: flags.Saved = None,
    detector: flags.Detectors = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    level: flags.Level = None,
    pool: flags.Pool = "max",
    prevalence: flags.Prevalence = None,
    subset_seed: flags.SubsetSeed = None,
    top: flags.Top = None,
    threshold: flags.Threshold = None,
    test_set: flags.TestSet = None,
    ci: flags.Ci = False,
    column: flags.Column = None,
    lower_is_anomalous: flags.Lower = False,
    unit: flags.Unit = None,
    unscored: flags.Unscored = None,
    timezone: flags.Timezone = None,
    positive: flags.Positive = None,
    normal: flags.Normal = None,
    crs: flags.Crs = None,
) -> None:
    """Print AP, AUCROC and hits for each detector at each level."""
    arguments = locals()
    with _progress() as progress:
        run, views = _views(arguments, progress)
        progress("Resampling agents" if ci else "Ranking")
        results = [result_of(view, ci=ci, tops=top or (), wording=as_flag) for view in views]
    boards = leaderboards(views)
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
    scores: flags.Scores = None,
    output: flags.Output = Path("report.html"),
    data: flags.Data = None,
    labels: flags.Labels = None,
    train: flags.Train = None,
    places: flags.Places = None,
    project: flags.Saved = None,
    detector: flags.Detectors = None,
    level: flags.Level = None,
    pool: flags.Pool = "max",
    prevalence: flags.Prevalence = None,
    subset_seed: flags.SubsetSeed = None,
    top: flags.Top = None,
    threshold: flags.Threshold = None,
    test_set: flags.TestSet = None,
    ci: flags.Ci = True,
    column: flags.Column = None,
    lower_is_anomalous: flags.Lower = False,
    unit: flags.Unit = None,
    unscored: flags.Unscored = None,
    timezone: flags.Timezone = None,
    positive: flags.Positive = None,
    normal: flags.Normal = None,
    crs: flags.Crs = None,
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


def _group(model: Model) -> dict[str, Any]:
    metrics = {metric: model.summary(metric) for metric in METRIC_NAMES}
    return {"group": model.name, "level": model.runs[0].level, "runs": [run.name for run in model.runs], **metrics}


@commands.command()
def baseline(
    name: Annotated[str, Argument(help="visit-rate, isolation-forest, stay-count or random.")],
    output: flags.Output,
    data: flags.Data = None,
    labels: flags.Labels = None,
    train: flags.Train = None,
    places: flags.Places = None,
    timezone: flags.Timezone = None,
    crs: flags.Crs = None,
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
    finally:
        gc.freeze()  # a last collection would only delay the exit
