"""`Project`: the one way in for Python, the command line and the dashboard."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numosim_eval.errors import Choice, InputError, UnknownDetectorError, require_one_of
from numosim_eval.evaluation.test_sets import TestSet, scored_by
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import Detector
from numosim_eval.model.keys import UnitKey
from numosim_eval.project import adding
from numosim_eval.project.adding import Added
from numosim_eval.project.agent_lists import agents_kept, listed_test_set
from numosim_eval.project.contents import POPULATION, VERDICTS, Contents, Entry, File, Review
from numosim_eval.project.folder import FolderStore
from numosim_eval.project.given import Given, given_scores
from numosim_eval.project.handles import ProjectDetector, first_view
from numosim_eval.project.intake import Intake, Progress
from numosim_eval.project.loading import Loader
from numosim_eval.project.moving import TemporaryStore, copied
from numosim_eval.project.parts import PartError, take_parts
from numosim_eval.project.store import Store, Upload
from numosim_eval.reading.layouts import given_parts
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.source import Source

if TYPE_CHECKING:
    import pandas as pd

    from numosim_eval.project.showing import Dashboard

Named = Detector | Entry | str | int  # a detector, its name or its id


def quietly(step: str) -> None:
    """Progress that nobody is shown."""


class Project:
    """One dataset and the detectors scored against it. With a folder, every change is saved as it is made.

    `data`, `labels`, `train`, `places` and the reading options are those of `evaluate`. A project that has its
    dataset needs none of them.

    >>> import pandas as pd
    >>> project = Project(labels=pd.DataFrame({"agent_id": [1, 2, 3], "label": [1, 0, 0]}))
    >>> v1 = project.add(pd.DataFrame({"agent_id": [1, 2, 3], "score": [0.5, 0.2, 0.6]}), name="v1")
    >>> project["v1"].at(level="agent").result().ap
    0.5
    """

    def __init__(
        self,
        folder: "str | os.PathLike[str] | Store | None" = None,
        data: Any = None,
        *,
        labels: Any = None,
        train: Any = None,
        places: Any = None,
        **options: Any,
    ) -> None:
        reading, (name, parts) = ReadOptions.of(options), given_parts(data, labels, train, places)
        if folder is None or isinstance(folder, Store):
            self.store = folder or Store()
        else:
            self.store = FolderStore(Path(folder).expanduser().resolve(), create=True)
        self.loader = Loader(self.store)
        is_checked = self.folder is not None or train is not None or places is not None
        if parts and (errors := self.add_parts(name, parts, reading, check=is_checked)):
            raise errors[0]

    @classmethod
    def open(cls, folder: Path) -> "Project":
        """One that exists already."""
        return cls(FolderStore(folder.expanduser().resolve(), create=False))

    def fork(self) -> "Project":
        """A private, temporary copy, which shares this one's files and memory and never changes it."""
        fork = Project(Store(self.store))
        fork.loader = Loader(fork.store, self.loader)
        return fork

    @property
    def folder(self) -> Path | None:
        return None if isinstance(self.store, TemporaryStore) else self.store.folder

    @property
    def contents(self) -> Contents:
        return self.store.contents()

    @property
    def name(self) -> str:
        return self.contents.name or self.contents.dataset_name or "Unsaved project"

    @property
    def dataset(self) -> Dataset | None:
        return self.loader.dataset(self.contents)

    @property
    def detectors(self) -> list[ProjectDetector]:
        """Oldest first."""
        contents, found = self.contents, []
        for entry in contents.detectors:
            with suppress(InputError):  # `problem` says why
                found.append(self.detector(entry, contents))
        return found

    def __getitem__(self, detector: Named) -> ProjectDetector:
        return self.detector(self.entry(detector), self.contents)

    def __iter__(self) -> Iterator[ProjectDetector]:
        return iter(self.detectors)

    def __contains__(self, named: Named) -> bool:
        return any(getattr(named, "id", named) in (entry.id, entry.name) for entry in self.contents.detectors)

    def __repr__(self) -> str:
        names = [entry.name for entry in self.contents.detectors]
        return f"<Project {self.name!r} {f'at {self.folder}' if self.folder else 'in memory'}: {names}>"

    def _repr_html_(self) -> str:
        from numosim_eval.project.notebook import project_html

        return project_html(self)

    def leaderboard(
        self, level: str | None = None, *, ci: bool = False, types: bool = False, **settings: Any
    ) -> "pd.DataFrame":
        """Best AP first, by default at the agent level. See `ProjectView.leaderboard`.

        >>> project.leaderboard()[["detector", "ap", "hits"]]
          detector   ap  hits
        0       v2  1.0   2.0
        1       v1  0.5   1.0
        """
        return first_view(self, level, **settings).leaderboard(ci=ci, types=types)

    def show(self, port: int | None = None) -> "Dashboard":
        """Open the dashboard, without waiting for it to end. It and Python each see the other's changes.

        A project in memory is copied to a temporary folder for that, which goes when Python ends.
        """
        from numosim_eval.project.showing import dashboard_for

        store = self.store if isinstance(self.store, FolderStore) else self._move(None)
        return dashboard_for(store, port)

    def save(self, folder: "str | os.PathLike[str]") -> None:
        """Copy it to a new folder, and save every later change there. Its dashboard, if open, ends."""
        from numosim_eval.project.showing import stop_dashboard

        old = self.store.folder
        self._move(Path(folder).expanduser().resolve())
        stop_dashboard(old)

    def _move(self, folder: Path | None) -> FolderStore:
        self.store = store = copied(self.store, folder)
        self.loader = Loader(store)
        return store

    def detector(self, entry: Entry, contents: Contents) -> ProjectDetector:
        scores = self.loader.scores(contents, entry)
        return ProjectDetector(entry.id, entry.name, scores, entry.group, entry.colour, project=self)

    def entry(self, named: Named, contents: Contents | None = None) -> Entry:
        contents = contents or self.contents
        if isinstance(named, str):
            found = next((entry for entry in contents.detectors if entry.name == named), None)
        else:
            found = contents.entries.get(named if isinstance(named, int) else named.id)
        if found is None:
            names = ", ".join(entry.name for entry in contents.detectors) or "none yet"
            raise UnknownDetectorError(
                f"{self.name} has no detector '{getattr(named, 'name', named)}'. It has: {names}."
            )
        return found

    def problem(self, entry: Entry, contents: Contents | None = None) -> InputError | None:
        """The question or refusal that keeps a file aside, or a detector from being read."""
        contents = contents or self.contents

        def read_again() -> None:
            [reading] = Intake(self.loader, contents.copy()).read([entry])
            raise reading.problem or InputError(f"{entry.file.name} can be read now.", [Choice("Read it", "accept")])

        try:
            if entry.column:
                self.loader.scores(contents, entry)
            else:
                self.loader.remembered(self.loader.key(contents, entry), read_again)
        except InputError as problem:
            return problem
        return None

    def add(
        self, scores: Any, name: str | None = None, group: str | None = None, *, accept: bool = False, **options: Any
    ) -> ProjectDetector:
        """Takes the scores and reading options that `evaluate` takes, and gives the first detector among them.

        A file with an open question raises InputError, and is kept aside in case its scores cannot be made again.
        """
        added = self.add_files(given_scores(scores, name), ReadOptions.of(options), group or "", accept=accept)
        if added.errors:
            raise added.errors[0]
        return added.detectors[0]

    def add_files(
        self,
        files: Sequence[Given],
        options: ReadOptions | None = None,
        group: str = "",
        progress: Progress = quietly,
        *,
        accept: bool = False,
    ) -> Added:
        """One bad file does not stop the others. With no options, a file is known however it has been corrected."""
        return adding.add_files(self, files, options, _tidy(group), progress, accept=accept)

    def correct(self, detector: Named, *, accept: bool = False, **options: Any) -> list[ProjectDetector]:
        """Read one detector, or a file kept aside, with some reading options changed. Its siblings keep theirs."""
        entry = self.entry(detector)
        changed = replace(entry, options=ReadOptions.of(entry.options.given() | options))
        intake = Intake(self.loader, self.contents.copy(), accept=accept)
        [reading] = intake.read([changed])
        is_refused = reading.problem and not reading.problem.choices
        ids = [] if is_refused and entry.column else intake.commit([reading])  # a refusal costs no working detector
        self._trim()
        if reading.problem:
            raise reading.problem
        return [self[id] for id in ids]

    def add_parts(
        self,
        name: str,
        parts: Mapping[str, Source | Upload | File],
        options: ReadOptions,
        progress: Progress = quietly,
        *,
        check: bool = True,
        replacing: bool = False,
    ) -> list[PartError]:
        """Give the project a dataset, or more of its parts. Gives the refusals of parts other than the labels."""
        before = self.contents
        errors = take_parts(self.loader, name, parts, options, progress, check=check, replacing=replacing)
        contents = self.contents
        relabelled = any(contents.parts.get(role) != before.parts.get(role) for role in ("labels", "stays", POPULATION))
        if relabelled or contents.options != before.options:
            intake = Intake(self.loader, contents.copy(), progress)
            labels = contents.parts["labels"].key if "labels" in contents.parts else ""
            entries = [e for e in contents.entries.values() if not e.removed and (e.column or e.file.key != labels)]
            intake.commit(intake.read(entries))
        self._trim()
        return errors

    def _trim(self) -> None:
        self.loader.trim(self.contents)
        self.loader.trim_cache(self.contents)

    def rename(self, detector: Named, name: str) -> None:
        with self.store.changing() as contents:
            entry = self.entry(detector, contents)
            if not (name := _tidy(name)) or contents.free_name(name, entry.id) != name:
                raise InputError(
                    f"'{name}' is {'the name of another detector' if name else 'no name'}. Choose another."
                )
            contents.update(entry.id, name=name, title=name)

    def set_group(self, detector: Named, group: str) -> None:
        """Runs with one group name are ranked as one model."""
        with self.store.changing() as contents:
            contents.update(self.entry(detector, contents).id, group=_tidy(group))

    def set_hidden(self, detectors: Sequence[Named], hidden: bool) -> None:
        if all(self.entry(detector).hidden == hidden for detector in detectors):  # so a read-only project opens
            return
        with self.store.changing() as contents:
            for entry in (self.entry(detector, contents) for detector in detectors):
                appears = entry.hidden and not hidden
                colour = contents.free_colour(entry, keep=True) if appears else entry.colour
                contents.update(entry.id, hidden=hidden, colour=colour)

    def remove(self, detector: Named) -> None:
        """`restore` undoes it, until `purge`."""
        with self.store.changing() as contents:
            contents.update(self.entry(detector, contents).id, removed=True)
        self.loader.trim(self.contents)

    def restore(self, detector: Named) -> None:
        with self.store.changing() as contents:
            named_so = [entry for entry in contents.entries.values() if entry.removed and entry.name == detector]
            entry = named_so[-1] if named_so else self.entry(detector, contents)
            name, colour = contents.free_name(entry.name, entry.id), contents.free_colour(entry, keep=True)
            contents.update(entry.id, removed=False, name=name, colour=colour)

    def purge(self, ids: Iterable[int] | None = None) -> None:
        """Delete the removed detectors for good, or else the entries with these ids."""
        with self.store.changing() as contents:
            ids = [id for id, entry in contents.entries.items() if entry.removed] if ids is None else ids
            files = [contents.entries.pop(id).file for id in ids if id in contents.entries]
        self.store.discard(files)
        self._trim()

    def set_name(self, name: str) -> None:
        with self.store.changing() as contents:
            contents.name = _tidy(name) or contents.name

    def review(
        self, unit: UnitKey, *, verdict: str | None = None, note: str | None = None, pinned: bool | None = None
    ) -> None:
        """Change what is given. A review belongs to its unit, and never changes a label or a metric."""
        require_one_of("A verdict", verdict or None, VERDICTS)
        with self.store.changing() as contents:
            old = contents.reviews.pop(unit, Review())
            last = max((review.pin for review in contents.reviews.values()), default=0)
            pin = old.pin if pinned is None else (old.pin or last + 1) if pinned else 0
            new = Review(old.verdict if verdict is None else verdict, old.note if note is None else note, pin)
            if new != Review():
                contents.reviews[unit] = new

    def add_agent_list(self, given: Any, dataset: Dataset) -> int:
        """Keep a list of agents as a test set, and give its id."""
        file = given if isinstance(given, File) else self.store.keep(Source.of(given, "agent list"))
        try:
            agents_kept(dataset, self.loader, file)
            with self.store.changing() as contents:
                id = next((id for id, known in contents.agent_lists.items() if known == file), 0) or contents.new_id()
                contents.agent_lists[id] = file
        finally:
            self.store.discard([file])
        return id

    def remove_agent_list(self, id: int) -> None:
        with self.store.changing() as contents:
            file = contents.agent_lists.pop(id, None)
        self.store.discard([file] if file else [])

    def test_set(self, given: Any, dataset: Dataset) -> TestSet | None:
        """From a detector; the name or id of a detector or of a kept list; or a list of agents as a file or frame."""
        if isinstance(given, Detector) or (isinstance(given, str | int) and given in self):
            return TestSet(self[given].name, scored_by(self[given].scores))
        return given if given is None or isinstance(given, TestSet) else listed_test_set(self.loader, given, dataset)


def _tidy(name: str) -> str:
    return " ".join(str(name).split())
