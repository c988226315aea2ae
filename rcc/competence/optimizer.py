"""Searches a family with Optuna, through ask and tell, a batch of rollouts at a time."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Annotated, Any

import optuna
from pydantic import Field
from typing_extensions import Unpack

from rcc.basics.errors import InputError, require_type
from rcc.basics.identity import derived_seed
from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.gait import Gait
from rcc.competence.measurement import Measurement, Restart, Trial, best_trial
from rcc.competence.procedure import MeasuringProcedure
from rcc.options.derived import DECLARED, set_in, with_options
from rcc.options.groups import A_FAMILY, FAMILY, Budget, GivenTask, MeasureSeed, Restarts, Robot, Scored, Scoring
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import play_candidates, report_scripts
from rcc.values.body import Body

_ADAPTIVE_BATCH = 8


@with_options
def measure(
    body: Robot,
    task: GivenTask,
    family: Annotated[Any, Field(FAMILY, description=f"The controller family to search. {A_FAMILY}")] = DECLARED,
    budget: Budget = DECLARED,
    restarts: Restarts = DECLARED,
    seed: MeasureSeed = DECLARED,
    **options: Unpack[Scored],
) -> Measurement:
    """Measure a body's restricted-control competence. Nothing is logged.

    Returns:
        The measurement. Its `score` is the mean over restarts of each one's best return.

    Raises:
        InputError: A name is unknown, a number is out of range, or the body does not fit the task.

    Example:
        >>> import rcc
        >>> measurement = rcc.measure(rcc.Body([[3, 3, 3]]), "Walker-v0", budget=4, restarts=2)
        >>> [len(restart.trials) for restart in measurement.restarts]
        [4, 4]
    """
    require_type("body", body, Body)
    environment = Environment(task, **set_in(Scoring, options))
    sampling = {**options, "budget": budget, "restarts": restarts, "seed": seed}
    return run_measurement(body, MeasuringProcedure.of(environment, family, **sampling))


def run_measurement(body: Body, procedure: MeasuringProcedure) -> Measurement:
    numbers, space = procedure.restarts, _space(procedure)
    trials: dict[int, list[Trial]] = {number: [] for number in numbers}
    with _quiet_optuna():
        studies = {
            number: optuna.create_study(direction="maximize", sampler=_sampler(procedure, number)) for number in numbers
        }
        for size in _batch_sizes(procedure):
            asked = [(number, studies[number].ask(space)) for number in numbers for _ in range(size)]
            played = _play(body, procedure, [trial.params for _, trial in asked])
            for (number, trial), result in zip(asked, played, strict=True):
                studies[number].tell(trial, result.total_reward)
                trials[number].append(result)
    return Measurement(body, procedure, tuple(_restart(body, procedure, number, trials[number]) for number in numbers))


def _restart(body: Body, procedure: MeasuringProcedure, number: int, trials: list[Trial]) -> Restart:
    environment, best = procedure.environment, trials[best_trial(procedure, trials)]
    if not environment.has_held_out:
        return Restart(number, tuple(trials), best)
    gait = Gait(body, environment, procedure.family, best.params).actions()
    return Restart(number, tuple(trials), best, tuple(report_scripts(environment, body, [gait]).totals.tolist()))


def open_storage(url: str) -> Any:
    try:
        return optuna.storages.RDBStorage(url)
    except Exception as error:  # SQLAlchemy and each database driver have their own
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot open the Optuna storage ({cause}); give a URL like sqlite:///optuna.db") from error


def keep_studies(measurement: Measurement, storage: Any) -> None:
    """Copy each restart into an Optuna storage, as a study. Trials already there are left alone."""
    declaration, space = measurement.declaration, _space(measurement.procedure)
    with _quiet_optuna():
        for restart in measurement.restarts:
            name = f"{measurement.body.id} {declaration.family.name} {declaration.id} restart {restart.number}"
            study = optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)
            study.set_user_attr("declaration", declaration.to_dict())
            study.add_trials(
                optuna.trial.create_trial(params=trial.params, distributions=space, value=trial.total_reward)
                for trial in restart.trials[len(study.trials) :]
            )


def _play(body: Body, procedure: MeasuringProcedure, candidates: list[dict[str, float]]) -> Iterator[Trial]:
    positions, environment = actuator_positions(body), procedure.environment
    scripts = (action_field(procedure.family, params, positions, environment.horizon) for params in candidates)
    played = play_candidates(environment, body, scripts)
    for params, total, unstable, steps, breached in zip(candidates, *played, strict=True):
        yield Trial(params, float(total), int(steps), bool(unstable), bool(breached))


def _space(procedure: MeasuringProcedure) -> dict[str, Any]:
    bounds = procedure.family.bounds
    return {name: optuna.distributions.FloatDistribution(low, high) for name, (low, high) in bounds.items()}


def _sampler(procedure: MeasuringProcedure, restart: int) -> Any:
    seed, samplers = derived_seed(int(procedure.seed), procedure.family.name, restart), optuna.samplers
    match procedure.sampler:
        case "tpe":
            return samplers.TPESampler(seed=seed, n_startup_trials=_ADAPTIVE_BATCH, constant_liar=True)
        case "cmaes":
            return samplers.CmaEsSampler(seed=seed, popsize=_ADAPTIVE_BATCH, warn_independent_sampling=False)
        case "qmc":
            return samplers.QMCSampler(seed=seed, scramble=True, warn_independent_sampling=False)
    return samplers.RandomSampler(seed=seed)


def _batch_sizes(procedure: MeasuringProcedure) -> Iterator[int]:
    """These do not depend on the budget, so a larger search starts with a smaller one's trials."""
    left = procedure.budget
    if procedure.sampler in ("cmaes", "qmc"):
        # They learn the search space from a finished trial, and draw at random until they have one.
        yield 1
        left -= 1
    size = _ADAPTIVE_BATCH if procedure.sampler in ("tpe", "cmaes") else max(left, 1)
    for start in range(0, left, size):
        yield min(size, left - start)


@contextlib.contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
