"""How a project, a detector and a view show themselves in a notebook."""

from typing import TYPE_CHECKING

from numosim_eval.evaluation.comparison import model_of
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.standings import standings_of
from numosim_eval.evaluation.view import View
from numosim_eval.figures.markup import html
from numosim_eval.figures.style import number
from numosim_eval.figures.tables import Cell, Sheet, hits_tile, levels_sheet, metric_tiles
from numosim_eval.project.handles import ProjectDetector, first_view
from numosim_eval.release import SIMULATED_NOTICE

if TYPE_CHECKING:
    from numosim_eval.project.project import Project


def project_html(project: "Project") -> str:
    title = f"{project.name}, at {project.folder}" if project.folder else project.name
    notes = [f"{entry.file.name} is kept aside with a question." for entry in project.contents.waiting]
    if not (detectors := project.detectors):
        return str(html("notebook", title, None, ["No detectors yet: project.add(scores) adds one.", *notes]))
    view = first_view(project, None).view
    standings = standings_of(view, detectors)
    runs, rows = {run.detector.id: run for run in standings.runs}, []
    for detector in detectors:
        about = [Cell(detector.name), Cell(detector.group), Cell(detector.scores.units.level)]
        if (run := runs.get(detector.id)) is None:
            rows.append([*about, Cell(standings.absent[detector.name], span=2)])
            continue
        note = "on its own units" if model_of(run, standings.models) in standings.apart else ""
        rows.append([*about, Cell(number(run.table.ap), note), Cell(number(run.table.aucroc))])
    metrics = [f"{view.level.capitalize()} {metric}" for metric in ("AP", "AUCROC")]
    sheet = Sheet(["Detector", "Group", "Scores each", *metrics], rows, text_columns=3)
    return str(html("notebook", title, sheet, [*notes, *_notice(view)]))


def detector_html(detector: ProjectDetector) -> str:
    view = detector.at().view
    receipt = [f"{heading}: {text}" for heading, text in view.scores.receipt.lines().items()]
    return str(html("notebook", view.name, levels_sheet(view), ["Best F1 is optimistic.", *_notice(view), *receipt]))


def view_html(view: View) -> str:
    tiles = [*metric_tiles(view, ""), hits_tile(view, "")]
    rows = [[Cell(tile.label), Cell(tile.value, tile.aside), Cell(tile.caption)] for tile in tiles]
    sheet = Sheet([], rows, text_columns=3)
    return str(html("notebook", f"{view.name}, {view.level} level", sheet, [*remarks(view), *_notice(view)]))


def _notice(view: View) -> list[str]:
    return [SIMULATED_NOTICE] if view.dataset.simulated else []
