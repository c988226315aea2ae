"""Old names, until their last users have moved."""

from rcc.engine.constants import ACTION_RANGE, VOXEL_SIZE
from rcc.tasks.catalogue import PAPER_TASKS as TASKS

HORIZON = 500
__all__ = ["ACTION_RANGE", "HORIZON", "TASKS", "VOXEL_SIZE"]
