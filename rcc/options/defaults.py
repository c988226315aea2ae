"""The declared defaults that code outside the commands needs too."""

from rcc.options.derived import checked, complete
from rcc.options.groups import Arm, Task

_USUAL = complete(Arm, {})

TASK: str = checked("task", Task)
ALGORITHM: str = _USUAL["algorithm"]
BACKEND: str = _USUAL["backend"]
RECIPE: str = _USUAL["recipe"]
PPO_STEPS: int = _USUAL["ppo_steps"]
ROLLOUTS: int = _USUAL["budget"] * _USUAL["restarts"]
SHAPE: tuple[int, int] = _USUAL["shape"][:]
