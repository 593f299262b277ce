"""Judge anomaly detectors on the NUMOSIM mobility benchmark."""

__version__ = "0.2.1"

from numosim_eval import recipe
from numosim_eval.api import evaluate
from numosim_eval.errors import InputError
from numosim_eval.evaluation.result import Result
from numosim_eval.project.project import Project

__all__ = ["InputError", "Project", "Result", "evaluate", "recipe"]
