"""Tables and other parts as HTML, in which users' text stays text."""

import functools
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from numosim_eval.basemap import ASSETS

PARTS = Path(__file__).parent / "parts"
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([PARTS, Path(__file__).parents[1] / "report"]),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


@functools.cache
def macros() -> dict[str, Any]:
    modules = (TEMPLATES.get_template(path.name).module for path in PARTS.glob("*.html"))
    return {name: macro for module in modules for name, macro in vars(module).items() if not name.startswith("_")}


def html(part: str, *arguments: Any, **options: Any) -> Markup:
    """One macro of the templates in parts/."""
    return macros()[part](*arguments, **options)


@functools.cache
def script(name: str) -> str:
    """A component's JavaScript, after the files of components/shared that its first line says it uses."""
    own = (ASSETS / "components" / f"{name}.js").read_text(encoding="utf-8")
    uses = own.partition("\n")[0].removeprefix("// Uses:").split() if own.startswith("// Uses:") else []
    return "".join(script(f"shared/{each}") for each in uses) + own
