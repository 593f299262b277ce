"""The result in words for people who have never heard of AP.

Every sentence counts agents, and comes from one list: the focused detector's alerts, with ties drawn by lot.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from numosim_eval.evaluation.alerts import tie_at_cut_off
from numosim_eval.evaluation.comparison import Model, difference, model_of, rival_of
from numosim_eval.evaluation.intervals import FEWEST_AGENTS, why_no_interval
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.outcomes import outcomes_of
from numosim_eval.figures.style import amount
from numosim_eval.release import SIMULATED_NOTICE

MOST_SYMBOLS = 100


@dataclass(frozen=True)
class Summary:
    headline: str
    ties: str
    verdict: str
    caveat: str
    counts: dict[str, int]  # in the order of the kinds
    people: str  # or "records"

    @property
    def people_a_symbol(self) -> int:
        steps = (step * 10**power for power in range(10) for step in (1, 2, 5))
        return next(step for step in steps if max(self.counts.values()) <= step * MOST_SYMBOLS)

    def symbols(self, count: int) -> int:
        return math.ceil(count / self.people_a_symbol)


def people_word(view: View) -> str:
    return "people" if view.dataset.has_agents else "records"


def summary_of(view: View, models: Sequence[Model]) -> Summary:
    """`view` is at the dataset's coarsest level."""
    model, people = model_of(view, models), people_word(view)
    caught, false_alarms, missed = outcomes_of(view).counts
    everyone, unscored = int(view.counts.units), sum(view.counts.unscored)
    caveats = {
        f"Detector: {view.name}.": True,
        f"It is one of {len(model.runs)} runs of {model.name}, which find {amount(model.mean('hits'))} on average.": (
            len(model.runs) > 1
        ),
        SIMULATED_NOTICE: view.dataset.simulated,
        f"A subset: {everyone:,} of the {len(view.units):,} {people} in the data.": everyone < len(view.units),
        f"Only what happened in the test set {view.test_set and view.test_set.name} counts.": view.test_set,
        "Only what happened in the part of the data that it scores counts.": view.on_own_units,
        f"{people.capitalize()} with no score, who are never reviewed: {unscored:,}.": unscored,
    }
    return Summary(
        _headline(view, caught),
        "" if view.undefined_because else _ties(view),
        "" if view.undefined_because else " ".join(_comparisons(view, model, models)),
        " ".join(words for words, holds in caveats.items() if holds),
        {"caught": caught, "false alarm" if false_alarms == 1 else "false alarms": false_alarms, "missed": missed},
        people,
    )


def _headline(view: View, caught: int) -> str:
    everyone, unusual, budget, people = (
        int(view.counts.units),
        int(view.counts.positives),
        view.budget,
        people_word(view),
    )
    if view.undefined_because:
        return f"{'All' if unusual else 'None'} of these {everyone:,} {people} behave unusually."
    if not budget:
        return f"None of these {everyone:,} {people} is put up for review, so nothing unusual is found."
    action = f"Review the top {budget:,} of {everyone:,} {people}"
    if budget < view.k:
        action = f"Only {budget:,} of {everyone:,} {people} can be reviewed, as the others have no score. Do so"
    by_luck = budget * unusual / everyone
    at_random = "most likely finds none" if by_luck < 0.5 else f"finds about {_rounded(by_luck)}"
    return (
        f"{action} and you find {f'{caught:,}' if caught else 'none'} of the {unusual:,} with unusual behaviour; "
        f"picking as many at random {at_random}."
    )


def _ties(view: View) -> str:
    if (tie := tie_at_cut_off(view.ranking, view.sample, view.budget)) is None:
        return ""
    places = "The last place on the list is" if tie.places == 1 else f"The last {tie.places:,} places on the list are"
    places = "The whole list is" if tie.places == view.budget else places
    average = f"{view.hits:,.2g}" if view.hits < 1 else amount(view.hits)
    return (
        f"{places} drawn by lot among {tie.units:,} {people_word(view)} with the same score. "
        f"Over all such draws you would find {average} on average."
    )


def runs_compared(view: View, models: Sequence[Model]) -> list[View]:
    """Those whose intervals the summary's verdict needs."""
    model = model_of(view, models)
    return [run for each in (model, rival_of(model, models)) if each for run in each.runs]


def _rounded(count: float) -> str:
    return f"{math.floor(count + 0.5):,}"


def _comparisons(view: View, model: Model, models: Sequence[Model]) -> list[str]:
    """The rival that finds most with these reviews need not be the one that is best over the whole ranking."""
    if (rival := rival_of(model, models)) is None:
        return ["No other method is judged on the same data here."]
    others = [other for other in models if other is not model and other.is_baseline == rival.is_baseline]
    best = max(others, key=lambda other: other.mean("hits"))
    hits = best.mean("hits")
    found = f"about {_rounded(hits)}" if hits >= 0.5 else "next to none"
    found = (_rounded(hits) if hits else "none") if abs(hits - round(hits)) < 1e-9 else found
    kind = "simple method" if rival.is_baseline else "method"
    kind = f"other {kind}" if model.is_baseline == rival.is_baseline else kind
    reviews = f"With {view.k:,} review{'' if view.k == 1 else 's'}"
    if len(others) == 1:
        here = f"{reviews}, the {kind}, {best.name}, finds {found}."
    elif hits:
        here = f"{reviews}, the {kind} that finds most, {best.name}, finds {found}."
    else:
        here = f"{reviews}, no {kind} finds any."
    if why_no_interval(view):
        too_few = view.counts.positives < FEWEST_AGENTS
        return [here, f"There are too few unusual {people_word(view)} to say which is better."] if too_few else [here]
    whole = f"Over the whole ranking of {people_word(view)}, not just its top {view.k:,}"
    overall = {
        None: "Checking whether the gap could be luck…",
        0: f"{whole}, {model.name} and {rival.name} are too close to call.",
        1: f"{whole}, {model.name} is clearly better than {rival.name}.",
        -1: f"{whole}, {rival.name} is clearly better than {model.name}.",
    }
    return [here, overall[difference(model, rival).sign]]
