"""The command line's arguments and their help, shared among its commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Scores = Annotated[list[Path] | None, Argument(help="Score files.", show_default=False)]
Data = Annotated[Path | None, Option(metavar="DIR", help="A dataset's folder.")]
Labels = Annotated[Path | None, Option(metavar="FILE", help="A labelled table, or a list of the anomalous agents.")]
Train = Annotated[Path | None, Option(metavar="FILE", help="The dataset's training stays.")]
Places = Annotated[Path | None, Option(metavar="FILE", help="The dataset's places, with their coordinates.")]
Saved = Annotated[Path | None, Option(metavar="DIR", help="A saved project. Any files given are added to it.")]
Detectors = Annotated[list[str] | None, Option(metavar="NAME", help="One of the project's; repeat for more.")]
Level = Annotated[str | None, Option(help="point, row, staypoint, trip, day or agent.")]
Pool = Annotated[str, Option(help="How scores move up a level: max, mean or top3.")]
Prevalence = Annotated[float | None, Option(help="Reweight to this share of anomalous agents.")]
SubsetSeed = Annotated[int | None, Option(help="Reach --prevalence with a real subset, drawn with this seed.")]
Top = Annotated[list[int] | None, Option(help="The alert budget; repeat for more. By default, the anomalous units.")]
Threshold = Annotated[float | None, Option(help="Alert at or beyond this score of the first detector.")]
TestSet = Annotated[str | None, Option(metavar="FILE|DETECTOR", help="A list of agents, or one detector's units.")]
Ci = Annotated[bool, Option("--ci", help="Add 95% intervals. A report always has them.")]
Column = Annotated[list[str] | None, Option(metavar="[ROLE=]NAME", help="A score column, or the column of a role.")]
Lower = Annotated[bool, Option("--lower-is-anomalous", help="Low scores are the odd ones.")]
Unit = Annotated[str | None, Option(help="What one row scores, where its keys do not say.")]
Unscored = Annotated[str | None, Option(help="For units with no score: last or drop.")]
Timezone = Annotated[str | None, Option(help="The clock of times with no zone, or of the days of labels in UTC.")]
Positive = Annotated[str | None, Option(help="The label value that marks an anomaly.")]
Normal = Annotated[str | None, Option(help="Of three or more label words, the one that is normal.")]
Crs = Annotated[str | None, Option(help="The system of projected coordinates, such as EPSG:26916.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
