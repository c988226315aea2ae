"""Climbing inside a pipe."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.places import Site, finish_line
from rcc.tasks.readings import Moment, Settings, Verdict, rule
from rcc.tasks.sensing import SensingTask
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.values.body import Body

_UNDER_THE_TOP = 4
"""How far the finish is, as on Climber-v0. A robot needs some pipe above its centre to hold on to."""


class Climb(SensingTask):
    finish: float | None = None
    """The episode ends, with a bonus of 1, once the robot's centre is above this height in voxels."""
    sideways: float = 0.0
    """What moving to the right earns, beside 1 for moving up."""

    _ruled_by = ("finish", "sideways")

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        ended = now.y > task.finish * VOXEL_SIZE
        return (now.y - before.y) + (now.x - before.x) * task.sideways + ended, ended

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        return {"finish": finish_line(self.finish, old.top, new.top, new.height, _UNDER_THE_TOP)}

    def _check_start(self, body: Body) -> None:
        self._require_before("finish", body, 1)

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("finish", "sideways")


_PATCHED_PIPE = (
    "7F F5.F*4 S5.F*5 F5.S*4 F5.F*2 S5.S*3 F5.F*4 S5.S*2 F5.F*3 S5.F*3 F5.F F5.S*2 S5.S F5.F*2 S5.F*2 F5.F F5.S "
    "S5.S S5.F F5.F*2 F5.S*2 S5.F*2 F5.F*3 F5.S*3 F5.F*2 S5.F*2 F5.F*2 F5.S F5.F*7 7F"
)
_BENT_PIPE = (
    "7.20F 6.2F18.F 5.2F19.F 4.2F20.F 3.2F21.F 3.F22.F 3.F7.16F 2.2F6.2F 2.F6.2F 2.F5.2F 2.F5.F .2F5.F .F6.F*2 "
    ".F5.2F .F5.F*3 2F5.F F6.F*3 F5.2F F5.F*18 7F"
)

TASKS = (
    Climb(
        name="Climber-v0",
        description="Climb a straight pipe.",
        world=World.of(drawn("pipe", "7F F5.F*88 7F")),
        horizon=400,
        finish=86,
    ),
    Climb(
        name="Climber-v1",
        description="Climb a pipe whose walls are soft in places.",
        world=World.of(drawn("pipe", _PATCHED_PIPE)),
        horizon=600,
        finish=65,
    ),
    Climb(
        name="Climber-v2",
        description="Climb a pipe that bends to the right.",
        world=World.of(drawn("pipe", _BENT_PIPE)),
        horizon=1000,
        senses=("velocity", "orientation", "shape", "ceiling"),
        sight=3,
        sideways=0.2,
    ),
)
