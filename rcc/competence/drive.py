"""The actions that a family sends to a body."""

from types import MappingProxyType

import numpy as np

from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.competence.families import Family, Params, is_built_in
from rcc.engine.constants import ACTION_RANGE
from rcc.tasks.rollout import Floats
from rcc.user_code import one_line
from rcc.values.body import ACTUATORS, Body


def actuator_positions(body: Body) -> Floats:
    """(2, actuators): x and y, from 0 to 1 over the occupied box, in EvoGym's order of actuators."""
    occupied = np.argwhere(body.grid)
    top_left, bottom_right = occupied.min(axis=0), occupied.max(axis=0)
    rows, columns = np.nonzero(np.isin(body.grid, ACTUATORS))
    height, width = np.maximum(bottom_right - top_left, 1)
    return np.array([(columns - top_left[1]) / width, (bottom_right[0] - rows) / height])


def action_field(family: Family, params: Params, positions: Floats, steps: int, clock: float = 1.0) -> Floats:
    """(steps, actuators), clipped. A `clock` other than 1 runs the drive fast or slow."""
    actions = _call(family, params, positions, steps, clock)
    # Checked at every call, since chance or a memory may show only at some parameters, or on some bodies.
    if not is_built_in(family) and not np.array_equal(actions, _call(family, params, positions, steps, clock)):
        raise InputError(
            f"family {family.name} gave other actions when asked the same again; "
            "seed its random numbers inside `actions`, and keep nothing between calls"
        )
    return actions


def _call(family: Family, params: Params, positions: Floats, steps: int, clock: float) -> Floats:
    # The family gets its own arrays and read-only parameters, so that it cannot change what a result holds.
    x, y = positions.copy()
    time = (np.arange(steps, dtype=np.float64) * (family.dt * clock))[:, None]
    try:
        given = family.actions(MappingProxyType(params), x, y, time)
        actions = np.broadcast_to(np.asarray(given, np.float64), (steps, positions.shape[1]))
    except Exception as error:  # a user's code
        if isinstance(error, TypeError | AttributeError) and "'mappingproxy' object" in str(error):
            raise InputError(
                f"family {family.name} tries to change its `params`, which are read-only; "
                "use a new variable, as in w = 2 * pi * params['f']"
            ) from error
        raise InputError(
            f"family {family.name} gave no (steps, actuators) actions ({one_line(error)}); fix its `actions`"
        ) from error
    if not np.isfinite(actions).all():
        raise InputError(f"family {family.name} gave NaN or infinite actions at {dict(params)}; fix its `actions`")
    return np.clip(actions, *ACTION_RANGE)


def draw_params(family: Family, rng: np.random.Generator) -> dict[str, float]:
    return {name: float(rng.uniform(low, high)) for name, (low, high) in family.bounds.items()}


def relabelling_change(family: Family, body: Body, steps: int, relabellings: int, seed: int) -> float:
    """The most that any actuator's action changes when the actuators are numbered at random."""
    rng = np.random.default_rng(derived_seed(seed, family.name, body.id))
    positions, params = actuator_positions(body), draw_params(family, rng)
    original = action_field(family, params, positions, steps)
    orders = (rng.permutation(body.actuator_count) for _ in range(relabellings))
    return max(
        float(np.abs(action_field(family, params, positions[:, order], steps) - original[:, order]).max())
        for order in orders
    )
