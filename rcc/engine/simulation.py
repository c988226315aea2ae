"""The engine as Python sees it: objects go in, and states are stepped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcc.engine.assembly import assemble
from rcc.engine.compilation import without_dispatch
from rcc.engine.constants import POSITION, PREVIOUS
from rcc.engine.control_step import advance
from rcc.engine.layout import Layout
from rcc.engine.objects import VoxelObject
from rcc.engine.records import NO_PLACEMENT, OUTCOME
from rcc.values.body import ACTUATORS
from rcc.values.physics import Physics

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_SUBSTEPS = 30
_FIRST = np.zeros(1, np.int64)


class Simulation:
    """Steps any number of rollouts of the same objects. Robots, which are those with actuators, come first.

    The caller keeps the states: a (3, 2, moving points) array for each rollout. Each rollout also names one of the
    `placements`, which says where the objects started, and so where the fixed ones are.
    """

    def __init__(self, objects: Sequence[VoxelObject], physics: Physics, placements: int = 1) -> None:
        self._objects, self._physics = objects, physics
        self._placed: dict[int, Sequence[VoxelObject]] = {}
        self.assembly = assemble(objects)
        self._layout = Layout(self.assembly)
        self._world, self._work = self._layout.build(physics, placements)
        self.free_points, self.moving_points = self._layout.free_points, self._layout.moving_points
        numbers = np.split(self._layout.point_numbers, self.assembly.point_counts.cumsum()[:-1])
        self.point_numbers = {part.name: points for part, points in zip(objects, numbers, strict=True)}
        """Each object's points, as numbers in a state or in `starts`. States hold only the moving ones."""
        self._actuators = int(np.isin(self.assembly.kinds, ACTUATORS).sum())
        self._outcome = np.zeros(1, OUTCOME)
        self._advance = without_dispatch(
            advance, self._world, self._work, self.first_states(_FIRST), _FIRST, np.ones((1, 1)), 0, self._outcome
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs a work area of its own."""
        return Simulation, (self._objects, self._physics, len(self.starts)), self._placed

    def __setstate__(self, placed: dict[int, Sequence[VoxelObject]]) -> None:
        for placement, objects in placed.items():
            self.place(placement, objects)

    @property
    def starts(self) -> Floats:
        """(placements, 2, points): where every point starts."""
        return self._world.starts

    def place(self, placement: int, objects: Sequence[VoxelObject]) -> None:
        """Let a placement stand for the same objects, in the same order, at other corners."""
        self._placed[placement] = objects
        rows = self._layout.placement(assemble(objects))
        room = np.maximum(rows["cells"].shape, self._world.cells.shape[1:])
        self._world = self._world._replace(cells=_padded(self._world.cells, (len(self.starts), *room)))
        rows["cells"] = _padded(rows["cells"], room)
        for name, row in rows.items():
            getattr(self._world, name)[placement] = row
        self._work.tally["placements"] = NO_PLACEMENT

    def first_states(self, placements: Indices) -> Floats:
        """Everything at rest, where these placements have it."""
        states = np.zeros((len(placements), 3, 2, self.moving_points))
        states[:, POSITION] = states[:, PREVIOUS] = self.starts[placements, :, : self.moving_points]
        return states

    def step(self, states: Floats, placements: Indices, actions: Floats) -> tuple[Floats, NDArray[np.bool_], Floats]:
        """The states one control step later, which became unstable and so stay as they were, and each one's `depth`.

        `states` comes from this simulation, and `placements` is a contiguous int64 array. `actions` are not clipped.
        """
        states, outcomes = states.copy(), np.empty(len(states), OUTCOME)
        actions = np.ascontiguousarray(actions, np.float64).reshape(len(states), self._actuators)
        self._advance(self._world, self._work, states, placements, actions, _SUBSTEPS, outcomes)
        return states, outcomes["unstable"], outcomes["depth"]

    def step_alone(self, state: Floats, action: Floats, sliding: Floats | None = None) -> bool:
        """Step one rollout's (1, 3, 2, moving points) state in place, as EvoGym's own simulator object does.

        Returns whether it became unstable. It then stops after the substep in which it did, and can go on from there.
        A state that was changed by hand comes with `sliding`: the velocities that the first substep's contacts see.
        The next ones are then reckoned from its PREVIOUS positions.
        """
        left = _SUBSTEPS
        if sliding is not None:
            previous, state[0, PREVIOUS] = state[0, PREVIOUS].copy(), sliding
            is_unstable = self._substep(state, action, is_resumed=True)
            state[0, PREVIOUS], left = previous, left - 1
            if is_unstable:
                return True
        return self._run(state, action, left) and any(self._substep(state, action) for _ in range(left))

    def _run(self, state: Floats, action: Floats, substeps: int) -> bool:
        self._advance(self._world, self._work, state, _FIRST, action, substeps, self._outcome)
        return bool(self._outcome[0]["unstable"])

    def _substep(self, state: Floats, action: Floats, is_resumed: bool = False) -> bool:
        """One substep, which is taken even if it finds the robot tangled."""
        settings = self._world.settings
        usual, settings["is_resumed"] = settings.copy(), is_resumed
        try:
            if is_unstable := self._run(state, action, 1):
                settings["least_tolerated"] = np.iinfo(np.int64).max
                self._run(state, action, 1)
        finally:
            settings[:] = usual
        return is_unstable

    def depth(self, points: Floats) -> float:
        """How far any point lies inside another object, given a whole world as `all_points` has it."""
        first, outcomes = np.zeros(1, np.int64), np.empty(1, OUTCOME)
        state = self.first_states(first)
        state[0, POSITION] = points[:, self._layout.point_numbers.argsort()[: self.moving_points]]
        self._advance(self._world, self._work, state, first, np.ones((1, self._actuators)), 0, outcomes)
        return float(outcomes["depth"][0])

    def all_points(self, state: Floats, placement: int) -> Floats:
        """(2, points): one rollout's whole world, in the order of `assembly`."""
        points = self.starts[placement].copy()
        points[:, : self.moving_points] = state[POSITION]
        return points.take(self._layout.point_numbers, axis=1)


def _padded(array: NDArray[np.uint32], shape: Sequence[int]) -> NDArray[np.uint32]:
    if array.shape == tuple(shape):
        return array
    return np.pad(array, [(0, wanted - size) for wanted, size in zip(shape, array.shape, strict=True)])
