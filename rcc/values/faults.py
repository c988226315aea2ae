"""The faults of a crude driver, which `stress` tests a gait against and `tune` fits one to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import Field

from rcc.basics.assignments import parse_assignments
from rcc.basics.validation import Number, Whole, check_fields

CONTROL_NOISE = 1e-9
"""Far below what any driver could resolve. What such noise costs a return was the luck of one chaotic rollout."""

Share = Annotated[Number, Field(strict=True, ge=0.0, lt=1.0)]


@dataclass(frozen=True)
class DriverFaults:
    """How far the electronics that play a gait may be off."""

    gain_error: Share = 0.3
    """Each actuator swings by up to this share more or less than it should."""
    action_noise: Share = 0.05
    """The standard deviation of the noise on each action."""
    latency: Annotated[Whole, Field(ge=0, le=100)] = 4
    """The actions arrive up to so many steps late."""
    clock_error: Share = 0.2
    """The clock runs fast or slow by up to this share."""

    def __post_init__(self) -> None:
        check_fields(self)

    @classmethod
    def parse(cls, changes: str | Mapping[str, float]) -> "DriverFaults":
        values: dict[str, Any] = parse_assignments(changes, asdict(cls()), "fault", "clock_error=0.05")
        return cls(**values)

    def __str__(self) -> str:
        return ",".join(f"{name}={value:g}" for name, value in asdict(self).items())


CRUDE_DRIVER = DriverFaults()
