"""What could pass for something else: row names, a header 0, close scores, and ids with leading zeros."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from numosim_eval import InputError, evaluate
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import INDEX
from numosim_eval.reading.values import read_ids, read_numbers, translate
from reading.samples import BY_AGENT, RIGHT, SCORES, error_of, finest, saved
from reading.saving import finest_when_saved


def scores_in(given):
    table = read_table(Source.of(given))
    return read_numbers(table, next(name for name in reversed(table.names) if name != INDEX)).tolist()


@pytest.mark.parametrize("separator", ", \t;")
@pytest.mark.parametrize("quoting", [0, 2])
@pytest.mark.parametrize("frame", [SCORES, SCORES[["score"]].rank(method="dense").astype(int).add_prefix("x")])
def test_row_names_that_count_from_1_are_no_key(tmp_path, separator, quoting, frame):
    text = frame.set_axis((frame.index + 1).astype(str)).to_csv(sep=separator, quoting=quoting, index_label=False)
    assert finest(saved(tmp_path, text)) == RIGHT["staypoint"]


@pytest.mark.parametrize(("title", "end"), [("Run 3,,\n\n", "\n"), ("# seed 0\n", "\r\n"), ("", ",\n")])
def test_row_names_are_found_in_untidy_text(tmp_path, title, end):
    frame = BY_AGENT[["agent_id", "score"]].set_axis((BY_AGENT.index + 1).astype(str))
    text = frame.to_csv(quoting=2, index_label=False, lineterminator="\n").replace("\n", end)
    assert finest(saved(tmp_path, title + text)) == RIGHT["agent"]


def test_other_row_names_may_be_the_key(tmp_path):
    path = saved(tmp_path, '"x"\n' + "".join(f'"{agent}",{score}\n' for agent, score in BY_AGENT.score[::-1].items()))
    assert "What is the key?" in error_of(path).message
    assert finest(path, column="agent=(index)") == RIGHT["agent"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('"x"\n"1",9\n', [9]),
        ('"x"\n"4",9\n"2",5\n', [9, 5]),
        ("x\n1,9\n2,4\n3,7\n", [9, 4, 7]),
        ("x\n5,9\n2,4\n5,7\n", [5.9, 2.4, 5.7]),
        ('x\n"1,9"\n"2,4"\n', [1.9, 2.4]),
        ("x\n1 200\n3 400\n", [1200, 3400]),
    ],
)
def test_a_separator_after_a_row_name_is_not_part_of_a_number(tmp_path, text, values):
    assert scores_in(saved(tmp_path, text)) == values


@pytest.mark.parametrize(
    "text",
    [
        '"x"\n"1",9\n"1",4\n',
        "x\n" + "".join(f"{3 * row},7\n" for row in range(30)),
        "agent_id,score,label\n7,0,5,1\n8,0,25,0\n",
    ],
)
def test_a_comma_that_could_be_either_is_refused(tmp_path, text):
    assert "name" in error_of(saved(tmp_path, text), None).message


def test_a_first_line_0_needs_the_count_of_rows_to_show_it_a_header(tmp_path):
    scores = saved(tmp_path, "0\n0.5\n1e-05\n0.7\n")
    [result] = evaluate(scores, labels=saved(tmp_path, "label\n0\n0\n1\n", "labels.csv"))
    assert (result.units, result.ap, result.receipt.rows) == (3, 1, 3)
    assert "header" in error_of(scores, None, labels=saved(tmp_path, "0\n0\n0\n1\n", "labels.csv")).message


@pytest.mark.parametrize("scores", ["0\n3\n1\n2\n", "0\n0.3\n1\n0.2\n", "1\n0.3\n0.1\n0.2\n"])
def test_first_lines_that_may_both_be_headers_are_refused(tmp_path, scores):
    scores = saved(tmp_path, scores)
    assert "header" in error_of(scores, None, labels=saved(tmp_path, "0\n0\n0\n1\n", "labels.csv")).message
    for labels in ("label\n0\n0\n0\n1\n", "1\n0\n0\n1\n"):  # their count settles it
        assert evaluate(scores, labels=saved(tmp_path, labels, "labels.csv"))[0].units == 4


def test_a_list_of_named_agents_under_0_is_refused_by_that_line(tmp_path):
    assert "first line, '0'" in error_of(BY_AGENT, None, labels=saved(tmp_path, "0\nu3\nu6\n")).message


def test_a_cell_of_several_lines_of_prose_is_no_open_quote(tmp_path):
    notes = SCORES.assign(note="Step 1, then 2, then 3, done\nStep 4, then 5, then 6, end")
    assert finest(saved(tmp_path, notes.to_csv(index=False))) == RIGHT["staypoint"]


def test_pandas_zips_a_table_under_a_name_with_no_ending(tmp_path):
    SCORES.to_csv(tmp_path / "run.zip", index=False)
    assert finest(tmp_path / "run.zip") == RIGHT["staypoint"]


def test_a_first_score_of_0_among_whole_numbers_stays(tmp_path):
    assert scores_in(saved(tmp_path, "0\n0.5\n2\n")) == [0, 0.5, 2]


def holders(folder, pair):
    """Each way to hold two numbers without loss."""
    rows = [f'{{"score": {number}}}' for number in pair]
    pd.DataFrame({"score": pair}).to_excel(folder / "run.xlsx", index=False)
    yield folder / "run.xlsx"
    yield saved(folder, "\n".join(["score", *pair]))
    yield saved(folder, "\n".join(["agent;score", *(f"1; {number}".replace(".", ",") for number in pair)]))
    yield saved(folder, "\n".join(rows), "run.jsonl")
    yield saved(folder, f"[{','.join(rows)}]", "run.json")
    exact = [int(number) if number.isdigit() else Decimal(number) for number in pair]
    yield from (exact, [*exact, 0.5], {"score": [*exact, 0.5]}, dict(enumerate([*exact, 0.5])), pd.Series(exact))
    if pair[0].isdigit() and exact[0] < 2**63:
        yield from (np.array(exact), np.ma.array([*exact, 1], mask=[0, 0, 1]), pd.Series(exact, dtype="UInt64"))
    if pair[0].startswith("0."):
        pq.write_table(pa.table({"score": exact}), folder / "run.parquet")
        yield folder / "run.parquet"


@pytest.mark.parametrize(
    "pair",
    [
        (str(2**53), str(2**53 + 1)),
        (str(10**30), str(10**30 + 1)),
        ("0.99999999999999998", "0.99999999999999999"),
        ("0.1", "0.100000000000000000000001"),
        ("1e-400", "0"),
        ("1e400", "2e400"),
    ],
)
def test_scores_that_float64_would_merge_are_refused(tmp_path, pair):
    for holder in holders(tmp_path, pair):
        with pytest.raises(InputError, match="would tie"):
            scores_in(holder)


@pytest.mark.parametrize("pair", [(str(2**60), str(2**61 + 1)), ("0.5", "0.500000000000000000000"), ("0", "-0.0")])
def test_long_scores_that_keep_their_order_are_read(tmp_path, pair):
    for holder in holders(tmp_path, pair):
        assert scores_in(holder)[:2] == [float(number) for number in pair]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 60, reason="long doubles are no longer here")
def test_long_doubles_are_read_unless_they_would_merge(tmp_path):
    assert scores_in(np.array([0.5, 2], np.longdouble)) == [0.5, 2]
    close = 1 + np.array([0, 2**-60], np.longdouble)
    np.save(tmp_path / "run.npy", close)
    for holder in (tmp_path / "run.npy", pd.Series(close)):
        assert "would tie" in error_of(holder).message


def ids_of(written):
    return read_ids(read_table(Source.of(pa.table({"agent": written.split()}))), "agent")


@pytest.mark.parametrize(("written", "count"), [("007 7", 2), ("007 07 7 7.0", 3), ("007 007 8", 2), ("0 00 A", 3)])
def test_ids_that_differ_in_leading_zeros_are_different_agents(written, count):
    assert len(ids_of(written)[0]) == count


@pytest.mark.parametrize(
    ("scored", "labelled", "rows"),
    [
        ("007 008", "8 7", [1, 0]),
        ("7 8", "008 007", [1, 0]),
        ("7 007", "007 7", [1, 0]),
        ("007 008", "7 007 8", [1, 2]),
        ("7 8", "007 7 008", [1, 2]),
        ("007 A", "7 007 A", [1, 2]),
        ("007 7", "7 8", [None, 0]),
    ],
)
def test_ids_match_as_written_where_they_can_and_otherwise_by_value(scored, labelled, rows):
    known, codes = ids_of(labelled)
    assert translate(*ids_of(scored), known).tolist() == [-1 if row is None else codes[row] for row in rows]


def test_padded_ids_give_the_same_agents_in_a_saved_project(tmp_path):
    padded = BY_AGENT.assign(agent_id=BY_AGENT.agent_id.map("{:03}".format))
    twins = BY_AGENT.assign(agent_id=[f"{number // 2:0{1 + 2 * (number % 2)}}" for number in range(40)])
    for scores, labels in ((padded, BY_AGENT), (BY_AGENT, padded), (twins[::-1], twins)):
        assert finest(scores, labels) == finest_when_saved(tmp_path, scores, "agent", labels) == RIGHT["agent"]


def test_a_word_among_zoned_times_is_not_said_to_lack_a_zone():
    times = ["infinity", *SCORES.start_datetime.astype(str)[1:]]
    assert "not a date" in error_of(SCORES.assign(start_datetime=times)).message
