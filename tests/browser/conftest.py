import shutil

import pytest
from driver import Visitor, chromium, serve
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with serve(env={"NUMOSIM_EVAL_HOME": str(home)}) as process:
        process.home = home
        yield process


@pytest.fixture
def server(running):
    """The dashboard as it opens for the first time, with no arguments."""
    for folder in running.home.iterdir():
        shutil.rmtree(folder, ignore_errors=True)
    return running


@pytest.fixture
def visit(browser, server):
    visitors = []

    def open_tab(url=server.url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield open_tab
    for visitor in visitors:
        visitor.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def ours(visit, city, score_file):
    """A tab with the test city open and one score file dropped."""
    return visit().settle().open_path(city).drop(score_file)
