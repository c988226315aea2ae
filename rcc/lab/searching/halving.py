"""Successive halving: the best designs of a generation are trained further, in stages.

A design's row is written once, when it drops out, with the reward of its last stage and the steps of all. Each earlier
stage is a training of its own in the store, and an ancestor in that reward's declaration. So no number is replaced,
and a searcher is told one reward for each body, as without stages.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.searching.scoring import Candidate, Scorer, largest_first
from rcc.policy.training import TrainingProcedure
from rcc.table import STEPS
from rcc.tracking.designs import StoredRow
from rcc.tracking.results import Outcome
from rcc.workers.jobs import Failure


class Stage(NamedTuple):
    places: int
    """How many designs get it."""
    training: TrainingProcedure
    """Its parent is a stand-in, until `after` gives the real one."""


def further_trainings(stages: Iterable[Stage], designs: int) -> list[tuple[TrainingProcedure, int]]:
    """Each stage's training, with how many of a generation of this size get it if none fails."""
    return [(stage.training, min(stage.places, designs)) for stage in stages]


class Halving:
    """Scores the designs of one generation. Each candidate's first procedure is its first training."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        scorer: Scorer,
        search: str,
        stages: Sequence[Stage],
        on_done: Callable[[StoredRow], None],
    ) -> None:
        self._dispatcher, self._scorer, self._search = dispatcher, scorer, search
        self._stages, self._on_done = stages, on_done
        self._leading: list[tuple[Candidate, Outcome]] = []
        """Those that would go on if the stage at hand ended now, the best first."""

    def start(self, candidates: Sequence[Candidate], stored: Mapping[str, StoredRow]) -> None:
        """A `stored` design is not scored again, but keeps the places that its steps show it to have taken."""
        self._order = {each.body.id: place for place, each in enumerate(candidates)}
        further = [stored[each.body.id].cells[STEPS] - each.steps for each in candidates if each.body.id in stored]
        costs = accumulate(stage.training.most_steps for stage in self._stages)
        self._places = [
            max(0, stage.places - sum(steps >= cost for steps in further))
            for stage, cost in zip(self._stages, costs, strict=True)
        ]
        self._train(0, [each for each in candidates if each.body.id not in stored])

    def _train(self, number: int, candidates: list[Candidate]) -> None:
        self._awaited = len(candidates)
        for each in largest_first(candidates):
            job = Job(each.body, each.procedures[0])
            self._dispatcher.request(job, partial(self._receive, number, each), search=self._search)

    def _receive(self, number: int, candidate: Candidate, outcome: Outcome | Failure) -> None:
        self._awaited -= 1
        if number == len(self._stages) or isinstance(outcome, Failure) or outcome.score.is_foul:
            self._drop(candidate, outcome)
        else:
            self._leading.append((candidate, outcome))
            self._leading.sort(key=lambda each: (-each[1].score.value, self._order[each[0].body.id]))
            last = self._leading.pop() if len(self._leading) > self._places[number] else None
            if not last or last[0] is not candidate:
                self._dispatcher.keep(candidate.body, outcome)
            if last:
                self._drop(*last)
        if not self._awaited and self._leading:
            going_on, self._leading = self._leading, []
            self._train(number + 1, [_trained_further(*each, self._stages[number]) for each in going_on])

    def _drop(self, candidate: Candidate, outcome: Outcome | Failure) -> None:
        self._scorer.score(candidate, self._on_done, {candidate.procedures[0]: outcome})


def _trained_further(candidate: Candidate, outcome: Outcome, stage: Stage) -> Candidate:
    training = stage.training.after(candidate.body, outcome.score.declaration, outcome.score.value)
    cells = {**candidate.cells, STEPS: candidate.steps + training.most_steps}
    return replace(candidate, procedures=[training, *candidate.procedures[1:]], cells=cells)
