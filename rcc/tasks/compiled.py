"""The compiled backend."""

import numpy as np

from rcc.body import Body
from rcc.engine.control_step import advance
from rcc.engine.records import make_work
from rcc.engine.sensors import POSITION, PREVIOUS, SIGHT, observe
from rcc.engine.world import Layout
from rcc.physics import Physics
from rcc.tasks.batch import Indices, Step
from rcc.tasks.rollout import Floats, Scene
from rcc.tasks.tasks import HORIZON, Task


class CompiledBatch:
    horizon = HORIZON

    def __init__(self, body: Body, task: Task, physics: Physics, size: int) -> None:
        self._layout = Layout(body, task)
        self._world = self._layout.world(physics)
        self._work = make_work(self._world)
        self._actuators = body.actuator_count
        self.robot_points = int(self._world.settings["robot_points"][0])
        self._moving = int(self._world.settings["moving_points"][0])
        extras = 4 if task.box else 2 * SIGHT + 2 if task.on_stairs else 0
        self.observation_size = 2 + 2 * self.robot_points + extras
        self._start = np.zeros((3, 2, self._moving))
        self._start[[POSITION, PREVIOUS]] = self._world.start[:, : self._moving]
        self._states = np.repeat(self._start[None], size, axis=0)

    def reset(self, which: Indices) -> None:
        self._states[which] = self._start

    def displace(self, offsets: Floats) -> None:
        """Move the robots' points by (size, 2, robot points), at rest."""
        self._states[:, [POSITION, PREVIOUS], :, : self.robot_points] += offsets[:, None]

    def lift(self, gap: float) -> None:
        """Open a gap under the robots, and as much again under any box that rests on them."""
        self._states[:, [POSITION, PREVIOUS], 1, : self.robot_points] += gap
        self._states[:, [POSITION, PREVIOUS], 1, self.robot_points :] += 2 * gap

    def step(self, which: Indices, actions: Floats) -> Step:
        count = len(which)
        actions = np.require(actions, np.float64, ("C", "W")).reshape(count, self._actuators)
        result = Step(np.empty(count), np.empty(count, bool), np.empty(count, bool))
        advance(self._world, self._work, self._states, which, actions, *result)
        return result

    def observe(self, which: Indices) -> Floats:
        observations = np.empty((len(which), self.observation_size))
        observe(self._world, self._work, self._states, which, observations)
        return observations

    def points(self, index: int) -> Floats:
        return np.hstack([self._states[index, POSITION], self._world.start[:, self._moving :]])

    def scene(self, points: Floats) -> Scene:
        return Scene(points, self._layout.corners, self._layout.kinds, self.robot_points)
