"""The base class of environments, and EvoGym's 32 tasks. Importing this registers their ids with Gymnasium."""
# ruff: noqa: F403

from gymnasium import register  # noqa: F401

from .balance import *
from .base import *
from .change_shape import *
from .climb import *
from .flip import *
from .jump import *
from .manipulate import *
from .multi_goal import *
from .traverse import *
from .walk import *
