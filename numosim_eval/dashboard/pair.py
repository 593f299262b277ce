"""The two models being compared, kept in the place as the ids of a run of each."""

from collections.abc import Sequence

from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.evaluation.comparison import Model
from numosim_eval.evaluation.standings import predecessor
from numosim_eval.evaluation.view import View


def chosen_pair(workspace: Workspace, view: View, models: Sequence[Model]) -> tuple[Model, Model | None]:
    """Until the user chooses: the focused model (the leader, if that is not ranked) and the one before it."""
    by_id = {str(run.detector.id): model for model in models for run in model.runs}
    first, second, *_ = [*map(by_id.get, workspace.get_all("pair")), None, None]
    first = first or by_id.get(str(view.detector.id), models[0])
    return first, second if second and second is not first else predecessor(first, models)
