"""A list of agents as a test set."""

import os
from typing import Any

import numpy as np

from numosim_eval.cache import key_of
from numosim_eval.errors import InputError, option
from numosim_eval.evaluation.test_sets import Kept, TestSet
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.model.units import units_of
from numosim_eval.project.contents import File
from numosim_eval.project.loading import Loader
from numosim_eval.project.store import Store
from numosim_eval.reading.matching import MOST_UNMATCHED
from numosim_eval.reading.roles import assign_roles, listing
from numosim_eval.reading.source import Source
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


def listed_test_set(loader: Loader, given: Any, dataset: Dataset) -> TestSet:
    """From the id or name of a list that the project keeps, or from a file or frame, which is not kept."""
    contents = loader.store.contents()
    is_path = isinstance(given, str) and os.path.exists(os.path.expanduser(given))  # noqa: PTH110, PTH111
    if isinstance(given, str | int):
        files, names = contents.agent_lists, contents.list_names
        by_file = [] if is_path else [id for id in files if files[id].name == given]
        if len(found := [id for id in files if given in (id, names[id])] or by_file) == 1:
            return TestSet(names[found[0]], agents_kept(dataset, loader, files[found[0]]))
        if not is_path:
            kept = f" The project's lists: {', '.join(names.values())}." if names else ""
            raise InputError(
                f"{option('test_set')} is a list of agents or a detector's name; '{given}' is neither.{kept}"
            )
    scratch = Loader(Store())
    file = scratch.store.keep(Source.of(given, "agent list"))
    return TestSet(file.name, agents_kept(dataset, scratch, file))
