"""`evaluate`: files or DataFrames in, the dashboard's numbers out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from numosim_eval.errors import InputError
from numosim_eval.evaluation.result import Result, result_of
from numosim_eval.evaluation.test_sets import Kept, TestSet, scored_by
from numosim_eval.evaluation.view import Settings, View
from numosim_eval.model.dataset import Dataset
from numosim_eval.project.given import Given, given_scores
from numosim_eval.project.handles import ProjectDetector
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project, quietly
from numosim_eval.reading.layouts import Parts, given_parts
from numosim_eval.reading.options import ReadOptions


def evaluate(
    scores: Any,
    data: Any = None,
    *,
    labels: Any = None,
    train: Any = None,
    places: Any = None,
    level: str | None = None,
    pool: str = "max",
    prevalence: float | None = None,
    subset_seed: int | None = None,
    top: int | Sequence[int] | None = None,
    threshold: float | None = None,
    test_set: Any = None,
    ci: bool = False,
    column: str | Sequence[str] | Mapping[str, str] = (),
    lower_is_anomalous: bool = False,
    unit: str | None = None,
    unscored: str | None = None,
    timezone: str | None = None,
    positive: object = None,
    normal: object = None,
    crs: object = None,
) -> list[Result]:
    """One result for each detector and level, finest level first. The options are those of `numosim-eval score`.

    `scores` is a path, a DataFrame or an array; or a list of them; or a dict of them by detector name.
    A dict with a key column, such as agent_id or label, is one table.
    `data` is a folder in a known layout, or a labelled table as a path or DataFrame.
    Bad input raises InputError, whose `results` holds those of the files that could be read.

    >>> import pandas as pd
    >>> [result] = evaluate(pd.DataFrame({"score": [0.9, 0.2, 0.6], "label": [1, 0, 0]}))
    >>> result.level, result.ap
    ('row', 1.0)
    """
    options = ReadOptions.among(locals())
    tops = list(top) if isinstance(top, Sequence) else [] if top is None else [top]
    settings = Settings(level or "agent", pool, prevalence, subset_seed, tops[-1] if tops else None, threshold)
    dataset, is_assembled = given_parts(data, labels, train, places), train is not None or places is not None
    run = load(Project(), given_scores(scores), dataset, options, check=is_assembled)
    results = [result_of(view, ci=ci, tops=tops) for view in run.views(settings, level, test_set)]
    if run.errors:
        run.errors[0].results = results
        raise run.errors[0]
    return results


@dataclass
class Run:
    """The detectors of one call, and what went wrong with the others."""

    project: Project
    detectors: list[ProjectDetector]
    errors: list[InputError]
    subsets: list[ProjectDetector] = field(default_factory=list)  # those that this call read as test subsets

    def include(self, names: Sequence[str], progress: Progress) -> None:
        """The project's detectors of these names; with none, all of them."""
        contents = self.project.contents
        if not contents.detectors:
            raise InputError(f"{self.project.name} has no detectors yet. Add some first.")
        known = {detector.id for detector in self.detectors}
        for entry in [self.project.entry(name) for name in dict.fromkeys(names)] or contents.detectors:
            progress(f"Opening {entry.name}")
            try:
                self.detectors += [] if entry.id in known else [self.project.detector(entry, contents)]
            except InputError as error:
                self.errors.append(error)

    def views(self, settings: Settings, level: str | None, test_set: Any = None) -> Iterator[View]:
        """Each detector at each level that it reaches, or at `level`. Those that cannot be judged join the errors."""
        test_sets: dict[Dataset, TestSet | None] = {}
        first: dict[str, View] = {}  # a threshold is the first detector's, and the others get as many alerts
        for detector in self.detectors:
            dataset = next((known for known in test_sets if known.same_as(detector.scores.dataset)), None)
            if dataset is None:
                dataset = detector.scores.dataset
                test_sets[dataset] = self._test_set(test_set, dataset)
            try:
                for each in [level] if level else detector.scores.levels:
                    is_first = detector is self.detectors[0]
                    threshold = settings.threshold if is_first or each in first else None
                    own = replace(settings, level=each, threshold=threshold)
                    view = View(detector, own, test_sets[dataset], None if is_first else first.get(each))
                    first |= {each: view} if is_first else {}
                    yield view
            except InputError as error:
                self.errors.append(error)

    def _test_set(self, given: Any, dataset: Dataset) -> TestSet | None:
        if isinstance(given, str | Path):  # a score file of this call stands for its detector
            path, store = Path(given).absolute(), self.project.store
            same = (
                each for each in self.detectors if store.source(self.project.entry(each).file).path.absolute() == path
            )
            given = next(same, given)
        if given is not None:
            return self.project.test_set(given, dataset)
        subsets = {
            detector.name: kept
            for detector in self.subsets
            if detector.scores.dataset.same_as(dataset) and (kept := scored_by(detector.scores))
        }
        return TestSet(" and ".join(subsets), reduce(Kept.shared_with, subsets.values())) if subsets else None


def load(
    project: Project,
    files: Sequence[Given],
    dataset: tuple[str, Parts],
    options: ReadOptions,
    progress: Progress = quietly,
    group: str = "",
    *,
    accept: bool = False,
    check: bool = False,
) -> Run:
    """Where nothing is saved, a dataset's parts are read only when needed, unless they are to be `check`ed."""
    name, parts = dataset
    errors = project.add_parts(name, parts, options, progress, check=check or bool(project.folder)) if parts else []
    added = project.add_files(files, options, group, progress, accept=accept)
    subsets = [detector for detector in added.detectors if detector.scores.drops_unscored]
    return Run(project, added.detectors, [*errors, *added.errors], subsets)
