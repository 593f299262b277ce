"""The definitions of levels, pooling and metrics, written plainly and slowly, with scikit-learn for the numbers."""

import math
from fractions import Fraction
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_auc_score

KEYS = ["agent_id", "start_datetime"]
TICK = pd.Timedelta(microseconds=1)


class Unit(NamedTuple):
    agent: object
    anomalous: bool
    score: float
    time: object = None


def city(seed=0, agents=12, zone="-08:00", first="2024-01-29", ids=None, values=None, tidy=False):
    """Labelled, scored staypoints. Unless tidy, some overlap, last no time, end at midnight or are an agent's only."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(agents):
        time = pd.Timestamp(first, tz=zone) + pd.Timedelta(hours=int(random.integers(12)), seconds=7 * tidy)
        count = 5 if tidy else random.choice([1, 2, 4, 7])
        odd = random.integers(count) if number % 3 == 0 else -1
        for stay in range(count):
            end = time + pd.Timedelta(hours=int(random.choice([3, 5, 14] if tidy else [0, 1, 5, 14, 50])))
            if not tidy and random.random() < 0.2:
                end = time.normalize() + pd.DateOffset(days=1)
            anomalous = stay == odd or (odd >= 0 and random.random() < 0.2)
            score = round(random.random() + 0.3 * anomalous, 3) if values is None else random.choice(values)
            rows.append((ids[number] if ids else number, time, end, bool(anomalous), score))
            gap = pd.Timedelta(minutes=int(random.choice([20, 50] if tidy else [0, 30, 1800, -180, -1200])))
            time = max(end + gap, time + pd.Timedelta(minutes=30))
    return pd.DataFrame(rows, columns=[*KEYS, "end_datetime", "anomaly", "score"])


def pooled(scores, how):
    scores = sorted(score for score in scores if not math.isnan(score))
    scores = scores[{"max": -1, "top3": -3, "mean": 0}[how] :]
    if not scores:
        return math.nan
    if math.inf in scores or -math.inf in scores:
        return math.inf if math.inf in scores else -math.inf
    return float(sum(map(Fraction, scores)) / len(scores))


def by_agent(stays):
    for agent, rows in stays.groupby("agent_id"):
        yield agent, list(rows.sort_values(["start_datetime", "end_datetime"]).itertuples())


def days_of(stay):
    last = max(stay.start_datetime, stay.end_datetime - TICK)
    return pd.date_range(stay.start_datetime.date(), last.date()).date


def units(stays, level, pool="max", kept=lambda stay: True):
    """A unit is made of its kept staypoints alone, and is left out if it has none."""
    found = []
    for agent, rows in by_agent(stays):
        if level == "staypoint":
            groups = [(row.start_datetime, [row]) for row in rows]
        elif level == "trip":
            groups = [(pair[0].end_datetime, pair) for pair in pairwise(rows)]
        elif level == "day":
            days = [set(days_of(row)) for row in rows]
            groups = [
                (day, [row for row, own in zip(rows, days, strict=True) if day in own])
                for day in sorted(set().union(*days))
            ]
        else:
            groups = [(None, rows)]
        for time, every in groups:
            if not (members := [stay for stay in every if kept(stay)]):
                continue
            score = pooled([member.score for member in members], "max" if level == "trip" else pool)
            found.append(Unit(agent, any(member.anomaly for member in members), score, time))
    return found


def kept_by(unscored):
    return lambda stay: unscored == "last" or not math.isnan(stay.score)


def holder(rows, time):
    """The level and number of the staypoint or trip that holds a fix, and its label; None if there is none."""
    inside = [n for n, row in enumerate(rows) if row.start_datetime <= time < row.end_datetime]
    if inside:
        return "staypoint", inside[-1], rows[inside[-1]].anomaly
    for number, (origin, destination) in enumerate(pairwise(rows)):
        if origin.end_datetime <= time < destination.start_datetime:
            return "trip", number, origin.anomaly or destination.anomaly
    return None


def units_from_fixes(stays, fixes, level, pool="max"):
    found = []
    for agent, rows in by_agent(stays):
        own = [(fix, holder(rows, fix.time)) for fix in fixes[fixes.agent_id == agent].itertuples()]
        if level == "point":
            found += [Unit(agent, held[2], fix.score) for fix, held in own]
            continue
        for number, unit in enumerate(units(stays[stays.agent_id == agent], level)):
            scores = [
                fix.score
                for fix, held in own
                if level == "agent" or held[:2] == (level, number) or (level == "day" and fix.time.date() == unit.time)
            ]
            found.append(unit._replace(score=pooled(scores, pool)))
    return found


def ranks(scores):
    """Finite numbers in the same order, with no score below -inf."""
    return pd.Series(scores, dtype=float).rank(method="dense").fillna(0).to_numpy()


def metrics(scores, labels, weights=None):
    if len(set(labels)) < 2:
        return {"ap": None, "ap_trapezoid": None, "aucroc": None}
    order = ranks(scores)
    precision, recall, _ = precision_recall_curve(labels, order, sample_weight=weights)
    return {
        "ap": average_precision_score(labels, order, sample_weight=weights),
        "ap_trapezoid": auc(recall, precision),
        "aucroc": roc_auc_score(labels, order, sample_weight=weights),
    }


def top(found, budget):
    scored = sorted((unit for unit in found if not math.isnan(unit.score)), key=lambda unit: -unit.score)
    left = budget = min(budget or sum(unit.anomalous for unit in found), len(scored))
    hits = 0
    for _, tie in groupby(scored, lambda unit: unit.score):
        labels = [unit.anomalous for unit in tie]
        taken = min(left, len(labels))
        hits, left = hits + taken * np.mean(labels), left - taken
    return {"k": budget, "hits": hits}


def weights_for(found, share, anomalous_agents):
    agents = {unit.agent for unit in found}
    anomalous, normal = len(agents & anomalous_agents), len(agents - anomalous_agents)
    weight = anomalous / normal * (1 - share) / share if anomalous and normal else 1
    return [1 if unit.agent in anomalous_agents else weight for unit in found]


def expected(found, weights=None, budget=None):
    labels = [unit.anomalous for unit in found]
    counts = {"units": len(found), "positives": sum(labels), "prevalence": np.average(labels, weights=weights)}
    values = counts | metrics([unit.score for unit in found], labels, weights) | top(found, budget)
    return pytest.approx(values, abs=1e-9)


def numbers(result):
    """The part of a result that `expected` gives."""
    names = ("units", "positives", "prevalence", "ap", "ap_trapezoid", "aucroc")
    return {name: getattr(result, name) for name in names} | {"k": result.top.k, "hits": result.top.hits}
