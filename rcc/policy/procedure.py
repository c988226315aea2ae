"""Training a body's controller: the environment, the recipe and the effort that a task reward depends on."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rcc.basics.errors import require_at_least
from rcc.options import defaults
from rcc.options.derived import checked
from rcc.options.groups import PpoSteps
from rcc.policy.network import Policy
from rcc.policy.recipes import Recipe
from rcc.procedure import Procedure
from rcc.tasks.environment import Environment
from rcc.values.body import Body
from rcc.values.declarations import TrainingDeclaration

if TYPE_CHECKING:
    from rcc.policy.result import Training


@dataclass(frozen=True, eq=False)
class TrainingProcedure(Procedure):
    extensions = (".json", ".npz")

    environment: Environment
    recipe: Recipe
    steps: int
    seed: int

    def __post_init__(self) -> None:
        require_at_least("the number of PPO steps", checked("ppo_steps", PpoSteps, self.steps), 1)

    @classmethod
    def of(
        cls, environment: Environment, recipe: str | Recipe = defaults.RECIPE, steps: int | None = None, seed: int = 0
    ) -> "TrainingProcedure":
        return cls(environment, Recipe.of(recipe), checked("ppo_steps", PpoSteps, steps), seed)

    @cached_property
    def declaration(self) -> TrainingDeclaration:
        name, settings = self.recipe.name, self.recipe.declared()
        return TrainingDeclaration(self.environment.declaration, name, settings, int(self.steps), int(self.seed))

    @property
    def simulated_steps(self) -> int:
        return self.steps

    def run(self, body: Body) -> "Training":
        from rcc.policy.trainer import run_training  # loads Numba

        return run_training(body, self)

    def restore(self, body: Body, files: Mapping[str, bytes]) -> "Training":
        from rcc.policy.result import RELEASE_1, Training  # which imports this module

        try:
            stored, policy = json.loads(files[".json"]), Policy.from_bytes(files[".npz"])
            curve = tuple((int(step), float(reward)) for step, reward in stored["curve"])
            reward, held_out = float(stored["reward"]), tuple(map(float, stored.get("held_out", ())))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the policy is incomplete ({error})") from error
        if not curve:
            raise ValueError("the policy is incomplete (its curve is empty)")
        fouls = (stored.get(name) for name in ("breaches", "unstable", "breached"))
        return Training(body, self, policy, curve, reward, held_out, stored.get("arithmetic", RELEASE_1), *fouls)
