"""Copying a project to a folder: one that the user names, or a temporary one that a dashboard can open."""

import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path

from numosim_eval.errors import InputError
from numosim_eval.project.folder import FolderStore, is_project
from numosim_eval.project.store import Store


class TemporaryStore(FolderStore):
    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="numosim-eval-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        super().__init__(self.scratch / "project", create=True)


def copied(store: Store, folder: Path | None = None) -> FolderStore:
    """Ids, names, groups and reviews stay as they are."""
    if folder and is_project(folder):
        raise InputError(f"{folder} holds a project already. Name a new or empty folder.")
    old = store.contents()
    sources = {file: store.source(file) for file in old.files}
    for source in sources.values():  # before anything is written
        source.require_unchanged()
    target = FolderStore(folder, create=True) if folder else TemporaryStore()
    files = {file: target.keep(source) for file, source in sources.items()}
    with target.changing() as contents:
        name = folder.name if folder else f"Not saved: {old.dataset_name or 'scores'}"
        vars(contents).update(vars(old.copy()), name=name, made=contents.made)
        contents.parts = {role: files[file] for role, file in old.parts.items()}
        contents.agent_lists = {id: files[file] for id, file in old.agent_lists.items()}
        contents.entries = {id: replace(entry, file=files[entry.file]) for id, entry in old.entries.items()}
    target.save_place(store.place())
    return target
