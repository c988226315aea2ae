"""The compiled backend: the engine moves the points, and the task judges them."""

import random
from collections.abc import Sequence
from functools import cache

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.compilation import cached
from rcc.engine.constants import POSITION, PREVIOUS
from rcc.engine.objects import ROBOT, VoxelObject
from rcc.engine.simulation import Rollouts, Simulation
from rcc.tasks.batch import BREACH_DEPTH, Batch, Indices, clipped
from rcc.tasks.places import USUAL_SIZE
from rcc.tasks.rollout import PENALTY, Floats, Scene
from rcc.tasks.rules import FACTS
from rcc.tasks.sensing import SensingTask
from rcc.tasks.state import Sensors, State
from rcc.tasks.task import Flags, Task
from rcc.tasks.world import World
from rcc.values.body import Body
from rcc.values.physics import Physics


def open_batch(body: Body, task: Task, physics: Physics, seeds: Sequence[int]) -> "CompiledBatch":
    is_ruled = type(task).observe is SensingTask.observe
    return (RuledBatch if is_ruled else CompiledBatch)(body, task, physics, seeds)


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
        self._ages, actions = np.zeros(size, np.int64), np.ones((size, body.actuator_count))
        self._rollouts = Rollouts(
            self._states, self._placements, actions, self._ages, self.latest.unstable, self._depths
        )
        self._begin()

    def _begin(self) -> None:
        self._restart(np.arange(len(self.seeds)))
        self.observation_size = self.observe(np.zeros(1, np.int64)).shape[1]

    def _advance(self, which: Indices, actions: Floats) -> bool:
        rewards, ended, unstable, _ = self.latest
        _clip_into(self._rollouts.actions, which, np.ascontiguousarray(actions, np.float64), *_limits(actions.dtype))
        self._step_and_judge(which, actions)
        return _close_step(which, rewards, ended, unstable, self._depths, self._ages, self.earned)

    def _step_and_judge(self, which: Indices, actions: Floats) -> None:
        before = self._state(which)
        if self._task.has_chance and len(which) > 1:
            self._step_twins_once(which)
        else:
            self._simulation.step(self._rollouts, which)
        self._note_change(which)
        now = self._state(which)
        self.latest.rewards[which], self.latest.ended[which] = self._task._judge(before, now, actions)
        if now.memory.size:
            self._memory[which] = now.memory

    def _step_twins_once(self, which: Indices) -> None:
        """Where chance sets only goals, a gait moves alike in all of its episodes, which lie side by side."""
        is_new, placements, actions = np.ones(len(which), bool), self._placements[which], self._rollouts.actions[which]
        is_new[1:] = (placements[1:] != placements[:-1]) | (actions[1:] != actions[:-1]).any(axis=1)
        if is_new.all():
            return self._simulation.step(self._rollouts, which)
        states = self._state(which)._states
        is_new[1:] |= (states[1:] != states[:-1]).any(axis=(1, 2, 3))
        self._simulation.step(self._rollouts, which[is_new])
        twins = which[is_new][is_new.cumsum() - 1]
        for result in (self._states, self.latest.unstable, self._depths):
            result[which] = result[twins]

    def observe(self, which: Indices) -> Floats:
        return self._task.observe(self._state(which))

    def first_alike(self) -> Indices:
        starts = [(at, memory.tobytes()) for at, memory in zip(self._placements.tolist(), self._memory, strict=True)]
        return np.array([starts.index(start) for start in starts], np.int64)

    def points(self, index: int) -> Floats:
        return self._simulation.all_points(self._states[index], self._placements[index])

    def scene(self, points: Floats) -> Scene:
        assembly = self._simulation.assembly
        return Scene(points, assembly.corners, assembly.kinds, self.robot_points)

    def displace(self, offsets: Floats) -> None:
        """Move the robots' points by (size, 2, robot points), at rest."""
        self._states[:, [POSITION, PREVIOUS], :, : self.robot_points] += offsets[:, None]
        self._note_change(np.arange(len(self.seeds)))

    def lift(self, gap: float) -> None:
        """Open a gap under the robots, and as much again under any loose object that starts above them."""
        left, bottom = self._task.start
        # What starts above the columns of a usual body is meant to rest on the robot.
        right = left + max(self._body.grid.shape[1], USUAL_SIZE)
        self._states[:, [POSITION, PREVIOUS], 1, : self.robot_points] += gap
        for part in self._task.world.objects:
            is_above = part.corner[1] > bottom and left - part.grid.shape[1] < part.corner[0] < right
            numbers = self._simulation.point_numbers[part.name]
            if is_above and numbers.max() < self._simulation.free_points:
                self._states[:, [POSITION, PREVIOUS], 1, numbers[0] : numbers[-1] + 1] += 2 * gap
        self._note_change(np.arange(len(self.seeds)))

    # The rollouts that were last asked for stay in a `State`, so that what was sensed after one step serves the next.
    _asked: tuple[list[int], State] | None = None

    def _state(self, which: Indices) -> State:
        if self._asked is None or which.tolist() != self._asked[0]:
            states, memory = self._states.take(which, 0), self._memory.take(which, 0)  # quicker than an index
            self._asked = which.tolist(), State(self._sensors, states, self._placements[which], memory)
        return self._asked[1]

    def _note_change(self, which: Indices) -> None:
        self._asked = None

    def _restart(self, which: Indices) -> None:
        for index in which.tolist():
            # Without chance, every episode is the one of seed 0.
            chance = random.Random(self.seeds[index] if self._task.has_chance else 0)
            self._placements[index] = self._placement(index, self._task.draw_world(chance))
            self._memory[index] = self._task.first_memory(chance)
        self._states[which] = self._simulation.first_states(self._placements[which])
        self._ages[which] = 0
        self._note_change(which)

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


class RuledBatch(CompiledBatch):
    """For a task whose senses and rules are all compiled. They work in place, which spares most of a step's Python."""

    def _begin(self) -> None:
        self.observation_size, self._is_observed = self._sensors.of_task(self._task).observer.width, False
        self._sensed = np.zeros((len(self.seeds), len(FACTS) + self.observation_size))
        """For each rollout: the facts that the rules read, and then its observation, once one has been asked for."""
        self._restart(np.arange(len(self.seeds)))

    def _step_and_judge(self, which: Indices, actions: Floats) -> None:
        *_, judge, settings = self._sensors.of_task(self._task)
        old_facts, old_memory = self._sensed[:, : len(FACTS)].copy(), self._memory.copy()
        self._simulation.step(self._rollouts, which)
        self._note_change(which)
        judge(settings, which, old_facts, old_memory, self._sensed, self._memory, True, *self.latest[:2])

    def observe(self, which: Indices) -> Floats:
        if not self._is_observed:
            self._is_observed = True
            self._note_change(np.arange(len(self.seeds)))
        return self._sensed[which, len(FACTS) :]

    def _note_change(self, which: Indices) -> None:
        _, watcher, both, _, _ = self._sensors.of_task(self._task)
        (both if self._is_observed else watcher).fill(which, self._states, self._placements, self._sensed)


@cache
def _limits(kind: np.dtype) -> list[float]:
    """Of actions of this type."""
    return clipped(np.array([0, 2], kind)).astype(np.float64).tolist()


# On so few numbers, each call of NumPy would take longer than one of these two loops.
@cached
def _clip_into(targets: Floats, which: Indices, actions: Floats, low: float, high: float) -> None:
    assert actions.shape == (len(which), targets.shape[1])
    for slot in range(len(which)):
        assert 0 <= which[slot] < len(targets)  # no later kernel checks
        for actuator in range(targets.shape[1]):
            action = actions[slot, actuator]
            targets[which[slot], actuator] = low if action < low else high if action > high else action


@cached
def _close_step(
    which: Indices, rewards: Floats, ended: Flags, unstable: Flags, depths: Floats, ages: Indices, earned: Floats
) -> bool:
    """Count the step, and let a blow-up cost and end its episode. Returns as `Batch.move` does."""
    is_eventful = False
    for slot in range(len(which)):
        rollout = which[slot]
        ages[rollout] += 1
        if unstable[rollout]:
            rewards[rollout], ended[rollout] = rewards[rollout] - PENALTY, True
        is_deep = depths[rollout] > BREACH_DEPTH
        earned[rollout] += 0.0 if is_deep else rewards[rollout]
        is_eventful |= is_deep | ended[rollout]
    return is_eventful
