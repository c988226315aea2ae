"""The faults of a crude driver, which `stress` tests a gait against and `tune` fits one to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from rcc.basics.assignments import parse_assignments
from rcc.basics.errors import InputError, require_whole

CONTROL_NOISE = 1e-9
"""Far below what any driver could resolve. What such noise costs a return was the luck of one chaotic rollout."""

_MAX_LATENCY = 100


@dataclass(frozen=True)
class DriverFaults:
    """How far the electronics that play a gait may be off."""

    gain_error: float = 0.3
    """Each actuator swings by up to this share more or less than it should."""
    action_noise: float = 0.05
    """The standard deviation of the noise on each action."""
    latency: int = 4
    """The actions arrive up to so many steps late."""
    clock_error: float = 0.2
    """The clock runs fast or slow by up to this share."""

    def __post_init__(self) -> None:
        require_whole("latency", self.latency, 0, _MAX_LATENCY)
        for name in ("gain_error", "action_noise", "clock_error"):
            if not 0 <= (value := getattr(self, name)) < 1:
                raise InputError(f"{name} is {value!r}; give a share of at least 0 and under 1, like 0.1")
            # 0 and 0.0 must make the same declaration.
            object.__setattr__(self, name, float(value))

    @classmethod
    def parse(cls, changes: str | Mapping[str, float]) -> "DriverFaults":
        values: dict[str, Any] = parse_assignments(changes, asdict(cls()), "fault", "clock_error=0.05")
        return cls(**values)

    def __str__(self) -> str:
        return ",".join(f"{name}={value:g}" for name, value in asdict(self).items())


CRUDE_DRIVER = DriverFaults()
