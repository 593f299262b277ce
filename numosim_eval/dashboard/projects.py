"""The projects that a tab can open: the user's saved ones, or on a shared server the visitor's temporary ones."""

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from numosim_eval.errors import InputError
from numosim_eval.project import demo, home
from numosim_eval.project.catalogue import Catalogue
from numosim_eval.project.contents import Contents
from numosim_eval.project.intake import Progress
from numosim_eval.project.loading import Loader
from numosim_eval.project.project import Project, quietly

SHARED = "shared"


class Projects(ABC):
    @abstractmethod
    def listing(self) -> dict[str, Contents]:
        """By id."""

    @abstractmethod
    def open(self, id: str, progress: Progress) -> Project: ...

    @abstractmethod
    def new(self, name: str) -> tuple[str, Project]: ...

    @abstractmethod
    def delete(self, id: str) -> None: ...

    def for_dataset(self, name: str, labels: str, progress: Progress) -> tuple[str, Project]:
        """The project whose labels have this SHA-256, or a new one."""
        for id, contents in self.listing().items():
            if not contents.is_demo and "labels" in contents.parts and contents.parts["labels"].key == labels:
                return id, self.open(id, progress)
        return self.new(name)

    def free_name(self, name: str) -> str:
        names = {contents.name for contents in self.listing().values()}
        return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(names) + 3))) if each not in names)


def _unknown(id: str) -> InputError:
    return InputError(f"There is no project '{id}' here. It may have been deleted or moved. Open one in the sidebar.")


class SavedProjects(Projects):
    """Tabs on one project share one object, and so one copy in memory."""

    def __init__(self) -> None:
        self._open: WeakValueDictionary[tuple[Path, str], Project] = WeakValueDictionary()
        self._catalogues: dict[Path, Catalogue] = {}
        self._lock = threading.RLock()

    def listing(self) -> dict[str, Contents]:
        found = {home.DEMO: Contents(demo.NAME, is_demo=True)}
        for id, folder in home.projects().items():
            found.setdefault(id, Contents(folder.name))  # if it is damaged, opening it says so
            with suppress(InputError):
                found[id] = self._catalogues.setdefault(folder, Catalogue(folder)).contents()
        return found

    def open(self, id: str, progress: Progress) -> Project:
        if id == home.DEMO:
            with self._lock:
                project = self.at(home.new_folder(home.DEMO, exactly=True), create=True)[1]
                demo.fill_demo(project, progress)
            return project
        if (folder := home.projects().get(id)) is None:
            raise _unknown(id)
        return self.at(folder)[1]

    def at(self, folder: Path, *, create: bool = False) -> tuple[str, Project]:
        folder = folder.expanduser().resolve()
        checked = Project(folder) if create else Project.open(folder)
        home.remember_opened(folder)
        return home.project_id(folder), self._open.setdefault((folder, checked.contents.made), checked)

    def new(self, name: str) -> tuple[str, Project]:
        name = self.free_name(name)
        id, project = self.at(home.new_folder(name), create=True)
        project.set_name(name)
        return id, project

    def delete(self, id: str) -> None:
        if folder := home.projects().get(id):
            home.delete(folder)
            self._catalogues.pop(folder, None)


class VisitorProjects(Projects):
    """A private copy of what the server was started with, and whatever else the visitor makes. None is saved."""

    def __init__(self, shared: Callable[[Progress], Project]) -> None:
        self._shared = shared
        self._own: dict[str, Project] = {}

    def listing(self) -> dict[str, Contents]:
        return {SHARED: Contents("Shared project")} | {id: each.contents for id, each in self._own.items()}

    def open(self, id: str, progress: Progress) -> Project:
        if id == SHARED and id not in self._own:
            self._own[id] = self._shared(progress).fork()
        if id not in self._own:
            raise _unknown(id)
        return self._own[id]

    def new(self, name: str) -> tuple[str, Project]:
        id, project = secrets.token_hex(4), Project()
        project.loader = Loader(project.store, beside=self._shared(quietly).loader)  # one copy of a folder for all
        project.set_name(self.free_name(name))
        self._own[id] = project
        return id, project

    def delete(self, id: str) -> None:
        if project := self._own.pop(id, None):
            project.store.close()

    def close(self) -> None:
        for id in list(self._own):
            self.delete(id)


SAVED = SavedProjects()
