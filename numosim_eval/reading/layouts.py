"""Which file is which part of a dataset. A known layout maps names to roles; for any other file the user says."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numosim_eval import release
from numosim_eval.errors import InputError, option
from numosim_eval.reading.source import Source

Parts = dict[str, Source]  # by role

_COPY = r"(?: ?\(\d+\))?"  # a browser's mark on a second download
# A pattern's group is what the files of one dataset share, where a folder holds several.
_NAMES = [
    *((role, rf"{name.removesuffix('.parquet')}({_COPY})\.parquet") for role, name in release.FILES.items()),
    ("labels", rf"staypoints_test({_COPY})\.(?:tsv|zip)"),  # Urban Anomalies
    ("training", rf"staypoints_train({_COPY})\.(?:tsv|zip)"),
    ("stays", rf"Checkin({_COPY})\.tsv"),  # Patterns-of-Life
    ("stays", r"test-(.*(?:outlier|needle).*)\.tsv"),  # GeoLife outliers
    ("training", r"train-(.+)\.tsv"),
]
# On their own, these could be anything. They count in a dataset's folder, for a role that no other file fills.
_LESSER_NAMES = [("stays", r"test-(.+)\.tsv"), ("labels", rf"labels({_COPY})\.json")]


def role_of_file(name: str) -> str | None:
    return next(iter(_by_role([name], _NAMES)), None)


def _by_role(names: Iterable[str], patterns: list[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """For each role, its files by what they share with the rest of their dataset."""
    found: dict[str, dict[str, str]] = {}
    for name in sorted(names):
        for role, pattern in patterns:
            if match := re.fullmatch(pattern, name, re.IGNORECASE):
                found.setdefault(role, {}).setdefault(match[1], name)
    return found


def roles_among(names: Iterable[str], chosen: str = "") -> dict[str, str]:
    """The names of one dataset's files, by role. `chosen` is its labels or test stays, where there are several."""
    names = list(names)
    found = _by_role(names, _NAMES)
    lead = role_of_file(chosen) or ("labels" if "labels" in found else "stays")
    found.pop("stays" if lead == "labels" else "labels", None)  # a layout's labels are on stays of their own
    lesser = _by_role(names, _LESSER_NAMES) if lead == "stays" else {}
    found = {"stays": lesser.get("stays", {})} | found
    rivals = found.pop(lead, {})
    own = _by_role([chosen], _NAMES).get(lead) or ({"": rivals[""]} if "" in rivals else rivals)
    if len(own) > 1:
        raise InputError(f"{' and '.join(list(own.values())[:2])} are of different datasets. Name one of the files.")
    shared = next(iter(own), "")
    roles = {lead: own[shared]} if own else {}
    if lists := lesser.get("labels"):
        roles["labels"] = lists.get("") or next(iter(lists.values()))
    for role, files in found.items():
        # With one dataset in the folder, a copy's number says nothing.
        copies = [name for mark, name in files.items() if re.sub(_COPY, "", mark) == re.sub(_COPY, "", shared)]
        if shared in files:
            roles[role] = files[shared]
        elif len(copies) == 1 and len(rivals) <= 1:
            roles[role] = copies[0]
    return roles


def parts_in(folder: Path, chosen: str = "") -> Parts:
    try:
        names = [path.name for path in folder.iterdir() if path.exists()]
    except (OSError, ValueError):
        raise InputError(
            f"There is no readable folder at {folder}. Give a dataset's, such as the one with {release.LABELLED}."
        ) from None
    return {role: Source.of(folder / name) for role, name in roles_among(names, chosen).items()}


def given_parts(data: Any = None, labels: Any = None, train: Any = None, places: Any = None) -> tuple[str, Parts]:
    """The dataset's name and its parts, from the options of those names."""
    named = {"training": train, "places": places}
    others = {role: Source.of(given, role) for role, given in named.items() if given is not None}
    if data is None and labels is None:
        return "", others
    if data is None or labels is None:
        source = Source.of(labels if data is None else data, "labels")
        if data is None:
            source.require_unchanged()  # says so if the file is missing
        name, parts = _dataset_at(source, "labels")
        if "labels" not in parts and "stays" in parts:  # they may have been given a label column
            parts["labels"] = parts.pop("stays")
    else:
        name, parts = _dataset_at(Source.of(data, "stays"), "stays")
        if "labels" in parts and "stays" not in parts:
            raise two_sources_of_labels(name)
        if "stays" not in parts:
            raise InputError(f"{name} has no test stays under a name that we know. Name their file, not its folder.")
        parts["labels"] = Source.of(labels, "labels")
    require_labels(name, parts)
    return name, parts | others


def _dataset_at(source: Source, role: str) -> tuple[str, Parts]:
    """A folder's parts; a layout's main file with those beside it; or any other table, in the given role."""
    path = source.path
    # Unlike Path's methods, these never raise on a name that is too long.
    is_table = os.path.isfile(path) or (os.path.isdir(path) and path.suffix in (".parquet", ".pq"))  # noqa: PTH112, PTH113
    is_main = role_of_file(source.name) in ("labels", "stays") and path.name == source.name
    if source.frame is not None or (is_table and not is_main):
        return source.name, {role: source}
    folder = path.parent if is_table else path
    parts = parts_in(folder, source.name if is_table else "")
    if not parts and any(folder.glob("part*.parquet")):
        return source.name, {role: source}
    return folder.resolve().name, parts


def two_sources_of_labels(name: str) -> InputError:
    return InputError(f"{name} has labels of its own. Give {option('data')} or {option('labels')}, not both.")


def require_labels(name: str, parts: Parts) -> None:
    if "labels" in parts:
        return
    if "stays" in parts:
        raise InputError(f"{parts['stays'].name} has no labels. Add a list of its anomalous agents.")
    truth = f" {release.TRUTH} is the test weeks without anomalies, not the labels." if "uninjected" in parts else ""
    raise InputError(
        f"{name} has no file of labels under a name that we know, such as {release.LABELLED} or "
        f"staypoints_test.zip.{truth} Add that file, or name the labelled file itself."
    )
