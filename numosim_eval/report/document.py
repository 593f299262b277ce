"""Fills report.html with the pages' own figures and tables."""

from collections.abc import Callable, Sequence

from plotly.offline import get_plotlyjs

from numosim_eval import __version__
from numosim_eval.basemap import ASSETS, CREDIT
from numosim_eval.evaluation.comparison import leaderboard, model_of, rival_of, verdict
from numosim_eval.evaluation.intervals import resampled, why_no_interval
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import breakdown_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.findings import Finding, findings_of
from numosim_eval.explanation.marks import what_a_mark_is
from numosim_eval.figures import tables
from numosim_eval.figures.curves import pr_figure, roc_figure
from numosim_eval.figures.errors import breakdown_figure
from numosim_eval.figures.flat_maps import choropleth_figure, marks_figure
from numosim_eval.figures.map_data import map_data
from numosim_eval.figures.markup import TEMPLATES, macros
from numosim_eval.figures.style import Figure
from numosim_eval.figures.summary import STORY_HEADINGS, runs_compared, story_of, summary_of
from numosim_eval.project.project import Project
from numosim_eval.report.reproduce import commands, fingerprints, settings_text


def report_html(
    project: Project,
    view: View,
    shown: Sequence[View],
    progress: Callable[[str], None] = lambda step: None,
) -> str:
    """`shown` is the view and its peers."""
    people = view.at(level=view.dataset.levels[-1])
    people_models = leaderboard(people.peers([each.detector for each in shown]))
    for each in [*shown, *runs_compared(people, people_models)]:
        progress(f"Resampling agents for {each.name}")
        if not why_no_interval(each):
            resampled(each)
    progress("Looking for error patterns")
    models = leaderboard(shown)
    model = model_of(view, models)
    rival = rival_of(model, models)
    findings = findings_of(view)
    maps = {"people": people} | ({"units": view} if view.level != people.level else {})
    progress("Drawing the report")
    return TEMPLATES.get_template("report.html").render(
        parts=macros(),
        view=view,
        version=__version__,
        summary=summary_of(people, people_models),
        stories=[story_of(people, kind) for kind in STORY_HEADINGS],
        tiles=[*tables.metric_tiles(view, ""), tables.hits_tile(view, "")],
        remarks=remarks(view),
        leaderboard=tables.leaderboard_sheet(models, model),
        no_interval=why_no_interval(view),
        verdict=verdict(model, rival) if rival else "One detector only, so there is nothing to compare.",
        differences=tables.difference_sheet(model, rival) if rival else None,
        levels=tables.levels_sheet(view),
        curves=[] if view.undefined_because else [pr_figure(view, shown, 330), roc_figure(view, shown, 330)],
        maps={name: found for name, each in maps.items() if (found := _map(each))},
        findings=findings,
        patterns=_patterns(view, findings),
        settings=settings_text(view),
        commands=commands(project, view, shown),
        fingerprints=fingerprints(project, shown),
        style=(ASSETS / "styles" / "parts.css").read_text(encoding="utf-8"),
        plotly=get_plotlyjs(),
    )


def _map(view: View) -> tuple[Figure, str] | None:
    data = map_data(view)
    return None if data is None else (marks_figure(data, 380), f"{what_a_mark_is(view)} {data['note']} {CREDIT}")


def _patterns(view: View, findings: Sequence[Finding]) -> dict[str, Figure]:
    """A chart for each factor with a finding; with none, for the first factor."""
    kinds = {finding.factor: finding.kind for finding in findings} or dict.fromkeys(factor_names(view.units)[:1], 1)
    charts = {}
    for name, kind in kinds.items():
        breakdown = breakdown_of(view, factor := factor_of(view.units, name))
        charts[name] = (
            choropleth_figure(breakdown.tally, factor.grid, kind) if factor.grid else breakdown_figure(breakdown)
        )
    return charts
