"""Every format, and the ways that people and programs save a table."""

import gzip
import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import KEYS

from numosim_eval import evaluate
from numosim_eval.reading.formats import SUFFIXES, read_table
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import LIMITS
from reading.samples import BY_AGENT, RIGHT, SCORES, STAYS, error_of, finest, saved, with_times
from reading.saving import finest_when_saved, zipped

CSV = SCORES.to_csv(index=False)
TIMES = SCORES.start_datetime
LOCAL = with_times(TIMES.dt.tz_localize(None))
EPOCH = with_times(TIMES.dt.as_unit("s").astype("int64"))
COLUMNS = {name: LOCAL[name].to_numpy() for name in LOCAL}


def write_stream(path, table):
    with pa.ipc.new_stream(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table, 70)


WRITERS = {
    "run.csv": lambda path: SCORES.to_csv(path),
    "run.tsv.gz": lambda path: SCORES.to_csv(path, sep="\t"),
    "RUN.TXT": lambda path: SCORES.to_csv(path, sep=" ", index=False),
    "run[1]*?.parquet": lambda path: SCORES[::-1].to_parquet(path, row_group_size=30),
    "indexed.parquet": lambda path: SCORES.set_index(KEYS).to_parquet(path),
    "run.feather": lambda path: SCORES.to_feather(path),
    "iso.jsonl": lambda path: SCORES.to_json(path, orient="records", lines=True, date_format="iso"),
    "epoch.jsonl.gz": lambda path: with_times(EPOCH.start_datetime * 1000).to_json(path, orient="records", lines=True),
    "array.json": lambda path: SCORES.to_json(path, orient="records", date_format="iso", indent=1),
    "line.json.gz": lambda path: SCORES.to_json(path, orient="records", date_format="iso"),
    "stream.arrow": lambda path: write_stream(path, pa.table(SCORES)),
    "commas.tsv": lambda path: SCORES.to_csv(path, index=False),
    "run.csv.zip": lambda path: SCORES.to_csv(path),
    "unnamed.csv": lambda path: SCORES.score.rename(None).to_csv(path, index=False),
    "embeddings.npz": lambda path: np.savez(path, **COLUMNS, predicted_embedding=np.ones((200, 600))),
    "run.xlsx": lambda path: LOCAL.to_excel(path, startrow=2, startcol=1),
    "run.npy": lambda path: np.save(path, SCORES[["score"]].to_numpy(">f4")),
    "records.npy": lambda path: np.save(path, LOCAL.to_records(index=False)),
    "run.npz": lambda path: np.savez_compressed(path, **COLUMNS, seed=3, layers=[8, 4]),
    "bare.txt": lambda path: np.savetxt(path, SCORES.score),
    "named.txt": lambda path: np.savetxt(path, SCORES.score, header="anomaly score"),
    "savetxt.txt": lambda path: np.savetxt(path, EPOCH, header="agent_id start_datetime score"),
    "savetxt.csv": lambda path: np.savetxt(path, EPOCH, header="agent_id,start_datetime,score", delimiter=","),
    "series.csv": lambda path: SCORES.score.rename(None).to_csv(path),
    "resaved.csv": lambda path: SCORES.rename(columns={"score": "z"}).reset_index(names="Unnamed: 0").to_csv(path),
    "reset.csv": lambda path: SCORES.score.rename("distance").reset_index().to_csv(path, index=False),
}
TEXTS = {
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": SCORES.to_csv(sep="\t").encode("utf-16"),
    "Windows": ("Résultats – été\n\n" + CSV).replace("\n", "\r\n").encode("cp1252"),
    "carriage returns": CSV.replace("\n", "\r"),
    "decimal commas": SCORES.to_csv(sep=";", decimal=","),
    "quoted decimal commas": SCORES.to_csv(decimal=","),
    "Excel's separator line": "sep=;\n" + SCORES.to_csv(sep=";", index=False),
    "title and comments": "Scores of run 3,,\n# seed 0\n" + CSV,
    "empty rows": CSV.replace("\n", "\n\n,,\n", 5) + "\n \n",
    "spaces after commas": CSV.replace(",", ", "),
    "trailing separators": CSV.replace("\n", ",\n"),
    "aligned": EPOCH.to_string(index=False),
    "R": SCORES.set_axis(SCORES.index + 1).to_csv(quoting=2),
    "a note of two lines": SCORES.assign(note="one,\ntwo").to_csv(index=False),
    "GeoLife": with_times(TIMES.dt.strftime("%Y-%m-%d,%H:%M:%S")).to_csv(sep=" ", index=False),
    "a long field": SCORES.assign(path=["1.5 2, " * 1_500_000] + ["x"] * 199).to_csv(index=False),
    "printed arrays": SCORES.assign(embedding=repr(np.linspace(0, 1, 3000)[:900])).to_csv(index=False),
    "long notes of two lines": SCORES.assign(note="one\n" + "o" * 50_000 + "\ntwo").to_csv(index=False),
    "Unicode minus": SCORES.assign(score=SCORES.score - 9).to_csv(index=False).replace(",-", ",−"),
}
TYPES = {
    "categories": SCORES.astype("category"),
    "nullable": SCORES.convert_dtypes(),
    "arrow": SCORES.convert_dtypes(dtype_backend="pyarrow"),
    "float ids": SCORES.astype({"agent_id": "float32", "score": "float32"}),
    "unsigned ids": SCORES.astype({"agent_id": "uint8"}),
    "half floats": SCORES.assign(score=SCORES.score.rank(), epoch=1).astype({"agent_id": "f2", "score": "f2"}),
    "text": SCORES.astype(str),
    "decimals": SCORES.assign(score=SCORES.score.astype(str).map(Decimal)),
    "lists of one": SCORES.assign(score=SCORES[["score"]].to_numpy().tolist()),
    "embeddings": SCORES.assign(embedding=list(np.ones((200, 600)))),
    "nanoseconds": with_times(TIMES.dt.as_unit("ns")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_numbers(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert finest(tmp_path / name) == RIGHT["staypoint"]


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(".zip")])
def test_every_format_can_be_zipped_and_saved_in_a_project(tmp_path, name):
    WRITERS[name](tmp_path / name)
    extras = {"README.txt": "Run 3", "__MACOSX/._run.csv": "x", "loss.png": "x"}
    path = zipped(tmp_path, {f"out/{name}": (tmp_path / name).read_bytes(), **extras})
    assert finest_when_saved(tmp_path, path) == RIGHT["staypoint"]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a.csv": CSV, "b.csv": CSV}, "2 tables (a.csv, b.csv)"),
        ({"a.png": "x"}, "no tables"),
        ({"a.pt": "x"}, "pickle"),
    ],
)
def test_a_zip_must_hold_one_table(tmp_path, members, cause):
    assert cause in error_of(zipped(tmp_path, members)).message


def test_formatting_in_a_far_corner_is_not_part_of_a_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        LOCAL.to_excel(book, index=False)
        book.sheets["Sheet1"]["XFD1048576"].number_format = "0.00"
    assert finest(tmp_path / "run.xlsx") == RIGHT["staypoint"]


@pytest.mark.parametrize("lines", [True, False])
def test_json_rows_may_be_long_and_differ_in_what_they_nest(tmp_path, lines):
    nested = [{f"k{row}-{key}": "}{" for key in range(9)} for row in range(200)]
    frame = SCORES.assign(embedding=[[0.123456] * 600_000] + [[0.5] * 900] * 199, extra=nested)
    frame.to_json(tmp_path / "run.json", orient="records", lines=lines, date_format="iso")
    assert finest(tmp_path / "run.json") == RIGHT["staypoint"]


@pytest.mark.parametrize("last", ["z", "a,b", "a}", 'say "no"', "é", None, "", [3]])
@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_json_lines_read_as_the_same_rows_in_an_array_do(tmp_path, last, separators):
    values = [(2**53 + 1, "null"), (None, " 007"), (-1e-7, None), (float("nan"), ""), (0.1, last)]
    rows = [json.dumps({"score": a, "Größe": b}, separators=separators, ensure_ascii=False) for a, b in values]
    lines = read_table(Source.of(saved(tmp_path, "\r\n".join(rows), "run.jsonl")))
    array = read_table(Source.of(saved(tmp_path, f"[{','.join(rows)}]", "run.json")))
    assert lines.head.to_pydict() == array.head.to_pydict()


def test_a_json_column_may_begin_late_and_mix_its_types(tmp_path):
    lines = '{"agent_id": 1}\n' * 150_000 + '{"agent_id": "A", "score": [0.5]}\n{"agent_id": 2, "score": null}'
    table = read_table(Source.of(saved(tmp_path, lines, "run.jsonl")))
    assert table.column("agent_id")[-3:].to_pylist() == ["1", "A", "2"]
    assert table.column("score")[-3:].to_pylist() == [None, "0.5", None]


@pytest.mark.parametrize(
    ("values", "others"),
    [
        ((31, "12"), {"type": ["31", "12"]}),
        (({"label": "31", "start_time": "2024-01-29"}, {"type": "work"}), {"type": ["31", "work"]}),
        (({}, {"start_time": "2024-01-29"}), {}),
        ((1, 0), {"value": ["1", "0"]}),
        ((0.5, 2), {"value": ["0.5", "2"]}),
    ],
)
def test_a_json_object_has_agents_as_keys(tmp_path, values, others):
    path = saved(tmp_path, json.dumps(dict(zip(("15", "7"), values, strict=True)), indent=1), "labels.json")
    assert read_table(Source.of(path)).head.to_pydict() == {"agent_id": ["15", "7"], **others}


@pytest.mark.parametrize("kind", TEXTS)
def test_untidy_text_gives_the_same_numbers(tmp_path, kind):
    assert finest(saved(tmp_path, TEXTS[kind])) == RIGHT["staypoint"]


@pytest.mark.parametrize("kind", TYPES)
def test_every_column_type_gives_the_same_numbers(tmp_path, kind):
    TYPES[kind].to_parquet(tmp_path / "run.parquet")
    assert finest(tmp_path / "run.parquet") == RIGHT["staypoint"]
    assert finest(TYPES[kind]) == finest_when_saved(tmp_path, TYPES[kind]) == RIGHT["staypoint"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accented_ids_match_in_any_encoding(tmp_path, encoding):
    named = BY_AGENT.assign(agent_id="é" + BY_AGENT.agent_id.astype(str))
    assert finest(saved(tmp_path, named.to_csv().encode(encoding)), named) == RIGHT["agent"]


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_a_range_index_is_never_lost(tmp_path, kind):
    path, backwards = tmp_path / f"run.{kind}", BY_AGENT[["score"]][::-1]
    getattr(backwards, f"to_{kind}")(path)
    assert "What is the key?" in error_of(path).message
    assert finest(path, column="agent=(index)") == finest(backwards.rename_axis("agent_id")) == RIGHT["agent"]


def test_parquet_columns_of_one_name_stay_apart(tmp_path):
    pq.write_table(pa.table([[1, 0], [0.9, 0.1], [0.1, 0.9]], ["label", "score", "score"]), tmp_path / "run.parquet")
    assert [result.aucroc for result in evaluate(tmp_path / "run.parquet")] == [1, 0]


@pytest.mark.parametrize("blank", ["NA", "nan", '""'])
def test_a_bare_column_may_begin_with_no_score(tmp_path, blank):
    [result] = evaluate(saved(tmp_path, f"{blank}\n" + "0.5\n" * 39), STAYS, unscored="last")
    assert result.unscored.anomalous == 1


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (bytes(range(256)), "damaged")])
def test_empty_and_damaged_files_say_which(tmp_path, suffix, content, cause):
    assert f"run{suffix} is {cause}" in error_of(saved(tmp_path, content, f"run{suffix}")).message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.csv", "agent_id,score\n", "is empty"),
        ("run.csv", CSV + "3,2024", "the line '3,2024' does not have the header's 3 columns"),
        ("run.csv", "1,0.5\n2,0.7\n", "no header names the values in '1,0.5'"),
        ("run.csv", 'score,label,note\n1,1,a\n2,0,b\n3,0,c\n3,0,"6 inch\n4,1,d\n5,0,e\n', "a quote on line 5"),
        ("run.csv", "0\n" + "3\n" * 200, "first line, 0, may be a header"),
        ("run.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-40], "damaged"),
        ("run.json", BY_AGENT.to_json(), "lines=True"),
        ("run.json", BY_AGENT.to_json(orient="index"), "lines=True"),
        ("run.json", BY_AGENT.to_json(orient="split"), "lines=True"),
        ("run.json", BY_AGENT.to_json(orient="values"), "lines=True"),
        ("run.json", BY_AGENT.to_json(orient="records")[:-1], "damaged"),
        ("run.jsonl", '{"score": 1}\n{"score": 2}\n{"score" 3}\n', "on line 3"),
        ("run.txt", "agent_id score\n1 2 3 4\n2 2 3 4\n", "does not line up with rows"),
        ("run.h5", "x", "Use one of: .csv"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(tmp_path, name, content, cause):
    assert cause in error_of(saved(tmp_path, content, name)).message


@pytest.mark.parametrize("values", [pa.array([b"\xff"]), pa.array([2**62], pa.timestamp("s")), pa.array([[1, 2]])])
@pytest.mark.parametrize("name", [*KEYS, "score", "anomaly"])
def test_a_column_of_an_unusable_type_is_refused_by_name(name, values):
    columns = {"agent_id": [1], "start_datetime": ["2024-01-29"], "score": [0.5], "anomaly": [1]}
    assert f"'{name}'" in error_of(pa.table(columns | {name: values}), None).message


def test_columns_of_different_lengths_are_not_called_damaged():
    assert "cannot be read as a table" in error_of({"agent_id": [1, 2], "score": [1]}).message


def test_a_matrix_is_refused_with_its_shape():
    assert "(200, 2)" in error_of(np.ones((200, 2))).message


def test_two_sheets_of_scores_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        for name in "ab":
            BY_AGENT.to_excel(book, sheet_name=name)
    assert "2 sheets" in error_of(tmp_path / "run.xlsx").message


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["run.pkl", "run.pt", "run.npy", "run.npz", "renamed.npy"])
def test_nothing_is_unpickled(tmp_path, name):
    trap = np.array([Trap(tmp_path / "opened")])
    save = {"run.npy": np.save, "run.npz": np.savez}.get(name, lambda path, _: path.write_bytes(pickle.dumps(trap)))
    save(tmp_path / name, trap)
    assert "to_parquet" in error_of(tmp_path / name).message
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize(
    "name",
    [
        "run.tsv.gz",
        "indexed.parquet",
        "run.feather",
        "stream.arrow",
        "iso.jsonl",
        "array.json",
        "run.xlsx",
        "run.npz",
        "run.csv.zip",
    ],
)
def test_each_limit_holds_for_each_format(tmp_path, monkeypatch, name, limit):
    WRITERS[name](tmp_path / name)
    monkeypatch.setitem(LIMITS, limit, 2)
    assert f"over the limit of 2 {limit}" in error_of(tmp_path / name, None).message


@pytest.mark.parametrize(
    ("name", "limit", "loader"),
    [
        ("run.tsv.gz", "bytes unpacked", "pyarrow.csv.read_csv"),
        ("indexed.parquet", "rows", "pyarrow.parquet.ParquetFile.iter_batches"),
        ("run.npz", "bytes unpacked", "numpy.load"),
        ("run.xlsx", "bytes unpacked", "openpyxl.load_workbook"),
    ],
)
def test_limits_refuse_before_the_data_is_loaded(tmp_path, monkeypatch, name, limit, loader):
    WRITERS[name](tmp_path / name)
    monkeypatch.setitem(LIMITS, limit, 100)
    monkeypatch.setattr(loader, lambda *_, **__: pytest.fail("the data was loaded"))
    assert "too large" in error_of(tmp_path / name, None).message
