"""The kinds of value that PPO's settings take, whether they come as Python values, as text or from a study file."""

import contextlib
import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, PlainValidator, Strict

from rcc.basics.errors import InputError
from rcc.basics.validation import Number, Whole, validated

MAX_LAYERS = 8
MAX_ROLLOUT_SIZE = 131_072
"""The limit on `n_envs * n_steps`, which are held in memory at once."""

_ACTIVATIONS = ("tanh", "relu")
_Width = Annotated[Whole, Field(ge=1, le=1024)]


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


def _as_float(value: Any) -> Any:
    """What is no number comes back as it is, to be refused."""
    with contextlib.suppress(OverflowError, TypeError, ValueError):
        # Adding zero turns -0.0, which has another id, into 0.0.
        return value if isinstance(value, bool) else float(value) + 0.0
    return value


def _none_for_its_name(value: Any) -> Any:
    return None if str(value).lower() in ("none", "null") else value


def _activation(value: Any) -> str:
    # Stable-Baselines3 takes a class, such as torch.nn.ReLU.
    is_torch_class = isinstance(value, type) and value.__module__.startswith("torch.")
    word = value.__name__ if is_torch_class else value
    if not isinstance(word, str) or word.lower() not in _ACTIVATIONS:
        raise InputError(f"activation_fn is {word!r}; choose from {', '.join(_ACTIVATIONS)}")
    return word.lower()


def _layers(value: Any) -> Layers:
    policy: Any
    critic: Any
    if isinstance(value, Layers):
        policy, critic = value.pi, value.vf
    elif isinstance(value, Mapping):
        if set(value) != {"pi", "vf"}:
            raise InputError(f"net_arch has the keys {list(value)}; give both pi and vf, or one list for both")
        policy, critic = value["pi"], value["vf"]
    elif isinstance(value, str) and value.count("/") == 1:
        policy, critic = value.split("/")
    else:
        policy = critic = value
    return Layers(_widths(policy), _widths(critic))


def _widths(value: Any) -> tuple[int, ...]:
    if isinstance(value, str) and value.strip():
        inside = value.strip("[]() ")
        value = [] if inside in ("", "linear") else [width.strip() for width in re.split("[x,]", inside.rstrip(","))]
    elif isinstance(value, numbers.Real):
        value = [value]
    if isinstance(value, str) or not isinstance(value, Sequence):
        raise InputError(f"net_arch is {value!r}; give the layers' widths, like (128, 128) or 128x128")
    if len(value) > MAX_LAYERS:
        raise InputError(f"net_arch has {len(value)} layers; the limit is {MAX_LAYERS}")
    return tuple(validated("a layer's width in net_arch", width, _Width) for width in value)


Real = Annotated[Number, Strict(), BeforeValidator(_as_float)]
Limit = Annotated[Real, Field(ge=1e-6, le=1e6)]
OptionalLimit = Annotated[Limit | None, BeforeValidator(_none_for_its_name)]
Activation = Annotated[str, PlainValidator(_activation)]
Architecture = Annotated[Layers, PlainValidator(_layers)]
