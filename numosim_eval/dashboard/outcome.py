"""What a piece of work hands back to its tab, and the notices that a tab shows."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from numosim_eval.errors import Choice, InputError, worded
from numosim_eval.project.intake import Progress
from numosim_eval.project.parts import PartError
from numosim_eval.project.project import Project
from numosim_eval.project.store import Place

CONTROLS = {  # what the dashboard calls an option
    "data": "a dataset's files",
    "labels": "“Use this file as the labels”",
    "train": "a file of training stays",
    "places": "a file of places",
    "column": "the columns on the Data page",
    "lower_is_anomalous": "“Anomalous scores are”",
    "unit": "“One row is”",
    "unscored": "“Unscored units”",
    "timezone": "“Clock”",
    "positive": "“Anomalous label”",
    "normal": "“Normal label”",
    "crs": "“Coordinate system”",
    "top": "The budget",
}
Saving = Future[list[PartError]]  # of what the server was started with; it gives the refusals


def as_control(name: str, value: str | None) -> str:
    control = CONTROLS.get(name, f"“{name.replace('_', ' ').capitalize()}”")
    return control if value is None or name == "column" else f"{control} {value}"


@dataclass
class Outcome:
    opened: tuple[str, Project] | None = None  # another project to go to, with its id
    place: Place | None = None  # in it; by default, where the user last was
    returns_to_page: bool = False
    focus: int = 0
    test_set: int = 0
    former_test_set: int = 0  # a list that is gone, or a detector that no longer says that its units are one
    is_corrected: bool = False  # the focused detector has other scores now
    notices: list["Notice"] = field(default_factory=list)
    saving: Saving | None = None


Work = Callable[[Progress], Outcome | None]


@dataclass(frozen=True)
class Answer:
    label: str
    work: Callable[[str], Work]  # from what was typed
    is_typed: bool = False


@dataclass(frozen=True)
class Notice:
    text: str
    answers: tuple[Answer, ...] = ()
    is_problem: bool = True
    key: str = field(default_factory=lambda: secrets.token_hex(4))

    @classmethod
    def of(cls, error: InputError, retry: Callable[[Choice], Work] | None = None) -> "Notice":
        def answer(choice: Choice, again: Callable[[Choice], Work]) -> Answer:
            if choice.value == "":
                return Answer(choice.label, lambda typed: again(Choice(choice.label, choice.option, typed)), True)
            return button(choice.label, again(choice))

        return cls(worded(error.text, as_control), tuple(answer(each, retry) for each in error.choices if retry))


def button(label: str, work: Work) -> Answer:
    return Answer(label, lambda typed: work)
