"""The demo city with its baselines and sample score file. Its files are made once, in the user's cache folder."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from numosim_eval import baselines, release
from numosim_eval.errors import InputError
from numosim_eval.project.given import given_scores
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project
from numosim_eval.project.store import Upload
from numosim_eval.reading.layouts import parts_in
from numosim_eval.reading.options import ReadOptions
from numosim_eval.simulation import simulate
from numosim_eval.writing import csv_bytes, parquet_bytes

NAME = "Demo city"
AGENTS, ANOMALOUS = 5000, 100
SAMPLE = "sample.csv"
BASELINE_FILES = [f"{name}.parquet" for name in baselines.BASELINES]
EDITION = 1  # of the simulation and the baselines; a new one makes the files again


def demo_folder(progress: Progress) -> Path:
    folder = Path(
        os.environ.get("NUMOSIM_EVAL_CACHE") or platformdirs.user_cache_dir("numosim-eval"), f"demo-{EDITION}"
    )
    if not all((folder / name).exists() for name in [SAMPLE, *BASELINE_FILES, *release.FILES.values()]):
        try:
            _make(folder, progress)
        except OSError as error:
            raise InputError(
                f"The demo city cannot be written to the cache folder: {error.strerror}. "
                "Set NUMOSIM_EVAL_CACHE to a writable folder and start again."
            ) from None
    return folder


def _make(folder: Path, progress: Progress) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        draft = Path(name)
        progress("Simulating the demo city, the first time only")
        simulate(draft, agents=AGENTS, anomalous=ANOMALOUS)
        project = Project(data=draft)
        for given in baseline_files(project, progress):
            (draft / given.name).write_bytes(given.data)
        if dataset := project.dataset:
            sample = baselines.score_table(dataset, baselines.sample(dataset).round(4))
            (draft / SAMPLE).write_bytes(csv_bytes(sample))
        for file in draft.iterdir():
            if not (folder / file.name).exists():  # another server may have made it meanwhile, and have it open
                file.rename(folder / file.name)


def baseline_files(project: Project, progress: Progress) -> Iterator[Upload]:
    if (dataset := project.dataset) is None:
        return
    for name in baselines.BASELINES:
        progress(f"Running {name}")
        yield Upload(f"{name}.parquet", parquet_bytes(baselines.baseline_table(name, dataset)))


def fill_demo(project: Project, progress: Progress) -> None:
    """It is marked last, so one whose making was cut short is filled again."""
    if project.contents.is_demo:
        return
    folder = demo_folder(progress)
    progress("Opening the demo city")
    project.add_parts(NAME, parts_in(folder), ReadOptions(), check=False)
    if errors := project.add_files(given_scores([folder / name for name in BASELINE_FILES])).errors:
        raise errors[0]
    with project.store.changing() as contents:
        contents.name, contents.is_demo = NAME, True


def sample(progress: Progress) -> Upload:
    return Upload(SAMPLE, (demo_folder(progress) / SAMPLE).read_bytes())
