"""A kind of result that rcc has never met needs no branch in the table, the store or the animation."""

import numpy as np

import rcc
from rcc.lab.animation import comparison_gif
from rcc.lab.written import summary_of
from rcc.policy.training import TrainingProcedure
from rcc.procedure import Result
from rcc.table import REWARD, main_column
from rcc.tasks.environment import Environment
from rcc.tracking.results import Outcome, outcomes_entry, score_of


class Resting(Result):
    body = rcc.Body.from_text("34")
    procedure = TrainingProcedure.of(Environment("Walker-v0"))
    score, title = 1.5, "resting controller"
    unstable_best = breached = breaches = 0

    def rollout(self, seed=0):
        return rcc.simulate(self.body, "Walker-v0", np.ones((5, 2)))

    def stressed(self):
        return []

    def files(self):
        return {".txt": b"rest"}


def test_a_new_kind_of_result_is_stored_described_and_drawn():
    result = Resting()
    name = result.declaration.id
    entry = outcomes_entry({main_column(result.declaration): Outcome(score_of(result), result)})
    assert entry.files == {f"policy/{name}.txt": b"rest"}
    assert (REWARD, 1.5, 0) in entry.metrics
    assert summary_of(result) == f"Design {result.body.id}: its resting controller earns 1.50 ({name})."
    assert comparison_gif((None, result)).startswith(b"GIF")
