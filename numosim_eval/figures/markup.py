"""Tables and other parts as HTML, CSV, Markdown and LaTeX. In each, users' text stays text."""

import functools
import re
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
from markupsafe import Markup

from numosim_eval.basemap import ASSETS
from numosim_eval.figures.tables import Sheet
from numosim_eval.writing import csv_bytes

PARTS = Path(__file__).parent / "parts"
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([PARTS, Path(__file__).parents[1] / "report"]),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},  # after a row's \\ these would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "–": "--",
}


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


def _lines(sheet: Sheet) -> list[list[str]]:
    return [list(sheet.headings), *([_one_line(cell.text) for cell in row] for row in sheet.rows)]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def as_csv(sheet: Sheet, settings: str) -> str:
    headings, *rows = _lines(sheet)
    columns = [*map(list, zip(*rows, strict=True)), [settings] * len(rows)]
    return csv_bytes(pa.table(columns, [*headings, "settings"])).decode()


def as_markdown(sheet: Sheet, settings: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_{}\[\]<>|~&$!#@:]|(?<=www)\.)", r"\\\1", text)

    headings, *rows = ([escaped(text) for text in line] for line in _lines(sheet))
    rule = [":--", *["--:"] * (len(headings) - 1)]
    return (
        "".join(f"| {' | '.join(line)} |\n" for line in (headings, rule, *rows)) + f"\n{escaped(_one_line(settings))}\n"
    )


def as_latex(sheet: Sheet, settings: str) -> str:
    """Headings of the form 'level metric' become two rows."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    headings, *rows = _lines(sheet)
    levels, metrics = zip(*(heading.split(" ", 1) for heading in headings[1:]), strict=True)
    width = levels.count(levels[0])
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{escaped(_one_line(settings))}}}",
            rf"\begin{{tabular}}{{l{'r' * len(metrics)}}}",
            r"\toprule",
            "".join(rf" & \multicolumn{{{width}}}{{c}}{{{level}}}" for level in levels[::width]) + r" \\",
            " ".join(rf"\cmidrule(lr){{{first}-{first + width - 1}}}" for first in range(2, len(headings), width)),
            " & ".join([headings[0], *metrics]) + r" \\",
            r"\midrule",
            *(" & ".join(map(escaped, row)) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
            "",
        ]
    )
