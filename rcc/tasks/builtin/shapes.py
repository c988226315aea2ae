"""Tasks that pay for a change of shape."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rcc.basics.errors import InputError
from rcc.tasks.readings import Kind, Moment, Reading, Settings, Verdict, rule
from rcc.tasks.sensing import SensingTask
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    pass


class ChangeShape(SensingTask):
    world = World.of(drawn("ground", "2F16.2F*9 20F"))
    start = (7, 1)
    horizon = 600
    senses = ("shape",)
    size: str = "area"
    """The area of the robot's convex hull, its width, or its height."""
    weight: float = 1.0

    _ruled_by = ("weight",)

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        return (now.size - before.size) * task.weight, False

    def _watched(self) -> dict[str, Reading]:
        return {"size": Reading(Kind[self.size.upper()])}

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("weight")
        if self.size not in ("area", "width", "height"):
            raise InputError(f"size is {self.size!r}; choose from area, width, height")


TASKS = (
    ChangeShape(name="AreaMaximizer-v0", description="Grow to cover the largest area.", weight=10),
    ChangeShape(name="AreaMinimizer-v0", description="Shrink to cover the smallest area.", weight=-10),
    # The spelling is EvoGym's.
    ChangeShape(name="WingspanMazimizer-v0", description="Grow as wide as possible.", size="width"),
    ChangeShape(name="HeightMaximizer-v0", description="Grow as tall as possible.", size="height", horizon=500),
)
