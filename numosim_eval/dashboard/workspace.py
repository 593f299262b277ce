"""Everything that one browser tab has open and has chosen. Pages read it; callbacks change it."""

import copy
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.dashboard import demo
from numosim_eval.dashboard.background import Loader, Resampler, read_ahead
from numosim_eval.dashboard.library import Library
from numosim_eval.dashboard.shelf import Shelf, free_name
from numosim_eval.evaluation.population import population_of
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.explanation.case import unit_of
from numosim_eval.explanation.outcomes import Outcomes, anchors, outcomes_of
from numosim_eval.model.detector import Detector
from numosim_eval.model.units import LEVELS, Units
from numosim_eval.reading.scores import Progress
from numosim_eval.report.reproduce import Origin

EVERY_KIND = frozenset(range(3))


@dataclass(frozen=True)
class Filter:
    """The rows behind a count. `keeps` says which of a view's units belong, or None if it cannot at that level."""

    label: str
    keeps: Callable[[View, Array], Array | None]


@dataclass(frozen=True)
class Selection:
    """By unit, never by position in a list; its staypoint carries it to another level."""

    units: Units
    unit: int
    stay: int | None


@dataclass
class Workspace:
    library: Library = field(default_factory=Library)
    loader: Loader = field(default_factory=Loader)
    resampler: Resampler = field(default_factory=Resampler)
    settings: Settings = field(default_factory=lambda: Settings("staypoint", subset_seed=0))
    focus: str = ""
    hidden: frozenset[str] = frozenset()
    groups: dict[str, str] = field(default_factory=dict)  # the model of each detector that is one of its runs
    log_axis: bool = False
    streets: bool = False
    kinds: frozenset[int] = EVERY_KIND
    filter: Filter | None = None
    selection: Selection | None = None
    list_page: int | None = None  # None follows the selection
    factor: str = ""
    pair: tuple[str, str] = ("", "")
    story: int = 0

    def duplicate(self) -> "Workspace":
        return replace(
            self, library=copy.copy(self.library), loader=Loader(), resampler=Resampler(), groups=dict(self.groups)
        )

    @property
    def shelf(self) -> Shelf:
        return self.library.shelf

    @property
    def shown(self) -> list[Detector]:
        return [detector for detector in self.shelf.detectors if detector.name not in self.hidden]

    def view(self, level: str | None = None) -> View | None:
        """The focused detector under the controls, each as near as it can reach."""
        shown, loaded = self.shown, self.shelf.detectors
        if not shown:
            return None
        detector = next((each for each in shown if each.name == self.focus), shown[0])
        wanted = LEVELS.index(level or self.settings.level)
        level = next((each for each in detector.levels if LEVELS.index(each) >= wanted), detector.levels[-1])
        share = self.settings.prevalence
        share = share if share in population_of(detector.dataset, loaded).stops else None
        return View(detector, replace(self.settings, level=level, prevalence=share), loaded)

    def change(self, **settings: Any) -> None:
        self.resampler.pause(abandon=set(settings) != {"top"})
        self.settings, self.list_page = replace(self.settings, **settings), None

    def load(self, action: Callable[[Library, Progress], object]) -> None:
        """In the background. A detector that the load brings takes the focus."""

        def run() -> None:
            before = self.shelf
            known = {
                entry.source
                for shelf in (self.library.own, self.library.demo)
                if shelf
                for entry in shelf.entries
                if entry.detectors
            }
            try:
                action(self.library, self.loader.progress)
            finally:
                new = [e for e in self.shelf.entries if e.detectors and e.source not in known and not e.baseline]
                if new:
                    self.focus_on(new[-1].detectors[0].name)
                if self.shelf is not before:
                    self._forget_stale()
                if view := self.view():
                    read_ahead(view.dataset)

        self.resampler.pause(abandon=True)
        self.loader.submit(run)

    def focus_on(self, name: str) -> None:
        self.focus, self.hidden = name, self.hidden - {name}
        self.factor, self.pair, self.story = "", ("", ""), 0

    def rename(self, name: str, new_name: str) -> None:
        if not (new_name := " ".join(new_name.split())) or new_name == name:
            return
        new_name = free_name(new_name, self.shelf.detectors)
        self.focus = new_name if self.focus == name else self.focus
        self.hidden = frozenset(new_name if each == name else each for each in self.hidden)
        self.groups = {new_name if each == name else each: group for each, group in self.groups.items()}
        self.load(lambda library, _: library.put(library.shelf.changing(name, new_name)))

    def group(self, name: str, model: str) -> None:
        self.groups[name] = " ".join(model.split())

    def remove(self, name: str) -> None:
        self.hidden -= {name}
        self.groups.pop(name, None)
        self.load(lambda library, _: library.put(library.shelf.changing(name, None)))

    def _forget_stale(self) -> None:
        self.filter = None
        if self.selection and all(self.selection.units.dataset is not d.dataset for d in self.shelf.detectors):
            self.selection = None

    def listed(self, view: View) -> Outcomes:
        """The alerts and misses that pass the filter."""
        outcomes = outcomes_of(view)
        keeps = self.filter.keeps(view, outcomes.unit) if self.filter else None
        if keeps is None:
            self.filter = None
        return outcomes if keeps is None else outcomes[keeps]

    def select(self, view: View, unit: int | None) -> None:
        self.selection, self.list_page = None, None
        if unit is not None and 0 <= unit < len(view.units):
            stay = int(anchors(view, np.array([unit]))[0]) if view.dataset.has_stays else None
            self.selection = Selection(view.units, unit, stay)

    def selected(self, view: View) -> int | None:
        chosen = self.selection
        if chosen is None or chosen.units.dataset is not view.dataset:
            return None
        return (
            chosen.unit
            if chosen.units is view.units
            else unit_of(view, int(chosen.units.agent[chosen.unit]), chosen.stay)
        )

    def origins(self, *, with_folders: bool) -> list[Origin]:
        shelf, origins = self.shelf, []
        flag = shelf.labels_flag if with_folders else tuple(Path(part).name for part in shelf.labels_flag)
        setup = f"numosim-eval simulate demo --agents {demo.AGENTS} --anomalous {demo.ANOMALOUS}\n" * shelf.is_demo
        for entry in (entry for entry in shelf.entries if entry.detectors):
            source, made_by = entry.source, ""
            path = str(source.path) if with_folders and not (source.is_copy or shelf.is_demo) else source.name
            if entry.baseline:
                made_by, setup = setup + shlex.join(["numosim-eval", "baseline", entry.baseline, *flag, "-o", path]), ""
            origins.append(Origin(source, entry.options, entry.detectors, () if entry.alone else flag, path, made_by))
        return origins
