"""The settings of a search, as users give them and as they run."""

import re
import shlex
from dataclasses import dataclass, fields, replace
from typing import Any

from rcc import defaults
from rcc.body import Body
from rcc.competence.procedure import MeasuringProcedure
from rcc.errors import InputError
from rcc.physics import Physics
from rcc.policy.procedure import TrainingProcedure
from rcc.search.evolution import Evolution
from rcc.search.rules import design_count
from rcc.tasks.environment import Environment

MAX_DESIGNS = 100_000
_MAX_ARM = 60


@dataclass(frozen=True)
class Settings:
    """The options of `rcc codesign`, and the keys of a study file."""

    task: str = defaults.TASK
    seed: int = defaults.SEED
    arm: str | None = None
    selection: str = defaults.SELECTION
    floor: str | None = None
    population: int = defaults.POPULATION
    generations: int = defaults.GENERATIONS
    shape: str = "x".join(map(str, defaults.SHAPE))
    mutation_rate: float = defaults.MUTATION_RATE
    ppo_steps: int = defaults.PPO_STEPS
    recipe: str = defaults.RECIPE
    family: tuple[str, ...] = (defaults.FAMILY,)
    budget: int = defaults.BUDGET
    restarts: int = defaults.RESTARTS
    measure_seed: int = defaults.SEED
    sampler: str = defaults.SAMPLER
    physics: str = ""
    backend: str = defaults.BACKEND

    def command(self) -> str:
        """The command that runs this search, without `--generations`."""
        words = ["rcc", "codesign"]
        for field in fields(self):
            value = getattr(self, field.name)
            if value != field.default and field.name != "generations":
                words += [
                    f"--{field.name.replace('_', '-')}",
                    ",".join(value) if field.name == "family" else str(value),
                ]
        return shlex.join(words)


class Plan:
    """Settings that have been checked. Selection uses the first family; the others complete the profile."""

    def __init__(self, settings: Settings, command: str | None = None) -> None:
        self.settings, self.command = settings, command or settings.command()
        self.arm = checked_arm(settings.arm or settings.selection)
        environment = Environment(settings.task, Physics.parse(settings.physics), settings.backend)
        self.training = TrainingProcedure.of(environment, settings.recipe, settings.ppo_steps, settings.seed)
        self.measurements = distinct_families(
            [
                MeasuringProcedure.of(
                    environment,
                    family,
                    settings.budget,
                    settings.restarts,
                    settings.measure_seed,
                    settings.sampler,
                )
                for family in settings.family
            ]
        )
        self.declarations: list[MeasuringProcedure | TrainingProcedure] = [self.training, *self.measurements]
        self.shape = _shape(settings.shape)
        self.floor, self.floor_percentile = _floor(settings.floor)
        self.designs = design_count(settings.population, settings.generations)
        if self.designs > MAX_DESIGNS:
            raise InputError(f"the search has {self.designs:,} designs; the limit is {MAX_DESIGNS:,}")
        self.evolution(self.floor if self.floor_percentile is None else 0.0)
        environment.check_fits(Body([[3] * self.shape[1]] * self.shape[0]))

    def evolution(self, floor: float | None) -> Evolution:
        settings = self.settings
        return Evolution(
            selection=settings.selection,
            population=settings.population,
            seed=settings.seed,
            shape=self.shape,
            mutation_rate=settings.mutation_rate,
            floor=floor,
        )

    def identity(self) -> dict[str, Any]:
        """All that makes this the search that it is. More generations only extend it."""
        settings = self.settings
        return {
            "task": settings.task,
            "arm": self.arm,
            "seed": settings.seed,
            "selection": settings.selection,
            "floor": self.floor,
            "floor_percentile": self.floor_percentile,
            "population": settings.population,
            "shape": list(self.shape),
            "mutation_rate": float(settings.mutation_rate),
            # The training's seed is the search's, and an arm's settings are compared without it.
            "training": replace(self.training, seed=0).id,
            "measurements": [declaration.id for declaration in self.measurements],
        }

    def reward_partner(self) -> "Plan":
        """The reward-only search with the same settings."""
        return Plan(replace(self.settings, selection="reward", arm=None, floor=None))


def checked_arm(name: str) -> str:
    if not (0 < len(name) <= _MAX_ARM and name.isprintable() and name == name.strip()):
        raise InputError(f"{name[:80]!r} cannot name an arm; give 1 to {_MAX_ARM} characters on one line")
    return name


def distinct_families(declarations: list[MeasuringProcedure]) -> list[MeasuringProcedure]:
    distinct = list(dict.fromkeys(declarations))
    if not distinct or len({declaration.family.name for declaration in distinct}) < len(distinct):
        raise InputError("the families are missing or share a name; give at least one, each under its own")
    return distinct


def _shape(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX]\s*(\d+)\s*", text)):
        raise InputError(f"the shape is {text!r}; give rows and columns, like 5x5")
    return int(match[1]), int(match[2])


def _floor(text: str | None) -> tuple[float | None, float | None]:
    """A reward, or a percentile."""
    if text is None:
        return None, None
    try:
        value = float(text.removeprefix("p"))
    except ValueError:
        raise InputError(f"the floor is {text!r}; give a reward like 6.5, or a percentile like p40") from None
    if not text.startswith("p"):
        return value, None
    if not 0 <= value <= 100:
        raise InputError(f"the floor is {text!r}; give a percentile from p0 to p100")
    return None, value
