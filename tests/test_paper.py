"""The table for a paper: who is in it, its numbers, and that it compiles and fits."""

import io
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import average_precision_score, roc_auc_score

from numosim_eval import InputError, Project
from numosim_eval.evaluation.standings import predecessor, standings_of, typical_run
from numosim_eval.figures.latex import latex_text
from numosim_eval.figures.markup import html
from numosim_eval.figures.paper import PaperTable, default_levels
from numosim_eval.figures.results import METRICS
from numosim_eval.figures.tables import leaderboard_sheet

KEYS = ["agent_id", "start_datetime"]
HOSTILE = r"=a_b|<i>*c*</i> [d](e) 50% & \input{x}"
NAMES = [
    "β-VAE",
    HOSTILE,
    '[1] "quoted" it\'s `x` $5 #1 ~^ a--b',
    "Łódź façade İı ǆ µ₁² ½ ≥ 异常 детектор 🙂 \x07\u202e",
    "transformer_autoencoder_lr1e-4_hidden256_layers12_dropout0.1_seed1",
    "W" * 80,
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def noisy(stays, strength, seed=0):
    return stays[KEYS].assign(score=np.random.default_rng(seed).normal(size=len(stays)) + strength * stays["anomaly"])


def table_of(project, focus, levels=None, *more, **options):
    view = project[focus].at().view
    return PaperTable(view, project.detectors, levels or default_levels(view, project.detectors), *more, **options)


@pytest.fixture(scope="module")
def lab(city, stays):
    project = Project(data=city)
    project.add(stays[[*KEYS, "score"]], "v1")
    for seed, strength in enumerate([3, 2.5, 3.5]):
        project.add(noisy(stays, strength, seed), f"seed {seed}", "GRU")
    project.add(stays.groupby("agent_id", as_index=False)["score"].mean(), "by agent")
    project.add(noisy(stays, 9)[stays["agent_id"] % 2 == 0], "half", unscored="drop")
    return project


@pytest.fixture(scope="module")
def named(city, stays):
    project = Project(data=city)
    for seed, name in enumerate(NAMES):
        project.add(noisy(stays, 2, seed), name)
    return project


@pytest.mark.parametrize("focus", ["v1", "by agent", "half"])
def test_every_detector_is_in_the_table_whichever_is_focused(lab, focus):
    sheet = table_of(lab, focus).sheet()
    rows = {row[0].text: row[1:] for row in sheet.rows}
    assert sheet.headings == ["Detector", "Staypoint AP", "Staypoint AUCROC", "Agent AP", "Agent AUCROC"]
    assert list(rows) == ["GRU (n = 3)", "v1", "by agent", "half†"]
    assert [cell.text == "–" for cell in rows["by agent"]] == [True, True, False, False]
    assert [name for name, cells in rows.items() if cells[0].is_best] == ["GRU (n = 3)"]


def test_the_csv_has_full_precision_and_each_anomaly_type(lab, stays):
    text = table_of(lab, "v1", ci=True, types=True).csv()
    rows = pd.read_csv(io.StringIO(text)).set_index(["detector", "level", "anomaly_type"])
    own = rows.loc["v1", "staypoint", "all"]
    assert own["ap"] == pytest.approx(average_precision_score(stays["anomaly"], stays["score"]), abs=1e-14)
    assert own["ap_low"] < own["ap"] < own["ap_high"]
    for kind in (1, 2):
        some = stays[~stays["anomaly"] | (stays["anomaly_type"] == kind)]
        wanted = roc_auc_score(some["anomaly"], some["score"])
        assert rows.loc[("v1", "staypoint", f"type {kind}"), "aucroc"] == pytest.approx(wanted, abs=1e-12)
    aps = [
        average_precision_score(stays["anomaly"], noisy(stays, *run)["score"]) for run in [(3, 0), (2.5, 1), (3.5, 2)]
    ]
    assert [*rows.loc["GRU", "staypoint", "all"][["ap", "ap_sd"]]] == pytest.approx([np.mean(aps), np.std(aps, ddof=1)])


def test_the_caption_gives_the_settings_of_the_ranked_detectors(lab):
    caption = table_of(lab, "half").caption
    assert caption.startswith("city: 500 agents, 40 anomalous (8%); max pooling;")
    assert "simulated by numosim-eval" in caption


def test_a_detector_with_no_numbers_is_named_with_the_reason(lab):
    assert "by agent is left out: it scores each agent" in table_of(lab, "v1", ["day"]).caption
    with pytest.raises(InputError, match="not 'point'"):
        table_of(lab, "v1", ["point"])


@pytest.mark.parametrize("focus", ["v1", "half"])
def test_a_detector_on_its_own_units_is_marked_and_has_the_same_budget(lab, focus):
    view = lab[focus].at().view
    board = standings_of(view, lab.detectors)
    last = leaderboard_sheet(board.ranked, board.ranked[0], board.apart).rows[-1][0]
    assert (last.text, last.note) == ("half", "on its own units, not ranked")
    assert {run.budget for run in board.runs} == {view.k}
    assert list(board.absent) == ["by agent"]


def test_a_version_meets_the_one_before_it_and_a_group_is_shown_by_its_median_run(lab):
    models = {model.name: model for model in standings_of(lab["v1"].at("agent").view, lab.detectors).ranked}
    assert [predecessor(models[name], [*models.values()]).name for name in ("by agent", "GRU")] == ["GRU", "v1"]
    assert typical_run(models["GRU"]).name == "seed 0"


def test_names_stay_text_in_every_markup(named):
    table = table_of(named, HOSTILE)
    escaped = HOSTILE.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert f"'{HOSTILE}" in set(pd.read_csv(io.StringIO(table.csv()))["detector"])
    assert f">{escaped}</td>" in MarkdownIt().enable("table").render(table.markdown())
    assert escaped in html("table", table.sheet())
    assert table.latex().isascii()
    assert latex_text(r"β_é 中--\x") == r"$\beta$\_\'{e} {[}U+4E2D{]}\allowbreak{}-{}-\textbackslash{}x"


def compile_latex(folder, table, preamble=""):
    page = rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs,graphicx}}{preamble}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{page}Text.\n{table}\\end{{document}}", encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    log = (folder / "paper.log").read_text(errors="replace")
    return re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)


@needs_latex
@pytest.mark.parametrize("options", [{}, {"ci": True, "types": True}])
def test_it_fits_a_two_column_page_without_shrinking(lab, tmp_path, options):
    table = table_of(lab, "v1", **options).latex()
    assert r"\textbf{" in table
    assert compile_latex(tmp_path, table, r"\renewcommand{\resizebox}[3]{#3}") == []


@needs_latex
def test_any_name_compiles_with_every_level_and_metric(named, tmp_path):
    levels = ["staypoint", "trip", "day", "agent"]
    table = table_of(named, "β-VAE", levels, list(METRICS), ci=True, types=True)
    assert compile_latex(tmp_path, table.latex()) == []
