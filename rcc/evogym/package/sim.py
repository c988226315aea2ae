"""The simulator."""

from rcc.tasks.evosim import Sim

from .utils import *  # noqa: F403
from .world import EvoWorld  # noqa: F401


class EvoSim(Sim):
    """Steps an `EvoWorld`, and tells where its points are, and were."""
