import io
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

import rcc
from rcc.analysis.findings import analyze
from rcc.analysis.stress import summarize_stress
from rcc.analysis.thresholds import Thresholds
from rcc.analysis.validity import validate
from rcc.report.canvas import legend
from rcc.report.page import build_report, stress_report, validity_report
from tests import planted

AWKWARD = r"_$\oops$ <script>"


def summary_of(rows):
    return summarize_stress(rows, {}, Thresholds())


def report_of(table, replay=lambda row, controller: None, **options):
    findings = analyze(planted.table(table), family="C2", thresholds=Thresholds())
    return build_report(planted.table(table), findings, title=AWKWARD, replay=replay, **options)


def validity_of(restarts, relabelled):
    return validate(restarts, relabelled, {}, family="C2", sampler="random", budget=16, thresholds=Thresholds())


@pytest.fixture(scope="module")
def replayed():
    return []


@pytest.fixture(scope="module")
def report(replayed):
    def replay(index, controller):
        row = table.loc[index]
        replayed.append((row["design"], controller))
        body = rcc.Body.from_text(row["body"])
        actions = 1 + 0.5 * np.sin(0.3 * np.arange(40)[:, None] + np.arange(body.actuator_count))
        return rcc.simulate(body, "Walker-v0", actions)

    table = planted.table_one().sample(frac=1, random_state=0)
    table = table.assign(arm=table["arm"].replace("nsga2", AWKWARD), task=AWKWARD)
    studies = {"validity": validity_of(planted.restarts(), planted.invariance())}
    studies["stress"] = summary_of(planted.stress(seeds=2))
    return report_of(planted.declared(table), replay, notes=["Run <this> next."], **studies)


def test_every_figure_is_drawn_and_embedded(report):
    kinds = ["matched", "tasks", "reward", "rank", "gallery", "hitting", "validity", "budget", "return"]
    assert [name.split("-")[0] for name in report.figures] == kinds
    assert report.html.count('src="data:image/png;base64,') == len(kinds)
    assert all(np.asarray(Image.open(io.BytesIO(png)).convert("L")).std() > 10 for png in report.figures.values())
    assert all(re.fullmatch(r"[a-z0-9_-]+", name) for name in [*report.figures, *report.tables])


def test_the_page_stands_alone_with_verdicts_first(report):
    assert not re.search(r'<script|<link|(src|href)="(?!data:|#)', report.html)
    assert report.html.index("3 of 5 pairs") < report.html.index("<img") < report.html.index("<table")
    assert "Q=48, restarts 0,1,2" in report.html


def test_users_text_stays_text(report):
    assert r"<h1>_$\oops$ &lt;script&gt;</h1>" in report.html
    assert "Run &lt;this&gt; next." in report.html
    figure = Figure()
    legend(figure, [(Line2D([], []), "_first")])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_first"]


def test_replay_gets_the_tables_own_rows(report, replayed):
    assert [controller for _, controller in replayed] == ["policy", "policy", "gait", "gait", "policy"]
    assert f"{replayed[-1][0]} on " in report.html


def test_without_stored_controllers_the_report_says_what_is_missing():
    report = report_of(planted.designs(seeds=1, size=60))
    assert "matched-pair" in report.figures
    assert "no film strips" in report.html
    assert "Left out: Tasks.</b> Reason: no controller is stored" in report.html
    assert "declares none" in report.html


def test_a_table_without_data_gives_a_page_of_reasons():
    table = planted.designs(seeds=1, size=8)
    assert "holds no designs" in report_of(table[:0]).html
    unmeasured = report_of(table.drop(columns="competence.C2"))
    assert not unmeasured.figures
    assert "Reason: no design has competence.C2" in unmeasured.html


def test_a_study_has_a_page_of_its_own_however_little_it_holds():
    partial = validity_report(validity_of(planted.restarts(count=2), planted.invariance()), "Validity")
    assert list(partial.figures) == ["validity"]
    assert "Left out: Budget curve" in partial.html
    assert "Left out: Return retained" in stress_report(summary_of(planted.stress()[:0]), "Stress").html
