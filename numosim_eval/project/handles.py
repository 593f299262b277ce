"""What Python users hold: a project's detector, and its view under some settings."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numosim_eval.evaluation.result import Result, result_of
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.detector import Detector

if TYPE_CHECKING:
    from numosim_eval.project.project import Project


@dataclass(frozen=True, eq=False, repr=False)
class ProjectDetector(Detector):
    project: "Project" = field(kw_only=True)

    def at(self, level: str | None = None, *, test_set: Any = None, **settings: Any) -> "ProjectView":
        """Under `evaluate`'s settings; by default at its finest level."""
        now = self.project[self]
        chosen = Settings(level or now.scores.levels[0], **settings)
        return ProjectView(self.project, View(now, chosen, self.project.test_set(test_set, now.scores.dataset)))

    def __repr__(self) -> str:
        return f"<Detector {self.name!r}: one score for each {self.scores.units.level}>"


@dataclass(frozen=True, eq=False, repr=False)
class ProjectView:
    project: "Project"
    view: View

    def result(self, *, ci: bool = False) -> Result:
        return result_of(self.view, ci=ci)
