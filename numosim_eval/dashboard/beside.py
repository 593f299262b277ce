"""The server that `Project.show` starts. It ends when the Python that started it does, however that ends."""

import os
import shutil
import signal
import sys
import threading
from pathlib import Path

from numosim_eval.dashboard.launch import Launch
from numosim_eval.project.showing import HOST


def _follow_parent(scratch: list[str]) -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the pipe closes
    for folder in scratch:
        shutil.rmtree(folder, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    project, port, *scratch = sys.argv[1:]
    threading.Thread(target=_follow_parent, args=[scratch], daemon=True).start()
    Launch(project=Path(project)).serve(HOST, int(port))
