import pytest

from numosim_eval.dashboard.launch import Launch


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("NUMOSIM_EVAL_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(Launch, "current", Launch())
