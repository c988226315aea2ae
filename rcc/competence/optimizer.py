"""Searches a family with Optuna, through ask and tell, a batch of rollouts at a time."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import optuna

from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.competence.trials import Restart, Trial
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration

_ADAPTIVE_BATCH = 8


def search(
    declaration: CompetenceDeclaration, play: Callable[[list[dict[str, float]]], Iterable[Trial]]
) -> dict[int, list[Trial]]:
    """Each restart's trials, by its number. `play` is given a batch of parameters."""
    numbers, space = declaration.restarts, _space(declaration)
    trials: dict[int, list[Trial]] = {number: [] for number in numbers}
    with _quiet_optuna():
        studies = {
            number: optuna.create_study(direction="maximize", sampler=_sampler(declaration, number))
            for number in numbers
        }
        sizes = list(_batch_sizes(declaration))
        for batches_done, size in enumerate(sizes, start=1):
            asked = [(number, studies[number].ask(space)) for number in numbers for _ in range(size)]
            for (number, trial), result in zip(asked, play([trial.params for _, trial in asked]), strict=True):
                if batches_done < len(sizes):  # telling is most of Optuna's time, and only a later ask needs it
                    studies[number].tell(trial, result.total_reward)
                trials[number].append(result)
    return trials


def open_storage(url: str) -> Any:
    try:
        return optuna.storages.RDBStorage(url)
    except Exception as error:  # SQLAlchemy and each database driver have their own
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot open the Optuna storage ({cause}); give a URL like sqlite:///optuna.db") from error


def keep_studies(storage: Any, body: Body, declaration: CompetenceDeclaration, restarts: Iterable[Restart]) -> None:
    """Copy each restart into an Optuna storage, as a study. Trials already there are left alone."""
    space = _space(declaration)
    with _quiet_optuna():
        for restart in restarts:
            name = f"{body.id} {declaration.family.name} {declaration.id} restart {restart.number}"
            study = optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)
            study.set_user_attr("declaration", declaration.to_dict())
            study.add_trials(
                optuna.trial.create_trial(params=trial.params, distributions=space, value=trial.total_reward)
                for trial in restart.trials[len(study.trials) :]
            )


def _space(declaration: CompetenceDeclaration) -> dict[str, Any]:
    return {name: optuna.distributions.FloatDistribution(low, high) for name, low, high in declaration.family.bounds}


def _sampler(declaration: CompetenceDeclaration, restart: int) -> Any:
    seed, samplers = derived_seed(declaration.seed, declaration.family.name, restart), optuna.samplers
    match declaration.sampler:
        case "tpe":
            return samplers.TPESampler(seed=seed, n_startup_trials=_ADAPTIVE_BATCH, constant_liar=True)
        case "cmaes":
            return samplers.CmaEsSampler(seed=seed, popsize=_ADAPTIVE_BATCH, warn_independent_sampling=False)
        case "qmc":
            return samplers.QMCSampler(seed=seed, scramble=True, warn_independent_sampling=False)
    return samplers.RandomSampler(seed=seed)


def _batch_sizes(declaration: CompetenceDeclaration) -> Iterator[int]:
    """These do not depend on the budget, so a larger search starts with a smaller one's trials."""
    left = declaration.budget
    if declaration.sampler in ("cmaes", "qmc"):
        # They learn the search space from a finished trial, and draw at random until they have one.
        yield 1
        left -= 1
    size = _ADAPTIVE_BATCH if declaration.sampler in ("tpe", "cmaes") else max(left, 1)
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
