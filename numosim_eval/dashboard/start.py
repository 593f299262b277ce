"""The project that the server starts on. It is prepared once, however many tabs are waiting for it."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field

from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.outcome import Notice, Outcome, Saving
from numosim_eval.dashboard.projects import SAVED, SHARED
from numosim_eval.errors import InputError
from numosim_eval.memo import memo, peek
from numosim_eval.project import demo, home
from numosim_eval.project.given import given_scores
from numosim_eval.project.intake import Progress
from numosim_eval.project.loading import BESIDE_THE_LABELS
from numosim_eval.project.parts import OtherDatasetError, PartError
from numosim_eval.project.project import Project
from numosim_eval.reading.layouts import Parts
from numosim_eval.reading.scores import detector_name
from numosim_eval.reading.source import Source

_listeners: list[Progress] = []


@dataclass
class Start:
    id: str
    project: Project | None = None
    errors: list[InputError] = field(default_factory=list)  # for the first tab
    focus: int = 0
    is_new: bool = True  # until a tab that asks for no project has been given this one
    saving: Saving | None = None  # the cache, and the parts that no number depends on


def started(is_private: bool, progress: Progress) -> Start:
    with _listening(progress):
        return _started(Launch.current, is_private)


def await_saving(saving: Saving, progress: Progress) -> Outcome:
    progress("Saving the project")
    with _listening(progress):
        return Outcome(notices=[*map(Notice.of, saving.result())])


def finish() -> None:
    """Before the server stops, so that the project has its whole dataset."""
    if (start := peek(_started, Launch.current, True)) and start.saving and not start.saving.done():
        print("Saving the project first…", file=sys.stderr)
        wait([start.saving])


@contextmanager
def _listening(progress: Progress) -> Iterator[None]:
    _listeners.append(progress)
    try:
        yield
    finally:
        _listeners.remove(progress)


def _progress(step: str) -> None:
    for listener in list(_listeners):
        listener(step)


@memo()
def _started(launch: Launch, is_private: bool) -> Start:
    if not (launch.project or launch.scores or launch.dataset[1]):
        return _last_project() if is_private else _shared_demo()
    id, project = _saved_project(launch) if is_private else (SHARED, Project(launch.project))
    start, (name, parts) = Start(id, project), launch.dataset
    later = {role: part for role, part in parts.items() if role in BESIDE_THE_LABELS and is_private}
    project.store.backlog.put_off()
    try:
        if first := {role: part for role, part in parts.items() if role not in later}:
            start.errors += project.add_parts(name, first, launch.options, _progress)
        added = project.add_files(given_scores(list(launch.scores)) if launch.scores else [], progress=_progress)
        start.errors += added.refusals
        wanted = [detector.id for detector in added.detectors] + [project.entry(name).id for name in launch.detectors]
        if wanted:
            start.focus = wanted[0]
            start.project = project if is_private else project.fork()
            _show_only(start.project, wanted, with_baselines=not launch.detectors)
    except InputError as error:
        start.errors.append(error)
        later = {} if isinstance(error, OtherDatasetError) else later
    start.saving = ThreadPoolExecutor(1).submit(_save_the_rest, project, launch, later)
    return start


def _save_the_rest(project: Project, launch: Launch, parts: Parts) -> list[PartError]:
    project.store.backlog.catch_up()
    return project.add_parts(launch.dataset[0], parts, launch.options, _progress) if parts else []


def _last_project() -> Start:
    id = home.last_opened() or home.DEMO
    try:
        return Start(id, SAVED.open(id, _progress))
    except InputError:  # the tab that opens it says why
        return Start(id)


def _shared_demo() -> Start:
    project = Project()
    demo.fill_demo(project, _progress)
    return Start(SHARED, project)


def _saved_project(launch: Launch) -> tuple[str, Project]:
    name, parts = launch.dataset
    if launch.project:
        return SAVED.at(launch.project, create=True)
    if "labels" in parts:
        return SAVED.for_dataset(name, parts["labels"].identity(), _progress)
    first = Source.of(launch.scores[0]) if launch.scores else next(iter(parts.values()))
    for id, contents in SAVED.listing().items():  # files that label themselves are known by their content or path
        folder = home.projects().get(id)
        for file in (entry.file for entry in contents.entries.values() if folder and not contents.parts):
            noted = folder and home.source_of(folder, file)
            if file.name == first.name and (
                file.key == first.identity() or (noted and noted[0] == first.path.absolute())
            ):
                return id, SAVED.open(id, _progress)
    return SAVED.new(detector_name(first.name))


def _show_only(project: Project, wanted: list[int], *, with_baselines: bool) -> None:
    older = [e for e in project.contents.detectors if e.id not in wanted and not (e.is_baseline and with_baselines)]
    project.set_hidden(older, True)
    project.set_hidden(wanted, False)
    place = project.store.place()
    if place.get("test") in [[str(entry.id)] for entry in older]:
        project.store.save_place({name: values for name, values in place.items() if name != "test"})
