"""The committed studies, as a fresh clone reads them."""

from tests.support import ROOT


def test_the_paired_study_gives_the_published_verdict_and_no_stray_footnote(project):
    table = ROOT / "studies" / "paired-downstepper" / "designs.csv"
    said = project.run("analyze", "--table", table, "--no-measure").out
    assert "more competent design in the band in 2 of 5 pairs" in said
    assert "retrained at twice the budget, nsga2 wins 2 of 5" in said
    assert "†" not in said
