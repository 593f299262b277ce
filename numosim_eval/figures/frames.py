"""What the sliders, tiles and curves show at each stop. The browser only picks a frame; it works nothing out."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from zlib_ng import gzip_ng

from numosim_eval.evaluation.ahead import count_subsets
from numosim_eval.evaluation.curves import LIVE, operating_point
from numosim_eval.evaluation.intervals import why_no_interval
from numosim_eval.evaluation.result import remarks
from numosim_eval.evaluation.view import View
from numosim_eval.figures import sliders, tables
from numosim_eval.figures.curves import least_rate, pr_figure, prevalence_figure, roc_figure
from numosim_eval.figures.markup import html
from numosim_eval.figures.style import Figure
from numosim_eval.model.detector import Detector


class Cut(TypedDict):
    """What one budget or threshold changes within a frame."""

    slider: dict[str, Any]
    tile: dict[str, str]
    dots: dict[str, list[float]]  # by chart


class Frame(TypedDict):
    """One level at one prevalence."""

    sliders: list[sliders.Slider]
    tiles: list[dict[str, str]]
    notes: str
    levels: str  # HTML
    charts: dict[str, Figure]
    ap_dot: list[float]
    cuts: dict[str, Cut]  # by `cut_name`


class Reel(TypedDict):
    """One level at every prevalence."""

    frames: list[Frame]  # by the slider's position
    ap_chart: Figure | None


@dataclass(frozen=True)
class Look:
    height: int = 430
    log: bool = False
    pending: str = "95%: …"  # in place of an interval that has not been worked out


def packed(value: object) -> bytes:
    """For `unpacked` in shared/frames.js."""
    return gzip_ng.compress(json.dumps(value, separators=(",", ":")).encode(), 3, mtime=0)


def cut_name(view: View) -> str:
    return "threshold" if view.settings.threshold is not None else str(view.settings.top or "default")


def ap_chart(view: View, shown: Sequence[Detector], frames: Sequence[Frame], *, with_spread: bool) -> Figure | None:
    whole = view.at(prevalence=None)
    if len(view.population.stops) < 2 or whole.undefined_because:
        return None
    with_spread &= view.settings.subset_seed is not None
    return prevalence_figure(
        whole, whole.peers(shown), [frame["ap_dot"][1] for frame in frames], with_spread=with_spread
    )


def reel_of(
    view: View,
    shown: Sequence[Detector],
    look: Look,
    *,
    own_in_full: bool = False,
    checkpoint: Callable[[], None] = lambda: None,
) -> Reel:
    """With `own_in_full`, the frame at the view's own prevalence is as it is at rest. `checkpoint` may raise."""
    for peer in view.peers(shown):
        checkpoint()
        count_subsets(peer)
    stops, share, own = sliders.prevalence_stops(view), view.population.share, view.settings.prevalence
    views = (view.at(prevalence=None if stop == share else stop) for stop in stops)
    frames = [frame_of(v, shown, look, stops, at_rest=own_in_full and v.settings.prevalence == own) for v in views]
    return Reel(frames=frames, ap_chart=ap_chart(view, shown, frames, with_spread=True))


def frame_of(
    view: View, shown: Sequence[Detector], look: Look, stops: list[float] | None = None, *, at_rest: bool = True
) -> Frame:
    """Only a frame `at_rest` has what takes a pass over the scores: the cut-off score, and others' scores on hover."""
    views, charts = view.peers(shown), {}
    if not view.undefined_because:
        charts = {
            "precision-recall": pr_figure(view, views, look.height, detail=LIVE, hover_all=at_rest),
            "roc": roc_figure(view, views, look.height, log=look.log, detail=LIVE, hover_all=at_rest),
        }
    notes = remarks(view)
    if (reason := why_no_interval(view)) and not view.undefined_because:
        notes.append(f"No intervals: {reason}.")
    if apart := [each.name for each in shown if all(each.id != peer.detector.id for peer in views)]:
        more = f" and {len(apart) - 3} more" if len(apart) > 3 else ""
        notes.append(f"Not drawn, being judged on other units or labels: {', '.join(apart[:3])}{more}.")
    cuts = [view, *(view.at(top=top, threshold=None) for top in [None, *sliders.SLIDER_BUDGETS])]
    positions = {alerts: position for position, alerts in enumerate(sliders.budget_stops(view))}
    return Frame(
        sliders=[
            sliders.prevalence_slider(view, stops),
            sliders.level_slider(view),
            sliders.budget_slider(view, with_score=False),
        ],
        tiles=[asdict(tile) for tile in tables.metric_tiles(view, look.pending)],
        notes=" ".join(notes),
        levels=str(html("table", tables.levels_sheet(view))),
        charts=charts,
        ap_dot=[view.settings.prevalence or view.population.share, 0.0 if view.undefined_because else view.table.ap],
        cuts={cut_name(each): _cut(each, positions[each.k], look, at_rest) for each in cuts},
    )


def _cut(view: View, position: int, look: Look, at_rest: bool) -> Cut:
    dots = {}
    if not view.undefined_because:
        recall, precision, rate = (float(f"{value:.5g}") for value in operating_point(view))
        dots = {"precision-recall": [recall, precision], "roc": [max(rate, least_rate(view, look.log)), recall]}
    words = sliders.budget_words(view, with_score=at_rest)
    return Cut(slider={**words, "position": position}, tile=vars(tables.hits_tile(view, look.pending)), dots=dots)
