"""Training a body's controller: the environment, the recipe and the effort that a task reward depends on."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rcc import defaults
from rcc.body import Body
from rcc.declarations import TrainingDeclaration
from rcc.errors import InputError, require_at_least, require_whole
from rcc.policy.network import Policy
from rcc.policy.recipes import RECIPES, Recipe
from rcc.procedure import Procedure
from rcc.tasks.environment import Environment

if TYPE_CHECKING:
    from rcc.policy.result import Training

MAX_STEPS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class TrainingProcedure(Procedure):
    extensions = (".json", ".npz")

    environment: Environment
    recipe: Recipe
    steps: int
    seed: int

    def __post_init__(self) -> None:
        require_whole("the number of PPO steps", self.steps, 1, MAX_STEPS)
        require_at_least("seed", self.seed, 0)

    @classmethod
    def of(
        cls,
        environment: Environment,
        recipe: str = defaults.RECIPE,
        steps: int = defaults.PPO_STEPS,
        seed: int = defaults.SEED,
    ) -> "TrainingProcedure":
        if recipe not in RECIPES:
            raise InputError(f"unknown recipe {recipe!r}; choose from {', '.join(RECIPES)}")
        return cls(environment, RECIPES[recipe], steps, seed)

    @cached_property
    def declaration(self) -> TrainingDeclaration:
        settings = asdict(self.recipe) | {"hidden": list(self.recipe.hidden)}
        name = settings.pop("name")
        return TrainingDeclaration(self.environment.declaration, name, settings, int(self.steps), int(self.seed))

    @property
    def simulated_steps(self) -> int:
        return self.steps

    def run(self, body: Body) -> "Training":
        from rcc.policy.trainer import run_training  # loads torch

        return run_training(body, self)

    def restore(self, body: Body, files: Mapping[str, bytes]) -> "Training":
        from rcc.policy.result import Training  # which imports this module

        try:
            curve = tuple((step, reward) for step, reward in json.loads(files[".json"])["curve"])
            return Training(body, self, Policy.from_bytes(files[".npz"]), curve)
        except (EOFError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise ValueError(f"the policy is incomplete ({error})") from error
