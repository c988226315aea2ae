"""A referee can repeat a study from its Methods, and a report speaks only of what the study holds."""

import re
import shutil

import rcc
from rcc.analysis.findings import analyze
from rcc.analysis.thresholds import Thresholds
from rcc.report.formats.latex import paper_files
from rcc.report.formats.terminal import plain_text
from rcc.report.pictures.canvas import colour
from rcc.report.reports import Summary, build_report, summary_blocks
from rcc.values.colours import PALETTE
from tests import planted
from tests.support import ROOT, text_of

SMALL = ("--population", 2, "--generations", 1, "--budget", 1, "--restarts", 1, "--shape", "2x2", "--workers", 1)


def test_methods_give_an_own_terrain_and_the_settings_that_a_table_does_not_hold(project):
    shutil.copy(ROOT / "docs" / "how-to" / "bumps.json", project.folder)
    (project.folder / "bumps.yaml").write_text("{world: bumps.json, like: UpStepper-v0, horizon: 20, finish: 48}")
    project.run("codesign", "--task", "bumps.yaml", "--ppo-steps", 0, "--mutation-rate", 0.3, *SMALL)
    _, said = project.analysis("--no-measure", "--paper", "paper", "--workers", 1)
    assert "A mutation draws each cell again with chance 0.3." in said
    assert "'ground', with its bottom left corner at (0, 0) and the rows 12.2F6.3F7.4F16. 50F" in said
    assert re.search(r"by the rules of UpStepper-v0, with the settings senses [^.]*floor, finish 48", said)
    assert "Its engine reproduces the simulation of EvoGym 2.2.5 to the bit." in said
    assert (project.folder / "paper" / "figures" / "the-world.pdf").exists()


def test_a_report_on_reward_alone_has_nothing_about_competence():
    rows = planted.designs(seeds=2, size=8, arms=("reward", "random"))
    table = planted.table(rows.drop(columns=rows.filter(like="competence").columns))
    findings = analyze(table, family="C2", thresholds=Thresholds())
    report = build_report(table, findings, title="Alone", replay=lambda row, controller: None)
    page, data = re.search(r'<body>(.*)id="explorer-data">(.*?)</script>', report.html, re.DOTALL).groups()
    methods = paper_files(report.document)["methods.txt"].decode()
    said = " ".join([text_of(page), data, methods, plain_text(summary_blocks(report.summary, []))])
    assert re.findall(r"(?i).{0,40}(?:competen|\bC2\b|gait|restart|famil|\bband\b).{0,20}", said) == []
    assert f"The highest reward is {rows['task_reward'].max():.2f} on Walker-v0." in report.summary.claims
    assert '"upwards":"task reward"' in data
    assert "gallery" in report.figures


def test_methods_tell_of_inheritance_trainers_given_rewards_and_a_total_of_steps(project):
    search = ("--family", "none", "--trainer", "es", "--ppo-steps", 1, "--inherit", "--total-steps", 10**6)
    project.run("codesign", *search, "--population", 2, "--generations", 1, "--shape", "2x2", "--workers", 1)
    with rcc.Experiment(tracking_uri=project.uri, workers=1) as lab:
        lab.evaluate([[[3, 3]]], rewards=[1.0], family="none")
    methods = project.analysis("--workers", 1)[1].rpartition(". Methods")[2]
    assert "rcc's evolution strategy (augmented random search on a linear policy), run for 1 step" in methods
    assert "1 design inherited: a child's training started from its parent's controller" in methods
    assert "A search ends before it passes 1,000,000 simulator steps" in methods
    assert "(in 'own' on Walker-v0), was found by the authors' own program" in methods
    assert "competen" not in methods.lower()


def test_a_long_summary_keeps_every_claim_and_note_and_drops_the_last_evidence():
    claims = tuple(f"Claim {place}." for place in range(5))
    findings = tuple(f"{claim} " + f"word{place} " * 150 for place, claim in enumerate(claims))
    said = plain_text(summary_blocks(Summary("Name", "Why?", findings, claims), ["A note."]))
    assert len(said.split()) <= 370
    assert all(text in said for text in (*claims, "A note.", "word0", "word1"))
    assert "word2" not in said


def test_what_is_not_an_arm_never_has_an_arms_colour():
    assert not {colour(place).lower() for place in range(20)} & {each.lower() for each in PALETTE}
