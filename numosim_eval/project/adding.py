"""Adding score files to a project: copy them, read them, and only then name them in its contents."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from numosim_eval.errors import InputError, option
from numosim_eval.evaluation.ahead import count_ahead
from numosim_eval.project import home
from numosim_eval.project.contents import Entry
from numosim_eval.project.given import Given
from numosim_eval.project.handles import ProjectDetector
from numosim_eval.project.intake import Intake, Progress, Reading
from numosim_eval.reading.options import ReadOptions

if TYPE_CHECKING:
    from numosim_eval.project.project import Project


@dataclass
class Added:
    detectors: list[ProjectDetector] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    kept_aside: list[InputError] = field(default_factory=list)  # those of the errors whose file waits for an answer

    @property
    def refusals(self) -> list[InputError]:
        return [error for error in self.errors if error not in self.kept_aside]

    @property
    def first_id(self) -> int:
        return self.detectors[0].id if self.detectors else 0


def add_files(
    project: "Project",
    files: Sequence[Given],
    options: ReadOptions | None,
    group: str,
    progress: Progress,
    *,
    accept: bool,
) -> Added:
    added, entries, ids = Added(), [], []
    now = datetime.now(UTC).isoformat(timespec="seconds")
    if files:
        progress(f"Copying {files[0].title if len(files) == 1 else 'the score files'}")
    for given, file in zip(files, project.store.keep_all([given.source for given in files]), strict=True):
        if isinstance(file, InputError):
            added.errors.append(file)
            continue
        home.remember_source(project.folder, file, given.source)
        if options is None and (known := [entry.id for entry in project.contents.detectors if entry.file == file]):
            ids += known
        else:
            entries.append(Entry(0, given.title, given.title, file, options or ReadOptions(), group=group, added=now))
    project.loader.trim(project.contents)  # a refusal may have been mended by a new copy
    if entries:
        try:
            ids += _read_and_commit(project, entries, added, progress, is_one_of_many=len(files) > 1, accept=accept)
        finally:
            project.store.discard([entry.file for entry in entries])
    order = {file.title: position for position, file in enumerate(files)}
    added.detectors = sorted((project[id] for id in ids), key=lambda each: order.get(project.entry(each).title, 0))
    return added


def _read_and_commit(
    project: "Project", entries: list[Entry], added: Added, progress: Progress, *, is_one_of_many: bool, accept: bool
) -> list[int]:
    contents = project.contents
    intake = Intake(project.loader, contents.copy(), progress, is_one_of_many or bool(contents.options.column), accept)
    readings = intake.read(entries)
    added.errors += [reading.problem for reading in readings if reading.problem]
    if unused := _unused_column(entries[0].options, contents.options, readings):
        added.errors.insert(0, InputError(f"{option('column')} {unused} names no column of any file."))
        return []
    added.kept_aside = [reading.problem for reading in readings if reading.problem and reading.is_table]
    read = [scores for reading in readings for scores in reading.columns.values()]
    if read and project.store.folder:
        count_ahead(read[0], progress)  # the one that gets the focus
        for scores in read[1:]:
            project.store.backlog.do(partial(count_ahead, scores, progress))
    return intake.commit(readings)


def _unused_column(given: ReadOptions, datasets: ReadOptions, readings: Sequence[Reading]) -> str:
    used = {column for reading in readings for column in reading.entry.options.column}
    unused = set(given.column) - used - set(datasets.column)
    return min(unused) if unused and any(reading.columns for reading in readings) else ""
