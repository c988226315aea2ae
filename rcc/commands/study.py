"""Runs a whole study, or says what it would cost."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.own_tasks import is_task_file
from rcc.lab.searching.evolving import run_searches
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.study_file import Study, read_study
from rcc.lab.searching.summaries import Searches
from rcc.options import commands
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.report.writing import duration
from rcc.tracking.studies import register_study, registrations, thresholds_of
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
    core_hours: float
    workers: int
    hours: float

    def blocks(self) -> Iterator[Block]:
        yield Line(
            f"{self.name}: {self.searches:,} searches, {self.designs:,} designs. At this machine's speed, and if "
            f"nothing is reused, about {duration(3600 * self.core_hours)} of one core, "
            f"or {duration(3600 * self.hours)} with --workers {self.workers}."
        )


def study(dispatcher: Dispatcher, file: Path, options: commands.Study) -> Searches | Estimate:
    found, at_once = read_study(file, options["generations"], dispatcher.tasks), options["searches_at_once"]
    return estimate(found, dispatcher.site.workers, at_once) if options["dry_run"] else _run(dispatcher, found, at_once)


def _run(dispatcher: Dispatcher, study: Study, at_once: int | None) -> Searches:
    store = dispatcher.open_store(fallback=study.name)
    files = {
        text: plan.environment.declaration.task_code
        for plan in study.plans
        for text, task in study.tasks.items()
        if is_task_file(text) and plan.settings["task"] == task
    }
    searches = {plan.identity().id for plan in study.plans}
    register_study(store, study.name, study.content, study.thresholds, searches, files)
    first, *changes = thresholds_of(registrations(store))[1]
    log.info("%s", first)
    for change in changes:
        log.warning("%s", change)
    return run_searches(dispatcher, study.plans, at_once)


def estimate(study: Study, workers: int | None, at_once: int | None) -> Estimate:
    """From short timings on this machine, as if nothing were in the store yet."""
    rates: dict[tuple[object, ...], tuple[float, float]] = {}
    seconds, designs, side_by_side = 0.0, 0, []
    for plan in study.plans:
        kind = (plan.environment, plan.training and plan.training.recipe, plan.shape)
        if kind not in rates:
            rates[kind] = _seconds_per_step(plan)
        training, playing = rates[kind]
        played = sum(each.simulated_steps for each in plan.measurements)
        count, in_a_generation = _designs_of(plan)
        designs += count
        side_by_side.append(in_a_generation)
        seconds += count * (training * plan.settings["ppo_steps"] + playing * played)
    workers = workers or core_count()
    # A generation waits for the one before, so only so many trainings can run at once.
    busy = min(workers, max(1, sum(side_by_side[:at_once])))
    return Estimate(study.name, len(study.plans), designs, seconds / 3600, workers, seconds / 3600 / busy)


def _designs_of(plan: Plan) -> tuple[int, int]:
    """In all, and in a usual generation."""
    if not plan.algorithm.is_own:
        return plan.designs, plan.settings["population"] // 2
    counts = plan.rehearse(plan.settings["generations"])
    return sum(counts), round(np.median(counts))


def _seconds_per_step(plan: Plan) -> tuple[float, float]:
    """Of training, and of a restricted rollout, on random bodies like those of generation 0."""
    from rcc.policy.checkpoints import seconds_per_step

    searcher = plan.probe_searcher()
    bodies = [searcher.random_body() for _ in range(min(_PROBE_BODIES, searcher.population))]
    if not plan.environment.is_compiled:
        # Stock EvoGym is so slow that a whole rollout would take minutes, and that learning adds little to it.
        stepping = _stock_seconds_per_step(plan, bodies[0])
        return stepping, stepping
    measuring = replace(plan.measurements[0], budget=_PROBE_ROLLOUTS, restarts=(0,), sampler="random")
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
