"""The family of release 1's manual. Its id covers the text of its method, so not a character of that may change."""

import numpy as np

import rcc


class Standing(rcc.Family):
    """A standing wave."""

    bounds = {"f": (0.5, 2.0), "k": (0.0, 6.3)}  # noqa: RUF012

    def actions(self, params, x, y, t):
        # x and y are (actuators,), from 0 to 1; t is (steps, 1), in steps of self.dt.
        return self.centre + self.amplitude * self.sin(2 * np.pi * params["f"] * t) * self.sin(params["k"] * x)


class Slow(Standing):
    """The same wave, with every attribute that the manual lets a family override."""

    name = "Gentle"
    dt = 0.025
    centre = 1.1
    amplitude = 0.3
    positional = False
