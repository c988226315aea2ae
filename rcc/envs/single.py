"""One rollout as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc.envs import common
from rcc.tasks.environment import Environment
from rcc.tasks.own import TaskLike
from rcc.tasks.rollout import Floats
from rcc.values.body import ACTUATORS, Body
from rcc.values.physics import Physics


class TaskEnv(gymnasium.Env):
    """What `gymnasium.make("rcc/...")` builds. It takes EvoGym's keywords, and ignores `render_options`."""

    metadata = common.METADATA

    def __init__(
        self,
        task: TaskLike,
        body: Body | ArrayLike | None = None,
        connections: ArrayLike | None = None,
        render_mode: str | None = None,
        render_options: dict[str, Any] | None = None,
        physics: Physics | None = None,
    ) -> None:
        self.body, self.render_mode = common.as_body(body, connections), common.checked_render_mode(render_mode)
        environment = Environment(task, physics)
        self._batch, self._only = environment.open(self.body, 1), np.zeros(1, np.int64)
        self._action_shape = (1, self.body.actuator_count)
        self.observation_space, self.action_space = common.spaces(
            environment, self._batch.observation_size, self.body.actuator_count
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.reset(self._only, [common.next_seed(self.np_random) if seed is None else seed])
        return self._observation(), {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        actions = common.checked_actions(action, self._action_shape)
        rewards, ended, unstable, breached = self._batch.step(self._only, actions)
        info = {"breached": breached.item()}
        if unstable.item():
            info["unstable"] = True
        return self._observation(), rewards.item(), ended.item(), False, info

    def render(self) -> Any:
        return common.render(self._batch, 0, self.body) if self.render_mode else None

    def get_actuator_indices(self, robot_name: str = "robot") -> NDArray[np.int64]:
        """As in EvoGym: for each entry of an action, its voxel's row-major index in the body's grid."""
        return np.flatnonzero(np.isin(self.body.grid, ACTUATORS))

    def __getattr__(self, name: str) -> Any:
        if name in ("sim", "world", "default_viewer", "get_time") or name.endswith(("_at_time", "_obs")):
            raise AttributeError(
                f"an rcc/ environment has no `{name}`; drop rcc/ from the id, "
                "and start the script with `python -m rcc.evogym`, or call rcc.evogym.install() first"
            )
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _observation(self) -> Floats:
        """An array that owns its numbers, as EvoGym's does, so that a caller can resize it in place."""
        return self._batch.observe(self._only)[0].copy()
