"""Whether this machine gives rcc's numbers to the bit. A worker runs this before its first job."""

import functools
import hashlib
import math
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

from rcc.values.body import Body
from rcc.version import __version__

_PROMISED_PLATFORM = "Linux x86_64"
_BODY = "3413/3243/3003"
_ROLLOUT_TASKS = ("Carrier-v0", "DownStepper-v0")  # between them: a box, friction, tilt and ground distances
_ROLLOUT_STEPS = 100
_TRAINING_STEPS = 2048
_PINNED = {"rollout": "ae5ba222dc6cf702", "training": "d4f21d6b7e448aeb"}
_LIBRARIES = ("numpy", "numba", "llvmlite", "optuna")


@dataclass(frozen=True)
class Proof:
    """What a machine gave for a short rollout and a short training."""

    differences: tuple[str, ...]
    """Which of `rollout` and `training` did not give the pinned bits."""
    is_promised: bool
    """Whether rcc promises those bits here: on x86-64 Linux with the GNU C library, AVX2 and FMA."""
    platform: str
    """The system and the kind of processor, such as `Linux x86_64`."""
    versions: Mapping[str, str]
    """Of rcc, Python and the libraries that numbers depend on."""

    @property
    def agrees(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        verdict = "gives the pinned bits" if self.agrees else f"differs in its {' and '.join(self.differences)}"
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        return f"{self.platform} ({versions}) {verdict}"


@functools.cache
def prove() -> Proof:
    """Run the rollout and the training, once for each process, and compare them with the pinned hashes."""
    found = {"rollout": _rollout_hash(), "training": _training_hash()}
    versions = {"rcc": __version__, "python": platform.python_version()}
    versions |= {library: metadata.version(library) for library in _LIBRARIES}
    differences = tuple(name for name in _PINNED if found[name] != _PINNED[name])
    return Proof(differences, not unpromised_platform(), unpromised_platform() or _PROMISED_PLATFORM, versions)


def unpromised_platform() -> str:
    """This platform's name, or an empty text if the same bits are promised on it. It runs nothing.

    On other platforms the C library, whose sine and tanh the physics shares with EvoGym, takes other routines.
    """
    from llvmlite import binding

    name = f"{platform.system()} {platform.machine()}"
    if name != _PROMISED_PLATFORM:
        return name
    if platform.libc_ver()[0] != "glibc":
        return f"{name} without glibc"
    features = binding.get_host_cpu_features()
    return "" if features.get("avx2") and features.get("fma") else f"{name} without AVX2 and FMA"


def _rollout_hash() -> str:
    from rcc.tasks.episodes import simulate

    body = Body.from_text(_BODY)
    actuators = range(body.actuator_count)
    script = [[1.1 + 0.5 * math.sin(0.3 * step + actuator) for actuator in actuators] for step in range(_ROLLOUT_STEPS)]
    rollouts = [simulate(body, task, script) for task in _ROLLOUT_TASKS]
    return _hash(values for rollout in rollouts for values in (rollout.observations, rollout.rewards))


def _training_hash() -> str:
    from rcc.policy.train import train  # loads Numba

    training = train(Body.from_text(_BODY), "Walker-v0", _TRAINING_STEPS, seed=0, recipe="tuned")
    layers = training.policy.layers("actor") + training.policy.layers("critic")
    return _hash([training.curve, *(values for layer in layers for values in layer)])


def _hash(arrays: Iterable[Any]) -> str:
    # Adding zero makes -0.0 and 0.0 alike, as `==` has them.
    content = b"".join((np.asarray(values, np.float64) + 0.0).tobytes() for values in arrays)
    return hashlib.sha256(content).hexdigest()[:16]
