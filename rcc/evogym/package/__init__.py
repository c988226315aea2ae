"""rcc's stand-in for EvoGym 2.0.0. Modules here import each other relatively, since they run under the name `evogym`.

Scripts lean on all that EvoGym's `import *` gives, such as `np`, so ours gives that too.
"""
# ruff: noqa: F401, F403

from . import sim, utils, viewer, world
from .sim import EvoSim
from .utils import *
from .viewer import EvoViewer
from .world import EvoWorld, WorldObject
