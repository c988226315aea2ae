"""The compiled backend: the engine moves the points, and the task judges them."""

import random
from collections.abc import Sequence

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import POSITION, PREVIOUS
from rcc.engine.objects import ROBOT, VoxelObject
from rcc.engine.simulation import Simulation
from rcc.tasks.batch import Advance, Batch, Indices, clipped
from rcc.tasks.places import USUAL_SIZE
from rcc.tasks.rollout import PENALTY, Floats, Scene
from rcc.tasks.state import PointIndex, State
from rcc.tasks.task import Task
from rcc.values.body import Body
from rcc.values.physics import Physics


class CompiledBatch(Batch):
    def __init__(self, body: Body, task: Task, physics: Physics, seeds: Sequence[int]) -> None:
        super().__init__(seeds)
        size = len(seeds)
        self._body, self._task, self.horizon = body, task, task.horizon
        self._robot = VoxelObject.from_body(body, task.start)
        # Where chance may move objects, each rollout has a placement of its own.
        self._placements = np.arange(size, dtype=np.int64) if task.has_chance else np.zeros(size, np.int64)
        self._worlds = [task.world] * (size if task.has_chance else 1)
        self._simulation = Simulation((self._robot, *task.world.objects), physics, len(self._worlds))
        self._index = PointIndex(self._simulation)
        self.robot_points = len(self._simulation.point_numbers[ROBOT])
        self._states = self._simulation.first_states(self._placements)
        self._memory = np.zeros((size, len(task.first_memory(random.Random(0)))))
        self._restart(np.arange(size, dtype=np.int64))
        self.observation_size = self.observe(np.zeros(1, np.int64)).shape[1]

    def _advance(self, which: Indices, actions: Floats) -> Advance:
        task, before = self._task, self._state(which)
        states, unstable, depths = self._simulation.step(before._states, before._placements, clipped(actions))
        now = State(self._index, states, before._placements, before.memory.copy())
        rewards, ended = task._judge(before, now, actions)
        self._latest = now
        if np.count_nonzero(unstable):
            return rewards - PENALTY * unstable, ended | unstable, unstable, depths
        return rewards, ended, unstable, depths

    def observe(self, which: Indices) -> Floats:
        return self._task.observe(self._state(which))

    def points(self, index: int) -> Floats:
        state = self._states[index]
        if self._latest is not None and index in self._latest_which:
            state = self._latest._states[self._latest_which.index(index)]
        return self._simulation.all_points(state, self._placements[index])

    def scene(self, points: Floats) -> Scene:
        assembly = self._simulation.assembly
        return Scene(points, assembly.corners, assembly.kinds, self.robot_points)

    def displace(self, offsets: Floats) -> None:
        """Move the robots' points by (size, 2, robot points), at rest."""
        self._put_back()
        self._states[:, [POSITION, PREVIOUS], :, : self.robot_points] += offsets[:, None]

    def lift(self, gap: float) -> None:
        """Open a gap under the robots, and as much again under any loose object that starts above them."""
        self._put_back()
        left, bottom = self._task.start
        # What starts above the columns of a usual body is meant to rest on the robot.
        right = left + max(self._body.grid.shape[1], USUAL_SIZE)
        self._states[:, [POSITION, PREVIOUS], 1, : self.robot_points] += gap
        for part in self._task.world.objects:
            is_above = part.corner[1] > bottom and left - part.grid.shape[1] < part.corner[0] < right
            if is_above and part.name in self._index.stretches:
                self._states[:, [POSITION, PREVIOUS], 1, slice(*self._index.stretches[part.name])] += 2 * gap

    # The rollouts that were last asked for stay in a `State`, so that what was sensed after one step serves the next.
    _latest: State | None = None
    _latest_which: list[int]

    def _state(self, which: Indices) -> State:
        if self._latest is None or which.tolist() != self._latest_which:
            self._put_back()
            self._latest = State(self._index, self._states[which], self._placements[which], self._memory[which])
            self._latest_which = which.tolist()
        return self._latest

    def _put_back(self) -> None:
        if self._latest is not None:
            self._states[self._latest_which] = self._latest._states
            self._memory[self._latest_which] = self._latest.memory
            self._latest = None

    def _restart(self, which: Indices) -> None:
        self._put_back()
        for index in which.tolist():
            # Without chance, every episode is the one of seed 0.
            chance = random.Random(self.seeds[index] if self._task.has_chance else 0)
            self._place(self._placements[index], chance)
            self._memory[index] = self._task.first_memory(chance)
        self._states[which] = self._simulation.first_states(self._placements[which])

    def _place(self, placement: int, chance: random.Random) -> None:
        task = self._task
        world = task.draw_world(chance)
        if world is self._worlds[placement] or world == self._worlds[placement]:
            return
        if not world.is_rearranged(task.world):
            raise InputError(
                f"task {task.name} drew a world with other objects, or with one out of bounds or inside another; "
                "let `draw_world` only move objects to free places"
            )
        world.check_fits(self._body, task.start, task.name)
        self._simulation.place(placement, (self._robot, *world.objects))
        self._worlds[placement] = world
        self._index.forget()
