"""What the dashboard was started with, and which paths its visitors may open."""

import ipaddress
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from numosim_eval.basemap import SITE
from numosim_eval.errors import InputError
from numosim_eval.project.project import Project
from numosim_eval.reading.layouts import Parts
from numosim_eval.reading.options import ReadOptions


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True, eq=False)
class Launch:
    scores: Sequence[Path] = ()
    dataset: tuple[str, Parts] = field(default_factory=lambda: ("", {}))
    options: ReadOptions = field(default_factory=ReadOptions)  # for the dataset
    project: Path | None = None
    detectors: Sequence[str] = ()
    folder: Path | None = None  # if set, the only one whose paths may be typed

    current: ClassVar["Launch"]

    def serve(self, host: str, port: int | None) -> None:
        if self.detectors and not self.project:
            raise InputError("--detector names one of a project's. Give the project with --project.")
        if self.project and not (self.scores or self.dataset[1]):  # refused here, where the user is looking
            project = Project.open(self.project)
            for name in self.detectors:
                project.entry(name)
        from streamlit.web import cli

        Launch.current = self
        flags = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
        if host not in ("0.0.0.0", "::"):
            flags.append(f"--browser.serverAddress={host}")
        if not is_loopback(host):  # visitors come by a name that we cannot know
            flags.append("--server.allowedHosts=*")
        sys.argv = ["streamlit", "run", str(SITE / "app.py"), *flags]
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the server cleans up by itself
        cli.main()

    def is_private(self, address: str | None) -> bool:
        """Whether the only visitors are on this machine, so that any path may be opened and work is saved."""
        return self.folder is None and is_loopback(address)

    def permit(self, typed: str, address: str | None) -> Path:
        """On a shared server every link is followed first, and a refusal does not tell whether the path exists."""
        text = typed.strip().strip("\"'")
        if self.is_private(address):
            if not os.path.exists(path := os.path.expanduser(text)):  # noqa: PTH110, PTH111 (these never raise)
                raise InputError(f"There is nothing at {text}. Check the path.")
            return Path(path)
        if self.folder is None:
            raise InputError("Paths cannot be opened on a shared dashboard. Drop the file instead.")
        return self.inside(self.folder / text)

    def inside(self, path: Path) -> Path:
        try:
            resolved = Path(os.path.realpath(path, strict=True))  # unless strict, a loop of links ends the following
            if self.folder is None or resolved.is_relative_to(self.folder):
                return resolved
        except (OSError, ValueError):
            pass
        raise InputError("Only paths that exist inside the folder shared at start can be opened.")


Launch.current = Launch()
