"""What searches will cost, for a dry run."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rcc.competence.measurement import MeasuringProcedure
from rcc.lab.searching.halving import further_trainings
from rcc.lab.searching.plan import Plan
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.report.writing import counted, duration
from rcc.values.body import Body
from rcc.workers.pool import core_count

_PROBE_BODIES = 3
_PROBE_ROLLOUTS = 8
_STOCK_PROBE_STEPS = 200


@dataclass(frozen=True, repr=False)
class Estimate(Displayed):
    """What a dry run gives."""

    name: str
    searches: int
    designs: int
    steps: int
    """The simulator steps that a total of steps counts."""
    core_hours: float
    workers: int
    hours: float

    def blocks(self) -> Iterator[Block]:
        yield Line(
            f"{self.name}: {counted(self.searches, 'search')}, {counted(self.designs, 'design')}, {self.steps:,} "
            f"simulator steps. At this machine's speed, and if nothing is reused, about "
            f"{duration(3600 * self.core_hours)} of one core, or {duration(3600 * self.hours)} with --workers "
            f"{self.workers}."
        )


def estimate(name: str, plans: Sequence[Plan], workers: int | None, at_once: int | None = None) -> Estimate:
    """From short timings on this machine, as if nothing were in the store yet."""
    rates: dict[tuple[object, ...], tuple[float, float]] = {}
    seconds, designs, steps, side_by_side = 0.0, 0, 0, []
    for plan in plans:
        kind = (plan.environment, plan.training and replace(plan.training, steps=1, seed=0), plan.shape)
        if kind not in rates:
            rates[kind] = _seconds_per_step(plan)
        learning, playing = rates[kind]
        measured = sum(each.simulated_steps for each in plan.measurements)
        generations = plan.rehearse() if plan.algorithm.is_own else plan.usual_course()
        for training, count in sum(generations, Counter()).items():
            learned, in_all = (training.steps, training.most_steps) if training else (0, 0)
            seconds += count * (learning * learned + playing * (in_all - learned + measured))
            designs, steps = designs + count, steps + count * plan.cost(training)
        for number, each in enumerate(generations):
            for further, count in further_trainings(plan.stages(number), each.total()):
                seconds += count * (learning * further.steps + playing * (further.most_steps - further.steps))
                steps += count * further.most_steps
        best = min(plan.settings["measure_best"] or 0, plan.designs)
        seconds += best * playing * sum(each.simulated_steps for each in plan.measurements_of_best)
        side_by_side.append(round(np.median([each.total() for each in generations])))
    workers = workers or core_count()
    # A generation waits for the one before, so only so many trainings can run at once.
    busy = min(workers, max(1, sum(side_by_side[:at_once])))
    return Estimate(name, len(plans), designs, steps, seconds / 3600, workers, seconds / 3600 / busy)


def _seconds_per_step(plan: Plan) -> tuple[float, float]:
    """Of training, and of a restricted rollout, on random bodies like those of generation 0."""
    from rcc.policy.checkpoints import seconds_per_step

    searcher = plan.probe_searcher()
    bodies = [searcher.random_body() for _ in range(min(_PROBE_BODIES, searcher.population))]
    if not plan.environment.is_compiled:
        # Stock EvoGym is so slow that a whole rollout would take minutes, and that learning adds little to it.
        stepping = _stock_seconds_per_step(plan, bodies[0])
        return stepping, stepping
    measuring = MeasuringProcedure.of(plan.environment, plan.family, budget=_PROBE_ROLLOUTS, restarts=1)
    timings = []
    for body in [bodies[0], *bodies]:  # the first pass loads the kernels
        start = time.process_time()
        measuring.run(body)
        playing = (time.process_time() - start) / measuring.simulated_steps
        learning = seconds_per_step(body, plan.training) if plan.training else 0.0
        timings.append((learning, playing))
    training, playing = np.mean(timings[1:], axis=0)
    return float(training), float(playing)


def _stock_seconds_per_step(plan: Plan, body: Body) -> float:
    batch, first = plan.environment.open(body, 1), np.zeros(1, np.int64)
    start = time.process_time()
    for _ in range(_STOCK_PROBE_STEPS):
        if batch.step(first, np.ones((1, body.actuator_count))).ended[0]:
            batch.reset(first)
    return (time.process_time() - start) / _STOCK_PROBE_STEPS
