"""The physical constants that a user may vary."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import Field

from rcc.basics.assignments import parse_assignments
from rcc.basics.validation import Number, check_fields

NotNegative = Annotated[Number, Field(strict=True, ge=0.0)]
Positive = Annotated[Number, Field(strict=True, gt=0.0)]


@dataclass(frozen=True, kw_only=True)
class Physics:
    """The engine's constants. The defaults are EvoGym's, in its units.

    Args:
        gravity: The downward acceleration.
        stiffness: Every spring's constant is a fixed share of this.
        friction: The friction force for each unit of sliding speed at a contact.
        mass: Of each point.
        drag: The braking force for each unit of a point's speed.

    Raises:
        InputError: A constant is negative or not a finite number, or the stiffness or the mass is zero.

    Example:
        >>> import rcc
        >>> print(rcc.Physics(gravity=80, mass=2))
        gravity=80,mass=2
    """

    gravity: NotNegative = 110.0
    stiffness: Positive = 3e8
    friction: NotNegative = 1200.0
    mass: Positive = 1.0
    drag: NotNegative = 0.1

    def __post_init__(self) -> None:
        check_fields(self)

    @classmethod
    def parse(cls, text: str | Mapping[str, float]) -> "Physics":
        """Read changes such as 'gravity=80,mass=2'."""
        return cls(**parse_assignments(text, asdict(cls()), "physical constant", "gravity=80"))

    @property
    def text(self) -> str:
        """The changes as `--physics` takes them, with no digit lost. Empty for stock physics."""
        return ",".join(f"{name}={repr(value).removesuffix('.0')}" for name, value in self._changes().items())

    def _changes(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value != getattr(Physics, name)}

    def __str__(self) -> str:
        return ",".join(f"{name}={value:g}" for name, value in self._changes().items()) or "stock physics"
