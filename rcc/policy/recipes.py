"""Everything that a task reward depends on, apart from the body."""

from dataclasses import asdict, dataclass
from typing import Any

from rcc import defaults
from rcc.errors import InputError, require_at_least
from rcc.identity import Identified
from rcc.sim.environment import Environment


@dataclass(frozen=True)
class Recipe:
    """PPO's settings. Those not here are Stable-Baselines3's defaults, with `VecNormalize`."""

    name: str
    environments: int = 16
    rollout_steps: int = 128
    minibatch: int = 256
    epochs: int = 10
    learning_rate: float = 3e-4
    gamma: float = 0.99
    log_std: float = 0.0
    centred: bool = False
    """The network's -1 to 1 maps onto the simulator's range, so an untrained policy starts mid-range."""
    hidden: tuple[int, ...] = (64, 64)
    """The policy's layers. The value network always has the default ones."""
    checkpoints: int = 16


RECIPES = {
    "baseline": Recipe("baseline"),
    "tuned": Recipe("tuned", rollout_steps=64, epochs=4, learning_rate=1e-3, gamma=0.97, log_std=-0.3, centred=True),
}


@dataclass(frozen=True)
class TrainingDeclaration(Identified):
    letter = "t"

    environment: Environment
    recipe: Recipe
    steps: int
    seed: int

    def __post_init__(self) -> None:
        require_at_least("the number of PPO steps", self.steps, 1)
        require_at_least("seed", self.seed, 0)

    @classmethod
    def of(
        cls,
        environment: Environment,
        recipe: str = defaults.RECIPE,
        steps: int = defaults.PPO_STEPS,
        seed: int = defaults.SEED,
    ) -> "TrainingDeclaration":
        if recipe not in RECIPES:
            raise InputError(f"unknown recipe {recipe!r}; choose from {', '.join(RECIPES)}")
        return cls(environment, RECIPES[recipe], steps, seed)

    def _content(self) -> dict[str, Any]:
        settings = asdict(self.recipe) | {"hidden": list(self.recipe.hidden)}
        return {
            "recipe": settings.pop("name"),
            "ppo": settings,
            "steps": int(self.steps),
            "seed": int(self.seed),
            **self.environment.declared(),
        }

    def __str__(self) -> str:
        layers = "x".join(map(str, self.recipe.hidden)) or "linear"
        effort = f"{self.steps:,} steps, seed {self.seed}"
        return f"PPO, {self.recipe.name} recipe ({layers}), {effort}, on {self.environment}"
