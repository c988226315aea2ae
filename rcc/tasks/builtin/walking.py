"""Tasks that pay for the distance covered to the right."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.places import Site, finish_line
from rcc.tasks.readings import Kind, Moment, Reading, Settings, Verdict, rule
from rcc.tasks.rollout import PENALTY
from rcc.tasks.sensing import SensingTask
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.values.body import Body


class Travel(SensingTask):
    has_walker_scale = True
    finish: float | None = None
    """The episode ends, with the bonus, once the robot's centre is past this column."""
    bonus: float = 1.0
    lowest: float | None = None
    """The episode ends, with the penalty, once the robot's centre is below this height in voxels."""
    steepest: float | None = None
    """The episode ends, with the penalty, once the robot has tilted by more than this many degrees."""

    _ruled_by = ("finish", "bonus", "lowest", "steepest")

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        reward, ended = now.x - before.x, False
        if now.x > task.finish * VOXEL_SIZE:
            reward, ended = reward + task.bonus, True
        if now.y < task.lowest * VOXEL_SIZE:
            reward, ended = reward - PENALTY, True
        short = math.pi * (90 - task.steepest) / 180  # reckoned from a right angle, as EvoGym does
        if math.pi / 2 - short < now.turn < 3 * math.pi / 2 + short:
            reward, ended = reward - PENALTY, True
        return reward, ended

    def _watched(self) -> dict[str, Reading]:
        return {} if self.steepest is None else {"turn": Reading(Kind.TURN)}

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        # A fall from higher ground still passes the old height, and lower platforms may lie on the way.
        lowest = None if self.lowest is None else self.lowest + min(0, new.ground - old.ground)
        return {"finish": finish_line(self.finish, old.right, new.right, new.column), "lowest": lowest}

    def _check_start(self, body: Body) -> None:
        self._require_before("finish", body, 0)
        self._require_before("lowest", body, 1, -1)

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("finish", "bonus", "lowest", "steepest")


def _platforms(*later: tuple[int, int]) -> World:
    others = [drawn(f"platform_{number}", "10F", *corner) for number, corner in enumerate(later, start=2)]
    return World.of(drawn("platform_1", "20F", 0, 5), *others)


def _pit_of_blocks() -> World:
    # For each layer's height, the column and the width of its square blocks.
    layers = {
        1: [(20, 3), (24, 3), (27, 2), (31, 3), (34, 3), (38, 2), (41, 3), (45, 3)],
        4: [(21, 3), (24, 2), (26, 1), (29, 2), (31, 3), (34, 2), (36, 2), (40, 3), (43, 2), (46, 3)],
        7: [(column, 2) for column in range(20, 45, 3)],
    }
    places = [(f"{width}R*{width}", column, height) for height, layer in layers.items() for column, width in layer]
    blocks = [drawn(f"block_{number}", *place) for number, place in enumerate(places)]
    return World.of(drawn("ground", "20F 19.F 19.F29.11F 19.F29.F*5 19.31F"), *blocks)


_ON_ROUGH_GROUND = ("velocity", "orientation", "shape", "floor")
_BRIDGE = "F4SF4SF7SF10SF16SF11S2F*2 F4.F4.F7.F10.F16.F11.2F*2 60F"
_CAVE = "20.F*4 20.F48.F*2 20.2F12.36F 21.14S4.15S4.3F8.F 23.10S9.10S7.2F8.F 25.6S28.F9.F 69.F*2 46.5S18.F 70F"
_BUMPS = "55.F4.F3.F 22.F5.F4.2F4.F2.2F.F.F2.2F2.4F.2F.4F.2F3.F 80F"
_LARGE_BUMPS = (
    "58.2F*5 44.F13.2F 2.F.F13.F4.F8.2F2.F.3F2.3F.F.F4.F3.2F 8F.F2.2F3.3F.4F.F.2F.3F.6F.9F2.3F.3F 16F.43F 60F"
)

TASKS = (
    Travel(name="Walker-v0", description="Walk on flat ground.", world=World.of(drawn("ground", "100F")), finish=99),
    Travel(
        name="BridgeWalker-v0",
        description="Walk over a soft bridge.",
        world=World.of(drawn("bridge", _BRIDGE)),
        start=(2, 5),
        senses=("velocity", "orientation", "shape"),
        finish=60,
    ),
    Travel(
        name="CaveCrawler-v0",
        description="Crawl under a low ceiling, parts of which are soft.",
        world=World.of(drawn("terrain", _CAVE)),
        start=(1, 2),
        horizon=1000,
        senses=("velocity", "shape", "floor", "ceiling"),
        finish=69,
    ),
    Travel(
        name="UpStepper-v0",
        description="Climb stairs without tipping over.",
        world=World.of(drawn("ground", "61.9F 55.7F 51.5F 47.5F 42.6F 36.7F 29.8F 20.10F 21F")),
        horizon=600,
        senses=_ON_ROUGH_GROUND,
        finish=69,
        bonus=2,
        steepest=75,
    ),
    Travel(
        name="DownStepper-v0",
        description="Go down stairs without tipping over.",
        world=World.of(drawn("ground", "21F 20.9F 28.8F 35.7F 41.7F 47.6F 52.6F 57.5F 61.5F 65.10F")),
        start=(1, 11),
        senses=_ON_ROUGH_GROUND,
        finish=74,
        bonus=2,
        steepest=90,
    ),
    Travel(
        name="ObstacleTraverser-v0",
        description="Cross ground that gets bumpier, without tipping over.",
        world=World.of(drawn("ground", _BUMPS)),
        start=(2, 1),
        horizon=1000,
        senses=_ON_ROUGH_GROUND,
        finish=79,
        bonus=2,
        steepest=90,
    ),
    Travel(
        name="ObstacleTraverser-v1",
        description="Cross very bumpy ground.",
        world=World.of(drawn("ground", _LARGE_BUMPS)),
        start=(2, 4),
        horizon=1000,
        senses=_ON_ROUGH_GROUND,
        finish=59,
        bonus=2,
    ),
    Travel(
        name="Hurdler-v0",
        description="Get over hurdles without tipping over.",
        world=World.of(drawn("ground", "69.F*3 20.F15.2F14.F5.F10.F 12.F7.F7.F7.2F7.F6.F5.F10.F 70F")),
        start=(2, 4),
        horizon=1000,
        senses=_ON_ROUGH_GROUND,
        steepest=90,
    ),
    Travel(
        name="GapJumper-v0",
        description="Jump the gaps between level platforms.",
        world=_platforms((25, 5), (40, 5), (55, 5), (70, 5)),
        start=(1, 6),
        horizon=1000,
        senses=_ON_ROUGH_GROUND,
        lowest=4,
    ),
    Travel(
        name="PlatformJumper-v0",
        description="Cross platforms at several heights without tipping over.",
        world=_platforms((21, 7), (33, 8), (46, 6), (57, 5), (70, 6), (81, 3)),
        start=(1, 6),
        horizon=1000,
        senses=_ON_ROUGH_GROUND,
        lowest=4,
        steepest=90,
    ),
    Travel(
        name="Traverser-v0",
        description="Cross a pit full of loose blocks.",
        world=_pit_of_blocks(),
        start=(1, 9),
        horizon=600,
        senses=_ON_ROUGH_GROUND,
        finish=59,
        bonus=2,
    ),
)
