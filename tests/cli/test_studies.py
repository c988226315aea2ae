"""The committed studies, as a fresh clone reads them."""

from tests.support import ROOT


def test_the_paired_study_gives_the_published_verdict_and_no_stray_footnote(project):
    table = ROOT / "studies" / "paired-downstepper" / "designs.csv"
    said = project.run("analyze", "--table", table, "--no-measure").out
    assert "more competent design in the band in 2 of 5 pairs" in said
    assert "retrained at twice the budget, nsga2 wins 2 of 5" in said
    assert "†" not in said


def test_the_reward_only_study_gives_the_published_figures(project):
    table = ROOT / "studies" / "reward-only" / "designs.csv"
    said = project.run("analyze", "--table", table, "--no-measure").out
    for task, share in (("Walker", 40.7), ("Carrier", 40.5), ("DownStepper", 38.1)):
        assert f"{task}-v0: task reward explains {share}% of the variance of C2 competence over 120 bodies" in said
    assert "reverse 426 of 1,329 reward-matched pairs" in said
    assert "under held-out C3 is 0.00 [0.00, +1.06]" in said
