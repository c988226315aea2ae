"""A referee can repeat a study from its Methods, and a report speaks only of what the study holds."""

import re
import shutil

from rcc.report.formats.terminal import plain_text
from rcc.report.pictures.canvas import colour
from rcc.report.reports import Summary, summary_blocks
from rcc.values.colours import PALETTE
from tests.support import ROOT

SMALL = ("--population", 2, "--generations", 1, "--budget", 1, "--restarts", 1, "--shape", "2x2", "--workers", 1)


def test_methods_give_an_own_terrain_and_the_settings_that_a_table_does_not_hold(project):
    shutil.copy(ROOT / "docs" / "how-to" / "bumps.json", project.folder)
    (project.folder / "bumps.yaml").write_text("{world: bumps.json, like: UpStepper-v0, horizon: 20, finish: 48}")
    project.run("codesign", "--task", "bumps.yaml", "--ppo-steps", 0, "--mutation-rate", 0.3, *SMALL)
    _, said = project.analysis("--no-measure", "--paper", "paper", "--workers", 1)
    assert "In the arm, a mutation draws each cell again with chance 0.3." in said
    assert "'ground', with its bottom left corner at (0, 0) and the rows 12.2F6.3F7.4F16. 50F" in said
    assert re.search(r"by the rules of UpStepper-v0, with the settings senses [^.]*floor, finish 48", said)
    assert "Its engine reproduces the simulation of EvoGym 2.2.5 to the bit." in said
    assert (project.folder / "paper" / "figures" / "the-world.pdf").exists()


def test_a_long_summary_keeps_every_claim_and_note_and_drops_the_last_evidence():
    claims = tuple(f"Claim {place}." for place in range(5))
    findings = tuple(f"{claim} " + f"word{place} " * 150 for place, claim in enumerate(claims))
    said = plain_text(summary_blocks(Summary("Name", "Why?", findings, claims), ["A note."]))
    assert len(said.split()) <= 370
    assert all(text in said for text in (*claims, "A note.", "word0", "word1"))
    assert "word2" not in said


def test_what_is_not_an_arm_never_has_an_arms_colour():
    assert not {colour(place).lower() for place in range(20)} & {each.lower() for each in PALETTE}
