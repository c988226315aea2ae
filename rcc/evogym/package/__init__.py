"""rcc's stand-in for EvoGym 2.0.0. Modules here import each other relatively, since they run under the name `evogym`.

Scripts lean on all that EvoGym's `import *` gives, such as `np`, so each `__all__` lists that too.
"""

from . import sim, utils, viewer, world
from .sim import EvoSim
from .utils import *  # noqa: F403
from .viewer import EvoViewer
from .world import EvoWorld, WorldObject

__all__ = ["EvoSim", "EvoViewer", "EvoWorld", "WorldObject", "sim", "utils", "viewer", "world", *utils.__all__]
