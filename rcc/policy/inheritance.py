"""A parent's network, fitted to its child's body so that it acts as nearly as it can as it did."""

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import ACTION_RANGE
from rcc.policy.kinship import Kinship
from rcc.policy.network import Policy
from rcc.policy.recipes import Recipe
from rcc.values.declarations import TrainingDeclaration

_OF_THE_NETWORK = ("net_arch", "activation_fn", "norm_obs", "centred", "use_sde")
_RENEWED = np.float32(0.2)


def require_inheritable(parent: TrainingDeclaration, child: TrainingDeclaration) -> None:
    """The physics, the steps and PPO's other settings may all differ."""
    theirs, ours = parent.environment, child.environment
    if (theirs.task, theirs.task_code) != (ours.task, ours.task_code):
        other = theirs.task if theirs.task != ours.task else "this task before its world or code changed"
        raise InputError(f"the parent was trained on {other}; start from a training on {ours.task}, or from nothing")
    if (parent.trainer, parent.trainer_code) != (child.trainer, child.trainer_code):
        other = parent.trainer or "ppo" if parent.trainer != child.trainer else "this trainer before its code changed"
        raise InputError(f"the parent was trained by {other}; keep its trainer, or train from nothing")
    if parent.ppo != child.ppo:
        old, new = Recipe.from_declaration(parent), Recipe.from_declaration(child)
        if differing := [name for name in _OF_THE_NETWORK if getattr(old, name) != getattr(new, name)]:
            raise InputError(
                f"the parent's network does not fit, since {old!r} and {new!r} differ in {' and '.join(differing)}; "
                "keep the parent's, or train from nothing"
            )


def with_renewed_noise(policy: Policy, recipe: Recipe) -> Policy:
    """Its exploration goes part of the way back to the recipe's, or over a long line it would die out or run away."""
    log_std = policy.arrays["log_std"]
    return Policy(policy.arrays | {"log_std": log_std + _RENEWED * (np.float32(recipe.log_std_init) - log_std)})


def inherited(policy: Policy, kinship: Kinship) -> Policy:
    """A new point has no say at first, and the nearest stands in for a lost one. A new actuator rests.

    One that has turned to the other axis does the opposite of what it did, since a voxel that widens also flattens.
    """
    arrays, (source, _, heir), actuators = dict(policy.arrays), kinship.observations, kinship.actuators
    arrays["mean"], arrays["variance"] = arrays["mean"][source] + kinship.shift, arrays["variance"][source]
    for name in {"actor.0.weight", "critic.0.weight"} & arrays.keys():
        weight = np.zeros((len(arrays[name]), len(source)), np.float32)
        np.add.at(weight.T, heir, arrays[name].T)
        arrays[name] = weight
    last, turned = f"actor.{len(policy.layers('actor')) - 1}", kinship.is_turned
    weight, bias = (arrays[f"{last}.{part}"][actuators.source] for part in ("weight", "bias"))
    lengths = np.array([1, np.mean(ACTION_RANGE)])
    rest, middle = ((lengths - arrays["action_offset"]) / arrays["action_scale"]).astype(np.float32)
    weight[turned], bias[turned] = -weight[turned], middle + middle - bias[turned]
    weight[actuators.is_new], bias[actuators.is_new] = 0, rest
    arrays[f"{last}.weight"], arrays[f"{last}.bias"] = weight, bias
    if "log_std" in arrays:
        arrays["log_std"] = arrays["log_std"][..., actuators.source]
    return Policy(arrays)
