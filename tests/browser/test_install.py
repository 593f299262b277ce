"""An installed copy, outside the checkout. These download packages, so they run only with `pytest -m install`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from driver import serve

from numosim_eval.dashboard.shell import PAGES

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]


def run(*words, **options):
    subprocess.run([str(word) for word in words], check=True, **options)


def environment(folder, python, *packages):
    run(python, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "-q", *packages)
    return folder / "venv/bin"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    """With each dependency at the lowest version that requirements.txt allows."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT)
    bounds = re.findall(r"^([\w-]+)>=([\d.]+)", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    lowest = {f"{name}=={version}" for name, version in bounds}
    return environment(folder, sys.executable, f"{next(folder.glob('*.whl'))}[test]", *lowest)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """With the newest version of each dependency, on the Python that NEWEST_PYTHON names, or else this one."""
    python = os.environ.get("NEWEST_PYTHON", sys.executable)
    # Named apart, since older pips refuse "name @ URL" for a URL without a host.
    return environment(tmp_path_factory.mktemp("git"), python, f"git+{ROOT.as_uri()}", "numosim-eval[test]")


@pytest.mark.parametrize("installed", ["from_wheel", "from_git"])
def test_every_page_shows_with_its_theme_and_basemap(installed, request, visit, tmp_path):
    command = (request.getfixturevalue(installed) / "numosim-eval", "app")
    with serve(command=command, cwd=tmp_path, env={"NUMOSIM_EVAL_CACHE": str(tmp_path)}) as server:
        visitor, served = visit(server.url), set()
        visitor.page.on("response", lambda response: response.ok and served.add(response.url.rpartition("/")[2]))
        button = visitor.settle().page.get_by_role("button", name="Try a sample")
        assert button.evaluate("button => getComputedStyle(button).backgroundColor") == "rgb(0, 114, 178)"
        for page in [*PAGES][1:]:
            assert visitor.go(page.title()).texts(".ne-text")
            visitor.page.wait_for_timeout(1000)
        assert {"plotly.min.js", "load.js", "leaflet.js"} <= served


@pytest.mark.parametrize("installed", ["from_wheel", "from_git"])
def test_both_ends_of_the_allowed_versions_pass_the_tests(installed, request):
    command = request.getfixturevalue(installed) / "pytest"
    run(command, "-q", "tests", "--ignore=tests/browser", "-p", "no:cacheprovider", cwd=ROOT)
