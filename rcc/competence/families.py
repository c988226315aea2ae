"""Restricted controller families: a few bounded parameters, and no feedback.

To add one, write a `BuiltIn` here, and list it in `FAMILIES`, here and in `rcc.options.groups`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from rcc.tasks.rollout import Floats

Params = Mapping[str, float]
Bounds = dict[str, tuple[float, float]]

_FREQUENCY = (0.5, 2.0)
_WAVE_NUMBER = (-math.tau, math.tau)
_PHASE = (0.0, math.tau)


class Family(ABC):
    """A restricted controller family: a few bounded parameters, and the actions that they give, with no feedback.

    Subclass it, set `bounds` and write `actions`. The contract:

    - The same arguments give the same actions, so any random numbers are seeded inside `actions`, and nothing that
      alters the actions is kept between calls. rcc asks twice each time, and refuses a family that answers otherwise.
    - `params` is read-only. `x`, `y` and `t` are the family's own copies.
    - The declaration holds a hash of the methods' text and of the attributes, constants and helpers that they reach,
      so a changed family never meets an old score.

    Attributes:
        bounds: Each parameter's lowest and highest value. Their order decides the draws.
        centre: The length that the actions swing around, 1 unless set.
        amplitude: How far they swing, 0.5 unless set.
        dt: The drive time of one control step, 0.05 unless set.
        positional: Whether an actuator's action is meant to depend on its position alone, and not on its number.
        name: The name in tables and declarations, the class's unless set.

    Raises:
        InputError: From whatever is given the family, if its name or bounds are not valid, or if it breaks the
            contract.

    Example:
        >>> import rcc
        >>> class Standing(rcc.Family):
        ...     bounds = {"f": (0.5, 2.0), "k": (0.0, 6.3)}
        ...
        ...     def actions(self, params, x, y, t):
        ...         swing = self.sin(math.tau * params["f"] * t) * self.sin(params["k"] * x)
        ...         return self.centre + self.amplitude * swing
        >>> body = rcc.Body.from_text("3333/3003")
        >>> measurement = rcc.measure(body, "Walker-v0", family=Standing, budget=2, restarts=1)
        >>> sorted(measurement.restarts[0].params), measurement.gait().shape
        (['f', 'k'], (500, 6))
    """

    bounds: ClassVar[Bounds]
    centre = 1.0
    amplitude = 0.5
    dt = 0.05
    positional = True
    name: str

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    @abstractmethod
    def actions(self, params: Params, x: Floats, y: Floats, t: Floats) -> ArrayLike:
        """The target length of every actuator at every step.

        Args:
            params: A value for each name in `bounds`.
            x: (actuators,), each actuator's column, from 0 to 1 over the occupied box.
            y: (actuators,), its height, likewise, with 1 at the top.
            t: (steps, 1), the drive time of each step.

        Returns:
            Lengths that broadcast to (steps, actuators). They are clipped to [0.6, 1.6].
        """

    @staticmethod
    def sin(angles: Floats) -> Floats:
        """The C library's sine. NumPy's varies in the last bit with the processor, and so would a score."""
        from rcc.competence.sines import take_sines  # loads Numba

        values = np.array(angles, np.float64, order="C")
        take_sines(values.reshape(-1))
        return values


@dataclass(frozen=True, eq=False)
class Sine:
    frequency: float
    """In cycles for each unit of drive time."""
    amplitude: float
    phases: Floats
    """(actuators,), in radians."""


class BuiltIn(Family):
    """One of rcc's own. A subclass that a user writes need not follow what it inherits here: ask `is_built_in`."""

    meaning: ClassVar[str]
    """To follow "the family in which"."""
    formula: ClassVar[str]
    """An actuator's length in Python's notation, from c, alpha, the parameters, t, x, y and its number i."""

    @abstractmethod
    def sines(self, params: Params, x: Floats, y: Floats) -> tuple[float, list[Sine]]:
        """The same length as a centre and the sine waves that add to it, which is how a driver is programmed."""


class C0(BuiltIn):
    meaning = "every actuator holds one length"
    formula = "L"
    bounds: ClassVar[Bounds] = {"L": (0.6, 1.6)}

    def actions(self, params: Params, x: Floats, y: Floats, t: Floats) -> ArrayLike:
        return params["L"]

    def sines(self, params: Params, x: Floats, y: Floats) -> tuple[float, list[Sine]]:
        return params["L"], [Sine(0.0, 0.0, np.zeros(len(x)))]


class C2(BuiltIn):
    """The paper's declared family."""

    meaning = "a wave travels across the body, in any direction"
    formula = "c + alpha * sin(2*pi*f*t + kx*x + ky*y + p)"
    bounds: ClassVar[Bounds] = {"f": _FREQUENCY, "kx": _WAVE_NUMBER, "ky": _WAVE_NUMBER, "p": _PHASE}

    def actions(self, params: Params, x: Floats, y: Floats, t: Floats) -> ArrayLike:
        return self.centre + self.amplitude * self.wave(params, x, y, math.tau * params["f"] * t)

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + params["kx"] * x + params["ky"] * y + params["p"])

    def sines(self, params: Params, x: Floats, y: Floats) -> tuple[float, list[Sine]]:
        phases = params.get("kx", 0.0) * x + params.get("ky", 0.0) * y + params["p"]
        return self.centre, [Sine(params["f"], self.amplitude, phases)]


class C1(C2):
    meaning = "all the actuators pulse together"
    formula = "c + alpha * sin(2*pi*f*t + p)"
    bounds: ClassVar[Bounds] = {"f": _FREQUENCY, "p": _PHASE}

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + params["p"])


class C2x(C2):
    meaning = "a wave travels across the body horizontally"
    formula = "c + alpha * sin(2*pi*f*t + kx*x + p)"
    bounds: ClassVar[Bounds] = {"f": _FREQUENCY, "kx": _WAVE_NUMBER, "p": _PHASE}

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + params["kx"] * x + params["p"])


class ID(C1):
    meaning = "each actuator lags behind the one numbered before it"
    formula = "c + alpha * sin(2*pi*f*t + i*p)"
    positional = False

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + np.arange(len(x)) * params["p"])

    def sines(self, params: Params, x: Floats, y: Floats) -> tuple[float, list[Sine]]:
        return self.centre, [Sine(params["f"], self.amplitude, np.arange(len(x)) * params["p"])]


class C3(C2):
    meaning = "two travelling waves are mixed, one twice as fast"
    formula = "c + alpha * ((1 - m) * sin(2*pi*f*t + kx*x + ky*y + p) + m * sin(4*pi*f*t + kx2*x + ky2*y + p2))"
    bounds: ClassVar[Bounds] = {
        **C2.bounds,
        "kx2": _WAVE_NUMBER,
        "ky2": _WAVE_NUMBER,
        "p2": _PHASE,
        "m": (0.0, 1.0),
    }

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        second = self.sin(2 * w + params["kx2"] * x + params["ky2"] * y + params["p2"])
        return (1 - params["m"]) * super().wave(params, x, y, w) + params["m"] * second

    def sines(self, params: Params, x: Floats, y: Floats) -> tuple[float, list[Sine]]:
        centre, (first,) = super().sines(params, x, y)
        phases = params["kx2"] * x + params["ky2"] * y + params["p2"]
        second = Sine(2 * params["f"], self.amplitude * params["m"], phases)
        return centre, [replace(first, amplitude=self.amplitude * (1 - params["m"])), second]


class C3p(C3):
    """Unlike C3, it cannot reduce to C2."""

    meaning = "two travelling waves are mixed, and the faster is at least half"
    bounds: ClassVar[Bounds] = {**C3.bounds, "m": (0.5, 1.0)}


FAMILIES: dict[str, BuiltIn] = {family.name: family for family in (C0(), C1(), C2(), C2x(), ID(), C3(), C3p())}


def is_built_in(family: Family) -> TypeGuard[BuiltIn]:
    return type(family) is type(FAMILIES.get(str(family.name))) and not vars(family)
