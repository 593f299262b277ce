"""A saved project of twenty detectors at full size: its leaderboard, a diff, and each Python call beside its page."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.inputs import FULL, inputs, scratch
from benchmarks.measure import Row, process, seconds, timed, under

DETECTORS = 20
PAGES: dict[str, dict[str, Callable[[Any], object]]] = {
    "evaluate": {
        "result()": lambda view: view.result(),
        "curve()": lambda view: view.curve(),
        "pr_figure()": lambda view: view.pr_figure(),
    },
    "map": {"alerts()": lambda view: view.alerts(), "map()": lambda view: view.map()},
    "errors": {"findings()": lambda view: view.findings(), "breakdown('Hour')": lambda view: view.breakdown("Hour")},
    "compare": {
        "leaderboard()": lambda view: view.leaderboard(),
        "diff()": lambda view: view.diff("v1"),
        "findings(since=)": lambda view: view.findings(since="v1"),
    },
}


def rows() -> Iterator[Row]:
    with scratch() as place:
        folder = place / "project"
        _in_new_process("make", folder)
        yield from rows_for(folder)


def rows_for(folder: Path) -> Iterator[Row]:
    """Each figure is a first call in a new process, after its imports."""
    for work, name, limit in (
        ("Leaderboard of twenty saved detectors, with opening the project", "board", 1),
        ("The same at the staypoint level", "staypoint board", 1),
        ("Diff of two versions, with opening the project", "diff", 0.5),
        ("Alerts with three own columns, the first time ever", "own", None),
        ("The same in a later session", "own", None),
    ):
        yield under(work, _in_new_process(name, folder), limit)
    for page, calls in PAGES.items():
        drawn = _in_new_process(page, folder)
        for call in calls:
            took = _in_new_process(call, folder)
            yield Row(f"`view.{call}`", seconds(took), f"{page.title()} page: {seconds(drawn)}", took <= drawn)


def _in_new_process(name: str, folder: Path) -> float:
    return json.loads(process(sys.executable, "-m", "benchmarks.loop", name, folder, repeats=1).output)


def _make(folder: Path) -> None:
    import pandas as pd

    from numosim_eval import Project

    project = Project(folder, data=(data := inputs(FULL)))
    for number in range(DETECTORS - 1):  # ten files, each read two ways so that no two detectors share a cache
        project.add(data / f"run{number % 10}.parquet", f"v{number}", **({"unscored": "last"} if number > 9 else {}))
    frame = pd.read_parquet(data / "run0.parquet")
    reason = pd.Categorical.from_codes(frame.index % 3, ["new place", "odd hour", "long stay"])
    project.add(frame.assign(part=frame["score"] / 2, fold=frame["agent_id"] % 5, reason=reason), "with columns")


def _page(folder: Path, page: str) -> Callable[[], object]:
    """The server's share of it, with no browser, until its findings are there too."""
    import os

    from streamlit.testing.v1 import AppTest

    from numosim_eval.basemap import SITE
    from numosim_eval.dashboard import tabs
    from numosim_eval.dashboard.launch import Launch

    os.environ["NUMOSIM_EVAL_HOME"] = str(folder.with_name("home"))
    Launch.current = Launch(project=folder)
    app = AppTest.from_file(SITE / "app.py", default_timeout=600).switch_page(f"pages/screens/{page}.py")
    app.query_params["detector"] = "3"

    def draw() -> None:
        app.run()
        if work := tabs.TABS[app.session_state["tab"]].workspace.awaited_work:
            work.join()
            app.run()

    return draw


def _time(name: str, folder: Path) -> float:
    from numosim_eval import Project
    from numosim_eval.figures import dataframes, decks, plots, results  # noqa: F401

    works: dict[str, Callable[[], object]] = {
        "make": lambda: _make(folder),
        "board": lambda: Project(folder).leaderboard(),
        "staypoint board": lambda: Project(folder).leaderboard("staypoint"),
        "diff": lambda: Project(folder)["v2"].at().diff("v1"),
        "own": lambda: Project(folder)["with columns"].at().alerts(),
    }
    if name in PAGES:
        return timed(_page(folder, name), 1)
    call = next((calls[name] for calls in PAGES.values() if name in calls), None)
    return timed(works[name] if call is None else lambda: call(Project(folder)["v2"].at()), 1)


if __name__ == "__main__":
    print(_time(sys.argv[1], Path(sys.argv[2])))
