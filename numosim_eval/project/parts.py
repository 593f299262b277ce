"""Taking in a dataset's parts: each is checked as it arrives, and none replaces another unasked."""

from collections.abc import Mapping
from dataclasses import replace

from numosim_eval.errors import Choice, InputError, option
from numosim_eval.model.dataset import PARTS, Dataset
from numosim_eval.project.contents import POPULATION, Contents, File
from numosim_eval.project.intake import Progress
from numosim_eval.project.loading import BESIDE_THE_LABELS, Loader
from numosim_eval.project.store import Upload
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.source import Source


class OtherDatasetError(InputError):
    """Labels that are not those of the project's dataset."""


class PartError(InputError):
    """A refusal or a question about one part."""

    def __init__(self, role: str, error: InputError) -> None:
        super().__init__(error.text, error.choices)
        self.role = role


def take_parts(
    loader: Loader,
    name: str,
    parts: Mapping[str, Source | Upload | File],
    options: ReadOptions,
    progress: Progress,
    *,
    check: bool,
    replacing: bool,
) -> list[PartError]:
    """A refusal of the labels is raised, and the other parts are kept for when they come."""
    store, draft, errors = loader.store, loader.store.contents().copy(), []
    known = dict(draft.parts)
    progress("Copying the dataset")
    kept = dict(zip(parts, store.keep_all(list(parts.values())), strict=True))
    files = {role: file for role, file in kept.items() if isinstance(file, File)}
    try:
        for role, problem in kept.items():
            if isinstance(problem, InputError):
                if role not in BESIDE_THE_LABELS:
                    raise problem
                errors.append(PartError(role, problem))
        loader.trim(draft)
        new = {role: file for role, file in files.items() if role not in known or known[role].key != file.key}
        has_labels = "labels" in known or "labels" in new  # until then, test stays wait like any other part
        labelling = {role: new.pop(role) for role in list(new) if has_labels and role not in BESIDE_THE_LABELS}
        if labelling.keys() & known.keys():
            raise OtherDatasetError(
                f"{draft.name or 'The project'} has other labels already ({draft.dataset_name}), and a project has "
                f"one dataset. Give {labelling.popitem()[1].name} a project of its own."
            )
        if "labels" in files and not labelling and not replacing:
            _require_same_answers(loader, draft, options)
        refusal = None
        if labelling or (replacing and "labels" in files):
            progress("Reading the labels")
            try:
                draft = _with_labels(loader, draft, name, labelling, options)
            except InputError as error:
                refusal = error
            new = {role: known[role] for role in BESIDE_THE_LABELS if role in known} | new  # to be checked again
        for role, file in new.items():
            progress(f"Checking {file.name}")
            try:
                own = replace(options, crs=options.crs or draft.options.crs)
                if check:
                    from numosim_eval.reading.checks import check_part  # scoring alone starts sooner without it

                    dataset = loader.labels(draft)
                    check_part(role, store.source(file), dataset if isinstance(dataset, Dataset) else None, own)
                if role in known and known[role] != file and not replacing:
                    question = f"{file.name} differs from the project's {known[role].name}, which gives {PARTS[role]}."
                    raise InputError(question, [Choice("Replace it", "replacing")])
                draft.parts[role] = file
                draft.options = replace(draft.options, crs=own.crs)
            except InputError as error:
                errors.append(PartError(role, error))
                if known.get(role) == file:
                    del draft.parts[role]
        _commit(loader, draft, known)
        if refusal:
            raise refusal
    finally:
        store.discard([*files.values(), *known.values()])
    return errors


def _with_labels(
    loader: Loader, draft: Contents, name: str, labelling: dict[str, File], options: ReadOptions
) -> Contents:
    draft = draft.copy()
    draft.parts |= labelling
    draft.parts.pop(POPULATION, None)  # it is worked out again, from the stays or the detectors that are left
    earlier = draft.options.given() if labelling else {}  # answers about the parts that came first
    draft.dataset_name, draft.options = name or draft.dataset_name, ReadOptions.of(earlier | options.given())
    opened = loader.open(draft)
    draft.options = ReadOptions.of(opened.answers)
    loader.labels(draft, opened)
    return draft


def _require_same_answers(loader: Loader, contents: Contents, options: ReadOptions) -> None:
    """The same labels, read another way, are another dataset."""
    names = [name for name in ("timezone", "positive", "normal") if getattr(options, name)]
    if changed := {
        name: getattr(options, name) for name in names if getattr(options, name) != getattr(contents.options, name)
    }:
        answers = loader.open(replace(contents, options=replace(contents.options, **changed))).answers
        if name := next((name for name in changed if answers.get(name) != getattr(contents.options, name)), None):
            raise OtherDatasetError(
                f"{option(name, changed[name])} would change how {contents.dataset_name} is read, and with it every "
                "detector's numbers. If it is for the scores, leave out the dataset, which the project has; "
                "if not, correct the dataset on the dashboard's Data page."
            )


def _commit(loader: Loader, draft: Contents, known: dict[str, File]) -> None:
    with loader.store.changing() as contents:
        theirs, ours = contents.parts.get("labels"), draft.parts.get("labels")
        if theirs and theirs != known.get("labels") and (ours is None or ours.key != theirs.key):
            raise OtherDatasetError(f"{contents.name} was given other labels meanwhile, and a project has one dataset.")
        if theirs == known.get("labels"):
            contents.dataset_name, contents.options = draft.dataset_name, draft.options
        meanwhile = {role: file for role, file in contents.parts.items() if known.get(role) != file}
        contents.parts = draft.parts | meanwhile
