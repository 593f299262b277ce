"""The three sliders as plain data, for the dashboard and the report alike."""

from typing import Any, TypedDict

from numosim_eval.evaluation.intervals import BUDGETS
from numosim_eval.evaluation.view import View
from numosim_eval.figures.style import counted, percent, score_text
from numosim_eval.model.units import LEVELS
from numosim_eval.release import BENCHMARK_SHARE

SLIDER_BUDGETS = [budget for budget in BUDGETS if budget <= 100_000]


class Mark(TypedDict):
    position: int
    label: str
    off: str  # why it cannot be chosen


class Slider(TypedDict):
    setting: str
    label: str
    text: str
    caption: str
    values: list[Any]  # the setting at each stop
    position: int
    marks: list[Mark]


def prevalence_stops(view: View) -> list[float]:
    """With the one that was typed, if any."""
    return sorted({*view.population.stops, view.settings.prevalence or view.population.share})


def prevalence_slider(view: View, stops: list[float] | None = None) -> Slider:
    population, (normal, anomalous) = view.population, view.agents
    agents = "agents" if view.dataset.has_agents else "rows"
    stops = stops or prevalence_stops(view)
    marks = {f"benchmark {percent(BENCHMARK_SHARE)}": BENCHMARK_SHARE, "this data": population.share}
    if percent(population.share) == percent(BENCHMARK_SHARE):
        marks = {f"this data, benchmark {percent(BENCHMARK_SHARE)}": population.share}
    caption = "By reweighting" if view.reweighted_share else f"{anomalous:,} of {normal + anomalous:,} {agents}"
    if view.level != view.dataset.levels[-1]:
        caption += f" · {percent(view.prevalence)} of {view.level}s"
    return Slider(
        setting="prevalence",
        label="Prevalence",
        text=f"{percent(view.reweighted_share or anomalous / max(normal + anomalous, 1))} of {agents}",
        caption=caption if population.stops else f"Off: it takes both normal and anomalous {agents}",
        values=[None if share == population.share else share for share in stops],
        position=stops.index(view.settings.prevalence or population.share),
        marks=[Mark(position=stops.index(at), label=name, off="") for name, at in marks.items() if at in stops],
    )


def level_slider(view: View) -> Slider:
    levels = [level for level in LEVELS if level in (*view.dataset.levels, *view.scores.levels)]
    pooled = f", {view.settings.pool} pooling" if view.scores.pools_at(view.level) else ""
    return Slider(
        setting="level",
        label="Granularity",
        text=view.level,
        caption=counted(int(view.counts.units), view.level) + pooled,
        values=levels,
        position=levels.index(view.level),
        marks=[Mark(position=i, label=level, off=view.scores.why_not(level)) for i, level in enumerate(levels)],
    )


def budget_stops(view: View) -> dict[int, int | None]:
    """For each number of alerts, the `top` that gives it."""
    units = int(view.counts.units)
    stops: dict[int, int | None] = {min(top, units): top for top in reversed(SLIDER_BUDGETS)}
    stops.setdefault(view.k, view.k or None)
    return dict(sorted((stops | {int(view.counts.positives): None}).items()))


def budget_words(view: View, noun: str = "", *, with_score: bool = True) -> dict[str, str]:
    caption = f"{percent(view.k / max(int(view.counts.units), 1))} of {noun or view.level + 's'}"
    beyond = "≤" if view.scores.is_negated else "≥"
    if view.settings.threshold is not None:
        return {
            "text": f"score {beyond} {view.settings.threshold:.6g}",
            "caption": f"{counted(view.k, 'alert')} · {caption}",
        }
    if with_score and view.budget and not noun:
        caption += f" · score {beyond} {score_text(view.cut_off)}"
    return {"text": f"top {view.k:,}", "caption": caption}


def budget_slider(view: View, label: str = "Alert budget", noun: str = "", *, with_score: bool = True) -> Slider:
    stops, words = budget_stops(view), budget_words(view, noun, with_score=with_score)
    default = Mark(position=list(stops).index(int(view.counts.positives)), label="as many as anomalies", off="")
    return Slider(
        setting="top",
        label=label,
        text=words["text"],
        caption=words["caption"],
        values=list(stops.values()),
        position=list(stops).index(view.k),
        marks=[] if noun else [default],
    )
