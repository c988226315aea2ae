"""The physical constants that a user may vary."""

import math
from dataclasses import asdict, dataclass
from numbers import Real

from rcc.basics.assignments import parse_assignments
from rcc.basics.errors import InputError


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

    gravity: float = 110.0
    stiffness: float = 3e8
    friction: float = 1200.0
    mass: float = 1.0
    drag: float = 0.1

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            must_be_positive = name in ("stiffness", "mass")
            is_number = isinstance(value, Real) and math.isfinite(value)
            if not is_number or value < 0 or (must_be_positive and value == 0):
                least = "above 0" if must_be_positive else "of 0 or more"
                raise InputError(f"{name} is {value!r}; give a finite number {least}")
            # 80 and 80.0 must make the same declaration.
            object.__setattr__(self, name, float(value))

    @classmethod
    def parse(cls, text: str) -> "Physics":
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
