"""What Python users hold: a project's detector. Its view under some settings is in `views.py`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numosim_eval.errors import InputError
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.detector import Detector
from numosim_eval.reading.roles import parse_assignment

if TYPE_CHECKING:
    from numosim_eval.project.project import Project
    from numosim_eval.project.views import ProjectView


@dataclass(frozen=True, eq=False, repr=False)
class ProjectDetector(Detector):
    project: "Project" = field(kw_only=True)

    def at(self, level: str | None = None, *, test_set: Any = None, **settings: Any) -> "ProjectView":
        """Under `evaluate`'s settings; by default at its finest level.

        >>> project["v1"].at(level="agent", top=3)
        <View of 'v1', agent level: AP 0.500, AUCROC 0.625, 1 caught in the top 3>
        """
        from numosim_eval.project.views import ProjectView

        now = self.project[self]
        chosen = Settings(level or now.scores.levels[0], **settings)
        return ProjectView(self.project, View(now, chosen, self.project.test_set(test_set, now.scores.dataset)))

    @property
    def siblings(self) -> list["ProjectDetector"]:
        """The detectors that are other columns of its file."""
        own = self.project.entry(self)
        entries = self.project.contents.detectors
        return [self.project[each] for each in entries if each.file == own.file and each.column != own.column]

    def keep_as_column(self) -> None:
        """Make it one of its siblings' own columns, and no longer their rival.

        >>> total = project.add(scores.assign(kl_loss=1 - scores["score"]), name="v3")
        >>> project["v3: kl_loss"].keep_as_column()
        >>> list(total.at().alerts())[-2:]
        ['reason', 'kl_loss']
        """
        project, siblings = self.project, self.siblings
        if not siblings:
            raise InputError(f"{self.name} is the only detector of its file, so there is none to give the column to.")
        scores = dict.fromkeys(f"score={project.entry(each).column}" for each in siblings)
        for each in siblings:
            roles = [given for given in project.entry(each).options.column if parse_assignment(given)[0] != "score"]
            if each.scores.receipt.matched_by.startswith("position") and "agent=none" not in roles:
                roles.append("agent=none")  # or the column would be suspected of being the key
            project.correct(each, column=[*roles, *scores])
        project.remove(self)

    def __repr__(self) -> str:
        return f"<Detector {self.name!r}: one score for each {self.scores.units.level}>"

    def _repr_html_(self) -> str:
        from numosim_eval.project.notebook import detector_html

        return detector_html(self)


def first_view(project: "Project", level: str | None, **settings: Any) -> "ProjectView":
    """Of the oldest detector that others can be ranked beside; by default at its coarsest level."""
    detectors = project.detectors
    if not detectors:
        raise InputError(f"{project.name} has no detectors yet. Add some first.")
    first = min(detectors, key=lambda each: (bool(level and each.scores.why_not(level)), each.scores.drops_unscored))
    return first.at(level or first.scores.levels[-1], **settings)
