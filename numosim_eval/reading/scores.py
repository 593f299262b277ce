"""One score file to its columns of scores. Whatever could make a number wrong becomes a question or a refusal here."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from numosim_eval import release
from numosim_eval.arrays import Array, blocks, in_parallel
from numosim_eval.errors import Choice, InputError, option
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.detector import Receipt, Scores, any_scored
from numosim_eval.model.units import LEVELS, Points, Units, units_of
from numosim_eval.reading.datasets import with_context
from numosim_eval.reading.labelled import labelled_dataset
from numosim_eval.reading.labels import read_labels
from numosim_eval.reading.matching import Match, level_of, match_by_key, match_by_position
from numosim_eval.reading.names import TIME_KEYS
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import Roles, assign_roles, listing, score_columns, time_choices, unknown_times
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import INDEX, Table
from numosim_eval.reading.values import read_ids, read_numbers

MOST_UNSCORED = 0.05
OWN_ROWS = "its own rows"


class NoLabelsError(InputError):
    """A score file with no labels of its own and no dataset to be judged against."""


def detector_name(file_name: str) -> str:
    return PurePath(re.sub(r"\.gz$", "", file_name, flags=re.IGNORECASE)).stem


def read_scores(
    source: Source, table: Table, dataset: Dataset | None, options: ReadOptions, only: str | None = None
) -> dict[str, Scores]:
    """Each score column by name, or `only` one of them, which comes out just as it does beside the others."""
    roles, match, scores, notes = _matched(source, table, dataset, options, only)
    wanted = [only] if only in scores else list(scores)
    return {name: _scores(table, roles, options, match, name, scores.pop(name), notes) for name in wanted}


def rows_of_units(
    source: Source, table: Table, dataset: Dataset | None, options: ReadOptions, column: str
) -> Array | None:
    """For each unit of that column's Scores, its first row in the table, or -1; None if unit i is row i."""
    _, match, scores, _ = _matched(source, table, dataset, options, column)
    if match.target is None:
        return None
    rows = np.full(len(match.units) + 1, -1, np.int32)  # unmatched rows land on the spare end
    rows[match.target[::-1]] = np.arange(table.rows, dtype=np.int32)[::-1]
    rows = rows[:-1]
    return rows[~np.isnan(scores[column][rows])] if isinstance(match.units, Points) else rows


def _matched(
    source: Source, table: Table, dataset: Dataset | None, options: ReadOptions, only: str | None
) -> tuple[Roles, Match, dict[str, Array], list[str]]:
    """The roles, with no score among their `others`; the match; the scores in the table's order; and any notes."""
    roles = assign_roles(table, options.column)
    names = score_columns(table, roles, has_labels=dataset is not None)
    others = [name for name in roles.others if name not in names]
    if dataset and not _needs_own_labels(table, roles, options, names):
        scores = {name: read_numbers(table, name) for name in ([only] if only in names else names)}
        if "agent" in roles.columns:
            match = match_by_key(table, roles, dataset, options)
        else:
            match = match_by_position(table, roles, others, dataset, options.unit)
        notes = _compare_labels(table, roles, options, match)
    else:
        scores = {name: read_numbers(table, name) for name in names}
        match, notes = _as_own_dataset(source, table, roles, options, scores), []
    return replace(roles, others=tuple(others)), match, scores, notes


def agents_in(table: Table, options: ReadOptions) -> Array | None:
    """The ids that a score file names."""
    agent = assign_roles(table, options.column).columns.get("agent")
    return read_ids(table, agent)[0] if agent else None


def _needs_own_labels(table: Table, roles: Roles, options: ReadOptions, names: list[str]) -> bool:
    """Whether the file has labels, and keys that cannot name a dataset's units."""
    columns = roles.columns
    if "label" not in columns or "row" in columns:
        return False
    if "agent" not in columns or options.unit == "row":
        return True
    if level_of(roles, options) != "agent" or len(read_ids(table, columns["agent"])[0]) == table.rows:
        return False
    scores = [read_numbers(table, name) for name in names]  # its agents' rows may be mere repeats
    return labelled_dataset(table.name, table, roles, options, scores).level != "agent"


def _as_own_dataset(
    source: Source,
    table: Table,
    roles: Roles,
    options: ReadOptions,
    scores: dict[str, Array],
) -> Match:
    if "label" not in roles.columns:
        kind = roles.columns.get("type")
        raise NoLabelsError(
            f"{table.name} has no labels (its columns: {listing(table.names)}). "
            f"Give it a dataset with {option('data')}, a file of labels with {option('labels')}, "
            f"or name its label column with {option('column', 'label=NAME')}.",
            [Choice(f"'{kind}' is the label", "column", f"label={kind}")] if kind else [],
        )
    own = with_context(labelled_dataset(source.name, table, roles, options, list(scores.values())), {"labels": source})
    target = own.rows_in_file_order()
    labels = own.anomalous if target is None else own.anomalous[target]
    label = roles.columns["label"]
    if "label" not in roles.settled and table.rows > 100 and any(_splits(s, labels) for s in scores.values()):
        raise table.error(
            f"'{label}' is just a threshold of the score, so it may be the model's prediction. Which is it?",
            [Choice("The true labels", "column", f"label={label}"), Choice("A prediction", "column", "label=none")],
        )
    return Match(units_of(own, own.level), target, OWN_ROWS, own.clock.name if own.has_stays else "")


def _splits(scores: Array, labels: Array) -> bool:
    scored = ~np.isnan(scores)
    one, other = scores[labels & scored], scores[~labels & scored]
    return bool(len(one) and len(other) and (one.min() > other.max() or one.max() < other.min()))


def _compare_labels(table: Table, roles: Roles, options: ReadOptions, match: Match) -> list[str]:
    dataset, label = match.units.dataset, roles.columns.get("label")
    if label is None or not (dataset.has_stay_labels or match.units.level in dataset.levels):
        return []
    own = read_labels(table, label, options)
    truth, target = match.units.anomalous, match.target
    differs = own != truth if target is None else (own != truth[target]) & (target >= 0)
    if not differs.any():
        return []
    found = f"'{label}' disagrees with the labels of {dataset.name} on {np.count_nonzero(differs):,} rows"
    if "label" in roles.settled:
        return [f"{found}; the dataset's are used."]
    raise table.error(
        f"{found}, first on {table.where(int(np.argmax(differs)))}. It may be the model's prediction. "
        "To be judged by its own labels instead, open the file without a dataset.",
        [Choice("Ignore that column and use the dataset's labels", "column", "label=none")],
    )


def _scores(
    table: Table,
    roles: Roles,
    options: ReadOptions,
    match: Match,
    column: str,
    values: Array,
    notes: list[str],
) -> Scores:
    units, dataset = match.units, match.units.dataset
    scores, unmatched, repeated = _aligned(
        table, roles, match, column, -values if options.lower_is_anomalous else values
    )
    if not any_scored(scores):
        raise table.error(f"'{column}' scores none of the units of {dataset.name}. Fill it with the scores.")
    if isinstance(units, Points) and (blank := np.isnan(scores)).any():  # a fix is a unit only if it is scored
        kept = {part: getattr(units, part)[~blank] for part in ("agent", "anomalous", "instant", "stay", "moving")}
        units, scores = replace(units, **kept), scores[~blank]
        notes = [*notes, f"{np.count_nonzero(blank):,} points have no score and are left out."]
    judged, judged_scores = units, scores
    if units.level not in dataset.levels:
        judged = units_of(dataset, "agent")
        judged_scores = judged.pool(units, scores, "max")
    normal, anomalous = _unscored(table, options, judged, judged_scores)
    receipt = Receipt(
        file=table.name,
        columns={**roles.columns, "score": column},
        unit=units.level,
        direction=f"{'lower' if options.lower_is_anomalous else 'higher'} is more anomalous",
        clock=match.clock,
        labels=dataset.name,
        matched_by=match.how,
        rows=table.rows,
        matched=table.rows - len(unmatched) - repeated,
        unmatched=len(unmatched),
        repeated=repeated,
        unscored_normal=normal,
        unscored_anomalous=anomalous,
        notes=tuple(filter(None, [*notes, dataset.note])),
        answers=options.in_words(),
        own_columns=tuple(name for name in roles.others if not name.startswith(INDEX)),
    )
    is_baseline = release.BASELINE_KEY in table.metadata
    found = Scores(
        units, scores, receipt, options.unscored == "drop", is_baseline, options.lower_is_anomalous, unmatched
    )
    if all(map(found.why_not, LEVELS)):
        raise table.error(f"the labels of {dataset.name} reach no level that '{column}' scores. Use a dataset.")
    return found


def _aligned(table: Table, roles: Roles, match: Match, column: str, values: Array) -> tuple[Array, Array, int]:
    """One score a unit; the rows that match nothing; and how many repeat another."""
    target = match.target
    if target is None:
        return values, np.empty(0, np.int64), 0
    scores, reached = np.full(len(match.units) + 1, np.nan), np.zeros(len(match.units) + 1, bool)

    def scatter(block: slice) -> None:
        scores[target[block]], reached[target[block]] = values[block], True  # unmatched rows land on the spare end

    in_parallel(scatter, blocks(len(target)))
    unmatched = np.flatnonzero(target < 0)
    repeated = len(target) - len(unmatched) - int(np.count_nonzero(reached[:-1]))
    if repeated:
        kept = scores[target]
        conflict = (kept != values) & ~(np.isnan(kept) & np.isnan(values)) & (target >= 0)
        if conflict.any():
            rows = np.flatnonzero(target == target[np.argmax(conflict)])
            other = rows[np.argmax(conflict[rows] != conflict[rows[0]])]
            raise _scored_twice(table, roles, match, column, rows[0], other)
    return scores[:-1], unmatched, repeated


def _scored_twice(table: Table, roles: Roles, match: Match, column: str, row: int, other: int) -> InputError:
    keys = ", ".join(table.cell(name, other) for role, name in roles.columns.items() if role in ("agent", *TIME_KEYS))
    fix, choices = "Keep one row for each.", []
    if "start" not in roles.columns and (times := unknown_times(table, roles)):
        fix, choices = f"'{times[0]}' would tell them apart, but was not recognised as a time.", time_choices(times)
    elif "start" not in roles.columns:
        fix = "Keep one row for each, or add the start time that tells them apart."
    if match.how == OWN_ROWS:
        choices.append(Choice("Each row is a unit of its own", "unit", "row"))
    return table.error(
        f"the same {match.units.level} ({keys}) has different scores in '{column}' on {table.where(row)} "
        f"and {table.where(other)}. {fix}",
        choices,
    )


def _unscored(table: Table, options: ReadOptions, units: Units, scores: Array) -> tuple[int, int]:
    """The normal and anomalous units with no score, if few enough to rank last without asking."""
    missing = np.isnan(scores)
    total, anomalous = int(np.count_nonzero(missing)), int(np.count_nonzero(missing & units.anomalous))
    positives = int(np.count_nonzero(units.anomalous))
    many = total > MOST_UNSCORED * len(units)
    if options.unscored or not (many or anomalous > MOST_UNSCORED * positives):
        return total - anomalous, anomalous
    cause = "It may be a list of alerts only, or cover a subset of the test data."
    if units.level != "agent" and (not many or 2 * anomalous > total):
        cause = f"Mostly anomalies are missing: was {release.TRUTH} scored in place of {release.LABELLED}?"
    raise table.error(
        f"{total:,} of {len(units):,} {units.level}s have no score, among them {anomalous:,} of the {positives:,} "
        f"anomalous ones. {cause} What should happen to them?",
        [
            Choice("Rank them last: this is a list of alerts", "unscored", "last"),
            Choice("Leave them out: these units are the test set", "unscored", "drop"),
        ],
    )
