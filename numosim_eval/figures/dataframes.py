"""The pages' tables as DataFrames: numbers unrounded, ids in the dataset's type, scores in their file's direction."""

import numpy as np
import pandas as pd

from numosim_eval.errors import InputError
from numosim_eval.evaluation.comparison import Model, difference
from numosim_eval.evaluation.curves import ap_by_prevalence, cut_offs
from numosim_eval.evaluation.result import MaxF1
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.breakdown import breakdown_of, distribution_of
from numosim_eval.explanation.case import Case, agent_searched, case_of, unit_of
from numosim_eval.explanation.changes import STATES, Changes, findings_of_change
from numosim_eval.explanation.factors import factor_of
from numosim_eval.explanation.facts import facts_of
from numosim_eval.explanation.findings import findings_of
from numosim_eval.explanation.outcomes import PLURALS
from numosim_eval.explanation.own_columns import factor_for
from numosim_eval.explanation.words import place_names
from numosim_eval.model.dataset import Stays
from numosim_eval.writing import key_table


def levels_frame(view: View) -> pd.DataFrame:
    def row(at: View) -> dict[str, object]:
        counts, table, best = at.counts, at.table, MaxF1.of(at)
        sizes = {"units": int(counts.units), "anomalous": int(counts.positives), "unscored": sum(at.unscored)}
        metrics = {"ap": table.ap, "ap_trapezoid": table.ap_trapezoid, "chance": at.prevalence, "aucroc": table.aucroc}
        return {"level": at.level, **sizes, **metrics, "max_f1": best.f1 if best else np.nan}

    return pd.DataFrame([row(view.at(level=level)) for level in view.scores.levels])


def curve_frame(view: View) -> pd.DataFrame:
    """The counts are of real units; the rates follow any reweighting, as the curves do."""
    table = view.table
    steps = np.flatnonzero(table.gained)
    scores, alerts = cut_offs(view, steps)
    return pd.DataFrame(
        {
            "threshold": scores,
            "alerts": alerts.astype(np.int64),
            "hits": table.hits[steps].astype(np.int64),
            "precision": table.precision[steps],
            "recall": table.hits[steps] / table.positives,
            "false_positive_rate": table.through[steps] / (table.negatives or np.nan),
        }
    )


def prevalence_frame(view: View) -> pd.DataFrame:
    shares, aps = ap_by_prevalence(view)
    return pd.DataFrame({"prevalence": shares, "ap": aps})


def differences_frame(first: Model, second: Model) -> pd.DataFrame:
    def row(metric: str) -> tuple[object, ...]:
        gap = difference(first, second, metric)
        ahead = {1: first.name, -1: second.name}.get(gap.sign or 0)
        return metric, first.mean(metric), second.mean(metric), gap.value, *(gap.interval or (np.nan, np.nan)), ahead

    columns = ["metric", "this", "other", "difference", "low", "high", "ahead"]
    return pd.DataFrame(map(row, ("ap", "aucroc", "hits")), columns=columns)


def diff_frame(after: View, before: View) -> pd.DataFrame:
    changes, states = Changes(after, before), np.array(STATES, object)
    units = changes.units
    return pd.DataFrame(
        {
            **key_table(after.units, units).to_pandas(),
            "before": states[changes.was],
            "after": states[changes.now],
            "score_before": before.as_in_file(before.ranking.scores[units]),
            "score_after": after.as_in_file(after.ranking.scores[units]),
        }
    )


def findings_frame(view: View, since: View | None) -> pd.DataFrame:
    if since is None:
        found = [(PLURALS[finding.kind], finding) for finding in findings_of(view)]
    else:
        found = [(change.words, finding) for change, finding in findings_of_change(Changes(view, since))]
    rows = [
        (f.factor, [factor_of(view.units, f.factor).labels[group] for group in f.groups], what, f.errors, f.sentence)
        for what, f in found
    ]
    return pd.DataFrame(rows, columns=["factor", "groups", "what", "count", "sentence"])


def breakdown_frame(view: View, name: str, of: View | None = None) -> pd.DataFrame:
    """With `of`, that detector's numbers in this view's groups."""
    breakdown = breakdown_of(of or view, factor := factor_for(view, name))
    tally = breakdown.tally
    columns = {
        "group": np.array(factor.labels, object),
        "units": tally.units,
        "anomalous": tally.anomalies,
        "caught": tally.caught,
        "missed": tally.missed,
        "false_positives": tally.false_positives,
        "ap": breakdown.ap,
        "chance": breakdown.chance,
        "aucroc": breakdown.aucroc,
        "recall": tally.recall,
        "false_positive_rate": tally.false_positive_rate,
    }
    return pd.DataFrame({column: values[breakdown.groups] for column, values in columns.items()})


def distribution_frame(view: View) -> pd.DataFrame:
    if (distribution := distribution_of(view)) is None:
        return pd.DataFrame(columns=["low", "high", "normal", "anomalous"])
    low, high = distribution.edges[:-1], distribution.edges[1:]
    return pd.DataFrame({"low": low, "high": high, "normal": distribution.normal, "anomalous": distribution.anomalous})


def _case(view: View, id: object) -> Case:
    if not view.dataset.has_stays:
        raise InputError(f"{view.dataset.name} has no staypoints. Open the scores with their dataset.")
    agent = agent_searched(view.dataset, str(id))
    if agent is None or (unit := unit_of(view, agent)) is None:
        raise InputError(f"{view.dataset.name} has no {view.level} of agent '{id}'.")
    return case_of(view, unit)


def stays_frame(view: View, id: object) -> pd.DataFrame:
    weeks, clock, places = _case(view, id).weeks, view.dataset.clock, view.dataset.context.places()
    if weeks is None:
        return pd.DataFrame()

    def frame(name: str, stays: Stays, anomalous: object, scores: object) -> pd.DataFrame:
        start, end = (clock.wall(times).astype("datetime64[us]") for times in (stays.start, stays.end))
        columns = {"weeks": name, "local_start": start, "local_end": end}
        if places:
            columns["place"] = place_names(places, stays.place)
            columns |= {"latitude": places.latitude[stays.place], "longitude": places.longitude[stays.place]}
        return pd.DataFrame(columns | {"anomaly": anomalous, "score": scores})

    test = frame("test", weeks.test, weeks.anomalous, np.nan if weeks.scores is None else view.as_in_file(weeks.scores))
    training = [frame("training", weeks.training, False, np.nan)] if weeks.training else []
    return pd.concat([*training, test], ignore_index=True)


def facts_frame(view: View, id: object) -> pd.DataFrame:
    rows = [(fact.topic, fact.words, fact.is_odd) for fact in facts_of(_case(view, id))]
    return pd.DataFrame(rows, columns=["topic", "fact", "odd"])
