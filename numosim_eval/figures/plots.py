"""The pages' figures as plotly's own objects, for Python users."""

from collections.abc import Sequence

import plotly.graph_objects as go

from numosim_eval.errors import InputError, require_one_of
from numosim_eval.evaluation.comparison import leaderboard
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import breakdown_of, distribution_of, tally_of
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.outcomes import KINDS
from numosim_eval.explanation.own_columns import factor_for
from numosim_eval.figures import curves, errors
from numosim_eval.figures.flat_maps import choropleth_figure
from numosim_eval.figures.style import Figure
from numosim_eval.figures.versions import versions_figure


def _plot(figure: Figure) -> go.Figure:
    """With the legend and the longer names that an exported curve has."""
    layout = figure["layout"] | {"template": "none"}
    layout |= layout.pop("meta", {}).get("layout", {})
    data = [{name: value for name, value in (t | t.get("meta", {})).items() if name != "meta"} for t in figure["data"]]
    return go.Figure(data, layout)


def _with_curves(view: View) -> View:
    if view.undefined_because:
        raise InputError(f"{view.name} has no curve: {view.undefined_because}.")
    return view


def pr_plot(view: View, peers: Sequence[View]) -> go.Figure:
    return _plot(curves.pr_figure(_with_curves(view), peers))


def roc_plot(view: View, peers: Sequence[View], *, log: bool) -> go.Figure:
    return _plot(curves.roc_figure(_with_curves(view), peers, log=log))


def prevalence_plot(view: View, peers: Sequence[View]) -> go.Figure:
    if not view.population.stops:
        raise InputError("The prevalence can change only where there are both normal and anomalous agents.")
    return _plot(curves.prevalence_figure(_with_curves(view), peers, [float(view.table.ap)], with_spread=True))


def versions_plot(peers: Sequence[View]) -> go.Figure:
    return _plot(versions_figure(leaderboard(peers), 300))


def breakdown_plot(views: Sequence[View], name: str) -> go.Figure:
    factor = factor_for(views[0], name)
    breakdowns = [breakdown_of(view, factor) for view in views]
    alone = len(views) == 1
    return _plot(errors.breakdown_figure(breakdowns[0]) if alone else errors.side_by_side_figure(views, breakdowns))


def regions_plot(view: View, outcome: str) -> go.Figure:
    require_one_of("The outcome", outcome, KINDS[1:])
    for factor in (factor_of(view.units, name) for name in factor_names(view.units) if name.lower().endswith("region")):
        if factor.grid:
            return _plot(choropleth_figure(tally_of(view, factor), factor.grid, KINDS.index(outcome)))
    raise InputError(f"{view.dataset.name} has no coordinates, so there are no regions. Add its places.")


def distribution_plot(view: View) -> go.Figure:
    if (distribution := distribution_of(view)) is None:
        raise InputError(f"{view.name} has no finite scores to draw.")
    return _plot(errors.distribution_figure(distribution, view.cut_off, view.level))
