"""Moved to `training`."""

from rcc.policy.training import Training

__all__ = ["Training"]
