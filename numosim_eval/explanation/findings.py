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
    outcomes, sizes = outcomes_of(view), tally.anomalies if kind == MISSED else tally.normal
    units = outcomes.unit[outcomes.kind == kind]
    if (found := standing_out(view, name, units, sizes, tests)) is None:
        return None
    what, whole = ("misses", "anomalous") if kind == MISSED else ("false positives", "normal")
    sentence = (
        f"{found.subject} hold {share_text(found.held / len(units))} of the {what}, "
        f"but are {share_text(found.size / sizes.sum())} of the {whole} {view.level}s."
    )
    return Finding(name, found.groups, kind, found.held, sentence, found.evidence)


@dataclass(frozen=True)
class Standout:
    groups: tuple[int, ...]
    subject: str  # such as "Staypoints on a Sunday"
    held: int
    size: int
    evidence: float


def standing_out(view: View, name: str, units: Array, sizes: Array, tests: int) -> Standout | None:
    """The groups of a factor that hold far more of some units than their sizes, which include those, explain."""
    factor, total, everyone = factor_of(view.units, name), len(units), sizes.sum()
    if total in (0, everyone):
        return None
    errors = np.bincount(group := factor.group[units], minlength=len(sizes))
    # An agent's errors come together, so the test counts a group's agents with an error, and scales its size alike.
    pairs = np.unique(view.units.agent[units].astype(np.int64) << 8 | group)
    agents = np.bincount(pairs & 0xFF, minlength=len(errors))
    trials = sizes * agents / np.maximum(errors, 1)
    chance = betainc(np.maximum(agents, 1), trials - agents + 1, total / everyone)  # the binomial tail
    far_more = errors * 1.0 * (everyone - sizes - total + errors) > ODDS_RATIO * (total - errors) * (sizes - errors)
    unlikely = np.flatnonzero((agents >= FEWEST) & far_more & (chance < FALSE_FINDING_CHANCE / tests))
    if not len(unlikely):
        return None

    def evidence(groups: Array) -> float:
        """The log likelihood ratio for these groups having an error rate of their own."""
        inside = np.array([errors[groups].sum(), sizes[groups].sum()])
        (wrong, size), rate = np.stack([inside, [total, everyone] - inside], axis=1), total / everyone
        ratio = rel_entr(wrong, size * rate) + rel_entr(size - wrong, size * (1 - rate))
        return float(ratio.sum() * agents[groups].sum() / inside[0])

    groups = np.sort(sorted(unlikely, key=lambda group: -evidence(np.array([group])))[:3])
    labels = factor.words(groups.tolist())
    before, _, after = factor.phrase.rpartition("{}")
    which = f"with {name.lower()} unknown" if labels == UNKNOWN else before + labels + after
    held, size = int(errors[groups].sum()), int(sizes[groups].sum())
    return Standout(tuple(groups.tolist()), f"{view.level.capitalize()}s {which}", held, size, evidence(groups))


def share_text(share: float) -> str:
    if 0.99 < share < 1:  # "100%" must mean all
        return "over 99%"
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"
