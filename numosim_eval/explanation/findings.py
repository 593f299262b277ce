"""The few groups that hold far more false positives or misses than their size explains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, rel_entr

from numosim_eval.arrays import Array
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import FEWEST, Tally, tally_of
from numosim_eval.explanation.factors import UNKNOWN, factor_names, factor_of
from numosim_eval.explanation.outcomes import FALSE_POSITIVE, MISSED, outcomes_of

MOST_FINDINGS = 4
FALSE_FINDING_CHANCE = 0.02  # for the whole page, shared among all its tests
ODDS_RATIO = 2.5  # against the other groups


@dataclass(frozen=True)
class Finding:
    factor: str
    groups: tuple[int, ...]
    kind: int
    errors: int
    sentence: str
    evidence: float


def findings_of(view: View) -> list[Finding]:
    tallies = {name: tally_of(view, factor_of(view.units, name)) for name in factor_names(view.units)}
    tests = 2 * sum(int(np.count_nonzero(tally.units)) for tally in tallies.values())
    found = (
        _finding(view, name, tally, kind, tests) for name, tally in tallies.items() for kind in (FALSE_POSITIVE, MISSED)
    )
    return sorted(filter(None, found), key=lambda finding: -finding.evidence)[:MOST_FINDINGS]


def _finding(view: View, name: str, tally: Tally, kind: int, tests: int) -> Finding | None:
    errors, sizes = (tally.missed, tally.anomalies) if kind == MISSED else (tally.false_positives, tally.normal)
    total, everyone = errors.sum(), sizes.sum()
    if total in (0, everyone):
        return None
    # An agent's errors come together, so the test counts a group's agents with an error, and scales its size alike.
    outcomes = outcomes_of(view)
    units = outcomes.unit[outcomes.kind == kind]
    pairs = np.unique(view.units.agent[units].astype(np.int64) << 8 | tally.factor.group[units])
    agents = np.bincount(pairs & 0xFF, minlength=len(errors))
    trials = sizes * agents / np.maximum(errors, 1)
    chance = betainc(np.maximum(agents, 1), trials - agents + 1, total / everyone)  # the binomial tail
    far_more = errors * 1.0 * (everyone - sizes - total + errors) > ODDS_RATIO * (total - errors) * (sizes - errors)
    standing_out = np.flatnonzero((agents >= FEWEST) & far_more & (chance < FALSE_FINDING_CHANCE / tests))
    if not len(standing_out):
        return None

    def evidence(groups: Array) -> float:
        """The log likelihood ratio for these groups having an error rate of their own."""
        inside = np.array([errors[groups].sum(), sizes[groups].sum()])
        (wrong, size), rate = np.stack([inside, [total, everyone] - inside], axis=1), total / everyone
        ratio = rel_entr(wrong, size * rate) + rel_entr(size - wrong, size * (1 - rate))
        return float(ratio.sum() * agents[groups].sum() / inside[0])

    groups = np.sort(sorted(standing_out, key=lambda group: -evidence(np.array([group])))[:3])
    held, size = int(errors[groups].sum()), int(sizes[groups].sum())
    labels = tally.factor.words(groups.tolist())
    before, _, after = tally.factor.phrase.rpartition("{}")
    which = f"with {name.lower()} unknown" if labels == UNKNOWN else before + labels + after
    what, whole = ("misses", "anomalous") if kind == MISSED else ("false positives", "normal")
    sentence = (
        f"{view.level.capitalize()}s {which} hold {_percent(held / total)} of the {what}, "
        f"but are {_percent(size / everyone)} of the {whole} {view.level}s."
    )
    return Finding(name, tuple(groups.tolist()), kind, held, sentence, evidence(groups))


def _percent(share: float) -> str:
    return (
        f"{share:.0%}" if share >= 0.1 else f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"
    )
