"""The table for a paper: detectors by levels by metrics, as CSV, Markdown and LaTeX."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from numosim_eval.errors import InputError, require_one_of
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.standings import Standings, levels_reached, standings_of
from numosim_eval.evaluation.view import View
from numosim_eval.figures.latex import latex_text
from numosim_eval.figures.results import ALL_TYPES, METRICS, RATES, results_frame
from numosim_eval.figures.settings import settings_text
from numosim_eval.figures.style import write
from numosim_eval.figures.tables import Cell, Sheet
from numosim_eval.model.detector import Detector
from numosim_eval.writing import frame_csv

DEFAULT_METRICS = ("ap", "aucroc")
HEADINGS = METRICS | {"ap_trapezoid": "Recipe AP"}
# In points, for \small type. LaTeX's own two-column page is narrower than IEEE's or ACM's.
COLUMN_WIDTH, PAGE_WIDTH, LETTER_WIDTH, PADDING = 229, 469, 4.8, 8
NAME_LETTERS, MOST_LINES = 30, 42  # past these, a name wraps and a table continues in another
Rows = list[list[Cell]]


def default_levels(view: View, detectors: Sequence[Detector]) -> list[str]:
    """The benchmark's two, or the nearest that there are."""
    reached = levels_reached(view, detectors)
    return list(dict.fromkeys(["staypoint" if "staypoint" in reached else reached[0], reached[-1]]))


@dataclass(frozen=True, eq=False)
class PaperTable:
    view: View
    detectors: Sequence[Detector]
    levels: Sequence[str]
    metrics: Sequence[str] = DEFAULT_METRICS
    ci: bool = False
    types: bool = False

    def __post_init__(self) -> None:
        if not self.levels or not self.metrics:
            raise InputError("A table needs at least one level and one metric.")
        for level in self.levels:
            require_one_of("A level of these detectors", level, levels_reached(self.view, self.detectors))
        for metric in self.metrics:
            require_one_of("A metric", metric, METRICS)

    @cached_property
    def boards(self) -> dict[str, Standings]:
        return {level: standings_of(self.view, self.detectors, level) for level in self.levels}

    @cached_property
    def frame(self) -> pd.DataFrame:
        return results_frame(list(self.boards.values()), self.metrics, ci=self.ci, types=self.types)

    @cached_property
    def blocks(self) -> dict[str, Rows]:
        """By anomaly type: a row for each model, with a cell for each level and metric."""
        frame = self.frame if self.types else self.frame.assign(anomaly_type=ALL_TYPES)
        models = frame.groupby("detector", sort=False).agg({"runs": "max", "ranked": "all"})
        models = models.sort_values("ranked", ascending=False, kind="stable")
        labels = [_label(*model) for model in models.itertuples()]
        blocks = {}
        for kind, block in frame.groupby("anomaly_type", sort=False):
            by_level = (
                block[block["level"] == each].set_index("detector").reindex(models.index) for each in self.levels
            )
            columns = [_column(part, metric, models["runs"]) for part in by_level for metric in self.metrics]
            heading = f"Anomalies of {kind}" if kind != ALL_TYPES else "All anomalies" if self.types else ""
            blocks[heading] = [list(row) for row in zip(labels, *columns, strict=True)]
        return blocks

    @property
    def settings(self) -> str:
        """Those of the ranked detectors, which the focused one may not be among."""
        return settings_text(next(run for board in self.boards.values() for run in board.runs))

    @property
    def caption(self) -> str:
        frame, boards = self.frame, self.boards
        firsts = {level: board.runs[0] for level, board in boards.items() if board.runs}
        budgets = " and ".join(f"{run.k:,} {level}s" for level, run in firsts.items())
        unsure = [f"No {level} intervals: {why}." for level, run in firsts.items() if (why := why_no_interval(run))]
        listed = {run.name for board in boards.values() for run in board.runs}
        absent = {name: why for board in boards.values() for name, why in board.absent.items() if name not in listed}
        sentences = {
            self.settings: True,
            "The best is in bold.": any(cell.is_best for rows in self.blocks.values() for row in rows for cell in row),
            f"The alerts are the top {budgets}.": bool({"hits", *RATES} & set(self.metrics)),
            "With n runs: mean ± SD.": (frame["runs"] > 1).any(),
            " ".join(["In brackets: 95% intervals from resampling agents.", *unsure]): self.ci,
            "Each type is ranked among all the normal units.": self.types,
            "Types are not reweighted.": self.types and self.view.reweighted_share,
            "† Judged on its own units, and not ranked.": not frame["ranked"].all(),
            " ".join(f"{name} is left out: {why}." for name, why in absent.items()): True,
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds and sentence)

    def sheet(self) -> Sheet:
        names = [f"{level.capitalize()} {HEADINGS[metric]}" for level in self.levels for metric in self.metrics]
        rows: Rows = []
        for heading, block in self.blocks.items():
            rows += [[Cell(heading, span=len(names) + 1)], *block] if heading else block
        return Sheet(["Detector", *names], rows)

    def csv(self) -> str:
        return frame_csv(self.frame.assign(settings=self.settings)).decode()

    def markdown(self) -> str:
        def written(cell: Cell) -> str:
            text = _markdown_text(cell.text)
            text = f"**{text}**" if cell.is_best else f"*{text}*" if cell.span > 1 else text
            return f"{text} {_markdown_text(cell.note)}".strip() + " |" * (cell.span - 1)

        sheet = self.sheet()
        rule = [":--", *["--:"] * (len(sheet.headings) - 1)]
        lines = [sheet.headings, rule, *(map(written, row) for row in sheet.rows)]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_markdown_text(self.caption)}\n"

    def latex(self) -> str:
        """What is too wide or too long for one page continues in another table."""
        parts = [(levels, blocks) for levels in self._side_by_side() for blocks in self._pages()]
        tables = (self._float(*part, "Continued." if number else self.caption) for number, part in enumerate(parts))
        return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(tables)

    def _columns(self, levels: Sequence[str]) -> list[int]:
        each = len(self.metrics)
        return [1 + self.levels.index(level) * each + metric for level in levels for metric in range(each)]

    def _width(self, levels: Sequence[str]) -> float:
        rows = [row for block in self.blocks.values() for row in block]
        letters = [min(max(_letters(row[0].text) for row in rows), NAME_LETTERS)]
        for column, metric in zip(self._columns(levels), [*self.metrics] * len(levels), strict=True):
            cells = (max(len(row[column].text), 0.75 * len(row[column].note)) for row in rows)
            letters.append(round(max(1.5 * len(HEADINGS[metric]), *cells)))
        return sum(letters) * LETTER_WIDTH + PADDING * len(letters)

    def _side_by_side(self) -> list[list[str]]:
        groups = [[self.levels[0]]]
        for level in self.levels[1:]:
            if self._width([*groups[-1], level]) <= PAGE_WIDTH:
                groups[-1].append(level)
            else:
                groups.append([level])
        return groups

    def _pages(self) -> list[dict[str, Rows]]:
        pages: list[dict[str, Rows]] = [{}]
        used = math.ceil(_letters(self.caption) / 90)
        for heading, row in ((heading, row) for heading, block in self.blocks.items() for row in block):
            lines = math.ceil(_letters(row[0].text) / NAME_LETTERS) + any(cell.note for cell in row)
            used += lines + (heading not in pages[-1])
            if used > MOST_LINES:
                pages, used = [*pages, {}], lines + 1
            pages[-1].setdefault(heading, []).append(row)
        return pages

    def _float(self, levels: Sequence[str], blocks: dict[str, Rows], caption: str) -> str:
        columns, each = self._columns(levels), len(self.metrics)
        kind = "table" if self._width(levels) <= COLUMN_WIDTH else "table*"
        wraps = any(_letters(row[0].text) > NAME_LETTERS for block in blocks.values() for row in block)
        names = f"p{{{NAME_LETTERS * LETTER_WIDTH:.0f}pt}}" if wraps else "l"
        lines = [
            rf"\begin{{{kind}}}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_breakable(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{% shrinks only if it must",
            rf"\begin{{tabular}}{{{names}{'r' * len(columns)}}}",
            r"\toprule",
            "".join(rf" & \multicolumn{{{each}}}{{c}}{{{level.capitalize()}}}" for level in levels) + r" \\",
            " ".join(rf"\cmidrule(lr){{{first}-{first + each - 1}}}" for first in range(2, len(columns) + 2, each)),
            " & ".join(["Detector", *(HEADINGS[metric] for _ in levels for metric in self.metrics)]) + r" \\",
        ]
        for heading, rows in blocks.items():
            lines.append(r"\midrule")
            if heading:
                lines.append(rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\textit{{{latex_text(heading)}}}}} \\")
            for row in rows:
                lines += _latex_row(row[0].text, [row[column] for column in columns], wraps=wraps)
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", rf"\end{{{kind}}}", ""])


def _label(name: Any, runs: int, ranked: bool) -> Cell:
    return Cell(" ".join(name.split()) + (f" (n = {runs})" if runs > 1 else "") + ("" if ranked else "†"))


def _column(part: pd.DataFrame, metric: str, runs: pd.Series) -> list[Cell]:
    """All that print as the best value are bold."""
    rivals = part.loc[part["ranked"].eq(True), metric].dropna()
    best = write(metric, rivals.max()) if len(rivals) > 1 else None

    def cell(row: dict[str, Any], all_runs: int) -> Cell:
        if pd.isna(row[metric]):
            return Cell("–")
        mean, spread = write(metric, row[metric]), row.get(f"{metric}_sd", math.nan)
        text = mean if pd.isna(spread) else f"{mean} ± {write(metric, spread)}"
        text += f" (n = {row['runs']:.0f})" if row["runs"] < all_runs else ""
        ends = [write(metric, row[end]) for end in (f"{metric}_low", f"{metric}_high") if pd.notna(row.get(end))]
        return Cell(text, f"[{', '.join(ends)}]" if ends else "", is_best=bool(row["ranked"]) and mean == best)

    return [cell(row, all_runs) for row, all_runs in zip(part.to_dict("records"), runs, strict=True)]


def _letters(text: str) -> int:
    """Its width in plain letters. One that LaTeX lacks is printed as a code."""
    return sum(2 if each.isupper() else 1 for each in text) + 8 * latex_text(text).count("U+")


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_{}\[\]<>|~&$!#@:]|(?<=www)\.)", r"\\\1", " ".join(text.split()))


def _breakable(text: str) -> str:
    """LaTeX cannot hyphenate a name like gru_lr0.001_seed1."""

    def word(letters: str) -> str:
        pieces = re.findall(r"[^\W_]{1,12}[\W_]?|.", letters) if len(letters) > 16 else [letters]
        return r"\allowbreak{}".join(map(latex_text, pieces))

    return " ".join(map(word, text.split()))


def _latex_row(name: str, cells: Sequence[Cell], *, wraps: bool) -> Iterator[str]:
    first = rf"\raggedright {_breakable(name)}" if wraps else latex_text(name)
    values = (rf"\textbf{{{latex_text(cell.text)}}}" if cell.is_best else latex_text(cell.text) for cell in cells)
    yield " & ".join([first, *values]) + r" \\"
    if any(cell.note for cell in cells):
        yield "".join(rf" & {{\scriptsize {cell.note}}}" for cell in cells) + r" \\"
