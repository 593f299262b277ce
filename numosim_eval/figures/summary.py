"""The result in words for people who have never heard of AP. Every sentence is computed, and counts agents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from numosim_eval.evaluation.comparison import Model, difference, model_of, rival_of
from numosim_eval.evaluation.intervals import FEWEST_AGENTS, why_no_interval
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.case import Case, case_of
from numosim_eval.explanation.facts import facts_of
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, MISSED, has_stay_scores, outcomes_of
from numosim_eval.release import SIMULATED_NOTICE

MOST_SYMBOLS = 100
STORY_HEADINGS = {CAUGHT: "Caught", MISSED: "Missed", FALSE_POSITIVE: "False alarm"}


@dataclass(frozen=True)
class Summary:
    headline: str
    verdict: str
    caveat: str
    counts: dict[str, int]  # in the order of the kinds

    @property
    def people_a_symbol(self) -> int:
        steps = (step * 10**power for power in range(10) for step in (1, 2, 5))
        return next(step for step in steps if max(self.counts.values()) <= step * MOST_SYMBOLS)

    def symbols(self, count: int) -> int:
        return math.ceil(count / self.people_a_symbol)


@dataclass(frozen=True)
class Story:
    kind: int
    heading: str
    words: str
    case: Case | None = None


def summary_of(view: View, models: Sequence[Model]) -> Summary:
    """`view` is at the dataset's coarsest level. A model with several runs is summed up by their mean."""
    model = model_of(view, models)
    people = "people" if view.dataset.has_agents else "records"
    everyone, unusual, budget, hits = (
        int(view.counts.units),
        int(view.counts.positives),
        view.budget,
        model.mean("hits"),
    )
    by_luck = budget * unusual / max(everyone, 1)
    at_random = "none" if by_luck < 0.5 else f"about {by_luck:,.0f}"
    headline = (
        f"Review the top {budget:,} of {everyone:,} {people} and you find {_about(hits)} of the {unusual:,} "
        f"with unusual behaviour; picking at random finds {at_random}."
    )
    if view.undefined_because:
        headline = f"{'All' if unusual else 'None'} of these {everyone:,} {people} behave unusually."
    caveats = {
        SIMULATED_NOTICE: view.dataset.simulated,
        f"A subset: {everyone:,} of the {len(view.units):,} {people} in the data.": not view.sample.is_everything,
        f"{sum(view.counts.unscored):,} {people} have no score and come last.": any(view.counts.unscored),
        f"The average of {len(model.runs)} runs; the map and stories show {view.name}.": len(model.runs) > 1,
    }
    caught = round(hits)
    return Summary(
        headline,
        "" if view.undefined_because else _verdict(model, rival_of(model, models), people),
        " ".join([f"Detector: {model.name}.", *(words for words, holds in caveats.items() if holds)]),
        {"caught": caught, "false alarms": budget - caught, "missed": unusual - caught},
    )


def runs_compared(view: View, models: Sequence[Model]) -> list[View]:
    """Those whose intervals the summary's verdict needs."""
    model = model_of(view, models)
    return [run for each in (model, rival_of(model, models)) if each for run in each.runs]


def _about(count: float) -> str:
    return "none" if count < 0.5 else f"{count:,.0f}" if abs(count - round(count)) < 1e-9 else f"about {count:,.0f}"


def _verdict(model: Model, rival: Model | None, people: str) -> str:
    if rival is None:
        return "No other method is loaded to compare it with."
    kind = "simple method" if rival.is_baseline else "method"
    other = " other" if model.is_baseline or not rival.is_baseline else ""
    found = f"The best{other} {kind}, {rival.name}, finds {_about(rival.mean('hits'))}."
    if why_no_interval(model.runs[0]):
        few = model.runs[0].counts.positives < FEWEST_AGENTS
        return found + f" There are too few unusual {people} to say which is better." * bool(few)
    overall = {
        None: "Checking whether the gap could be luck…",
        0: "Over the whole list, the two are too close to call.",
        1: f"Over the whole list, {model.name} is clearly better.",
        -1: f"Over the whole list, {rival.name} is clearly better.",
    }
    return f"{found} {overall[difference(model, rival).sign]}"


def story_of(view: View, kind: int, turn: int = 0) -> Story:
    """The `turn`th best-ranked person of one kind."""
    outcomes = outcomes_of(view)
    outcomes, heading = outcomes[outcomes.kind == kind], STORY_HEADINGS[kind]
    if not len(outcomes):
        return Story(kind, f"{heading}:", "nobody, with this many reviews.")
    turn %= len(outcomes)
    case = case_of(view, int(outcomes.unit[turn]))
    truth = "did nothing out of the ordinary" if kind == FALSE_POSITIVE else "really did behave unusually"
    sentences = [f"{case.title.replace('Agent', 'Person')}, number {outcomes.rank[turn]:,} on the list, {truth}"]
    if has_stay_scores(view):
        sentences += [", on ".join(filter(None, [case.where, case.when])), *(f.words for f in facts_of(case)[:2])]
    return Story(kind, f"{heading}:", ". ".join(sentences) + ".", case)
