"""A dry run counts the designs that a user's searcher will have."""

import pytest

import rcc
from rcc.lab.searching.plan import Plan


class Shrinking(rcc.Searcher):
    """Four bodies, then one new one with a repeat and an invalid grid, and nothing after generation 2."""

    best, told = None, 0

    def ask(self):
        if self.best is None:
            return [self.random_body() for _ in range(4)]
        return [self.best, [[0]], self.random_body()] if self.told < 3 else []

    def tell(self, designs):
        self.best = rcc.Body.from_text(self.objective.best_first(designs)["body"].iloc[0])
        self.told += 1


@pytest.mark.parametrize(("generations", "designs"), [(0, 4), (1, 5), (9, 6)])
def test_a_dry_run_counts_what_the_study_then_stores(project, generations, designs):
    (project.folder / "study.yaml").write_text(
        f"{{name: s, ppo_steps: 0, budget: 1, restarts: 1, shape: [3, 3], generations: {generations}, "
        f"arms: {{own: {{algorithm: '{__name__}:Shrinking'}}}}}}"
    )
    assert project.json("study", "study.yaml", "--dry-run")["designs"] == designs
    project.run("study", "study.yaml", "--workers", 1)
    assert len(project.designs("s")) == designs


def test_a_large_first_generation_does_not_put_a_search_over_the_limit():
    assert Plan({"algorithm": Shrinking, "ppo_steps": 0, "generations": 30_000}).designs == 30_004
