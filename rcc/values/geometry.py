"""What can be read off a body without simulating it."""

from typing import NamedTuple

import numpy as np

from rcc.values.body import ACTUATORS, Body


class Geometry(NamedTuple):
    """Nine features. Positions are voxel centres over the occupied bounding box, 0 to 1, with y up."""

    actuator_x: float
    actuator_spread: float
    """The root mean square distance of the actuators from their centroid."""
    actuator_height: float
    contact_width: float
    """The share of the box's bottom row that is filled."""
    contact_gaps: float
    """How many gaps separate the feet in the bottom row."""
    compactness: float
    """The share of the box that is filled."""
    aspect_ratio: float
    """Width over height."""
    mass_x: float
    mass_y: float


def geometry_of(body: Body) -> Geometry:
    upright = body.grid[::-1]
    cells = np.argwhere(upright)
    is_actuator = np.isin(upright[upright > 0], ACTUATORS)
    cells -= cells.min(axis=0)
    height, width = cells.max(axis=0) + 1
    centres = (cells + 0.5) / (height, width)
    actuators = centres[is_actuator]
    feet = cells[cells[:, 0] == 0, 1]
    actuator_height, actuator_x = actuators.mean(axis=0)
    mass_y, mass_x = centres.mean(axis=0)
    return Geometry(
        actuator_x=float(actuator_x),
        actuator_spread=float(np.sqrt(actuators.var(axis=0).sum())),
        actuator_height=float(actuator_height),
        contact_width=float(len(feet) / width),
        contact_gaps=float((np.diff(feet) > 1).sum()),
        compactness=float(len(cells) / (width * height)),
        aspect_ratio=float(width / height),
        mass_x=float(mass_x),
        mass_y=float(mass_y),
    )
