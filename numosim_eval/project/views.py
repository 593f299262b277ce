"""A detector under some settings, as Python users hold it: each page's tables as DataFrames.

pandas, plotly and the rest are imported when first needed, since they take longer than scoring a file does.
In the examples, `project` has six agents, of which 1 and 2 are anomalous, and two detectors; `view` is of v2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numosim_eval.errors import require_one_of
from numosim_eval.evaluation.comparison import Model, leaderboard, verdict
from numosim_eval.evaluation.result import Result, result_of
from numosim_eval.evaluation.standings import standings_of
from numosim_eval.project.view_figures import Other, ViewFigures

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class ProjectView(ViewFigures):
    def __repr__(self) -> str:
        from numosim_eval.figures.style import amount, number

        view = self.view
        return (
            f"<View of {view.name!r}, {view.level} level: AP {number(view.table.ap)}, "
            f"AUCROC {number(view.table.aucroc)}, {amount(view.hits)} caught in the top {view.budget:,}>"
        )

    def _repr_html_(self) -> str:
        from numosim_eval.project.notebook import view_html

        return view_html(self.view)

    def result(self, *, ci: bool = False) -> Result:
        """The numbers of `evaluate`.

        >>> view.result().top.hits
        2.0
        """
        return result_of(self.view, ci=ci)

    def levels(self) -> "DataFrame":
        """A row for each level that the detector reaches.

        >>> view.levels()[["level", "units", "anomalous", "ap"]]
               level  units  anomalous   ap
        0  staypoint     12          2  1.0
        1       trip      6          2  1.0
        2        day      6          2  1.0
        3      agent      6          2  1.0
        """
        return _frames().levels_frame(self.view)

    def curve(self) -> "DataFrame":
        """The PR and ROC curves: a row for each score at which an anomaly is caught.

        >>> project["v1"].at("agent").curve()[["threshold", "alerts", "precision", "recall"]]
           threshold  alerts  precision  recall
        0        0.8       2        0.5     0.5
        1        0.5       4        0.5     1.0
        """
        return _frames().curve_frame(self.view)

    def by_prevalence(self) -> "DataFrame":
        """AP at other shares of anomalous agents, by reweighting.

        >>> list(view.by_prevalence())
        ['prevalence', 'ap']
        """
        return _frames().prevalence_frame(self.view)

    def leaderboard(self, *, ci: bool = False, types: bool = False) -> "DataFrame":
        """Every detector that reaches this level, best AP first. A group is one row, with the mean of its runs.

        `ci` adds 95% intervals, and `types` rows for each anomaly type. One judged on its own units is not `ranked`.

        >>> view.leaderboard()["detector"].tolist()
        ['v2', 'v1']
        """
        from numosim_eval.figures.results import results_frame

        return results_frame([standings_of(self.view, self.project.detectors)], ci=ci, types=types)

    def compare(self, other: Other) -> "DataFrame":
        """This detector's lead over another, with paired 95% intervals. Runs of a group count as their group.

        >>> view.compare("v1")[["metric", "this", "other", "difference"]]
           metric  this  other  difference
        0      ap   1.0   0.50        0.50
        1  aucroc   1.0   0.85        0.15
        2    hits   2.0   1.00        1.00
        """
        return _frames().differences_frame(*self._models(other))

    def verdict(self, other: Other) -> str:
        """Whether the gap in AP could be chance.

        >>> view.verdict("v1")
        'No verdict: ...'
        """
        return verdict(*self._models(other))

    def _models(self, other: Other) -> tuple[Model, Model]:
        from numosim_eval.figures.results import resample

        pair, peers = (self.view, self._peer(other)), self._peers()
        apart = pair[0].detector.group != pair[1].detector.group  # two runs of one group are compared as runs
        groups = {model.name: model for model in leaderboard(peers)} if apart else {}
        first, second = (groups.get(each.detector.group) or Model(each.name, [each]) for each in pair)
        resample([*first.runs, *second.runs])
        return first, second

    def alerts(self) -> "DataFrame":
        """A row for each alert and missed anomaly, with its keys, the file's own columns and your reviews.

        >>> view.alerts()[["outcome", "agent_id", "rank", "score", "reason"]]
          outcome  agent_id  rank  score     reason
        0  caught         1     1    0.9  new place
        1  caught         2     2    0.8   odd hour
        """
        from numosim_eval.explanation.downloads import alerts_table

        return alerts_table(self.view, reviews=self.project.contents.reviews)

    def diff(self, other: Other) -> "DataFrame":
        """A row for each unit that is an alert or anomalous, `before` (under the other) or `after` (under this).

        >>> view.diff(project["v1"])[["agent_id", "before", "after"]]
           agent_id          before   after
        0         1          caught  caught
        1         2          missed  caught
        2         3  false positive  normal
        """
        return _frames().diff_frame(self.view, self._peer(other))

    def findings(self, since: "Other | None" = None) -> "DataFrame":
        """The groups that stand out among the errors; with `since`, among what has changed since that detector.

        >>> list(view.findings(since="v1"))
        ['factor', 'groups', 'what', 'count', 'sentence']
        """
        return _frames().findings_frame(self.view, None if since is None else self._peer(since))

    def breakdown(self, factor: str) -> "DataFrame":
        """Counts and metrics for each group of a factor. A metric is NaN where the group is too small to judge.

        >>> view.breakdown("Hour")[["group", "units", "caught"]]
                    group  units  caught
        0  06:00 to 09:00      6       0
        1  18:00 to 21:00      6       2
        """
        return _frames().breakdown_frame(self.view, self._factor(factor))

    def distribution(self) -> "DataFrame":
        """How many normal and anomalous units score in each range. The end ranges also hold all beyond them.

        >>> view.distribution()[["normal", "anomalous"]].sum().tolist()
        [10, 2]
        """
        return _frames().distribution_frame(self.view)

    def stays(self, agent: object) -> "DataFrame":
        """A case's timeline: the agent's staypoints in the training and test weeks, with labels and scores.

        >>> view.stays(1)[["weeks", "anomaly", "score"]]
          weeks  anomaly  score
        0  test    False    0.0
        1  test     True    0.9
        """
        return _frames().stays_frame(self.view, agent)

    def facts(self, agent: object) -> "DataFrame":
        """What a case says about the agent's top-scored unit, the oddest fact first.

        >>> view.facts(1)["fact"].tolist()
        [...'Arrived 19:00'...]
        """
        return _frames().facts_frame(self.view, agent)

    def summary(self) -> str:
        """The Summary page's sentences. They count people, whatever this view's level.

        >>> view.summary()
        'Review the top 2 of 6 people...'
        """
        from numosim_eval.figures.results import resample
        from numosim_eval.figures.summary import runs_compared, summary_of

        people = self.view.at(level=self.view.scores.levels[-1])
        models = leaderboard(people.peers(self.project.detectors))
        resample(runs_compared(people, models))
        told = summary_of(people, models)
        return " ".join(filter(None, [told.headline, told.ties, told.verdict, told.caveat]))

    def paper_table(
        self,
        format: str = "latex",
        *,
        levels: Sequence[str] | None = None,
        metrics: Sequence[str] = ("ap", "aucroc"),
        ci: bool = False,
        types: bool = False,
    ) -> str:
        """Every detector by levels and metrics, as "latex", "markdown" or "csv".

        >>> print(view.paper_table("markdown", levels=["agent"]))
        | Detector | Agent AP | Agent AUCROC |
        | :-- | --: | --: |
        | v2 | **1.000** | **1.000** |
        | v1 | 0.500 | 0.625 |
        ...
        """
        from numosim_eval.figures.paper import PaperTable, default_levels

        require_one_of("A table's format", format, ("latex", "markdown", "csv"))
        detectors = self.project.detectors
        chosen = [_listed(each) for each in (levels or default_levels(self.view, detectors), metrics)]
        return getattr(PaperTable(self.view, detectors, chosen[0], chosen[1], ci, types), format)()


def _listed(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def _frames() -> Any:
    from numosim_eval.figures import dataframes

    return dataframes
