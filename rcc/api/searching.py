"""The methods of `Experiment` that run searches."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import SkipValidation

from rcc.api.arguments import (
    Bodies,
    Families,
    Names,
    OptionalTask,
    PhysicsArgument,
    PpoArgument,
    RecipeArgument,
    TaskArgument,
    fitting_bodies,
    physics_text,
    take,
)
from rcc.api.base import ExperimentBase, command
from rcc.basics.errors import require_at_least
from rcc.lab.procedures import Overrides
from rcc.options import defaults
from rcc.policy.recipes import Recipe

if TYPE_CHECKING:
    import pandas as pd

    from rcc.commands.demo import Demo
    from rcc.commands.study import Estimate
    from rcc.commands.train_best import TrainedBest
    from rcc.lab.searching.summaries import Searches

AlgorithmArgument = Annotated[str | type, SkipValidation]


class SearchCommands(ExperimentBase):
    @command
    def codesign(
        self,
        task: TaskArgument = defaults.TASK,
        *,
        algorithm: AlgorithmArgument = defaults.ALGORITHM,
        axes: Names = (),
        selection: str | None = None,
        floor: str | float | None = None,
        population: int = defaults.POPULATION,
        generations: int = defaults.GENERATIONS,
        shape: str | tuple[int, int] = defaults.SHAPE,
        mutation_rate: float = defaults.MUTATION_RATE,
        seed: int = defaults.SEED,
        arm: str | None = None,
        ppo_steps: int = defaults.PPO_STEPS,
        recipe: RecipeArgument = defaults.RECIPE,
        ppo: PpoArgument = None,
        family: Families = defaults.FAMILY,
        budget: int = defaults.BUDGET,
        restarts: int = defaults.RESTARTS,
        measure_seed: int = defaults.SEED,
        sampler: str = defaults.SAMPLER,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        allow_breaches: bool = False,
    ) -> "Searches":
        """Evolve bodies, and train and measure each.

        Args:
            task: One of `rcc.list_tasks()`, an `rcc.Task`, a task's YAML file or "module:Name".
            algorithm: How bodies are proposed: ga, map-elites, random, a subclass of `rcc.Searcher`, or "module:Name".
            axes: For map-elites: two of reward, competence and the geometric features, like "reward:0:11,competence".
            selection: What designs are ranked on: reward, competence, weighted, constrained or nsga2. By default
                reward, or competence with `ppo_steps=0`.
            floor: For constrained: the least reward, or a percentile like "p40" of the reward-only search's.
            population: Designs in a generation.
            generations: How many follow generation 0. More extends the same search.
            shape: The rows and columns of a body.
            mutation_rate: The chance that a cell is drawn again.
            seed: Of the search and its trainings. Arms at one seed start from the same bodies.
            arm: The name in tables and charts. By default the selection, after any algorithm but ga.
            ppo_steps: Training steps for each design. With 0 nothing is trained; `train_best` can follow.
            recipe: "tuned", "baseline" or an `rcc.Recipe`.
            ppo: Changes to the recipe, like `{"ent_coef": 0.01}`.
            family: One controller family or several. Selection uses the first.
            budget: Trials in each restart.
            restarts: How many restarts a score is the mean of.
            measure_seed: The seed of the family's draws.
            sampler: How Optuna draws: random, tpe, cmaes or qmc.
            physics: An `rcc.Physics`, or changes like "gravity=80".
            backend: auto, compiled or evogym.
            allow_breaches: Give EvoGym's raw returns, even where a point sinks into the floor and is thrown out.

        Returns:
            `.searches`, a summary of each search with its best design, by the search's own selection.

        Raises:
            InputError: A setting cannot be used, or the store or the workers failed. Finished designs are kept.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("search", workers=1)
            >>> found = lab.codesign("Walker-v0", population=2, generations=1, ppo_steps=1024, budget=2)
            >>> found.searches[0].designs
            3
        """
        options = dict(locals())
        from rcc.lab.searching.evolving import codesign
        from rcc.lab.searching.plan import Plan, Settings

        own_recipe = Recipe.of(recipe or defaults.RECIPE, ppo)
        options |= {"recipe": own_recipe.name, "ppo": own_recipe.own_text, "physics": physics_text(physics)}
        options["task"] = self._dispatcher.tasks.resolvable(task)
        options["axes"] = ",".join(map(str, axes)) or None
        options["floor"] = None if floor is None else str(floor)
        options["shape"] = shape if isinstance(shape, str) else "x".join(map(str, shape))
        return codesign(self._dispatcher, Plan(take(Settings, options)))

    @command
    def study(
        self,
        file: str | Path,
        *,
        generations: int | None = None,
        searches_at_once: int | None = None,
        dry_run: bool = False,
    ) -> "Searches | Estimate":
        """Run tasks x arms x seeds from a study file, with its thresholds on record before any data.

        Args:
            file: The study's YAML file.
            generations: Extend every search to this many generations.
            searches_at_once: How many searches advance side by side; by default all. With 1 they finish one after
                another, so that whole results come early.
            dry_run: Only count the designs and estimate the time. Nothing is stored.

        Returns:
            `.searches`, as from `codesign`. From a dry run: `.designs`, `.core_hours` and `.hours`.

        Raises:
            InputError: The file cannot be used, or the store or the workers failed. Finished designs are kept.

        Example:
            >>> import pathlib, rcc
            >>> _ = pathlib.Path("pair.yaml").write_text("{name: pair, population: 2, arms: {reward: , nsga2: }}")
            >>> rcc.Experiment().study("pair.yaml", dry_run=True).designs
            20
        """
        from rcc.commands.study import estimate, run_study
        from rcc.lab.searching.study_file import read_study

        if searches_at_once is not None:
            require_at_least("searches at once", searches_at_once, 1)
        study = read_study(Path(file), generations, self._dispatcher.tasks)
        if dry_run:
            return estimate(study, self._dispatcher.site.workers, searches_at_once)
        return run_study(self._dispatcher, study, searches_at_once)

    @command
    def train_best(
        self,
        top: int = defaults.TRAINED_BEST,
        *,
        ppo_steps: int | None = None,
        recipe: RecipeArgument = None,
        ppo: PpoArgument = None,
        backend: str = defaults.BACKEND,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "TrainedBest":
        """Train the best few designs of each search, and store the rewards on them. It follows `ppo_steps=0`.

        Args:
            top: How many designs of each search, by the search's own selection.
            ppo_steps: As in `codesign`, and so are the arguments up to `backend`. The seed is the search's.
            task: Only this task's searches.
            arm: Only this arm's searches.
            search: Only the search with this id.

        Returns:
            `.designs`, each with its `rank`, `task_reward` and `competence`.

        Raises:
            InputError: No design has a score to rank it on, a setting cannot be used, or a training failed.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("cheap", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=0, budget=2)
            >>> [each.rank for each in lab.train_best(1, ppo_steps=1024).designs]
            [1]
        """
        options = dict(locals())
        from rcc.commands.train_best import train_best

        return train_best(*self._choose(options), top)

    @command
    def evaluate(
        self,
        bodies: Bodies,
        task: TaskArgument = defaults.TASK,
        *,
        arm: str = defaults.OWN_SELECTION,
        seed: int = defaults.SEED,
        generation: int = 0,
        selection: str = defaults.OWN_SELECTION,
        ppo_steps: int = defaults.PPO_STEPS,
        recipe: RecipeArgument = defaults.RECIPE,
        ppo: PpoArgument = None,
        family: Families = defaults.FAMILY,
        budget: int = defaults.BUDGET,
        restarts: int = defaults.RESTARTS,
        measure_seed: int = defaults.SEED,
        sampler: str = defaults.SAMPLER,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        allow_breaches: bool = False,
    ) -> "pd.DataFrame":
        """Train and measure your own bodies, and log them as designs of an arm. Call it once a generation.

        Args:
            bodies: `rcc.Body`s or grids, or the path of a file or folder of them.
            task: As in `codesign`, and so are the arguments from `recipe` on.
            arm: The name of your method in tables and charts.
            seed: Tells repeats of the arm apart, and seeds its trainings. `analyze` pairs arms that share a seed.
            generation: The generation that these bodies belong to. A body that the arm already has keeps its first.
            selection: What your loop ranks on. Say "reward" if that is all, so that other arms are compared with it.
            ppo_steps: Training steps for each design. With 0 nothing is trained, and `task_reward` is NaN.

        Returns:
            A design-table row for each body, in the order given. One that failed has NaN scores, and says why in
            `error`.

        Raises:
            InputError: A body or a setting cannot be used, or the store or the workers failed.

        Example:
            >>> import rcc
            >>> bodies = [rcc.Body.from_text("33/34"), rcc.Body.from_text("44/13")]
            >>> lab = rcc.Experiment("loop", workers=1)
            >>> rows = lab.evaluate(bodies, "Walker-v0", arm="diffusion", generation=3, ppo_steps=0, budget=2)
            >>> rows["body"].tolist(), int(rows["competence.C2"].count())
            (['33/34', '44/13'], 2)
        """
        overrides = take(Overrides, locals() | {"seed": measure_seed})
        from rcc.commands.evaluate import evaluate

        require_at_least("ppo_steps", ppo_steps, 0)
        environment = self._environment(task, overrides)
        training = overrides.training(environment, seed) if ppo_steps else None
        measurements = [overrides.measuring(environment, each) for each in overrides.family]
        place: dict[str, Any] = {"arm": arm, "seed": seed, "generation": generation, "selection": selection}
        return evaluate(
            self._dispatcher, fitting_bodies(bodies, environment), training, measurements, **place
        ).to_frame()

    @command
    def demo(self, *, ppo_steps: int = defaults.DEMO_PPO_STEPS, budget: int = defaults.BUDGET) -> "Demo":
        """Evolve two small paired arms, then screen, register and report. It takes a few minutes.

        Args:
            ppo_steps: Training steps for each design.
            budget: Trials in each restart.

        Returns:
            `.searches`, `.screening` and `.analysis`.

        Raises:
            InputError: A setting cannot be used, or the store or the workers failed.

        Example:
            >>> import rcc
            >>> rcc.Experiment().demo(budget=0)
            Traceback (most recent call last):
            rcc.basics.errors.InputError: budget is 0; give a whole number of at least 1
        """
        from rcc.commands.demo import demo

        return demo(self._dispatcher, ppo_steps, budget)
