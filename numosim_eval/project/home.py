"""The user's data folder: the dashboard's projects, and notes that hold only on this machine.

A project names no path outside itself, so where its files came from, and where the projects are, is noted here.
"""

import json
import os
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs

from numosim_eval.cache import key_of
from numosim_eval.errors import InputError
from numosim_eval.files import whole_file
from numosim_eval.project.catalogue import FILE_NAME, unwritable
from numosim_eval.project.contents import File
from numosim_eval.project.folder import is_project
from numosim_eval.reading.source import Source

DEMO = "demo"


def folder(*below: str) -> Path:
    root = os.environ.get("NUMOSIM_EVAL_HOME") or platformdirs.user_data_dir("numosim-eval")
    return Path(root, *below).expanduser().resolve()


def _made(name: str) -> Path:
    folder().mkdir(0o700, parents=True, exist_ok=True)
    folder(name).mkdir(0o700, exist_ok=True)
    return folder(name)


def _note(name: str, value: Any) -> None:
    with suppress(OSError), whole_file(_made("notes") / f"{name}.json", 0o600) as draft:  # a convenience, not work
        draft.write_text(json.dumps(value), encoding="utf-8")


def _noted(name: str) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(folder("notes", f"{name}.json").read_text(encoding="utf-8"))
    return None


def project_id(project: Path) -> str:
    """What a URL calls it."""
    return project.name if project.parent == folder("projects") else f"{_slug(project.name)}.{key_of(str(project))[:8]}"


def projects() -> dict[str, Path]:
    """By id: those in the data folder, and those elsewhere that the dashboard has opened."""
    elsewhere = (_noted(path.stem) for path in folder("notes").glob("project-*.json"))
    found = [*sorted(folder("projects").glob("*")), *sorted(map(Path, filter(None, elsewhere)))]
    return {project_id(path): path for path in found if is_project(path) and not path.name.startswith(".")}


def remember_opened(project: Path) -> None:
    if project.parent != folder("projects") and not _noted(f"project-{project_id(project)}"):
        _note(f"project-{project_id(project)}", str(project))
    if last_opened() != project_id(project):
        _note("last", project_id(project))


def last_opened() -> str:
    return str(_noted("last") or "")


def new_folder(name: str = "", *, exactly: bool = False) -> Path:
    try:
        stem = _made("projects") / _slug(name)
        for path in (stem.with_name(f"{stem.name}-{number}") if number > 1 else stem for number in count(1)):
            with suppress(FileExistsError):
                if exactly or path.name != DEMO:
                    path.mkdir(0o700, exist_ok=exactly)
                    break
        if exactly and not is_project(path):  # it is ours, even if a late write to its cache has outlived a reset
            (path / FILE_NAME).touch(0o600)
    except OSError as error:
        raise InputError(
            f"No project can be saved in {folder()}: {error.strerror}. Set NUMOSIM_EVAL_HOME to a writable folder."
        ) from None
    return path


def delete(project: Path) -> None:
    """The catalogue goes first, so a crash leaves no half project. Files that the user put beside it stay."""
    try:
        (project / FILE_NAME).unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(project, error.strerror) from None
    for name in ("files", "cache"):
        shutil.rmtree(project / name, ignore_errors=True)
    with suppress(OSError):
        project.rmdir()
    if last_opened() == project_id(project):
        _note("last", "")


def size_on_disk(project: Path) -> int:
    total = 0
    for path in project.rglob("*"):
        with suppress(OSError):  # drafts come and go
            total += path.lstat().st_size if path.is_file() else 0
    return total


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project"


def remember_source(project: Path | None, file: File, source: object) -> None:
    if project and isinstance(source, Source) and source.frame is None:
        with suppress(OSError):
            stamp = (source.opened_as or source.stamp())[1:]
            _note(f"source-{key_of(str(project), file.name, file.key)}", [str(source.path.absolute()), stamp])


def source_of(project: Path, file: File) -> tuple[Path, bool] | None:
    """The path that a file was copied from, and whether it has been written to since."""
    with suppress(OSError, TypeError, ValueError):
        path, stamp = _noted(f"source-{key_of(str(project), file.name, file.key)}")
        return Path(path), list(Source.of(path).stamp()[1:]) != stamp
    return None
