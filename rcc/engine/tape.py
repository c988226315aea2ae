"""The path that a world's objects take without the robot. It is the same for every body, so it is recorded once."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from rcc.engine.numbering import leaders
from rcc.engine.objects import VoxelObject
from rcc.engine.proximity import MARGIN
from rcc.engine.records import PATH, TAPE, ZONE
from rcc.engine.simd.memory import Memory
from rcc.values.physics import Physics

MOST_BYTES = 32 * 2**20
_STEPS_AT_ONCE = 20

Recorder = Callable[[Any, range], list[tuple[Any, bool, bool]]]
"""Given the tape's states, fills in the one after each of these ages. Returns, for each: the islands' depths, whether
the step was stable, and whether an island depended on one that is not near it."""


class Tape:
    def __init__(self, start: Any, voxels: int, islands: int) -> None:
        """`start` and the count of moving `voxels` leave out the robot."""
        step_bytes = start.nbytes + voxels * PATH.itemsize + islands * ZONE.itemsize
        self._room = max(MOST_BYTES // step_bytes, 1)
        # Pages of zeros take no memory until they are written.
        self.memory = Memory(
            TAPE,
            states=np.zeros((self._room + 1, *start.shape)),
            paths=np.zeros((self._room, voxels), PATH),
            zones=np.zeros((self._room, islands), ZONE),
            is_replayable=np.zeros(self._room, bool),
        )
        self.memory.tables["states"][0] = start
        self._lock, self._reached = threading.Lock(), 0

    def pays(self, age: int) -> bool:
        """Whether a lone rollout should use it. Recording costs time and memory, so the first to get here does not."""
        is_repeat, self._reached = age < self._reached, max(self._reached, age + 1)
        return is_repeat or age < self.memory.fields["length"][0]

    def extend(self, record: Recorder) -> None:
        """A tape that has no more room ends on a step that cannot be replayed, and on a state that none is equal to."""
        tables, fields = self.memory.tables, self.memory.fields
        with self._lock:
            first = int(fields["length"][0])
            stop = min(first + _STEPS_AT_ONCE, self._room)
            if first == stop:
                return
            zones, results = tables["zones"][first:stop], record(tables["states"], range(first, stop))
            zones["depth"], tables["is_replayable"][first:stop], is_joined = zip(*results, strict=True)
            if stop == self._room:
                tables["states"][stop], tables["is_replayable"][stop - 1] = np.nan, False
            zones["leader"] = _leaders(zones, np.array(is_joined))
            fields["length"] = stop


def _leaders(zones: Any, is_joined: Any) -> Any:
    """For each step and island, the first that is near it, directly or through others. The robot is near none."""
    steps, islands = zones.shape
    low, high = zones["low"][:, 1:, :, 0].T.copy(), (zones["high"][:, 1:, :, 0].T + MARGIN).copy()
    reaches = (low[0, :, None] <= high[0]) & (low[1, :, None] <= high[1]) | is_joined
    is_near = reaches & reaches.swapaxes(0, 1) & np.tri(islands - 1, k=-1, dtype=bool)[..., None]
    *pair, step = np.unravel_index(np.flatnonzero(is_near), is_near.shape)
    return leaders((step * islands + 1 + np.array(pair)).T, steps * islands).reshape(steps, islands) % islands


@lru_cache(maxsize=4)
def tape_slot(objects: tuple[VoxelObject, ...], physics: Physics) -> list[Tape]:
    """Where all simulations of these objects, each with a robot of its own, keep their tape."""
    return []
