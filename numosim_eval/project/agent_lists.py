"""A list of agents as a test set."""

import numpy as np

from numosim_eval.cache import key_of
from numosim_eval.evaluation.test_sets import Kept
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import units_of
from numosim_eval.project.contents import File
from numosim_eval.project.loading import Loader
from numosim_eval.reading.matching import MOST_UNMATCHED
from numosim_eval.reading.roles import assign_roles, listing
from numosim_eval.reading.table import INDEX
from numosim_eval.reading.values import read_ids, translate


@memo(keep=4)
def agents_kept(dataset: Dataset, loader: Loader, file: File) -> Kept | None:
    table = loader.table(file)
    columns, named = assign_roles(table).columns, [name for name in table.names if name != INDEX]
    column = columns.get("agent") or (named[0] if len(named) == 1 else None)
    if not dataset.has_agents:
        raise table.error(f"{dataset.name} names no agents, so a list of them cannot be its test set.")
    if column is None or {"start", "date", "departure"} & set(columns):
        raise table.error(
            f"a test set is a list of agents, with agent_id and no times; found: {listing(table.names)}. "
            "To use the units that a file scores, open it as a detector and name that."
        )
    agent = translate(*read_ids(table, column), dataset.ids)
    if (agent < 0).mean() > MOST_UNMATCHED:
        problem = f"one of {np.count_nonzero(agent < 0):,} rows that name no agent of {dataset.name}"
        raise table.bad_cell(column, int(agent.argmin()), problem, "It is probably for another dataset.")
    mask = np.zeros(len(dataset.ids), bool)
    mask[agent[agent >= 0]] = True
    key = key_of(file.key) if loader.store.folder else None
    return None if mask.all() else Kept(units_of(dataset, "agent"), mask, key)
