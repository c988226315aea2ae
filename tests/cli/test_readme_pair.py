"""The README's pair was chosen on its scores in a study, so the README must show others."""

import runpy

import pandas as pd

import rcc
from tests.support import ROOT, needs_same_bits


@needs_same_bits
def test_the_readme_gives_the_pairs_competence_at_seeds_that_did_not_choose_it():
    script = runpy.run_path(str(ROOT / "studies" / "readme_pair.py"))
    designs = pd.read_csv(ROOT / "studies" / "paper-arms" / "designs.csv", dtype={"body": str})
    assert set(script["TRAINING_SEEDS"]).isdisjoint(designs["seed"])
    first, second = (script["competence_of"](rcc.Body.from_text(text)) for text in script["BODIES"].values())
    assert first.declaration.seed != 0
    assert f"their competence is {first.score:.1f} and {second.score:.1f}." in (ROOT / "README.md").read_text()
