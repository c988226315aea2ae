"""Restricted-control competence for soft-robot co-design.

The names in `__all__` are the public interface. Each loads on first use, so importing rcc is instant.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from rcc.version import __version__

if TYPE_CHECKING:
    from rcc.api import Experiment, load_designs
    from rcc.basics.errors import InputError
    from rcc.competence.families import Family
    from rcc.competence.measurement import measure
    from rcc.io.readers import read_bodies
    from rcc.policy.network import Policy
    from rcc.policy.recipes import Recipe
    from rcc.policy.train import train
    from rcc.policy.trainers.evolution import EvolutionStrategy
    from rcc.policy.trainers.trainer import Trainer
    from rcc.search.algorithms import GeneticAlgorithm
    from rcc.search.searcher import Searcher
    from rcc.tasks.catalogue import list_tasks
    from rcc.tasks.episodes import simulate
    from rcc.tasks.state import State
    from rcc.tasks.task import Task
    from rcc.values.body import Body
    from rcc.values.physics import Physics

# MLflow reads this at every call, so it holds even where MLflow was imported first.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
# Where Intel's SVML is installed, Numba would take roots and tanh from it, and they round differently.
os.environ.setdefault("NUMBA_DISABLE_INTEL_SVML", "1")

_HOMES = {
    "Body": "values.body",
    "EvolutionStrategy": "policy.trainers.evolution",
    "Experiment": "api",
    "Family": "competence.families",
    "GeneticAlgorithm": "search.algorithms",
    "InputError": "basics.errors",
    "Physics": "values.physics",
    "Policy": "policy.network",
    "Recipe": "policy.recipes",
    "Searcher": "search.searcher",
    "State": "tasks.state",
    "Task": "tasks.task",
    "Trainer": "policy.trainers.trainer",
    "list_tasks": "tasks.catalogue",
    "load_designs": "api",
    "measure": "competence.measurement",
    "read_bodies": "io.readers",
    "simulate": "tasks.episodes",
    "train": "policy.train",
}
__all__ = [
    "Body",
    "EvolutionStrategy",
    "Experiment",
    "Family",
    "GeneticAlgorithm",
    "InputError",
    "Physics",
    "Policy",
    "Recipe",
    "Searcher",
    "State",
    "Task",
    "Trainer",
    "__version__",
    "list_tasks",
    "load_designs",
    "measure",
    "read_bodies",
    "simulate",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "evogym":
        return importlib.import_module("rcc.evogym")
    if name not in _HOMES:
        raise AttributeError(f"module 'rcc' has no attribute {name!r}")
    return getattr(importlib.import_module(f"rcc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
