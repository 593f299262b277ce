"""Which file is which part of a dataset. A known layout maps names to roles; for any other file the user says."""

import os
from pathlib import Path
from typing import Any

from numosim_eval import release
from numosim_eval.errors import InputError, option
from numosim_eval.reading.source import Source

Parts = dict[str, Source]  # by role


def role_of_file(name: str) -> str | None:
    return next((role for role, known in release.FILES.items() if name == known), None)


def parts_in(folder: Path) -> Parts:
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise InputError(f"There is no folder at {folder}. Give the folder that holds {release.LABELLED}.")
    return {role: Source.of(folder / name) for role, name in release.FILES.items() if (folder / name).exists()}


def given_parts(data: Any = None, labels: Any = None, train: Any = None, places: Any = None) -> tuple[str, Parts]:
    """The dataset's name and its parts, from the options of those names."""
    if data is not None and labels is not None:
        raise InputError(f"Give {option('data')} or {option('labels')}, not both: each is a source of labels.")
    named = {"training": train, "places": places}
    others = {role: Source.of(given, role) for role, given in named.items() if given is not None}
    if data is None and labels is None:
        return "", others
    source = Source.of(labels if data is None else data, "labels")
    is_file = os.path.isfile(source.path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
    if source.frame is not None or (is_file and source.name != release.LABELLED):
        return source.name, {"labels": source, **others}
    if data is None:
        source.require_unchanged()  # says so if the file is missing
    folder = source.path.parent if is_file else source.path
    name, parts = folder.resolve().name, parts_in(folder)
    require_labels(name, parts)
    return name, parts | others


def require_labels(name: str, parts: Parts) -> None:
    if "labels" not in parts:
        truth = f" {release.TRUTH} is the test weeks without anomalies, not the labels."
        raise InputError(
            f"{name} has no {release.LABELLED}, which holds the labels.{truth if 'uninjected' in parts else ''} "
            "Add that file."
        )
