"""What the three kinds of environment share."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from rcc.basics.errors import InputError
from rcc.engine.constants import ACTION_RANGE
from rcc.tasks import drawing
from rcc.tasks.batch import Batch, as_actions
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.values import body as bodies
from rcc.values.body import Body

MAX_ENVS = 4096
# "img" is EvoGym's other name for "rgb_array".
METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "img"], "render_fps": 50}

_PICTURE_SIZE = (600, 400)
_STOCK_BOUND = 100.0


def as_body(body: Body | ArrayLike | None, connections: ArrayLike | None) -> Body:
    if body is None:
        raise InputError("the environment has no body; give body=, a grid of voxel codes or an rcc.Body")
    return bodies.as_body(body, connections)


def spaces(environment: Environment, observation_size: int, actuators: int) -> tuple[Box, Box]:
    """Of observations and of actions. They are EvoGym's, so that a model saved there loads here."""
    bound = np.inf if environment.user_code else _STOCK_BOUND
    observations = Box(-bound, bound, (observation_size,), np.float64)
    return observations, Box(*ACTION_RANGE, (actuators,), np.float64)


def checked_actions(actions: ArrayLike, shape: tuple[int, ...]) -> Floats:
    try:
        checked = as_actions(actions).reshape(shape)
    except (TypeError, ValueError):
        raise InputError(f"the action is not {shape} numbers; give one for each actuator") from None
    if False in np.isfinite(checked).ravel().tolist():
        raise InputError("the action holds NaN or infinity; give finite lengths, 0.6 to 1.6")
    return checked


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in METADATA["render_modes"]:
        raise InputError(f"render_mode is {mode!r}; give 'rgb_array' or None")
    return mode


def next_seed(generator: np.random.Generator) -> int:
    """Of an episode that was started without one."""
    return int(generator.integers(2**32))


def render(batch: Batch, index: int, body: Body) -> NDArray[np.uint8]:
    """One rollout as it is now, around its robot."""
    scene = batch.scene(batch.points(index)[None])
    centre = scene.points[0, :, : scene.robot_points].mean(axis=1)
    return np.array(drawing.picture(scene, 0, centre, _PICTURE_SIZE, 0.2 * max(body.grid.shape) + 0.8))
