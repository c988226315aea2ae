"""Presets: values for a search's other options, sized for its total of steps.

A search is identified by those values and not by the preset's name, so retuning a preset leaves stored searches valid.
"""

import math
from dataclasses import replace
from typing import Any

from rcc.basics.errors import InputError
from rcc.lab.procedures import Options
from rcc.options import defaults
from rcc.options.groups import FAMILY
from rcc.policy.recipes import Recipe
from rcc.policy.training import TrainingProcedure
from rcc.search.chosen import Algorithm
from rcc.tasks.environment import Environment

_ALGORITHM = "lines"
_PPO = {
    # Many small updates learn more from the same steps.
    "n_steps": 32,
    "batch_size": 128,
    "n_epochs": 6,
    "learning_rate": 7e-4,
    "gae_lambda": 0.9,
    "clip_obs": 5,
    # A fall's whole penalty would teach a robot to stop before each obstacle.
    "clip_reward": 2,
    "ent_coef": 0.005,
    "noise_memory": 0.5,
    "patience": 96,
}
_LEARNING_A_SCORE = 8
"""For each step that scores a checkpoint, so many go to learning."""
_USUAL_TOTAL = 20_000_000
"""The steps below are for this total. They grow with its cube root, and the number of designs grows with the rest."""
_FOUNDER_STEPS = (32_000, 64_000, 160_000)
_FOUNDER_SHARES = (1, 0.3, 0.11)
"""Of the founders, those that get each stage."""
_FOUNDING = 0.45
"""The share of the total that generation 0 takes."""
_CHILD_STEPS = (6_000, 20_000, 48_000)
_CHILD_SHARES = (1, 1 / 3, 1 / 6)
_CHILDREN = 6
_FEWEST_GENERATIONS = 12
_MEASURED = 5


def with_preset(options: Options, environment: Environment) -> dict[str, Any]:
    """The options, with the preset's values for those that are left out. `sized_for` stands in for the total."""
    given = {name: value for name, value in options.items() if value is not None}
    if not (total := given.get("sized_for") or given.get("total_steps")):
        raise InputError(f"a preset is sized for a total of steps; add one, like --total-steps {_USUAL_TOTAL}")
    if given.get("ppo_steps") == 0:
        raise InputError("a preset trains its designs, so it needs more than 0 PPO steps; leave one of the two out")
    recipe = given.get("recipe", defaults.RECIPE)
    if recipe == defaults.RECIPE and given.get("trainer", "ppo") == "ppo":
        ours = _PPO | {"checkpoint_gap": _LEARNING_A_SCORE * environment.horizon * len(environment.choosing)}
        if not Recipe.of(recipe, given.get("ppo")).is_portable:
            ours |= {"noise_memory": 0, "patience": 0}
        given["ppo"] = Recipe.of(Recipe(recipe, **ours), given.get("ppo")).own_text or None
    training = TrainingProcedure.of(environment, Recipe.of(recipe, given.get("ppo")), None, 0, given.get("trainer"))
    algorithm = Algorithm(given.get("algorithm", _ALGORITHM), None, FAMILY, given["shape"])
    inherits = algorithm.has_parents and given.get("inherit", True)
    values = _sizes(total, training, given, inherits) | {"algorithm": _ALGORITHM, "first_bodies": "regular"}
    if not algorithm.is_breeder:
        del values["founders"]
    if given.get("selection", "reward") == "reward" and not given.get("axes"):
        values["measure_best"] = _MEASURED
    return values | {"arm": given["preset"]} | given


def _sizes(total: int, training: TrainingProcedure, given: Options, inherits: bool) -> dict[str, Any]:
    rollout, held_out = training.recipe.rollout_size, training.held_out_steps

    def lengths(usual: tuple[int, ...]) -> list[int]:
        """On a task with chance, no training is shorter than half of its held-out episodes."""
        scaled = (max(each * (total / _USUAL_TOTAL) ** (1 / 3), held_out / 2) for each in usual)
        return [rollout * math.ceil(each / rollout) for each in scaled]

    def each_costs(steps: list[int], shares: tuple[float, ...]) -> float:
        return sum(share * replace(training, steps=each).most_steps for each, share in zip(steps, shares, strict=True))

    def stages(count: int, steps: list[int], shares: tuple[float, ...]) -> str:
        places = (round(share * count) for share in shares[1:])
        return ",".join(f"{each}x{length}" for each, length in zip(places, steps[1:], strict=True) if each) or "none"

    first = lengths(_FOUNDER_STEPS)
    # A child that starts from nothing needs a founder's training.
    later, shares = (lengths(_CHILD_STEPS), _CHILD_SHARES) if inherits else (first, _FOUNDER_SHARES)
    founders = given.get("founders") or max(2, int(_FOUNDING * total / each_costs(first, _FOUNDER_SHARES)))
    affordable = int((1 - _FOUNDING) * total / _FEWEST_GENERATIONS / each_costs(later, shares))
    population = given.get("population") or 2 * max(1, min(_CHILDREN, affordable))
    sizes = {
        "founders": founders,
        "ppo_steps": first[0],
        "stages": stages(founders, first, _FOUNDER_SHARES),
        "population": population,
        "child_stages": stages(population // 2, later, shares),
    }
    return sizes | ({"inherit": True, "child_steps": later[0]} if inherits else {})
