"""The vector environment that a trainer is given."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from rcc.basics.errors import InputError
from rcc.envs.vector import TaskVectorEnv
from rcc.tasks.batch import Batch
from rcc.tasks.environment import Environment, training_seeds
from rcc.values.body import Body

if TYPE_CHECKING:
    from rcc.envs.stable_baselines import BatchVecEnv


class TrainingEnvs(TaskVectorEnv):
    """It counts its steps, and takes none beyond `limit`. No seed gives an episode that a reward is judged on."""

    def __init__(self, body: Body, environment: Environment, size: int, seed: int, limit: int) -> None:
        self._environment, self._seed, self._batches = environment, seed, list[Batch]()
        super().__init__(environment, size, body)
        self.horizon, self._limit, self._taken = environment.horizon, limit, 0
        self.reset(seed=seed)

    @property
    def steps_taken(self) -> int:
        return self._taken

    @property
    def breaches(self) -> int:
        return sum(batch.breaches for batch in self._batches)

    def step(self, actions: ArrayLike) -> Any:
        self._spend()
        return super().step(actions)

    def for_stable_baselines(self) -> "BatchVecEnv":
        """As many environments, on the same budget. Their actions from -1 to 1 span the actuators' range."""
        from rcc.envs.stable_baselines import BatchVecEnv  # loads torch

        spend = self._spend

        class Counted(BatchVecEnv):
            def step_wait(self) -> Any:
                spend()
                return super().step_wait()

        venv = Counted(self.body, self._environment, self.num_envs, centred=True, seed=self._seed)
        self._batches.append(venv.batch)
        return venv

    def _spend(self) -> None:
        if self._taken + self.num_envs > self._limit:
            raise InputError(f"it is past its budget after {self._taken:,} steps, and must stop at self.steps")
        self._taken += self.num_envs

    def _open(self, environment: Environment, size: int) -> Batch:
        self._batches.append(batch := environment.open_scored(self.body, [0] * size))
        return batch

    def _each_seed(self, seed: int | Sequence[int | None] | None) -> list[Any]:
        return [None if each is None else next(training_seeds(each)) for each in super()._each_seed(seed)]
