"""Turning over."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


class _Counting(_served.Served):
    def begin(self, env: Any) -> None:
        env.num_flips = 0

    def recall(self, env: Any) -> list[float]:
        return [env.num_flips]

    def keep(self, env: Any, memory: np.ndarray) -> None:
        env.num_flips = int(memory[0])


@_Counting("Flipper-v0", raw_turn="step")
class Flipping(BenchmarkBase):
    pass
