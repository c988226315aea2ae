"""The committed studies, as a fresh clone reads them."""

import re
import runpy

import pytest

from rcc.io.tables import read_table
from rcc.lab.searching.study_file import read_study
from tests.support import RELEASE_1_STUDY, ROOT

DESIGN_EXPERIMENT = ROOT / "studies" / "design-experiment" / "designs.csv"


def test_a_study_of_release_1_gives_its_verdict_and_no_stray_footnote(project):
    printed, said = project.analysis("--table", RELEASE_1_STUDY / "designs.csv", "--no-measure")
    assert "more competent design in the band in 2 of 5 pairs" in said
    assert "retrained at twice the budget, 'nsga2' wins 2 of 5" in said
    assert "†" not in printed


def test_the_design_experiment_is_whole_and_gives_the_published_figures(project):
    printed, said = project.analysis("--table", DESIGN_EXPERIMENT, "--no-measure")
    assert "3,360 designs (3,090 distinct bodies) from 20 searches" in printed
    assert "Thresholds were recorded before the study had any design" in printed
    assert "provisional" not in printed + said
    assert "not re-measured" not in said
    assert "in 6 of 10 pairs, and so misses the bar of 8 wins. Its median gain is +0.03 [-1.08, +1.21]" in printed
    assert "differs by -0.11% [-0.20%, -0.02%]. A one-sided test puts the typical loss under 5%." in printed
    assert "gain +0.30 [+0.08, +0.51] in C2 over those from 'reward', in 10 pairs" in printed
    assert "it explains 6% to 47%. The share has an interval over searches of 10% to 30%." in printed
    assert "in 10 of 10 reward-only searches. Those changes cost 0.005 to 0.054" in said
    for setting, gain in (
        ("C2 at fresh restarts", "+1.44 [+0.73, +2.19]"),
        ("held-out C3", "+1.11 [+0.46, +1.96]"),
        ("held-out C3p", "+1.29 [+0.52, +2.13]"),
    ):
        assert f"The mean gain under {setting} is {gain} over 10 searches, which holds across searches." in said


def test_a_papers_results_hold_both_endpoints_of_the_design_experiment(project):
    project.run("analyze", "--table", RELEASE_1_STUDY / "designs.csv", "--no-measure", "--paper", "paper")
    paragraphs = (project.folder / "paper" / "results.txt").read_text().split("\n\n")
    [endpoints] = (each for each in paragraphs if "in the band in 2 of 5 pairs of searches" in each)
    assert endpoints.startswith("On DownStepper-v0, 'nsga2' is compared with 'reward' in the band")
    assert "to lose less than 5% of the best reward (non-inferiority)" in endpoints


def test_the_first_five_pairs_give_the_published_figures(project):
    printed, said = project.analysis("--table", DESIGN_EXPERIMENT, "--seeds", "0-4", "--no-measure")
    assert "Thresholds were recorded before the study had any design" in printed
    assert "in 3 of 5 pairs, and so misses the bar of 4 wins. Its median gain is +0.58 [-1.02, +1.53]" in printed
    assert "differs by -0.15% [-0.25%, -0.04%]. A one-sided test puts the typical loss under 5%." in printed
    assert "On DownStepper-v0, selecting on the family C2 raises mean C2 competence." in printed
    assert "gain +0.47 [+0.12, +0.82] in C2 over those from 'reward', in 5 pairs" in printed
    assert "not pre-registered" not in printed
    assert "Screening changes which body to build in 5 of 5 reward-only searches. Those changes cost 0.015 to" in said
    assert "The mean gain under C2 at fresh restarts is +1.73 [-0.25, +3.24] over 5 searches" in said


def test_the_papers_arms_are_whole_and_give_the_published_figures(project):
    table = ROOT / "studies" / "paper-arms" / "designs.csv"
    printed, said = project.analysis("--table", table, "--family", "C2", "--no-measure")
    assert len(printed.split()) <= 400
    assert "Task reward explains 26% to 58% of the variance of competence" in printed
    assert "'competence' ran on DownStepper-v0 and Walker-v0 at seeds 0, 1 and 2, and selected on" in said
    assert "selected on competence under the family ID." in said
    assert re.search(r"the 40th percentile of reward [^.]*: 8\.196 at seed 0 and 8\.873 at seed 1", said)
    assert "A mutation draws each cell again with chance 0.1." in said
    assert said.count("of the best return in 48 trials") == 2, "once for all families, and once for fresh restarts"
    for task, designs, bodies, searches, share, rho in (
        ("Walker", 720, 531, 12, 30.9, 0.65),
        ("Carrier", 240, 213, 4, 57.7, 0.77),
        ("DownStepper", 360, 318, 6, 26.1, 0.61),
    ):
        assert f"{task}-v0: {designs} designs ({bodies} distinct bodies) from {searches} searches" in said
        assert f"{task}-v0: task reward explains {share}% of the variance of C2 competence" in said
        assert f"{task}-v0: C2 and ID rank {bodies} bodies at rho = {rho}" in said
    assert "The band offers a choice in 8 of 8 reward-only searches." in said
    assert "put 4,616 of 15,294 reward-matched pairs in opposite orders" in said
    assert "gain +0.24 [+0.07, +0.41] in ID and -0.06 [-0.32, +0.19] in C2" in printed
    assert "This pooling was not pre-registered" in printed
    assert "Seed by seed on Walker-v0, it explains 52%, 37% and 1%." in printed
    assert "Screening changes which body to build in 4 of 8 reward-only searches." in printed
    assert "Walker-v0: undecided. Doubling the budget from 48 raises the median design by 6.5% [4.7%, 8.1%]" in said


def test_a_design_of_a_table_says_how_to_get_its_policy(project):
    table = ROOT / "studies" / "paper-arms" / "designs.csv"
    done = project.run("export", "--table", table, "--task", "Walker-v0", "--design", "bd6fa5080d000", "--out", "robot")
    assert "has no policy here, so that is left out. After `rcc import` of the table" in done.err


def test_the_committed_evidence_gives_the_findings_on_noise_physics_and_stress(project):
    table = ROOT / "studies" / "paper-arms" / "designs.csv"
    _, said = project.analysis("--table", table, "--task", "Carrier-v0", "--family", "C2", "--no-measure")
    assert "If neither were noisy, it would explain 70.1% [52.5%, 100.0%]" in said
    assert "stiffness \N{MULTIPLICATION SIGN} 1.2 reorders the 40 designs most, to rho = 0.93" in said
    assert "the median gait keeps 57.6% (clock error)" in said


def test_the_presets_gains_come_from_the_committed_searches_at_equal_steps():
    folder = ROOT / "studies" / "strong"
    best, summary = read_table(folder / "best.csv").rows, runpy.run_path(str(folder / "summarise.py"))
    assert sorted(best["search"]) == sorted(plan.identity().id for plan in read_study(folder / "study.yaml").plans)
    assert best["search_steps"].between(0.97 * 2e6, 2e6).all()
    assert summary["rewards"]().eval("strong > paper").all()
    page = (ROOT / "docs" / "studies.md").read_text()
    assert sorted(re.findall(r"\+\d+% \[.*?\]", page)) == sorted(summary["gains"]().values())


def test_the_headline_is_of_the_best_arm_and_not_of_the_first_by_name(project):
    printed = project.run("analyze", "--table", ROOT / "studies" / "strong" / "best.csv", "--no-measure").out
    assert "Across 4 tasks, the arm 'strong' ends with a higher task reward than 'paper'." in printed


@pytest.mark.parametrize("chosen", [(), ("--arm", "strong")], ids=["arms", "one arm"])
def test_the_cost_of_a_winner_is_not_told_as_that_of_its_search(project, chosen):
    table = ROOT / "studies" / "strong" / "best.csv"
    printed, said = project.analysis("--table", table, "--task", "Climber-v1", *chosen, "--no-measure")
    assert "On Climber-v1, some searches lack their first generations here, so no cost is given." in said
    assert "simulator steps" not in printed + said
