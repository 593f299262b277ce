"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".numosim-eval-"


@contextmanager
def draft_in(folder: Path, mode: int = 0o666) -> Iterator[Path]:
    """A new path, which is gone after the block unless it was published."""
    draft = folder / f"{DRAFT}{secrets.token_hex(8)}"
    draft.touch(mode, exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def publish(draft: Path, path: Path) -> None:
    """Flushed first, so that not even a power cut leaves `path` with part of its bytes."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Gives a draft, which replaces `path` only if the block finishes."""
    with draft_in(path.parent, mode) as draft:
        yield draft
        publish(draft, path)
