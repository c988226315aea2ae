"""rcc's tasks as Gymnasium environments. Importing this registers `rcc/<task>` for each of EvoGym's 32.

Example:
    >>> import gymnasium, rcc.envs
    >>> env = gymnasium.make("rcc/Walker-v0", body=[[3, 3], [4, 4]])
    >>> observation, info = env.reset(seed=3)
    >>> observation.shape, env.action_space.shape
    ((20,), (4,))
    >>> gymnasium.make_vec("rcc/Walker-v0", num_envs=16, body=[[3, 3], [4, 4]]).reset()[0].shape
    (16, 20)
"""

from typing import TYPE_CHECKING

import gymnasium
from numpy.typing import ArrayLike

from rcc.basics.errors import InputError, require_at_least, require_whole
from rcc.basics.whole_numbers import from_whole_float
from rcc.tasks.catalogue import list_tasks
from rcc.tasks.environment import Environment
from rcc.tasks.own import TaskLike
from rcc.values.body import Body
from rcc.values.physics import Physics

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["make_sb3_vec_env", "register"]


def register(task: TaskLike) -> str:
    """Register a task of your own with Gymnasium, for `make` and `make_vec`.

    Args:
        task: An `rcc.Task`, a YAML task file or "module:Name".

    Returns:
        Its id, which is "rcc/" and the task's name. An earlier task of that name is replaced.

    Raises:
        InputError: The task cannot be loaded.

    Example:
        >>> import gymnasium, rcc, rcc.envs
        >>> env = gymnasium.make(rcc.envs.register(rcc.Task(name="Bare", horizon=50)), body=[[3]])
        >>> env.spec.id, env.spec.max_episode_steps
        ('rcc/Bare', 50)
    """
    environment = Environment(task)
    identifier = f"rcc/{environment.task}"
    gymnasium.registry.pop(identifier, None)
    try:
        gymnasium.register(
            identifier,
            entry_point="rcc.envs.single:TaskEnv",
            vector_entry_point="rcc.envs.vector:TaskVectorEnv",
            max_episode_steps=environment.horizon,
            kwargs={"task": environment.definition if environment.declaration.task_code else environment.task},
        )
    except gymnasium.error.RegistrationError as error:
        raise InputError(f"Gymnasium has another version of {identifier}; give the task another `name`") from error
    return identifier


def make_sb3_vec_env(
    task: TaskLike,
    body: Body | ArrayLike,
    n_envs: int = 16,
    *,
    connections: ArrayLike | None = None,
    seed: int = 0,
    physics: Physics | None = None,
    render_mode: str | None = None,
) -> "VecEnv":
    """A vector environment for any Stable-Baselines3 algorithm, whose rollouts all step in one engine call.

    Args:
        task: A task's name, with or without "rcc/", an `rcc.Task`, a YAML task file or "module:Name".
        body: An `rcc.Body`, or a grid of voxel codes.
        n_envs: How many rollouts. The engine steps up to eight at a time, so a multiple of eight is fastest.
        connections: EvoGym's (2, k) array, for a grid whose adjacent voxels are not all connected.
        seed: On a task with chance, fixes the episodes. None of them is one that scores are taken on.
        physics: Constants other than EvoGym's.
        render_mode: None or "rgb_array".

    Returns:
        The environment, inside a `VecMonitor`, so that returns are logged.

    Raises:
        InputError: The task is unknown, or the body is not valid or does not fit it.

    Example:
        >>> import rcc.envs
        >>> rcc.envs.make_sb3_vec_env("Walker-v0", body=[[3, 3]], n_envs=8).reset().shape
        (8, 14)
    """
    from stable_baselines3.common.vec_env import VecMonitor  # loads torch

    from rcc.envs.common import MAX_ENVS, as_body
    from rcc.envs.stable_baselines import BatchVecEnv

    n_envs, seed = from_whole_float(n_envs), from_whole_float(seed)
    require_whole("n_envs", n_envs, 1, MAX_ENVS)
    require_at_least("seed", seed, 0)
    if isinstance(task, str) and task.startswith("rcc/") and task in gymnasium.registry:
        if gymnasium.spec(task).additional_wrappers:
            raise InputError(f"{task} has wrappers, which need single environments; use SB3's own make_vec_env")
        task = gymnasium.spec(task).kwargs["task"]
    environment = Environment(task, physics, allow_breaches=True)
    return VecMonitor(BatchVecEnv(as_body(body, connections), environment, n_envs, seed=seed, render_mode=render_mode))


for _name in list_tasks():
    register(_name)
