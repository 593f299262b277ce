"""What one detector fixed and broke: the outcome of each unit before, under another detector, and after."""

from dataclasses import dataclass

import numpy as np

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.factors import factor_names, factor_of
from numosim_eval.explanation.filters import Filter, Outcome, OutcomeUnder
from numosim_eval.explanation.findings import Finding, share_text, standing_out
from numosim_eval.explanation.outcomes import CAUGHT, FALSE_POSITIVE, KINDS, MISSED, outcomes_of

NORMAL = len(KINDS)  # and no alert
STATES = (*KINDS, "normal")
MOST_FINDINGS = 3


@dataclass(frozen=True)
class Change:
    label: str
    words: str
    was: int
    now: int


FALSE_POSITIVES = (
    Change("fixed", "false positives fixed", FALSE_POSITIVE, NORMAL),
    Change("new", "new false positives", NORMAL, FALSE_POSITIVE),
    Change("kept", "false positives kept", FALSE_POSITIVE, FALSE_POSITIVE),
)
ANOMALIES = (
    Change("gained", "anomalies gained", MISSED, CAUGHT),
    Change("lost", "anomalies lost", CAUGHT, MISSED),
    Change("both catch", "anomalies that both catch", CAUGHT, CAUGHT),
    Change("both miss", "anomalies that both miss", MISSED, MISSED),
)


class Changes:
    """`units` are the alerts and misses of `after` in its order, then the false positives that only `before` had."""

    def __init__(self, after: View, before: View) -> None:
        self.after, self.before = after, before
        new, old = outcomes_of(after), outcomes_of(before)
        _, in_new, in_old = np.intersect1d(new.unit, old.unit, assume_unique=True, return_indices=True)
        fixed = np.delete(old.unit, in_old)
        self.units = np.concatenate([new.unit, fixed])
        self.now = np.concatenate([new.kind, np.full(len(fixed), NORMAL)])
        self.was = np.where(self.now == NORMAL, FALSE_POSITIVE, NORMAL)
        self.was[in_new] = old.kind[in_old]

    def of(self, change: Change) -> Array:
        return self.units[(self.was == change.was) & (self.now == change.now)]

    def on_map(self, change: Change) -> tuple[View, list[Filter]]:
        """Whose list holds these units, and the filters that leave just them."""
        if change.now == NORMAL:
            return self.before, [Outcome((change.was,)), OutcomeUnder(change.was, False, self.after.detector.id)]
        is_new = change.was == NORMAL
        under = OutcomeUnder(change.now if is_new else change.was, not is_new, self.before.detector.id)
        return self.after, [Outcome((change.now,)), under]


def findings_of_change(changes: Changes) -> list[tuple[Change, Finding]]:
    """Both detectors may err in the same places, so a change is judged against the errors on its other side.

    New false positives are set against the old ones, and lost anomalies against the old misses; fixed false
    positives and gained anomalies, against those that remain. A change that is only noise then gives no finding.
    """
    view, found = changes.after, []
    factors = {name: factor_of(view.units, name) for name in factor_names(view.units)}
    moves = [change for change in (*FALSE_POSITIVES, *ANOMALIES) if change.was != change.now]
    tests = len(moves) * sum(len(factor.labels) for factor in factors.values())
    for change in moves:
        kind = FALSE_POSITIVE if change in FALSE_POSITIVES else MISSED
        side, states = (changes.before, changes.was) if change.now == kind else (view, changes.now)
        units, others = changes.of(change), changes.units[states == kind]
        for name, factor in factors.items():
            sizes = np.bincount(factor.group[np.concatenate([units, others])], minlength=len(factor.labels))
            if groups := standing_out(view, name, units, sizes, tests):
                sentence = (
                    f"{groups.subject} hold {share_text(groups.held / len(units))} of the {change.words}, but "
                    f"{share_text((groups.size - groups.held) / len(others))} of {side.name}'s "
                    f"{'misses' if kind == MISSED else 'false positives'}."
                )
                symbol = CAUGHT if change.now == CAUGHT else kind
                found.append((change, Finding(name, groups.groups, symbol, groups.held, sentence, groups.evidence)))
    found.sort(key=lambda each: -each[1].evidence)
    strongest = dict(reversed(found))  # factors overlap, so one for each change
    return [each for each in found if strongest[each[0]] is each[1]][:MOST_FINDINGS]
