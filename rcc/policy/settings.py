"""Reads PPO's settings, whether they come as Python values, as text from the command line or from a study file."""

import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rcc.basics.errors import InputError, nearest, require_whole
from rcc.basics.whole_numbers import as_whole

MAX_LAYERS = 8
MAX_LAYER_WIDTH = 1024
MAX_ROLLOUT_SIZE = 131_072
"""The limit on `n_envs * n_steps`, which are held in memory at once."""

_ACTIVATIONS = ("tanh", "relu")


class Layers(NamedTuple):
    """The widths of the hidden layers, under Stable-Baselines3's names for the policy and the value network."""

    pi: tuple[int, ...]
    vf: tuple[int, ...]


def split_text(text: str) -> dict[str, str]:
    """The names and unread values of `name=value,...`. A value may hold commas, as in `net_arch=[64,64]`."""
    settings = {}
    for item in re.split(r",(?=\s*\w+\s*=)", text.strip(", ")):
        name, equals, value = item.partition("=")
        if equals:
            settings[name.strip()] = value.strip()
        elif item:
            raise InputError(f"the PPO setting {item!r} has no value; write it like ent_coef=0.01")
    return settings


def read_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Each value checked, and in one form, so that equal settings give equal ids however they were written."""
    settings = {}
    for name, value in given.items():
        if name == "policy_kwargs" and isinstance(value, Mapping):
            settings.update(read_settings(value))
        elif name in _READERS:
            settings[name] = _READERS[name](name, value)
        else:
            guess = nearest(str(name), _READERS)
            advice = f"did you mean {guess}?" if guess else f"choose from {', '.join(_READERS)}"
            raise InputError(f"unknown PPO setting {name!r}; {advice}")
    return settings


def as_json(value: Any) -> Any:
    """A setting's value in the form that declarations and study files hold."""
    if not isinstance(value, Layers):
        return value
    return list(value.pi) if value.pi == value.vf else {"pi": list(value.pi), "vf": list(value.vf)}


def as_text(value: Any) -> str:
    """A setting's value as the command line takes it."""
    if not isinstance(value, Layers):
        return str(value).lower()
    policy, critic = ("x".join(map(str, widths)) or "linear" for widths in value)
    return policy if policy == critic else f"{policy}/{critic}"


def _whole(name: str, value: Any, least: int, most: int) -> int:
    value = as_whole(value)
    require_whole(name, value, least, most)
    return int(value)


def _number(name: str, value: Any, least: float, most: float) -> float:
    number = math.nan
    if isinstance(value, str | numbers.Real) and not isinstance(value, bool):
        try:
            number = float(value)
        except (OverflowError, ValueError):
            number = math.nan
    if not least <= number <= most:
        shown = "a schedule" if callable(value) else repr(value)
        raise InputError(f"{name} is {shown}; give a number from {least:g} to {most:g}")
    return number + 0.0  # -0.0 becomes 0.0, which has another id


def _number_or_none(name: str, value: Any, least: float, most: float) -> float | None:
    if value is None or str(value).lower() in ("none", "null"):
        return None
    return _number(name, value, least, most)


def _switch(name: str, value: Any) -> bool:
    word = str(value).lower()
    if word not in ("true", "false"):
        raise InputError(f"{name} is {value!r}; give true or false")
    return word == "true"


def _activation(name: str, value: Any) -> str:
    # Stable-Baselines3 takes a class, such as torch.nn.ReLU.
    is_torch_class = isinstance(value, type) and value.__module__.startswith("torch.")
    word = value.__name__ if is_torch_class else value
    if not isinstance(word, str) or word.lower() not in _ACTIVATIONS:
        raise InputError(f"{name} is {word!r}; choose from {', '.join(_ACTIVATIONS)}")
    return word.lower()


def _layers(name: str, value: Any) -> Layers:
    policy: Any
    critic: Any
    if isinstance(value, Layers):
        policy, critic = value.pi, value.vf
    elif isinstance(value, Mapping):
        if set(value) != {"pi", "vf"}:
            raise InputError(f"{name} has the keys {list(value)}; give both pi and vf, or one list for both")
        policy, critic = value["pi"], value["vf"]
    elif isinstance(value, str) and value.count("/") == 1:
        policy, critic = value.split("/")
    else:
        policy = critic = value
    return Layers(_widths(name, policy), _widths(name, critic))


def _widths(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, str) and value.strip():
        inside = value.strip("[]() ")
        value = [] if inside in ("", "linear") else [width.strip() for width in re.split("[x,]", inside.rstrip(","))]
    elif isinstance(value, numbers.Real):
        value = [value]
    if isinstance(value, str) or not isinstance(value, Sequence):
        raise InputError(f"{name} is {value!r}; give the layers' widths, like (128, 128) or 128x128")
    if len(value) > MAX_LAYERS:
        raise InputError(f"{name} has {len(value)} layers; the limit is {MAX_LAYERS}")
    return tuple(_whole(f"a layer's width in {name}", width, 1, MAX_LAYER_WIDTH) for width in value)


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "n_envs": partial(_whole, least=1, most=256),
    "n_steps": partial(_whole, least=2, most=MAX_ROLLOUT_SIZE),
    "batch_size": partial(_whole, least=2, most=16_384),
    "n_epochs": partial(_whole, least=1, most=1000),
    "learning_rate": partial(_number, least=1e-9, most=1),
    "gamma": partial(_number, least=0, most=1),
    "gae_lambda": partial(_number, least=0, most=1),
    "clip_range": partial(_number, least=1e-6, most=1e6),
    "clip_range_vf": partial(_number_or_none, least=1e-6, most=1e6),
    "normalize_advantage": _switch,
    "ent_coef": partial(_number, least=0, most=100),
    "vf_coef": partial(_number, least=0, most=100),
    "max_grad_norm": partial(_number, least=1e-6, most=1e6),
    "target_kl": partial(_number_or_none, least=1e-6, most=1e6),
    "net_arch": _layers,
    "log_std_init": partial(_number, least=-10, most=10),
    "norm_obs": _switch,
    "norm_reward": _switch,
    "clip_obs": partial(_number, least=1e-6, most=1e6),
    "clip_reward": partial(_number, least=1e-6, most=1e6),
    "centred": _switch,
    "checkpoints": partial(_whole, least=1, most=64),
    "activation_fn": _activation,
    "ortho_init": _switch,
    "use_sde": _switch,
    "sde_sample_freq": partial(_whole, least=-1, most=MAX_ROLLOUT_SIZE),
}
