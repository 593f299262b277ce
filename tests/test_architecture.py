"""Imports go one way, and only the dashboard knows Streamlit."""

import re
from pathlib import Path

import numosim_eval

PACKAGE = Path(numosim_eval.__file__).parent
LAYERS = [
    {"arrays", "errors", "files", "flags", "memo", "release", "__version__"},
    {"cache"},
    {"model", "basemap", "simulation"},
    {"reading", "writing"},
    {"evaluation"},
    {"explanation"},
    {"baselines", "figures", "recipe"},
    {"project"},
    {"api", "report"},
    {"dashboard"},
    {"cli", "__init__"},
    {"__main__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
SOURCES = {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}


def test_no_module_imports_from_a_layer_above_it():
    for path, text in SOURCES.items():
        own = path.parts[0].removesuffix(".py")
        imported = re.findall(r"from numosim_eval\.(\w+)", text)
        imported += ", ".join(re.findall(r"from numosim_eval import (.+)", text)).replace(",", " ").split()
        assert [name for name in imported if name != own and HEIGHT[name] >= HEIGHT.get(own, 99)] == [], path


def test_only_the_dashboard_imports_streamlit():
    users = {path.parts[0] for path, text in SOURCES.items() if re.search(r"(import|from) streamlit", text)}
    assert users <= {"dashboard", "site"}
