import base64
import io
import json
import os
import re
import shlex
import shutil
import string
import subprocess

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
from rcc.cli import cli
from rcc.io.files import write_atomically
from rcc.report.document import Grid
from rcc.report.formats.latex import escaped, paper_files, table_source
from rcc.report.missing import commands_for
from rcc.report.pictures.canvas import DPI, WIDTH, legend_below
from rcc.report.reports import build_report, sections_of, stress_report, validity_report
from rcc.report.terms import glossary
from tests import planted
from tests.support import text_of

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


@pytest.fixture(scope="module")
def paper(report):
    return paper_files(report.document)


def opening_of(report):
    """What shows before any chapter is opened, as text."""
    return text_of(report.html[report.html.index("<body>") : report.html.index('<nav id="contents">')])


def plotted(report):
    return json.loads(re.search(r'id="explorer-data">(.*?)</script>', report.html)[1])


def test_every_figure_is_drawn_at_column_width(report):
    titles = {title for chapter in report.document.chapters for title in chapter.exhibits}
    assert titles - {title for chapter in report.document.chapters for title in chapter.figures} == set()
    for png in report.figures.values():
        picture = Image.open(io.BytesIO(png))
        assert picture.width == round(WIDTH * DPI)
        assert np.asarray(picture.convert("L")).std() > 10
        assert base64.b64encode(png).decode() in report.html
    assert all(re.fullmatch(r"[a-z0-9_-]+", name) for name in [*report.figures, *report.tables])


def test_the_page_opens_with_five_findings_and_their_figures_and_folds_the_rest(report):
    page = report.html[: report.html.index("<script")]
    findings = re.findall(r'<article class="finding"..*?</article>', page, re.DOTALL)
    assert len(findings) == len(report.summary.findings) == 5
    assert all("<figure" in each for each in findings)
    assert "too small to tell" in report.summary.findings[0]
    assert "3 of 5 pairs, and so misses the bar of 4 wins" in report.summary.findings[0]
    assert page.index('id="question"') < page.index("<article") < page.index('id="contents"') < page.index("<table")
    assert not re.search(r'<link|(src|href)="(?!data:|#)|<details[^>]* open', page)
    assert all(f'id="{target}"' in page for target in re.findall(r'href="#([^"]+)"', page))
    assert page.count("<tr>") == sum(len(table) + 1 for table in report.tables.values())
    assert "Q=48, restarts 0,1,2" in page


def test_the_terminal_has_the_sections_of_the_page_in_their_order():
    table = planted.designs(seeds=1, size=8).drop(columns="competence.C2")
    findings = analyze(planted.table(table), family="C2", thresholds=Thresholds())
    stress = summary_of(planted.stress(seeds=1))
    printed = [section.title for section in sections_of(stress, findings)]
    chapters = report_of(table, stress=stress).document.chapters
    assert printed == [each.title for chapter in chapters for each in chapter.sections if each.verdicts or each.tables]
    assert printed.index("Screening") < printed.index("Geometry") < printed.index("Gaits under stress")


def test_a_term_is_explained_once_where_it_first_appears(report):
    opening = opening_of(report)
    for term in ("competence", "family", "C2", "arm", "band"):
        assert opening.count(f" {term}: ") == 1
    assert opening.index(" competence: ") < opening.index("What was found")
    assert opening.index(" band: ") < opening.index(report.document.headlines[0].evidence)
    assert all(opening.index(claim) < opening.index(" competence: ") for claim in report.summary.claims)
    assert "reward is within 5% of" in opening
    assert re.search(r"<dt>C2:</dt>[^/]*<svg", report.html)
    assert report.html.count("<dt>declaration:</dt>") == 1
    assert "<dt>ICC:</dt>" in report.html.partition("Can the score be trusted?</h2>")[2].partition("<figure")[0]


def test_a_family_is_explained_only_where_its_very_name_stands():
    families = [term for term in glossary(Thresholds()) if term.picture]
    text = "Under C3p and fresh.C2x, the id of the GRID is valid."
    assert {term.name for term in families if term.is_in(text)} == {"C3p", "C2x"}
    assert {term.name for term in families if term.is_in("ID, and ΔC2")} == {"ID", "C2"}


def test_users_text_stays_text(report):
    assert r"<h1>_$\oops$ &lt;script&gt;</h1>" in report.html
    assert "Run &lt;this&gt; next." in report.html
    assert AWKWARD not in report.html
    assert AWKWARD in [arm["name"] for arm in plotted(report)["tasks"][0]["arms"]]
    figure = Figure()
    legend_below(figure, [(Line2D([], []), "_first")])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_first"]


def test_replay_gets_the_tables_own_rows(report, replayed):
    assert [controller for _, controller in replayed] == ["policy", "policy", "policy", "gait", "gait"]
    assert replayed[0][0] == "reward-4-0"


def test_a_paper_gets_vector_figures_at_column_width_and_its_methods(paper, report):
    for name in report.figures:
        assert re.search(rb"/MediaBox \[ 0 0 244\.8 ", paper[f"figures/{name}.pdf"])
        assert b"/Type3" not in paper[f"figures/{name}.pdf"]
        assert b'width="244.8pt"' in paper[f"figures/{name}.svg"]
    assert all(f"tables/{name}.tex" in paper for name in report.tables)
    methods = paper["methods.txt"].decode()
    assert "the mean, over 3 restarts (numbered 0, 1 and 2), of the best return in 48 trials" in methods
    assert "trained for 1,000 steps with rcc's 'tuned' recipe (hidden layers of 64 and 64 units)" in methods
    assert "92 designs (87 distinct bodies) from 10 searches" in methods


@pytest.mark.skipif(not (shutil.which("pdflatex") or os.environ.get("CI")), reason="pdflatex is not installed")
def test_a_papers_latex_compiles_whatever_the_names(paper, tmp_path):
    names = [*(f"{symbol}a{symbol}" for symbol in string.punctuation), "a--b", "Ångström ß 中 😀 Δ±²†", "x\n\ny"]
    odd = table_source(Grid(" ".join(names), names[:3], [[name] * 3 for name in names]), "", "odd")
    assert odd.count(r"\begin{table}") == 1
    preview = paper["preview.tex"].replace(rb"\end{document}", odd.encode() + rb"\end{document}")
    for name, content in (paper | {"preview.tex": preview}).items():
        write_atomically(tmp_path / name, content)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "preview.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout


def test_latex_keeps_text_as_text_and_every_row():
    assert escaped(r"a_b \input{x} 5% é 中") == r"a\_b \textbackslash{}input\{x\} 5\% \'{e} {[}U+4E2D{]}"
    long = table_source(Grid("Long", ["gain"], [[f"-{row}"] for row in range(90)]), "", "long")
    assert long.count(r"\begin{table}") == 3
    assert re.findall(r"\$-\$(\d+)", long) == list(map(str, range(90)))


def test_without_rewards_the_report_shows_competence_and_one_line_says_what_is_missing():
    table = planted.designs(seeds=1, size=12, arms=("competence",)).assign(task_reward=np.nan)
    report = report_of(table.drop(columns=["competence.C3", "competence.ID"]), options={"table": "t.csv"})
    best = table.loc[table["competence.C2"].idxmax()]
    (finding,) = report.summary.findings
    assert f"it is {best['design']}, from the arm 'competence', with {best['competence.C2']:.2f}" in finding
    (task,) = plotted(report)["tasks"]
    assert task["axes"] == ["generation"]
    (arm,) = task["arms"]
    assert arm["body"][arm["design"].index(best["design"])] == best["body"]
    assert arm["scores"][0][arm["design"].index(best["design"])] == round(best["competence.C2"], 4)
    names = ("import t.csv", "train-best", "validate", "stress", "analyze")
    commands = " && ".join(f"rcc {name} --experiment {shlex.quote(AWKWARD)}" for name in names)
    assert f"task rewards; checks of the score; gaits under stress. To supply them, run {commands}" in opening_of(
        report
    )
    assert "not computable" not in text_of(report.html.partition('<nav id="contents">')[2].partition("<script")[0])
    assert "[Competence under the open-loop family C2 is not declared: describe it here.]" in report.html


@pytest.mark.parametrize("source", [{"experiment": "a b"}, {"experiment": "a b", "table": __file__}])
def test_every_command_that_supplies_something_takes_the_options_that_it_is_given(source):
    missing = ["measure", "train-best", "validate", "stress", "analyze --retrain"]
    options = source | {"task": "Walker-v0", "arm": "it's", "search": "s1", "family": "C3"}
    for line in commands_for(missing, options, "study").split(" && "):
        _, name, *words = shlex.split(line)
        assert cli.commands[name].make_context(name, words).params["experiment"] in ("a b", "study")


def test_a_table_without_data_gives_a_page_of_reasons():
    table = planted.designs(seeds=1, size=8)
    assert "holds no designs" in report_of(table[:0]).html
    unmeasured = report_of(table[table["arm"] == "reward"].drop(columns="competence.C2"))
    assert not [name for name in unmeasured.figures if "competence" in name or "gallery" in name]
    assert "Not computed: C2 competence" in opening_of(unmeasured)
    assert "no design has competence.C2" in unmeasured.html


def test_a_study_has_a_page_of_its_own_however_little_it_holds():
    partial = validity_report(validity_of(planted.restarts(count=2), planted.invariance()), "Validity")
    assert list(partial.figures) == ["invariance"]
    assert "The figure 'Budget curve, Walker-v0' is not drawn" in opening_of(partial)
    assert "too little here" in stress_report(summary_of(planted.stress()[:0]), "Stress").html
