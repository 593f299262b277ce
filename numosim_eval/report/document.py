"""Fills report.html with the pages' own figures, frames and tables."""

import base64
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from plotly.offline import get_plotlyjs

from numosim_eval import __version__
from numosim_eval.basemap import ASSETS
from numosim_eval.evaluation.comparison import leaderboard, model_of, rival_of, verdict
from numosim_eval.evaluation.intervals import resampled, why_no_interval
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import breakdown_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.findings import Finding, findings_of
from numosim_eval.explanation.marks import what_a_mark_is
from numosim_eval.explanation.outcomes import FALSE_POSITIVE
from numosim_eval.figures import tables
from numosim_eval.figures.errors import breakdown_figure
from numosim_eval.figures.flat_maps import choropleth_figure
from numosim_eval.figures.frames import Look, cut_name, packed, reel_of
from numosim_eval.figures.map_data import MapData, map_data, map_script, map_style
from numosim_eval.figures.markup import TEMPLATES, macros, script
from numosim_eval.figures.settings import settings_text
from numosim_eval.figures.sliders import budget_words, prevalence_slider
from numosim_eval.figures.stories import stories_of
from numosim_eval.figures.style import Figure
from numosim_eval.figures.summary import runs_compared, summary_of
from numosim_eval.figures.timeline import timeline_of
from numosim_eval.model.detector import Detector
from numosim_eval.project.intake import Progress
from numosim_eval.project.project import Project, quietly
from numosim_eval.report.reproduce import commands, fingerprints

MOST_PICTURED = 20  # stories; later ones are told in words alone


@dataclass(frozen=True)
class OnScreen:
    """What the dashboard showed beside its settings."""

    pair: tuple[int, ...] = ()  # the ids of the two detectors compared
    log: bool = False
    people: View | None = None  # the Summary's


def report_html(
    project: Project,
    view: View,
    detectors: Sequence[Detector],
    screen: OnScreen = OnScreen(),
    progress: Progress = quietly,
) -> str:
    shown, people = view.peers(detectors), screen.people or view.at(level=view.dataset.levels[-1])
    with ThreadPoolExecutor() as pool:  # the dataset's other files are read and hashed while the scores are counted
        told = pool.submit(stories_of, people, project.contents.reviews)
        found, files = pool.submit(findings_of, view), pool.submit(fingerprints, project, shown)
        people_models = leaderboard(people.peers(detectors))
        _resample([*shown, *runs_compared(people, people_models)], progress)
        live = _live(view, detectors, screen.log, progress)
        progress("Looking for error patterns")
    models = leaderboard(shown)
    focus = model_of(view, models)
    chosen = [model for id in screen.pair for model in models if any(run.detector.id == id for run in model.runs)]
    first, second = chosen if len(chosen) == 2 else (focus, rival_of(focus, models))
    findings, stories = found.result(), told.result()
    pictured = {number: story.case for number, story in enumerate(stories[:MOST_PICTURED]) if story.visit}
    maps = {"people": map_data(people), "units": map_data(view) if view.level != people.level else None}
    maps |= {f"story {number}": map_data(people, case=case) for number, case in pictured.items()}
    charts = _patterns(view, findings)
    data = {"live": live, "charts": charts, **_sharing_a_basemap(maps)}
    return TEMPLATES.get_template("report.html").render(
        parts=macros(),
        view=view,
        version=__version__,
        saved=f"{view.level} level, {prevalence_slider(view)['text']} anomalous, {budget_words(view)['text']}",
        people=people,
        summary=summary_of(people, people_models),
        stories=stories,
        timelines={number: timeline_of(case, case.weeks) for number, case in pictured.items() if case.weeks},
        leaderboard=tables.leaderboard_sheet(models, focus),
        no_interval=why_no_interval(view),
        verdict=verdict(first, second)
        if second
        else "One detector only is judged on these units, so there is nothing to compare.",
        differences=tables.difference_sheet(first, second) if second else None,
        pair=(first.name, second.name) if second else None,
        maps=data["maps"],
        marks_are={"people": what_a_mark_is(people), "units": what_a_mark_is(view)},
        findings=findings,
        charts=charts,
        settings=settings_text(view),
        commands=commands(project, view, shown),
        fingerprints=files.result(),
        data=base64.b64encode(packed(data)).decode(),
        style="".join((ASSETS / "styles" / name).read_text("utf-8") for name in ("parts.css", "live.css"))
        + map_style(),
        scripts=[get_plotlyjs(), map_script(), script("report")],
    )


def _resample(views: Sequence[View], progress: Progress) -> None:
    for view in views:
        progress(f"Resampling agents for {view.name}")
        if not why_no_interval(view):
            resampled(view)


def _live(view: View, detectors: Sequence[Detector], log: bool, progress: Progress) -> dict[str, Any]:
    """Without a prevalence of its own, the report's slider draws real subsets, as the dashboard's does."""
    if view.settings.prevalence is None and view.settings.subset_seed is None:
        view = view.at(subset_seed=0)
    look, reels = Look(330, log, pending=""), {}
    for level in view.scores.levels:
        progress(f"Working out each stop of the sliders for {level}s")
        reels[level] = reel_of(view.at(level=level), detectors, look, own_in_full=True)
    return {"reels": reels, "level": view.level, "position": prevalence_slider(view)["position"], "cut": cut_name(view)}


def _sharing_a_basemap(maps: dict[str, MapData | None]) -> dict[str, Any]:
    drawn = {name: data for name, data in maps.items() if data}
    basemap = next((data["basemap"] for data in drawn.values()), None)
    return {"basemap": basemap, "maps": {name: {**data, "basemap": None} for name, data in drawn.items()}}


def _patterns(view: View, findings: Sequence[Finding]) -> dict[str, Figure]:
    """A chart for each factor with a finding; with none, for the first factor."""
    kinds = {finding.factor: finding.kind for finding in findings}
    charts = {}
    for name, kind in (kinds or dict.fromkeys(factor_names(view.units)[:1], FALSE_POSITIVE)).items():
        breakdown = breakdown_of(view, factor := factor_of(view.units, name))
        grid = factor.grid
        charts[name] = choropleth_figure(breakdown.tally, grid, kind) if grid else breakdown_figure(breakdown)
    return charts
