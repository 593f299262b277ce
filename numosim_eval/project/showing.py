"""The dashboard, started from Python. It is a process of its own, which shares the project through its folder."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from numosim_eval.errors import InputError
from numosim_eval.project import home
from numosim_eval.project.folder import FolderStore
from numosim_eval.project.moving import TemporaryStore

HOST = "127.0.0.1"
_RUNNING: dict[Path, "Dashboard"] = {}


@dataclass(repr=False)
class Dashboard:
    """It runs until `stop`, or until Python ends."""

    url: str
    process: "subprocess.Popen[bytes]"
    store: FolderStore  # held, so that a temporary folder outlasts its server

    def stop(self) -> None:
        _RUNNING.pop(self.store.folder, None)
        with self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
            self.process.kill()

    @property
    def _note(self) -> str:
        if isinstance(self.store, TemporaryStore):
            return "The project and what you do there last until Python ends; project.save(folder) keeps them."
        return "It follows the project as you add to it."

    def __repr__(self) -> str:
        return f"The dashboard is at {self.url}\n{self._note}"

    def _repr_html_(self) -> str:
        return f'<a href="{self.url}" target="_blank">Open the dashboard</a>. {self._note}'


def dashboard_for(store: FolderStore, port: int | None = None) -> Dashboard:
    """The one that is running, or else a new one, once it answers."""
    if (running := _RUNNING.get(store.folder)) and running.process.poll() is None:
        return running
    stop_dashboard(store.folder)
    port = _free_port(port or 0)
    command = [sys.executable, "-P", "-m", "numosim_eval.dashboard.beside", str(store.folder), str(port)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}  # as a notebook may have set it
    if isinstance(store, TemporaryStore):  # the user's own data folder should not remember it
        command.append(str(store.scratch))
        environment["NUMOSIM_EVAL_HOME"] = str(store.scratch / "home")
    with tempfile.TemporaryFile() as log:
        # In a session of its own, so that interrupting a cell does not end it.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment, start_new_session=True
        )
        url = f"http://{HOST}:{port}/?project={home.project_id(store.folder)}"
        dashboard = _RUNNING[store.folder] = Dashboard(url, process, store)
        while process.poll() is None:
            with suppress(OSError), socket.create_connection((HOST, port)):
                atexit.unregister(_end)
                atexit.register(_end)  # last, so that it runs before temporary folders are removed
                return dashboard
            time.sleep(0.05)
        dashboard.stop()
        log.seek(0)
        raise InputError(f"The dashboard did not start: {log.read().decode(errors='replace').strip()[-500:]}")


def stop_dashboard(folder: Path | None) -> None:
    if folder in _RUNNING:
        _RUNNING[folder].stop()


def _free_port(wanted: int) -> int:
    try:
        with socket.create_server((HOST, wanted)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError):
        raise InputError(f"Port {wanted} is not free. Choose another, or leave it out.") from None


def _end() -> None:
    """A script run from a terminal stays for its dashboard, as it would for a plot's window."""
    is_interactive = hasattr(sys, "ps1") or "IPython" in sys.modules
    stays = not is_interactive and sys.stdin is not None and not sys.stdin.closed and sys.stdin.isatty()
    with suppress(KeyboardInterrupt):
        for dashboard in _RUNNING.values() if stays else ():
            print(f"The dashboard is at {dashboard.url}. Ctrl-C ends it.", file=sys.stderr)
            dashboard.process.wait()
    for dashboard in list(_RUNNING.values()):
        dashboard.stop()
