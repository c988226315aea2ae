"""Walking."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


@_served.Served("Walker-v0")
class WalkingFlat(BenchmarkBase):
    pass


@_served.Served("BridgeWalker-v0")
class SoftBridge(BenchmarkBase):
    pass


@_served.Served("CaveCrawler-v0", "terrain")
class Duck(BenchmarkBase):
    pass
