"""Jumping."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


@_served.Served("Jumper-v0")
class StationaryJump(BenchmarkBase):
    pass
