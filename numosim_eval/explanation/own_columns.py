"""A score file's own columns, for any level's units: as values, and as factors.

A unit coarser than the file's rows takes the values of its top-scored row.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.arrays import Array, fill
from numosim_eval.evaluation.ranking import Ranking
from numosim_eval.evaluation.view import View
from numosim_eval.explanation.factors import MOST_CODES, Factor, binned, factor_names, factor_of
from numosim_eval.memo import memo
from numosim_eval.model.units import Points, Trips
from numosim_eval.reading.table import shorten

OWN = "Own column: "
QUANTILES = (0.25, 0.5, 0.75, 0.9, 0.99, 0.999)  # finer at the top, where the alerts are


def factors_for(view: View) -> list[str]:
    return [*factor_names(view.units), *(OWN + name for name in view.scores.receipt.own_columns)]


def factor_for(view: View, name: str) -> Factor:
    return _own_factor(view.ranking, name.removeprefix(OWN)) if name.startswith(OWN) else factor_of(view.units, name)


def own_values(view: View, units: Array, names: Sequence[str] | None = None) -> dict[str, pa.Array]:
    """Numbers, true or false, or else text."""
    columns = view.scores.own.read(view.scores.receipt.own_columns if names is None else names)
    rows = _top_rows(view.ranking, units) if columns else units
    taken = {name: column.take(pa.array(rows, mask=rows < 0)) for name, column in columns.items()}
    return {
        name: values if _is_number(values) or values.type == pa.bool_() else _texts(values)
        for name, values in taken.items()
    }


def _is_number(values: pa.Array) -> bool:
    return pa.types.is_integer(values.type) or pa.types.is_floating(values.type)


def _texts(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return values.dictionary_decode().cast(pa.string())
    return pa.array([None if value is None else str(value) for value in values.to_pylist()], pa.string())


def _top_rows(ranking: Ranking, units: Array) -> Array:
    """For each unit, its first member with the highest score among the file's own units; -1 if none has a score."""
    source, coarser = ranking.source, ranking.source.units_at(ranking.units.level)
    if coarser is source.units:
        return units
    if isinstance(coarser, Trips) and not isinstance(source.units, Points):
        members, owner = coarser.rows(units)
    else:
        members, owner = source.units.groups_in(coarser).expand(units)
    scores = source.values[members]
    if ranking.kept and (kept := ranking.kept.narrow(source.units).kept) is not None:
        scores = np.where(kept[members], scores, np.nan)
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    highest, rows = np.full(len(units), np.nan), np.full(len(units), -1)
    highest[owner[starts]] = np.fmax.reduceat(scores, starts)
    top = np.flatnonzero(scores == highest[owner])
    first = top[np.diff(owner[top], prepend=-1) > 0]
    rows[owner[first]] = members[first]
    return rows


@memo(keep=8)
def _own_factor(ranking: Ranking, name: str) -> Factor:
    values, level = ranking.source.own.read([name])[name], ranking.source.units.level
    phrase = f"whose {name} is {{}}"
    if ranking.units.level != level:
        rows = fill(
            len(ranking.units), np.int64, lambda block: _top_rows(ranking, np.arange(block.start, block.stop)), 4096
        )
        values, phrase = values.take(pa.array(rows, mask=rows < 0)), f"whose top-scored {level}'s {name} is {{}}"
    if _is_number(values):
        numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if len(edges := _edges(numbers)):
            return binned(len(numbers), lambda block: numbers[block], edges, phrase)
    return _by_value(values, phrase)


def _edges(numbers: Array) -> dict[float, str]:
    """Round numbers near the quantiles of evenly spaced values; none if the values are few enough to list."""
    spaced = numbers[:: len(numbers) // 100_000 + 1]
    if len(np.unique(finite := spaced[np.isfinite(spaced)])) <= MOST_CODES:
        return {}
    exact = np.unique(np.quantile(finite, QUANTILES, method="nearest"))
    roundings = ([float(f"{edge:.{digits}g}") for edge in exact] for digits in range(3, 18))
    return {edge: f"{edge:,.15g}" for edge in next(edges for edges in roundings if len(set(edges)) == len(exact))}


def _by_value(values: pa.Array, phrase: str) -> Factor:
    """The commonest values, in their own order; then the rest together."""
    if pa.types.is_nested(values.type):
        values = pc.if_else(values.is_valid(), "a list or record", pa.scalar(None, pa.string()))
    encoded = values.dictionary_encode()
    distinct = encoded.dictionary
    codes = encoded.indices.fill_null(len(distinct)).to_numpy()
    counts = np.bincount(codes, minlength=len(distinct) + 1)[:-1]
    common = np.argsort(-counts, kind="stable")[: min(MOST_CODES, np.count_nonzero(counts))]
    common = common[pc.sort_indices(distinct.take(common)).to_numpy()]
    labels: list[str] = []
    for label in [*(shorten(str(value), 60) for value in distinct.take(common).to_pylist()), "another value", "empty"]:
        labels.append(f"{label} ({len(labels) + 1})" if label in labels else label)
    group = np.full(len(distinct) + 1, len(common), np.uint8)
    group[common], group[-1] = np.arange(len(common)), len(common) + 1
    return Factor(labels, group[codes], phrase)
