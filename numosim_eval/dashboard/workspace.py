"""What one browser tab is looking at: a project, and a place in it. The place is the URL's query."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from numosim_eval.dashboard.background import Resampler, Worker, notice_of
from numosim_eval.dashboard.drops import Drops
from numosim_eval.dashboard.outcome import Notice, Outcome, Saving, Work, button
from numosim_eval.dashboard.place import Placed
from numosim_eval.dashboard.projects import SAVED, Projects, VisitorProjects
from numosim_eval.dashboard.questions import newer_versions, question_about
from numosim_eval.dashboard.reels import Reels
from numosim_eval.dashboard.start import await_saving, started
from numosim_eval.errors import InputError
from numosim_eval.evaluation.test_sets import TestSet
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import Detector
from numosim_eval.model.units import LEVELS
from numosim_eval.project import home
from numosim_eval.project.contents import Contents, Entry
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project
from numosim_eval.project.store import Place


class Workspace(Placed):
    def __init__(self, is_private: bool) -> None:
        self.is_private = is_private
        self.projects: Projects = SAVED if is_private else VisitorProjects(_shared_project)
        self.project_id = ""
        self.opened: Project | None = None
        self.contents = Contents()  # as the page was last drawn from
        self.place: Place = {}
        self.page_wanted = ""  # the page that the user was on, when the URL names none
        self.notices: list[Notice] = []
        self.worker = Worker()
        self.resampler = Resampler(self.report)
        self.awaited: list[View] = []  # on screen, but without their intervals
        self.awaited_work: Thread | None = None  # and any other work that it was drawn without
        self.reels = Reels()
        self.saving: Saving | None = None
        self._loaded: Contents | None = None
        self._saved: Place = {}

    @property
    def project(self) -> Project:
        if self.opened is None:
            raise InputError("No project is open. Open one in the sidebar.")
        return self.opened

    @property
    def drops(self) -> Drops:
        return Drops(self.projects, self.opened)

    @property
    def query(self) -> str:
        return urlencode({"project": self.project_id, **self.place} if self.project_id else {}, doseq=True)

    def follow(self, query: Place) -> None:
        """Go where a URL says; where it says nothing, to where the user last was."""
        named = query.pop("project", [""])[0]

        def work(progress: Progress) -> Outcome:
            start = started(self.is_private, progress)
            is_start = not named and (start.is_new or not self.is_private)
            id = named or (start.id if is_start else home.last_opened() or home.DEMO)
            notices = [*map(Notice.of, start.errors)]
            saving = start.saving if start.saving and (start.is_new or not start.saving.done()) else None
            if self.is_private and not named:
                start.is_new, start.errors = False, []
            try:
                opened = id, self.projects.open(id, progress)
            except InputError as error:
                return Outcome(notices=[*notices, Notice.of(error)])
            start.project = None if self.is_private else start.project  # the tab holds it now
            focus = start.focus if is_start else 0
            return Outcome(opened, query or None, not named, focus, notices=notices, saving=saving)

        self.project_id, self.opened, self.place = named, None, query
        self.run(work)

    def open_project(self, id: str) -> None:
        self.run(lambda progress: Outcome((id, self.projects.open(id, progress))))

    def run(self, work: Work) -> None:
        """In the background, since any moved control interrupts a script. `settle` installs what it gives."""
        self.resampler.pause(abandon=True)
        self.worker.submit(work)

    def attempt(self, action: Callable[[], object]) -> None:
        """A quick change, made at once."""
        try:
            action()
        except InputError as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        self.notify([notice_of(error)])

    def notify(self, notices: Sequence[Notice]) -> None:
        """News gives way to later news; a problem stays until it is answered or dismissed."""
        texts = {notice.text for notice in notices}
        kept = [old for old in self.notices if (old.is_problem or not notices) and old.text not in texts]
        self.notices = [*kept, *notices]

    def answer_notice(self, notice: Notice, label: str, typed: str) -> None:
        self.notices = [other for other in self.notices if other.key != notice.key]
        if answer := next((answer for answer in notice.answers if answer.label == label), None):
            self.run(answer.work(typed))

    def settle(self, waiting: Callable[[str], None], *, needs_every_part: bool = True) -> None:
        """Wait for the work in hand, and for the project's files to be read."""
        while True:
            for outcome in self.worker.outcomes(waiting):
                self._install(outcome)
            if (saving := self.saving) and (needs_every_part or saving.done()):
                self.saving = None
                self.worker.submit(partial(await_saving, saving))
                continue
            try:
                contents = self.opened.contents if self.opened else Contents()
            except InputError as error:
                self.opened, contents = None, Contents()
                self.report(error)
            self._announce(contents)
            self.contents = contents
            if self.opened is None or self._is_loaded(contents):
                break
            self._loaded = contents
            self.worker.submit(partial(_load, self.opened, contents, self._needed(contents)))
        self._forget_what_is_gone()

    def _install(self, outcome: Outcome) -> None:
        if outcome.opened and (outcome.opened[0] != self.project_id or outcome.opened[1] is not self.opened):
            self.notices = []
            self.project_id, self.opened = outcome.opened
            self._saved = {}
            with suppress(InputError):
                self._saved = self.opened.store.place()
            self.place = {name: value for name, value in (outcome.place or self._saved).items() if name != "page"}
            self.page_wanted = next(iter(self._saved.get("page", [])), "") if outcome.returns_to_page else ""
            self._loaded = None
        if outcome.focus:
            self.attempt(partial(self.project.set_hidden, [outcome.focus], False))
            self.focus_on(outcome.focus)
        if outcome.test_set:
            self.set(test=outcome.test_set)
        if outcome.is_corrected:
            self.set(threshold=None)
        if outcome.former_test_set and outcome.former_test_set == self.get_id("test"):
            self.set(test=None)
        self.saving = outcome.saving or self.saving
        self.notify(outcome.notices)
        with suppress(InputError):
            self.contents = self.project.contents  # what this tab did itself is no news

    def _announce(self, contents: Contents) -> None:
        if new := [entry for entry in contents.detectors if entry.id not in self.contents.entries]:
            look = button("Look at it", lambda progress: Outcome(focus=new[-1].id))
            self.notify([Notice(f"{new[-1].name} was added.", (look,), is_problem=False)])

    def _needed(self, contents: Contents) -> list[Entry]:
        wanted = (self.get_id("detector"), self.get_id("test"))
        return [e for e in contents.entries.values() if not e.removed and (not e.hidden or e.id in wanted)]

    def _is_loaded(self, contents: Contents) -> bool:
        loader, needed = self.project.loader, self._needed(contents)
        return contents is self._loaded or (
            self._loaded is not None
            and self._loaded.parts == contents.parts
            and all(loader.is_loaded(contents, entry) for entry in needed)
        )

    def _forget_what_is_gone(self) -> None:
        if self.opened is None:
            return
        detectors = {entry.id for entry in self.contents.detectors}
        if self.get("detector") and self.get_id("detector") not in detectors:
            self.set(detector=None, threshold=None)
            self.notices.append(Notice("The detector that was in focus is no longer in the project.", (), False))
        shown = [e.id for e in self.contents.detectors if not e.hidden or e.id == self.get_id("detector")]
        if self.get("test") and self.get_id("test") not in (*shown, *self.contents.agent_lists):
            self.set(test=None)
            self.notices.append(Notice("The test set was hidden or removed, so everything is judged.", (), False))

    def is_stale(self) -> bool:
        """Whether anyone has changed the project since the page was drawn."""
        if self.saving and self.saving.done():
            return True
        try:
            return self.opened is not None and self.opened.contents != self.contents
        except InputError:
            return True

    def save_place(self, page: str) -> None:
        place = self.place | {"page": [page]}
        if self.opened and place != self._saved:
            self._saved = place
            with suppress(InputError):  # a project that cannot be written can still be looked at
                self.opened.store.save_place(place)
            if self.is_private and self.opened.folder:
                home.remember_opened(self.opened.folder)

    def detector(self, entry: Entry) -> Detector | None:
        try:
            return self.project.detector(entry, self.contents)
        except InputError:  # it is among the questions
            return None

    @property
    def shown(self) -> list[Detector]:
        entries = (e for e in self.contents.detectors if not e.hidden or e.id == self.get_id("detector"))
        return list(filter(None, map(self.detector, entries)))

    @property
    def dataset(self) -> Dataset | None:
        """The project's own. A file that labels itself may have another."""
        with suppress(InputError):
            return self.project.loader.dataset(self.contents)
        return None

    def questions(self) -> list[Notice]:
        if self.opened is None:
            return []
        project, entries = self.opened, self._needed(self.contents)
        problems = ((entry, project.problem(entry, self.contents)) for entry in entries)
        dataset = self.dataset or next((detector.scores.dataset for detector in self.shown), None)
        return [question_about(self.drops, project, e, problem, dataset) for e, problem in problems if problem]

    def news(self) -> list[Notice]:
        with suppress(InputError):
            return [*self.notices, *newer_versions(self.project)]
        return self.notices

    def change(self, **settings: Any) -> None:
        self.resampler.pause(abandon=not set(settings) <= {"top", "threshold", "people"})
        if "threshold" in settings:
            settings.setdefault("top", None)
        elif "top" in settings or "pool" in settings or settings.get("level") not in (None, self.settings.level):
            settings["threshold"] = None
        self.set(**settings)

    def put_away(self, ids: Sequence[int]) -> None:
        """A detector that is hidden or removed is neither the focus nor the test set any longer."""
        if self.get_id("detector") in ids:
            self.set(detector=None, threshold=None)
        if self.get_id("test") in ids:
            self.set(test=None)
            self.notify([Notice("The test set is everything again.", is_problem=False)])

    def test_set(self, dataset: Dataset) -> TestSet | None:
        """None, too, for a detector with other labels than the test set."""
        with suppress(InputError):
            found = self.project.test_set(self.get_id("test") or None, dataset)
            return found if found and found.kept and found.kept.units.dataset.same_as(dataset) else None
        return None

    def view(self) -> View | None:
        """The focused detector under the controls, each as near as it can reach."""
        if not (shown := self.shown):
            return None
        own = [detector for detector in shown if not detector.scores.is_baseline]
        detector = next((d for d in shown if d.id == self.get_id("detector")), own[-1] if own else shown[0])
        self.set(detector=detector.id)  # so that a detector added later does not take the focus unasked
        return self.view_of(detector, self.settings)

    def people(self, view: View) -> View:
        """Summary's view. A budget of staypoints says nothing of how many people to review, so it has its own."""
        level = view.dataset.levels[-1]
        return view if view.level == level else view.at(level=level, top=self.get_id("people") or None)

    def view_of(self, detector: Detector, settings: Settings) -> View:
        settings = replace(settings, level=_nearest(detector, settings.level))
        view = View(detector, replace(settings, prevalence=None), self.test_set(detector.scores.dataset))
        return view.at(prevalence=settings.prevalence) if view.population.stops else view

    def close(self) -> None:
        self.resampler.pause(abandon=True)
        if isinstance(self.projects, VisitorProjects):
            self.projects.close()
        self.opened, self.notices, self.awaited, self.reels = None, [], [], Reels()


def _nearest(detector: Detector, level: str) -> str:
    levels = detector.scores.levels
    return next((each for each in levels if LEVELS.index(each) >= LEVELS.index(level)), levels[-1])


def _shared_project(progress: Progress) -> Project:
    return started(False, progress).project or Project()


def _load(project: Project, contents: Contents, entries: Sequence[Entry], progress: Progress) -> None:
    progress("Opening the dataset")
    project.loader.labels(contents)
    for entry in entries:
        progress(f"Opening {entry.name}")
        project.problem(entry, contents)
