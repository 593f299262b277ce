"""For pytest: what the examples in this folder's docstrings take as given."""

import pandas as pd
import pytest

from numosim_eval.project.project import Project


@pytest.fixture(autouse=True)
def example_project(doctest_namespace: dict[str, object]) -> None:
    times = pd.to_datetime(["2024-03-04 08:00", "2024-03-04 19:00"] * 6)
    keys = pd.DataFrame({"agent_id": sorted([1, 2, 3, 4, 5, 6] * 2), "start_datetime": times})
    stays = keys.assign(end_datetime=times + pd.Timedelta(hours=1), lat=34 + keys.index / 50, lon=-118.2)
    project = Project(labels=stays.assign(anomaly=keys.index.isin([1, 3])))
    project.add(keys.assign(score=[0, 0.8, 0, 0.5, 0, 0.9, 0, 0.6, 0, 0.2, 0, 0.1]), name="v1")
    reasons = ["", "new place", "", "odd hour", *[""] * 8]
    scores = keys.assign(score=[0, 0.9, 0, 0.8, 0, 0.3, 0, 0.6, 0, 0.2, 0, 0.1], reason=reasons)
    doctest_namespace |= {"project": project, "scores": scores, "view": project.add(scores, name="v2").at()}
