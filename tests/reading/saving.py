"""Files in zips, and scores in saved projects."""

import tempfile
import zipfile
from pathlib import Path

from oracle import numbers

from numosim_eval import Project
from reading.samples import STAYS


def zipped(folder, members):
    with zipfile.ZipFile(folder / "run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "run.zip"


def finest_when_saved(folder, scores, level="staypoint", data=STAYS):
    """The numbers from a project's own copy, once it has been opened again."""
    project = Path(tempfile.mkdtemp(dir=folder))
    Project(project, data).add(scores)
    return numbers(Project(project).detectors[0].at(level=level).result())
