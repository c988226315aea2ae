"""One rollout of any `EvoWorld` on rcc's engine, behind the interface of EvoGym's `EvoSim`."""

import operator
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc.basics.errors import InputError
from rcc.engine.constants import POSITION, PREVIOUS, VELOCITY, VOXEL_SIZE
from rcc.engine.objects import VoxelObject
from rcc.tasks.rollout import Floats, Scene
from rcc.values.body import ACTUATORS, Voxel, is_connected

if TYPE_CHECKING:
    from rcc.tasks.state import State

_PLACEMENT = np.zeros(1, np.int64)


class Sim:
    """Simulates a world, and remembers every step. Lengths are in voxels, and y is up.

    An array of points is (2, points), in column-major order as EvoGym's is: NumPy's sums depend on that.
    """

    VOXEL_SIZE = VOXEL_SIZE

    def __init__(self, world: Any) -> None:
        self._parts = objects = objects_of(world)
        self._build()
        self._actuators = {part.name: cells for part in objects if len(cells := _actuator_cells(part))}
        stops = np.cumsum([len(cells) for cells in self._actuators.values()], dtype=int).tolist()
        self._columns = dict(zip(self._actuators, map(slice, [0, *stops], stops), strict=False))
        self._action = np.ones((1, max(stops, default=0)))
        self._live = self._simulation.first_states(_PLACEMENT)
        """Ahead of the history after an unstable step."""
        self._sliding: Floats | None = None
        self._history: list[bytes] = []
        """The positions and velocities of the points that can move."""
        self._save()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._note_start()

    def step(self) -> bool:
        """Advance by one step. If a robot tangles, this returns True, and the time stays as it was."""
        sliding, self._sliding = self._sliding, None
        if self._simulation.step_alone(self._live, self._action, sliding, self.get_time()):
            return True
        self._save()
        return False

    def set_action(self, robot_name: str, action: ArrayLike) -> None:
        """Set the lengths that a robot's actuators aim for, as shares of those at rest. They hold until set again."""
        count, lengths = self.get_dim_action_space(robot_name), np.ravel(action)
        if len(lengths) != count:
            raise InputError(f"the action has {len(lengths)} values; {robot_name} needs {count}, one for each actuator")
        self._action[0, self._columns[robot_name]] = lengths

    def get_actuator_indices(self, robot_name: str) -> NDArray[np.int32]:
        """For each value of an action, the row-major index of its voxel."""
        return self._actuators_of(robot_name).copy()

    def get_indices_of_actuators(self, robot_name: str) -> NDArray[np.int32]:
        """The same, as one row of a matrix."""
        return self.get_actuator_indices(robot_name)[None]

    def get_dim_action_space(self, robot_name: str) -> int:
        return len(self._actuators_of(robot_name))

    def get_time(self) -> int:
        """The number of steps since the start."""
        return len(self._history) - 1

    def reset(self) -> None:
        self.revert(0)

    def revert(self, time: int) -> None:
        """Go back to an earlier time, and forget all that came after it. Actions stay as they were last set."""
        if not 0 <= operator.index(time) <= self.get_time():
            warnings.warn(f"nothing was reverted, since time {time} is not from 0 to {self.get_time()}", stacklevel=2)
            return
        self._live = self._states_at(time).copy()
        self._live[0, PREVIOUS] = self._live[0, POSITION]
        # At the start all is at rest, and a plain step lets the engine replay what the robot has not touched.
        self._sliding = self._live[0, VELOCITY].copy() if time else None
        del self._history[time:]
        self._save()

    def translate_object(self, x: float, y: float, object_name: str) -> None:
        """Shift an object at once. Here alone, as in EvoGym, lengths are in the simulator's units: a voxel is 0.1."""
        from rcc.engine.springs import SUBSTEP

        number = list(self._simulation.point_numbers).index(self._require_object(object_name))
        if object_name not in self._loose and number not in self._simulation.shifted:
            self._unfix(number)
        state = self._live[0]
        if self._sliding is None:
            self._sliding = (state[POSITION] - state[PREVIOUS]) / SUBSTEP
            state[PREVIOUS] = state[POSITION]
        state[POSITION][:, self._simulation.point_numbers[object_name]] += [[x], [y]]
        self._history.pop()
        self._save()
        self._note_start()

    def pos_at_time(self, time: int) -> Floats:
        """Of every point in the world: the robots' first, and otherwise in the order of the objects' names."""
        return self._read(time, POSITION, None)

    def vel_at_time(self, time: int) -> Floats:
        return self._read(time, VELOCITY, None)

    def object_pos_at_time(self, time: int, object_name: str) -> Floats:
        return self._read(time, POSITION, self._require_object(object_name, time))

    def object_vel_at_time(self, time: int, object_name: str) -> Floats:
        return self._read(time, VELOCITY, self._require_object(object_name, time))

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        """How far an object has turned anticlockwise since time 0, from 0 to 2 pi."""
        self._require_object(object_name, time)
        state = self._sensed() if time == self.get_time() else self._state(self._states_at(time))
        return float(state.orientation(object_name)[0])

    def _build(self, shifted: tuple[int, ...] = ()) -> None:
        from rcc.engine.simulation import Simulation  # these load Numba, which a script may never need
        from rcc.tasks.state import Sensors, State
        from rcc.values.physics import Physics

        self._simulation = simulation = Simulation(self._parts, Physics(), shifted=shifted)
        self._sensors, self._state_class = Sensors(simulation), State
        self._loose = {
            name: slice(numbers[0], numbers[-1] + 1)
            for name, numbers in simulation.point_numbers.items()
            if numbers.max() < simulation.free_points
        }
        """The points of each object without fixed voxels lie side by side."""

    def _unfix(self, number: int) -> None:
        """Go on in a simulation whose states hold this object's fixed points too."""
        old = self._simulation
        self._build((*old.shifted, number))
        before, after = (np.concatenate(list(each.point_numbers.values())) for each in (old, self._simulation))
        columns, at_rest = after[before.argsort()[: old.moving_points]], self._simulation.first_states(_PLACEMENT)[0]

        def widened(rows: Floats, wide: Floats) -> Floats:
            wide = wide.copy()
            wide[..., columns] = rows.reshape(*wide.shape[:-1], len(columns))
            return wide

        self._history = [widened(np.frombuffer(each), at_rest[:PREVIOUS]).tobytes() for each in self._history]
        self._live = widened(self._live, at_rest[None])
        self._sliding = None if self._sliding is None else widened(self._sliding, at_rest[VELOCITY])

    def _note_start(self) -> None:
        """Orientations are measured from time 0, at which objects may have been shifted."""
        start = self._states_at(0)[0, POSITION]
        self._simulation.starts[0, :, : start.shape[1]] = start

    def _scene(self) -> Scene:
        """The present, in the simulator's units."""
        assembly, points = self._simulation.assembly, self._simulation.all_points(self._present[0], 0)
        return Scene(points[None], assembly.corners, assembly.kinds, int(assembly.point_counts[0]))

    def _save(self) -> None:
        self._present = self._live.copy()
        self._now: State | None = None
        self._history.append(self._present[0, :PREVIOUS].tobytes())

    def _sensed(self) -> "State":
        """The present, as a task sees it."""
        if self._now is None:
            self._now = self._state(self._present)
        return self._now

    def _state(self, states: Floats) -> "State":
        return self._state_class(self._sensors, states, _PLACEMENT, np.zeros((1, 0)))

    def _states_at(self, time: int) -> Floats:
        if time == self.get_time():
            return self._present
        states = np.zeros_like(self._live)
        states[0, :PREVIOUS].flat[:] = np.frombuffer(self._history[time])
        return states

    def _read(self, time: int, row: int, name: str | None) -> Floats:
        self._require_time(time)
        moving = self._states_at(time)[0, row]
        if name in self._loose:
            return np.divide(moving[:, self._loose[name]], VOXEL_SIZE, order="F")
        starts, numbers = self._simulation.starts[0], self._simulation.point_numbers
        points = starts.copy() if row == POSITION else np.zeros_like(starts)
        points[:, : moving.shape[1]] = moving
        chosen = np.concatenate(list(numbers.values())) if name is None else numbers[name]
        return np.divide(points.take(chosen, axis=1), VOXEL_SIZE, order="F")

    def _actuators_of(self, name: str) -> NDArray[np.int32]:
        if name not in self._actuators:
            raise InputError(f"{name} is not a valid robot name; those with actuators are {list(self._actuators)}")
        return self._actuators[name]

    def _require_object(self, name: str, time: int = 0) -> str:
        self._require_time(time)
        if name not in (known := self._simulation.point_numbers):
            raise InputError(f"{name} is not a valid object name; choose from {', '.join(known)}")
        return name

    def _require_time(self, time: int) -> None:
        if not isinstance(time, int):
            raise TypeError(f"the time is of type {type(time).__name__}; give an int")
        if not 0 <= time < len(self._history):
            raise InputError(f"the time is {time}; give one from 0 to {self.get_time()}")


def objects_of(world: Any) -> list[VoxelObject]:
    """Those of an `EvoWorld`, stock's or rcc's, in the simulator's order. EvoGym leaves out faulty terrain."""
    parts = sorted(map(_voxel_object, world.objects.values()), key=lambda it: (not len(_actuator_cells(it)), it.name))
    objects, taken = [], set[tuple[int, ...]]()
    for part in parts:
        cells, fault = set(map(tuple, part.cells.tolist())), ""
        if not cells or not is_connected(part.grid, part.links):
            fault = "is not one connected piece"
        elif cells & taken or (part.cells >= (world.grid_size.x, world.grid_size.y)).any():
            fault = "overlaps another object or the world's edge"
        if not fault:
            objects.append(part)
            taken |= cells
        elif len(_actuator_cells(part)):
            raise InputError(f"the robot {part.name!r} {fault}, so it cannot be simulated")
        else:
            warnings.warn(f"the object {part.name!r} {fault}, so it is left out, as in EvoGym", stacklevel=3)
    if not objects:
        raise InputError("the world has no object to simulate; add one")
    return objects


def _voxel_object(part: Any) -> VoxelObject:
    grid = np.asarray(part.get_structure())
    if not np.isin(grid, list(Voxel)).all():
        raise InputError(f"the object {part.name!r} has an unknown kind of voxel; use the codes 0 to 5")
    pairs = np.sort(part.get_connections().reshape(2, -1).astype(int), axis=0).T.tolist()
    return VoxelObject.from_grid(part.name, grid, part.get_pos(), set(map(tuple, pairs)))


def _actuator_cells(part: VoxelObject) -> NDArray[np.int32]:
    return np.flatnonzero(np.isin(part.grid, ACTUATORS)).astype(np.int32)
