"""Where a dropped or opened file goes. Nothing that a project holds is replaced without a question."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from numosim_eval.dashboard.launch import Launch
from numosim_eval.dashboard.outcome import Notice, Outcome, Work
from numosim_eval.dashboard.projects import Projects, SavedProjects
from numosim_eval.errors import Choice, InputError
from numosim_eval.project import demo
from numosim_eval.project.contents import Entry, File
from numosim_eval.project.folder import is_project
from numosim_eval.project.given import Given
from numosim_eval.project.intake import Progress
from numosim_eval.project.parts import PartError
from numosim_eval.project.project import Project
from numosim_eval.project.store import Upload
from numosim_eval.reading.layouts import parts_in, role_of_file, roles_among
from numosim_eval.reading.names import sounds_like_score
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import assign_roles
from numosim_eval.reading.scores import detector_name
from numosim_eval.reading.source import Source

Arrival = Source | Upload
DROPPED = "Dropped dataset"


@dataclass(frozen=True)
class Drops:
    projects: Projects
    project: Project | None  # the one that is open

    def take(self, files: Sequence[Arrival], progress: Progress) -> Outcome:
        by_name = {file.name: file for file in files}
        parts = {role: by_name[name] for role, name in roles_among(by_name).items()}
        repeats_the_labels = {"labels.json"} if "labels" in parts else set()  # as in an Urban Anomalies folder
        others = [file for file in files if file not in parts.values() and file.name not in repeats_the_labels]
        scores = [Given(detector_name(file.name), file) for file in others if not role_of_file(file.name)]
        notices = [
            Notice(f"{file.name} was left out: it does not belong with the files that came with it. Drop it alone.")
            for file in others
            if role_of_file(file.name)
        ]
        outcome = self.take_dataset(DROPPED, parts, ReadOptions(), progress) if parts else Outcome()
        outcome.notices += notices
        if not scores:
            return outcome
        if not (outcome.opened or self.project):
            outcome.opened = self.projects.new(scores[0].title)
        return self._take_scores(scores, outcome, progress)

    def _take_scores(self, scores: Sequence[Given], outcome: Outcome, progress: Progress) -> Outcome:
        project = outcome.opened[1] if outcome.opened else self.project
        assert project
        added = project.add_files(scores, progress=progress)
        outcome.focus = added.first_id or outcome.focus
        outcome.notices += map(Notice.of, added.refusals)
        names = {given.source.name for given in scores}
        waiting = [entry for entry in project.contents.waiting if entry.file.name in names]
        if project.contents.is_demo and any(_labels_itself(project, entry) for entry in waiting):
            moved = self.give_own_project(waiting, progress)
            return Outcome(moved.opened, focus=moved.focus, notices=outcome.notices)
        dataset = project.dataset or next(
            (project[e].scores.dataset for e in project.contents.detectors[:1] if not project.problem(e)), None
        )
        if dataset and (apart := [each for each in added.detectors if not each.scores.dataset.same_as(dataset)]):
            entries = [project.entry(each) for each in apart]
            moved = Drops(self.projects, project).give_own_project(entries, progress)
            told = Notice(
                f"{entries[0].file.name} has other labels than {project.name}, so it has its own project.", (), False
            )
            return Outcome(moved.opened, focus=moved.focus, notices=[*outcome.notices, told])
        return outcome

    def open_path(self, typed: str, address: str | None, progress: Progress) -> Outcome:
        """A folder is a project or a dataset; anything else is taken as if it had been dropped."""
        launch = Launch.current
        path = launch.permit(typed, address)
        if is_project(path) and isinstance(self.projects, SavedProjects):
            return Outcome(self.projects.at(path))
        folder = path.parent if role_of_file(path.name) in ("labels", "stays") else path
        parts = parts_in(folder, path.name) if folder.is_dir() else {}
        for source in (parts.values() or [Source.of(path)]) if launch.folder else ():
            for each in (source.path, *source.path.rglob("*")):
                launch.inside(each)
        if parts:
            return self.take_dataset(folder.resolve().name, parts, ReadOptions(), progress)
        return self.take([Source.of(path)], progress)

    def take_dataset(
        self,
        name: str,
        parts: Mapping[str, Arrival],
        options: ReadOptions,
        progress: Progress,
        used: Entry | None = None,
    ) -> Outcome:
        """Other labels get a project of their own. `used` is the file kept aside that has become a part."""
        outcome, project = Outcome(), self.project
        if project is None or project.contents.is_demo or _has_other_labels(project, parts):
            labels = parts["labels"].identity() if "labels" in parts else ""
            outcome.opened = self.projects.for_dataset(name, labels, progress)
            project = outcome.opened[1]

        def again(choice: Choice) -> Work:
            return partial(self.take_dataset, name, parts, options.answered(choice.options), used=used)

        try:
            errors = project.add_parts(name, parts, options, progress)
        except InputError as error:
            outcome.notices.append(Notice.of(error, again))
            if outcome.opened and (error.choices or not project.contents.files):  # it will be made again, if need be
                if not project.contents.entries and "labels" not in project.contents.parts:
                    self.projects.delete(outcome.opened[0])
                return Outcome(notices=outcome.notices)
            errors, used = [], None
        outcome.notices += [_about_part(project, error, parts, options) for error in errors]
        if used and self.project and not errors:
            self.project.purge([used.id])
        if outcome.opened and self.project and self.project is not project:
            outcome.focus = self._bring_along(project, progress)
        elif not outcome.opened and "labels" in parts and project.contents.detectors:
            outcome.focus = project.contents.detectors[-1].id
        if "labels" not in project.contents.parts and not outcome.notices:
            outcome.notices.append(
                Notice("Kept until the labels come: drop the labelled file, or a list of agents.", is_problem=False)
            )
        return outcome

    def _bring_along(self, target: Project, progress: Progress) -> int:
        """The user's files leave the demo; elsewhere, those kept aside move if they fit the new dataset."""
        assert self.project
        contents, focus = self.project.contents, 0
        own = [e for e in contents.detectors if contents.is_demo and not e.is_baseline and e.file.name != demo.SAMPLE]
        for entry in [*own, *contents.waiting]:
            known = set(target.contents.entries)
            added = target.add_files([self._given(entry)], entry.options, entry.group, progress)
            if added.detectors or (contents.is_demo and not entry.column and not added.refusals):
                self.project.purge([entry.id])
            else:
                target.purge(set(target.contents.entries) - known)
            focus = added.first_id or focus
        return focus

    def give_own_project(self, entries: Sequence[Entry], progress: Progress) -> Outcome:
        assert self.project
        outcome = Outcome(opened := self.projects.new(entries[0].title))
        for entry in entries:
            added = opened[1].add_files([self._given(entry)], entry.options, entry.group, progress)
            outcome.notices += map(Notice.of, added.refusals)
            if not added.refusals:
                self.project.purge([entry.id])
            outcome.focus = outcome.focus or added.first_id
        return outcome

    def use_as_part(self, role: str, entry: Entry, progress: Progress) -> Outcome:
        """A file that holds scores as well stays among the score files."""
        assert self.project
        part, table = {role: self._upload(entry.file)}, self.project.loader.table(entry.file)
        has_scores = entry.column or (len(table.names) > 1 and any(map(sounds_like_score, table.names)))
        return self.take_dataset(entry.file.name, part, entry.options, progress, None if has_scores else entry)

    def _given(self, entry: Entry) -> Given:
        return Given(entry.title, self._upload(entry.file))

    def _upload(self, file: File) -> Arrival:
        """Bytes, since the project that has the file may let go of it."""
        assert self.project
        source = self.project.store.source(file)
        return Upload(file.name, source.path.read_bytes(), file.saved_as) if source.path.is_file() else source


def _has_other_labels(project: Project, parts: Mapping[str, Arrival]) -> bool:
    own, source = project.contents.parts, project.store.source
    if "stays" in parts and "labels" in own and "stays" not in own and project.dataset and project.dataset.has_stays:
        return True
    shared = [role for role in ("labels", "stays") if role in own and role in parts]
    return any(source(own[role]).identity() != parts[role].identity() for role in shared)


def _labels_itself(project: Project, entry: Entry) -> bool:
    with suppress(InputError):
        roles = assign_roles(project.loader.table(entry.file))
        return "label" in roles.columns and bool(roles.others)
    return False


def _about_part(project: Project, error: PartError, parts: Mapping[str, Arrival], options: ReadOptions) -> Notice:
    def again(choice: Choice) -> Work:
        def work(progress: Progress) -> Outcome:
            answered = options if choice.option == "replacing" else options.answered(choice.options)
            part, replacing = {error.role: parts[error.role]}, choice.option == "replacing"
            errors = project.add_parts("", part, answered, progress, replacing=replacing)
            return Outcome(notices=[_about_part(project, each, parts, answered) for each in errors])

        return work

    return Notice.of(error, again if error.role in parts else None)
