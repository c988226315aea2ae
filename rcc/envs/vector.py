"""Many rollouts as a Gymnasium vector environment, stepped in one engine call."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from rcc.basics.errors import InputError, require_at_least, require_whole
from rcc.envs import common, mixed
from rcc.tasks.batch import Batch, Indices, Step
from rcc.tasks.environment import Environment
from rcc.tasks.own import TaskLike
from rcc.tasks.rollout import Floats
from rcc.values.body import Body
from rcc.values.physics import Physics

_NO_LIMIT = -1


class TaskVectorEnv(VectorEnv):
    """What `gymnasium.make_vec("rcc/...")` builds. It gives what a `SyncVectorEnv` of single environments would.

    It takes their keywords too, and has no use for `render_options` and `disable_env_checker`.

    Attributes:
        bodies: Each environment's body. `bodies=`, in place of `body=`, gives them different ones.
        observation_mask: (environments, largest observation): which entries are a body's own. The rest are zeros.
        action_mask: (environments, most actuators): which entries of an action are used.
    """

    def __init__(
        self,
        task: TaskLike | Environment,
        num_envs: int = 1,
        body: Body | ArrayLike | None = None,
        connections: ArrayLike | None = None,
        render_mode: str | None = None,
        physics: Physics | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_options: dict[str, Any] | None = None,
        disable_env_checker: bool | None = None,
        bodies: Iterable[Body | ArrayLike] | None = None,
    ) -> None:
        require_whole("num_envs", num_envs, 1, common.MAX_ENVS)
        modes = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)
        mode = next((mode for mode in modes if autoreset_mode in (mode, mode.value)), None)
        if mode is None:
            raise InputError(f"autoreset_mode is {autoreset_mode!r}; give 'NextStep' or 'SameStep'")
        self.metadata = common.METADATA | {"autoreset_mode": mode}
        self.render_mode = common.checked_render_mode(render_mode)
        environment = task if isinstance(task, Environment) else Environment(task, physics)
        self._batch: Batch | mixed.MixedBatch
        if bodies is None:
            self.body = common.as_body(body, connections)
            self.bodies, self._batch = [self.body] * num_envs, self._open(environment, num_envs)
            sizes = [self._batch.observation_size] * num_envs
        elif body is None and connections is None:
            self.bodies = mixed.one_for_each(bodies, num_envs)
            require_whole("the number of bodies", num_envs := len(self.bodies), 1, common.MAX_ENVS)
            self._batch = mixed.MixedBatch(environment, self.bodies)
            sizes = self._batch.observation_sizes
        else:
            raise InputError("bodies= is given beside body= or connections=; give only a list of rcc.Body or of grids")
        self.num_envs, self.observation_mask = num_envs, mixed.mask(sizes)
        self.action_mask = mixed.mask([each.actuator_count for each in self.bodies])
        self._action_shape = self.action_mask.shape
        steps = environment.horizon if max_episode_steps is None else max_episode_steps
        if steps != _NO_LIMIT:
            require_at_least("max_episode_steps, unless it is -1 for no limit,", steps, 1)
        self._horizon = np.inf if steps == _NO_LIMIT else steps
        self.single_observation_space, self.single_action_space = common.spaces(
            environment, self._batch.observation_size, self._action_shape[1]
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everyone = np.arange(num_envs, dtype=np.int64)
        self._generators = [np_random()[0] for _ in range(num_envs)]
        self._ages, self._finished = np.zeros(num_envs, np.int64), np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """One seed s stands for s, s + 1 and so on. `options={"reset_mask": mask}` resets only some."""
        seeds = self._each_seed(seed)
        which = self._everyone[(options or {}).get("reset_mask", slice(None))]
        for index in which:
            if seeds[index] is not None:
                self._generators[index] = np_random(seeds[index])[0]
        self._restart(which, [seeds[index] for index in which])
        return self._batch.observe(self._everyone), {}

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Any, Any, dict[str, Any]]:
        actions = common.checked_actions(actions, self._action_shape)
        restarted = self._finished.copy()
        if True in restarted.tolist():
            rewards, terminated, unstable, breached = self._restart_or_step(restarted, actions)
        else:
            rewards, terminated, unstable, breached = self._batch.step(self._everyone, actions)
            self._ages += 1
        infos: dict[str, Any] = {"breached": breached, "_breached": ~restarted} if False in restarted.tolist() else {}
        truncated = self._ages >= self._horizon
        self._finished = terminated | truncated
        observations = self._batch.observe(self._everyone)
        if True in unstable.tolist():
            infos |= {"unstable": unstable.copy(), "_unstable": unstable.copy()}
        if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP and self._finished.any():
            final_infos, infos = _infos_of(infos, self._finished), _infos_of(infos, ~self._finished)
            finished = self._everyone[self._finished]
            for index in finished:
                infos = self._add_info(infos, {"final_obs": observations[index].copy(), "final_info": {}}, index)
            infos["final_info"] = final_infos
            self._restart(finished)
            observations[finished] = self._batch.observe(finished)
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        if not self.render_mode:
            return None
        batch = self._batch
        places = ((batch, at) if isinstance(batch, Batch) else batch.place_of(at) for at in range(self.num_envs))
        return tuple(common.render(*place, body) for place, body in zip(places, self.bodies, strict=True))

    def _restart_or_step(self, restarted: Any, actions: Floats) -> Step:
        running = self._everyone[~restarted]
        self._restart(self._everyone[restarted])
        step = Step(np.zeros(self.num_envs), *np.zeros((3, self.num_envs), bool))
        if len(running):
            for column, found in zip(step, self._batch.step(running, actions[running]), strict=True):
                column[running] = found
            self._ages[running] += 1
        return step

    def _open(self, environment: Environment, size: int) -> Batch:
        return environment.open(self.body, size)

    def _each_seed(self, seed: int | Sequence[int | None] | None) -> list[Any]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence):
            require_at_least("seed", seed, 0)
            return [int(seed) + index for index in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"there are {len(seed)} seeds; give one, or one for each of {self.num_envs} environments")
        return list(seed)

    def _restart(self, which: Indices, seeds: Sequence[int | None] | None = None) -> None:
        if len(which):
            given = zip(which, seeds or [None] * len(which), strict=True)
            self._batch.reset(which, [common.next_seed(self._generators[i]) if s is None else s for i, s in given])
            self._ages[which], self._finished[which] = 0, False


def _infos_of(infos: dict[str, Any], chosen: Any) -> dict[str, Any]:
    """The flags of some of the environments. Gymnasium keeps a mask beside each, and no flag that none has."""
    kept = {name: flags & chosen for name, flags in infos.items()}
    return {name: flags for name, flags in kept.items() if kept["_" + name.removeprefix("_")].any()}
