"""The engine as Python sees it: objects go in, and states are stepped."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcc.engine.assembly import assemble
from rcc.engine.compilation import without_dispatch
from rcc.engine.constants import POSITION, PREVIOUS
from rcc.engine.control_step import advance
from rcc.engine.layout import Layout
from rcc.engine.numbering import FREE
from rcc.engine.objects import VoxelObject
from rcc.engine.records import NO_PLACEMENT, TAPE, WORLD, make_work, work_layout
from rcc.engine.schedule import MORE_TAPE, WIDE_COST, schedule
from rcc.engine.simd.lanes import LANES
from rcc.engine.simd.memory import Memory
from rcc.engine.tape import Tape, tape_slot
from rcc.values.body import ACTUATORS
from rcc.values.physics import Physics

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_SUBSTEPS = 30
_FIRST = np.zeros(1, np.int64)
_ALL_AWAKE = np.zeros((0, 0), bool)


class Rollouts(NamedTuple):
    """What a step reads and writes. Each array is contiguous, with a row for each rollout."""

    states: Floats
    placements: Indices
    actions: Floats
    """They are not clipped."""
    ages: Indices | None
    """The steps taken so far, with which untouched objects are replayed. A wrong age costs time, and changes no bit."""
    unstable: Flags
    """Whether the last step was. The state then stayed as it had been."""
    depths: Floats
    """As `Simulation.depth`, after the last step."""


class Simulation:
    """Steps any number of rollouts of the same objects. Robots, which are those with actuators, come first.

    The caller keeps the states: a (3, 2, moving points) array for each rollout. Each rollout also names one of the
    `placements`, which says where the objects started, and so where the fixed ones are. The objects whose
    numbers are in `shifted` have all their points in a state, even fixed ones.
    """

    def __init__(
        self, objects: Sequence[VoxelObject], physics: Physics, placements: int = 1, shifted: tuple[int, ...] = ()
    ) -> None:
        self._objects, self._physics, self.shifted = tuple(objects), physics, shifted
        self._placed: dict[int, Sequence[VoxelObject]] = {}
        layout = self._layout = _layout(self._objects, physics, shifted)
        self.assembly, self.free_points, self.moving_points = layout.assembly, layout.free_points, layout.moving_points
        numbers = np.split(layout.point_numbers, self.assembly.point_counts.cumsum()[:-1])
        self.point_numbers = {part.name: points for part, points in zip(objects, numbers, strict=True)}
        """Each object's points, as numbers in a state or in `starts`. States hold only the moving ones."""
        self.starts: Floats = np.repeat([self.assembly.points[layout.points].T], placements, axis=0)
        """(placements, 2, points): where every point starts."""
        self._placements = [layout.usual_placement] * placements
        self._placement_table = layout.usual_placement.fields.repeat(placements)
        self._actuators = int(np.isin(self.assembly.kinds, ACTUATORS).sum())
        self._robot_points, self._tape = len(numbers[0]), None
        if not shifted and layout.robots == 1 < layout.island_count and (layout.roles[: len(numbers[0])] == FREE).all():
            slot = tape_slot(self._objects[1:], physics)
            if not slot:
                voxels = layout.moving_voxels - int(layout.world.fields["robot_voxels"][0])
                slot.append(Tape(self.first_states(_FIRST)[0, ..., self._robot_points :], voxels, layout.island_count))
            self._tape = slot[0]
        self._unstable, self._depth = np.zeros(1, bool), np.zeros(1)  # of a lone rollout
        self._works: dict[int, Memory] = {}
        self._kernels: dict[int, Callable[..., None]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs work areas of its own."""
        return Simulation, (self._objects, self._physics, len(self.starts), self.shifted), self._placed

    def __setstate__(self, placed: dict[int, Sequence[VoxelObject]]) -> None:
        for placement, objects in placed.items():
            self.place(placement, objects)

    def place(self, placement: int, objects: Sequence[VoxelObject]) -> None:
        """Let a placement stand for the same objects, in the same order, at other corners."""
        assembly = assemble(objects)
        self._placed[placement], self._placements[placement] = objects, self._layout.placement(assembly)
        self._placement_table[placement] = self._placements[placement].fields[0]
        self.starts[placement] = assembly.points[self._layout.points].T
        for work in self._works.values():
            work.fields["placed"] = NO_PLACEMENT

    def first_states(self, placements: Indices) -> Floats:
        """Everything at rest, where these placements have it."""
        states = np.zeros((len(placements), 3, 2, self.moving_points))
        states[:, POSITION] = states[:, PREVIOUS] = self.starts[placements, :, : self.moving_points]
        return states

    def step(self, rollouts: Rollouts, which: Indices, substeps: int = _SUBSTEPS) -> None:
        """Take `which` of the rollouts one control step on, in place. Their ages are the caller's to count."""
        states, placements, actions, ages, unstable, depths = rollouts
        which, count = np.ascontiguousarray(which, np.int64), len(which)
        if ages is None or self._tape is None:
            ages, awake, wide = _FIRST, _ALL_AWAKE, count if count % LANES > WIDE_COST else count - count % LANES
        else:
            awake, order = np.empty((len(states), self._layout.island_count), bool), np.empty(count, np.int64)
            plan = (self._layout.world, self._work(1), which, states, placements, ages, awake, order)
            while (wide := _scheduler()(*plan, np.empty((3, count + 1), np.int64))) == MORE_TAPE:
                self._tape.extend(self._record)
            which = order
        if wide:
            self._kernel(LANES)(which[:wide], states, placements, actions, ages, awake, substeps, unstable, depths)
        if wide < count:
            self._kernel(1)(which[wide:], states, placements, actions, ages, awake, substeps, unstable, depths)

    def step_alone(self, state: Floats, action: Floats, sliding: Floats | None = None, age: int = -1) -> bool:
        """Step one rollout's (1, 3, 2, moving points) state in place, as EvoGym's own simulator object does.

        Returns whether it became unstable. It then stops after the substep in which it did, and can go on from there.
        A state that was changed by hand comes with `sliding`: the velocities that the first substep's contacts see.
        The next ones are then reckoned from its PREVIOUS positions.
        """
        left, ages = _SUBSTEPS, np.array([age], np.int64) if self._tape and self._tape.pays(age) else None
        if sliding is not None:
            previous, state[0, PREVIOUS] = state[0, PREVIOUS].copy(), sliding
            is_unstable = self._substep(state, action, is_resumed=True)
            state[0, PREVIOUS], left, ages = previous, left - 1, None
            if is_unstable:
                return True
        is_unstable = self._run_alone(state, action, left, ages)
        return is_unstable and any(self._substep(state, action) for _ in range(left))

    def _substep(self, state: Floats, action: Floats, is_resumed: bool = False) -> bool:
        """One substep, which is taken even if it finds the robot tangled."""
        fields = self._work(1).fields
        try:
            fields["is_resumed"] = is_resumed
            if is_unstable := self._run_alone(state, action, 1):
                fields["ignores_tangles"] = True
                self._run_alone(state, action, 1)
        finally:
            fields["is_resumed"] = fields["ignores_tangles"] = False
        return is_unstable

    def depth(self, points: Floats) -> float:
        """How far any point lies inside another object, given a whole world as `all_points` has it."""
        state = self.first_states(_FIRST)
        state[0, POSITION] = points[:, self._layout.points[: self.moving_points]]
        self._run_alone(state, np.ones((1, self._actuators)), 0)
        return self._depth.item()

    def all_points(self, state: Floats, placement: int) -> Floats:
        """(2, points): one rollout's whole world, in the order of `assembly`."""
        points = self.starts[placement].copy()
        points[:, : self.moving_points] = state[POSITION]
        return points.take(self._layout.point_numbers, axis=1)

    def _run_alone(self, state: Floats, action: Floats, substeps: int, ages: Indices | None = None) -> bool:
        """Returns whether it became unstable."""
        if ages is None:
            self._kernel(1)(_FIRST, state, _FIRST, action, _FIRST, _ALL_AWAKE, substeps, self._unstable, self._depth)
        else:
            self.step(Rollouts(state, _FIRST, action, ages, self._unstable, self._depth), _FIRST, substeps)
        return self._unstable.item()

    def _record(self, taped: Floats, ages: range) -> list[tuple[Floats, bool, bool]]:
        """The tape's `Recorder`."""
        usual = np.flatnonzero(self._placement_table["is_usual"])[:1].astype(np.int64)
        work, state, unstable, steps = self._work(1), self.first_states(usual), np.empty(1, bool), []
        objects, depths = state[0, ..., self._robot_points :], work.tables["islands"]["depth"][:, 0]
        objects[:], awake, actions = taped[ages[0]], np.arange(len(depths))[None] > 0, np.ones((1, self._actuators))
        try:
            work.fields["is_recording"] = True
            for age in np.array(ages, np.int64)[:, None]:
                self._kernel(1)(_FIRST, state, usual, actions, age, awake, _SUBSTEPS, unstable, np.empty(1))
                taped[age[0] + 1] = objects
                steps.append((depths.copy(), not unstable[0], work.fields["is_disturbed"][0]))
        finally:
            work.fields["is_recording"] = False
        return steps

    def _work(self, lanes: int) -> Memory:
        if lanes not in self._works:
            tape = self._tape.memory if self._tape else Memory(TAPE)
            layout = self._layout
            self._works[lanes] = make_work(layout.world, layout.plans, layout.rest, lanes, self._placement_table, tape)
        return self._works[lanes]

    def _kernel(self, lanes: int) -> Callable[..., None]:
        """Each width is compiled when it is first needed."""
        if lanes not in self._kernels:
            wide = int(self._work(LANES)) if self._layout.has_twins else 0
            self._kernels[lanes] = partial(_compiled(lanes), int(self._layout.world), int(self._work(lanes)), wide)
        return self._kernels[lanes]


@lru_cache(maxsize=8)
def _layout(objects: tuple[VoxelObject, ...], physics: Physics, shifted: tuple[int, ...]) -> Layout:
    return Layout(assemble(objects), physics, shifted)


@cache
def _compiled(lanes: int) -> Callable[..., None]:
    memory = Memory(WORLD), Memory(work_layout(lanes)), Memory(work_layout(LANES))
    states, actions, outcomes = np.zeros((1, 3, 2, 1)), np.zeros((1, 1)), (np.zeros(1, bool), np.zeros(1))
    return without_dispatch(advance, *memory, _FIRST, states, _FIRST, actions, _FIRST, _ALL_AWAKE, 0, *outcomes)


@cache
def _scheduler() -> Callable[..., int]:
    memory, states = (Memory(WORLD), Memory(work_layout(1))), np.zeros((1, 3, 2, 1))
    scratch = np.zeros((3, 2), np.int64)
    return without_dispatch(schedule, *memory, _FIRST, states, _FIRST, _FIRST, _ALL_AWAKE, _FIRST, scratch)
