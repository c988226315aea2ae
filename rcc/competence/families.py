"""Restricted controller families: a few bounded parameters, and no feedback."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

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
        values = np.fromiter(map(math.sin, np.ravel(angles).tolist()), np.float64, np.size(angles))
        return values.reshape(np.shape(angles))


class C0(Family):
    """A held length."""

    bounds: ClassVar[Bounds] = {"L": (0.6, 1.6)}

    def actions(self, params: Params, x: Floats, y: Floats, t: Floats) -> ArrayLike:
        return params["L"]


class C2(Family):
    """A wave that travels across the body: the paper's declared family."""

    bounds: ClassVar[Bounds] = {"f": _FREQUENCY, "kx": _WAVE_NUMBER, "ky": _WAVE_NUMBER, "p": _PHASE}

    def actions(self, params: Params, x: Floats, y: Floats, t: Floats) -> ArrayLike:
        return self.centre + self.amplitude * self.wave(params, x, y, math.tau * params["f"] * t)

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + params["kx"] * x + params["ky"] * y + params["p"])


class C1(C2):
    """One oscillator for every actuator."""

    bounds: ClassVar[Bounds] = {"f": _FREQUENCY, "p": _PHASE}

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + params["p"])


class C2x(C2):
    """A wave that travels horizontally."""

    bounds: ClassVar[Bounds] = {"f": _FREQUENCY, "kx": _WAVE_NUMBER, "p": _PHASE}

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + params["kx"] * x + params["p"])


class ID(C1):
    """A wave phased by each actuator's number."""

    positional = False

    def wave(self, params: Params, x: Floats, y: Floats, w: Floats) -> Floats:
        return self.sin(w + np.arange(len(x)) * params["p"])


class C3(C2):
    """A mix of two travelling waves, the second at twice the rate."""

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


class C3p(C3):
    """C3 with the second wave at least half of the mix, so that it cannot reduce to C2."""

    bounds: ClassVar[Bounds] = {**C3.bounds, "m": (0.5, 1.0)}


FAMILIES: dict[str, Family] = {family.name: family() for family in (C0, C1, C2, C2x, ID, C3, C3p)}


def is_built_in(family: Family) -> bool:
    return type(family) is type(FAMILIES.get(str(family.name))) and not vars(family)
