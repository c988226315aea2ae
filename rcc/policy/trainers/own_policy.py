"""The weights of a user's trainer, as a policy."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rcc.engine.constants import ACTION_RANGE
from rcc.policy.network import MAX_BYTES, Policy
from rcc.policy.trainers.chosen import ChosenTrainer
from rcc.policy.trainers.trainer import Trainer, Weights
from rcc.tasks.rollout import Floats
from rcc.user_code.data_files import Watch
from rcc.values.body import Body

_ARGUMENTS_OF_SAVEZ = ("file", "allow_pickle")


class OwnPolicy(Policy):
    """It acts through a trainer that is built as the one that trained it was."""

    def __init__(self, arrays: Weights, chosen: ChosenTrainer, body: Body, steps: int, seed: int) -> None:
        assert chosen.own
        self.arrays, self.chosen, self._own = arrays, chosen, chosen.own
        self.body, self.steps, self.seed = body, steps, seed

    def act(self, observation: ArrayLike) -> Floats:
        """Each row is acted on alone, or the rounding of `@` would depend on how many episodes run together."""
        rows, (trainer, watch) = np.array(observation, np.float64), self._built
        with self._own.blamed("act", watch):
            actions = [acted(trainer, self.arrays, row) for row in rows.reshape(-1, rows.shape[-1])]
        return np.clip(actions, *ACTION_RANGE).reshape(*rows.shape[:-1], -1)

    @cached_property
    def _built(self) -> tuple[Trainer, Watch]:
        with self._own.blamed("__init__", watch := self._own.watch()):
            return self.chosen.build(self.body, self.steps, self.seed), watch

    def __getstate__(self) -> dict[str, Any]:
        """A built trainer may hold anything, so a worker builds its own."""
        return {name: value for name, value in vars(self).items() if name != "_built"}


def acted(trainer: Trainer, weights: Weights, observation: Floats) -> Floats:
    actions, wanted = np.array(trainer.act(weights, observation[None]), np.float64), (1, trainer.body.actuator_count)
    if actions.shape != wanted:
        raise ValueError(f"for one row of observations it gave shape {actions.shape}, and not {wanted}")
    if not np.isfinite(actions).all():
        raise ValueError("it gave NaN or infinity")
    return actions[0]


def checked_weights(given: Any) -> Weights:
    """A copy that an `.npz` file can hold without a pickle."""
    if not isinstance(given, Mapping):
        raise TypeError(f"it gave a {type(given).__name__}, and not a dict of arrays")
    weights = {name: np.asarray(values).copy(order="C") for name, values in given.items()}
    for name, array in weights.items():
        if not (isinstance(name, str) and re.fullmatch(r"[\w.-]{1,200}", name)) or name in _ARGUMENTS_OF_SAVEZ:
            raise ValueError(f"{name!r:.40} cannot name an array; use letters, digits, dots and dashes")
        if array.dtype.kind not in "biufU":
            raise TypeError(f"{name} is not an array of numbers")
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise ValueError(f"{name} holds NaN")
    if (size := sum(array.nbytes + 1000 for array in weights.values())) > MAX_BYTES:
        raise ValueError(f"its weights take {size:,} bytes, and the limit is {MAX_BYTES:,}")
    return weights
