"""The settings behind a number, as the command that gives it again."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from numosim_eval.errors import as_flag
from numosim_eval.evaluation.view import View
from numosim_eval.project.contents import POPULATION, Contents, Entry
from numosim_eval.project.project import Project
from numosim_eval.reading.layouts import role_of_file
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import parse_assignment

SCRATCH = "reproduced"  # the project that the commands make, where none was saved


def commands(project: Project, view: View, shown: Sequence[View], *, with_folders: bool = False) -> str:
    """What is passed on names no folders: they are nobody else's business."""
    entries = [project.entry(each.detector) for each in dict.fromkeys([view, *shown])]
    saved = project.store.saved_in()
    folder = SCRATCH if saved is None else str(saved) if with_folders else saved.name
    words = ["numosim-eval score", as_flag("project", folder), *(as_flag("detector", e.name) for e in entries)]
    settings = {name: value for name, value in vars(view.settings).items() if value is not None}
    if "prevalence" not in settings:
        settings.pop("subset_seed", None)
    words += [as_flag(name, str(value)) for name, value in settings.items()]
    if view.test_set:
        contents = project.contents
        files = {} if saved else {name: contents.agent_lists[id].name for id, name in contents.list_names.items()}
        words.append(as_flag("test_set", files.get(view.test_set.name, view.test_set.name)))
    score = " ".join([*words, "--ci"])
    return score if saved else "\n".join([*_adding(project, view, entries), score])


def _adding(project: Project, view: View, entries: list[Entry]) -> list[str]:
    contents = project.contents
    test_set = view.test_set.name if view.test_set else None
    entries = [e for e in contents.detectors if e in entries or e.name == test_set]
    lines = []
    for entry in entries:
        roles = [each for each in entry.options.column if parse_assignment(each)[0] != "score"]
        if project[entry].scores.receipt.matched_by.startswith("position"):
            roles.append("agent=none")
        options = ReadOptions.of(entry.options.given() | {"column": (*roles, f"score={entry.column}")})
        names = [as_flag("name", entry.name), *([as_flag("group", entry.group)] if entry.group else [])]
        start = ["numosim-eval add", _file(project, entry), as_flag("project", SCRATCH)]
        lines.append(" ".join([*start, *names, *_flags(options)]))
    if "labels" in contents.parts:
        dataset = [*_dataset_flags(contents), *_flags(contents.options)]
        lines.insert(0, " ".join(["numosim-eval add", as_flag("project", SCRATCH), *dataset]))
    if POPULATION in contents.parts:  # each file brought its agents
        lines[1:] = [
            f"{line} --accept --unscored last" if "--unscored" not in line else f"{line} --accept" for line in lines[1:]
        ]
    return lines


def _dataset_flags(contents: Contents) -> list[str]:
    """A known layout goes by its folder, and any other table by its own name."""
    labels, stays = contents.parts["labels"], contents.parts.get("stays")
    main = stays or labels
    flags = [as_flag("data", contents.dataset_name if role_of_file(main.name) else main.name)]
    return [*flags, as_flag("labels", labels.name)] if stays else flags


def _file(project: Project, entry: Entry) -> str:
    """By name, with as many folders as tell it from another file of that name."""
    paths = {
        project.store.source(e.file).path.absolute()
        for e in project.contents.detectors
        if e.file.name == entry.file.name
    }
    own = project.store.source(entry.file).path.absolute()
    depth = next((n for n in range(1, 7) if len({path.parts[-n:-1] for path in paths}) == len(paths)), 1)
    path = str(Path(*own.parts[-depth:-1], entry.file.name))
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _flags(options: ReadOptions) -> list[str]:
    given = options.given()
    flags = [as_flag("column", column) for column in given.pop("column", ())]
    return flags + [as_flag(name, None if value is True else value) for name, value in given.items()]


def fingerprints(project: Project, shown: Sequence[View]) -> dict[str, dict[str, str]]:
    """By heading: each detector's file and receipt, then the dataset's files."""
    source, blocks = project.store.source, {}
    for view in shown:
        file = project.entry(view.detector).file
        digest = {"SHA-256": source(file).digest()} if source(file).path.is_file() else {}
        blocks[view.name] = {"File": file.name, **digest, **view.scores.receipt.lines()}
    parts = [source(file) for role, file in project.contents.parts.items() if role != POPULATION]
    digests = {part.name: part.digest() for part in parts if part.path.is_file()}
    return blocks | ({"The dataset's files (SHA-256)": digests} if digests else {})
