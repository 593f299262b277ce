"""The half of a Python view that draws; `views.py` adds the tables, and says what the examples take as given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from numosim_eval.errors import InputError, require_one_of
from numosim_eval.evaluation.view import View
from numosim_eval.model.detector import Detector

if TYPE_CHECKING:
    import pydeck
    from plotly.graph_objects import Figure

    from numosim_eval.project.project import Project

Other: TypeAlias = "Detector | ViewFigures | str"  # another detector, a view of it, or its name


@dataclass(frozen=True, eq=False, repr=False)
class ViewFigures:
    project: "Project"
    view: View

    def _peer(self, other: Other) -> View:
        """The other detector under this view's settings and budget."""
        given = other.view.detector if isinstance(other, ViewFigures) else other
        if getattr(given, "project", self.project) is not self.project:
            raise InputError(f"{getattr(given, 'name', '')} belongs to another project. Add its scores to this one.")
        detector = self.project[given]
        for peer in self.view.peers([detector]):
            return peer
        reason = detector.scores.why_not(self.view.level) or "they are judged on different units or labels"
        raise InputError(f"{detector.name} cannot be set beside {self.view.name} at this level: {reason}.")

    def _peers(self) -> list[View]:
        return list(dict.fromkeys([self.view, *self.view.peers(self.project.detectors)]))

    @property
    def factors(self) -> list[str]:
        """What `breakdown` takes at this level, beside the plain names of the file's own columns.

        >>> view.factors
        ['Hour', 'Weekday', ..., 'Own column: reason']
        """
        from numosim_eval.explanation.own_columns import factors_for

        return factors_for(self.view)

    def _factor(self, name: str) -> str:
        from numosim_eval.explanation.own_columns import OWN

        name = name if name in self.factors or OWN + name not in self.factors else OWN + name
        require_one_of(f"A factor of {self.view.level}s", name, self.factors)
        return name

    def pr_figure(self) -> "Figure":
        """This detector drawn boldly, beside the others.

        >>> [line.name for line in view.pr_figure().data]
        ['chance', 'v1', 'v2', 'alert budget']
        """
        return _plots().pr_plot(self.view, self._peers())

    def roc_figure(self, *, log: bool = False) -> "Figure":
        """`log` spreads out the low false-positive rates.

        >>> view.roc_figure(log=True).layout.xaxis.type
        'log'
        """
        return _plots().roc_plot(self.view, self._peers(), log=log)

    def prevalence_figure(self) -> "Figure":
        """AP against the share of anomalous agents.

        >>> view.prevalence_figure().layout.title.text
        'AP against prevalence'
        """
        return _plots().prevalence_plot(self.view, self._peers())

    def versions_figure(self) -> "Figure":
        """AP over your detectors, oldest first, with the best baseline as a line.

        >>> view.versions_figure().data[0].y
        (0.5, 1.0)
        """
        return _plots().versions_plot(self._peers())

    def breakdown_figure(self, factor: str, beside: "Other | None" = None) -> "Figure":
        """False-positive rate, recall and AP for each group, alone or beside another detector's.

        >>> [bars.name for bars in view.breakdown_figure("Hour", beside="v1").data if bars.showlegend]
        ['v2', 'v1']
        """
        views = [self.view] if beside is None else [self.view, self._peer(beside)]
        return _plots().breakdown_plot(views, self._factor(factor))

    def regions_figure(self, outcome: str = "false positive") -> "Figure":
        """The rate of "false positive" or "missed" in each hexagon of the map.

        >>> figure = view.regions_figure("missed")
        """
        return _plots().regions_plot(self.view, outcome)

    def distribution_figure(self) -> "Figure":
        """The scores of normal and anomalous units, and the cut-off.

        >>> view.distribution_figure().layout.annotations[0].text
        'cut-off 0.8'
        """
        return _plots().distribution_plot(self.view)

    def map(self) -> "pydeck.Deck":
        """The alerts and misses, on a basemap that needs no network.

        >>> [len(layer.data) for layer in view.map().layers if layer.id == "marks"]
        [2]
        """
        from numosim_eval.figures.decks import marks_deck

        return marks_deck(self.view)


def _plots() -> Any:
    from numosim_eval.figures import plots

    return plots
