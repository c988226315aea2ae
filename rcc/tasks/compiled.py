"""The compiled backend: the engine moves the points, and the task judges them."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import POSITION, PREVIOUS
from rcc.engine.objects import ROBOT, VoxelObject
from rcc.engine.simulation import Simulation
from rcc.tasks.batch import Advance, Batch, Indices, clipped
from rcc.tasks.places import USUAL_SIZE
from rcc.tasks.rollout import PENALTY, Floats, Scene
from rcc.tasks.state import Sensors, State
from rcc.tasks.task import Task
from rcc.tasks.world import World
from rcc.values.body import Body
from rcc.values.physics import Physics

_ONE_STEP = np.array(1, np.int64)  # NumPy adds an array in half the time that it takes for a Python number


class CompiledBatch(Batch):
    def __init__(self, body: Body, task: Task, physics: Physics, seeds: Sequence[int]) -> None:
        super().__init__(seeds)
        size = len(seeds)
        self._body, self._task, self.horizon = body, task, task.horizon
        self._robot = VoxelObject.from_body(body, task.start)
        # Where chance may move objects, there is room for a placement each. Rollouts in the same world share one.
        self._placements = np.zeros(size, np.int64)
        self._placed = {task.world: 0}
        self._simulation = Simulation((self._robot, *task.world.objects), physics, size if task.has_chance else 1)
        self._sensors = Sensors(self._simulation)
        self.robot_points = len(self._simulation.point_numbers[ROBOT])
        self._states = self._simulation.first_states(self._placements)
        self._memory = np.zeros((size, len(task.first_memory(random.Random(0)))))
        self._ages = np.zeros(size, np.int64)
        self._restart(np.arange(size, dtype=np.int64))
        self.observation_size = self.observe(np.zeros(1, np.int64)).shape[1]

    def _advance(self, which: Indices, actions: Floats) -> Advance:
        task, before = self._task, self._state(which)
        step = self._step_twins_once if task.has_chance and len(which) > 1 else self._simulation.step
        states, unstable, depths = step(before._states, before._placements, clipped(actions), self._latest_ages)
        memory = before.memory.copy() if before.memory.size else before.memory
        now = State(self._sensors, states, before._placements, memory)
        rewards, ended = task._judge(before, now, actions)
        self._latest = now
        self._latest_ages = self._latest_ages + _ONE_STEP
        if True in unstable.tolist():
            return rewards - PENALTY * unstable, ended | unstable, unstable, depths
        return rewards, ended, unstable, depths

    def _step_twins_once(self, states: Floats, placements: Indices, actions: Floats, ages: Indices) -> tuple[Any, ...]:
        """Where chance sets only goals, a gait moves alike in all of its episodes, which lie side by side."""
        is_new = np.ones(len(states), bool)
        is_new[1:] = (placements[1:] != placements[:-1]) | (actions[1:] != actions[:-1]).any(axis=1)
        if is_new.all():
            return self._simulation.step(states, placements, actions, ages)
        is_new[1:] |= (states[1:] != states[:-1]).any(axis=(1, 2, 3))
        results = self._simulation.step(states[is_new], placements[is_new], actions[is_new], ages[is_new])
        twins = is_new.cumsum() - 1
        return tuple(result[twins] for result in results)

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
            numbers = self._simulation.point_numbers[part.name]
            if is_above and numbers.max() < self._simulation.free_points:
                self._states[:, [POSITION, PREVIOUS], 1, numbers[0] : numbers[-1] + 1] += 2 * gap

    # The rollouts that were last asked for stay in a `State`, so that what was sensed after one step serves the next.
    _latest: State | None = None
    _latest_which: list[int]
    _latest_ages: Indices

    def _state(self, which: Indices) -> State:
        if self._latest is None or which.tolist() != self._latest_which:
            self._put_back()
            self._latest = State(self._sensors, self._states[which], self._placements[which], self._memory[which])
            self._latest_which, self._latest_ages = which.tolist(), self._ages[which]
        return self._latest

    def _put_back(self) -> None:
        if self._latest is not None:
            self._states[self._latest_which] = self._latest._states
            self._memory[self._latest_which] = self._latest.memory
            self._ages[self._latest_which] = self._latest_ages
            self._latest = None

    def _restart(self, which: Indices) -> None:
        self._put_back()
        for index in which.tolist():
            # Without chance, every episode is the one of seed 0.
            chance = random.Random(self.seeds[index] if self._task.has_chance else 0)
            self._placements[index] = self._placement(index, self._task.draw_world(chance))
            self._memory[index] = self._task.first_memory(chance)
        self._states[which] = self._simulation.first_states(self._placements[which])
        self._ages[which] = 0

    def _placement(self, index: int, world: World) -> int:
        """One that holds this world already, or else the first that no other rollout stands in."""
        task = self._task
        if world in self._placed:
            return self._placed[world]
        if not world.is_rearranged(task.world):
            raise InputError(
                f"task {task.name} drew a world with other objects, or with one out of bounds or inside another; "
                "let `draw_world` only move objects to free places"
            )
        world.check_fits(self._body, task.start, task.name)
        placement = min({*range(len(self._simulation.starts))} - {*np.delete(self._placements, index)}, default=0)
        self._simulation.place(placement, (self._robot, *world.objects))
        self._placed = {other: at for other, at in self._placed.items() if at != placement} | {world: placement}
        return placement
