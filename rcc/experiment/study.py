"""Runs a whole study, or says what it would cost."""

import time
from dataclasses import dataclass, replace

from rcc.experiment.codesign import SearchSummary, run_searches
from rcc.experiment.lab import Job, Lab, log
from rcc.experiment.plan import Plan
from rcc.experiment.study_file import Study
from rcc.tracking.searches import search_id
from rcc.tracking.studies import register_study, registered_thresholds
from rcc.workers import core_count

_PROBE_BODIES = 3
_PROBE_ROLLOUTS = 8


@dataclass(frozen=True)
class Estimate:
    searches: int
    designs: int
    core_hours: float
    workers: int
    hours: float


def run_study(lab: Lab, study: Study) -> list[SearchSummary]:
    store = lab.open_store(fallback=study.name)
    searches = {search_id(plan.identity()) for plan in study.plans}
    register_study(store, study.name, study.content, study.thresholds, searches)
    first, *changes = registered_thresholds(store)[1]
    log.info("%s", first)
    for change in changes:
        log.warning("%s", change)
    return run_searches(lab, study.plans)


def estimate(study: Study, workers: int | None) -> Estimate:
    """From short timings on this machine, as if nothing were in the store yet."""
    rates: dict[tuple[object, ...], tuple[float, float]] = {}
    seconds = 0.0
    for plan in study.plans:
        kind = (plan.training.environment, plan.training.recipe, plan.shape)
        if kind not in rates:
            rates[kind] = _seconds_per_step(plan)
        training, playing = rates[kind]
        rollouts = sum(each.budget * len(each.restarts) for each in plan.measurements)
        seconds += plan.designs * (
            training * plan.training.steps + playing * rollouts * plan.training.environment.horizon
        )
    workers = workers or core_count()
    # A generation waits for the one before, so only so many trainings can run at once.
    busy = min(workers, sum(plan.settings.population // 2 for plan in study.plans))
    designs = sum(plan.designs for plan in study.plans)
    return Estimate(len(study.plans), designs, seconds / 3600, workers, seconds / 3600 / busy)


def _seconds_per_step(plan: Plan) -> tuple[float, float]:
    """Of training, and of a restricted rollout, on bodies of generation 0."""
    from threadpoolctl import threadpool_limits

    from rcc.policy.trainer import build_model

    declaration = replace(plan.measurements[0], budget=_PROBE_ROLLOUTS, restarts=(0,), sampler="random")
    floor = 0.0 if plan.settings.selection == "constrained" else None
    training = playing = 0.0
    bodies = [candidate.body for candidate in plan.evolution(floor).ask()[:_PROBE_BODIES]]
    with threadpool_limits(1):
        for index, body in enumerate([bodies[0], *bodies]):
            model, job = build_model(body, plan.training), Job(body, declaration)
            start = time.process_time()
            model.learn(1, log_interval=None)
            middle = time.process_time()
            job()
            if index:  # the first pass loads the kernels
                training += (middle - start) / model.num_timesteps
                playing += (time.process_time() - middle) / job.steps
    return training / len(bodies), playing / len(bodies)
