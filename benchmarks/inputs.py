"""Inputs simulated by us, written once to benchmarks/data. A process of their own makes them, to keep this small."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DATA = Path(os.environ.get("NUMOSIM_EVAL_BENCHMARK_DATA") or Path(__file__).parent / "data")
FULL, TENTH, SMALL = 200_000, 20_000, 2_000


def inputs(agents: int) -> Path:
    """A dataset, with score files of many shapes inside its folder."""
    folder = DATA / str(agents)
    if not (folder / "done").exists():
        subprocess.run([sys.executable, "-m", "benchmarks.inputs", str(agents)], check=True)
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    """On the inputs' disk. Projects go here, never among the user's own."""
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as name:
        yield Path(name)


def _write(agents: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv
    import pyarrow.parquet as pq

    from numosim_eval import release
    from numosim_eval.simulation import simulate

    folder, rng = DATA / str(agents), np.random.default_rng(agents)
    if not (folder / release.LABELLED).exists():
        simulate(folder, agents=agents, anomalous=381 if agents == FULL else 38, seed=1)
    labelled = pq.read_table(folder / release.LABELLED)
    keys, anomalous = labelled.select(["agent_id", "start_datetime"]), labelled["anomaly"].to_numpy()

    def scored(strength: float = 3) -> pa.Table:
        return keys.append_column("score", pa.array(rng.normal(size=len(keys)) + strength * anomalous))

    def replaced(table: pa.Table, name: str, values: object) -> pa.Table:
        return table.set_column(table.column_names.index(name), name, values)

    def with_text_ids(table: pa.Table) -> pa.Table:
        return replaced(table, "agent_id", pc.binary_join_element_wise("u", table["agent_id"].cast(pa.string()), ""))

    for run in range(10):
        pq.write_table(scored(3 - run / 5), folder / f"run{run}.parquet")
    scores = pq.read_table(folder / "run0.parquet")
    pq.write_table(scores.take(rng.permutation(len(scores))), folder / "shuffled.parquet")
    pq.write_table(replaced(scores, "score", pc.round(scores["score"])), folder / "ties.parquet")
    pq.write_table(replaced(scores, "score", scores["score"].cast(pa.float32())), folder / "float32.parquet")
    pyarrow.csv.write_csv(scores, folder / "scores.csv")
    for name, table, its_scores in (
        ("text", with_text_ids(labelled), with_text_ids(scores)),
        ("half", replaced(labelled, "anomaly", pa.array(rng.random(len(keys)) < 0.5)), scores),
    ):
        (folder / name).mkdir(exist_ok=True)
        pq.write_table(table, folder / name / release.LABELLED)
        pq.write_table(its_scores, folder / name / "run0.parquet")

    stay = np.repeat(np.arange(len(keys)), 3)  # three fixes a staypoint: 51 million at full size
    start, end = (labelled[name].cast(pa.int64()).to_numpy()[stay] for name in ("start_datetime", "end_datetime"))
    time = pa.array(start + (end - start) * (np.arange(len(stay)) % 3) // 3, keys.schema.field(1).type)
    points = {"agent_id": keys["agent_id"].take(stay), "timestamp": time}
    pq.write_table(
        pa.table(points | {"score": rng.normal(size=len(stay)) + 3 * anomalous[stay]}), folder / "points.parquet"
    )
    (folder / "done").touch()


if __name__ == "__main__":
    _write(int(sys.argv[1]))
