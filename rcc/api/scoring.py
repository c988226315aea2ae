"""The methods of `Experiment` that measure and train given bodies."""

from pathlib import Path
from typing import TYPE_CHECKING

from rcc.api.arguments import (
    Bodies,
    Families,
    KeysArgument,
    OptionalTask,
    PathArgument,
    PhysicsArgument,
    PpoArgument,
    RecipeArgument,
    TaskArgument,
    fitting_bodies,
    take,
)
from rcc.api.base import ExperimentBase, command
from rcc.basics.errors import InputError
from rcc.lab.dispatcher import Job
from rcc.lab.procedures import Overrides
from rcc.options import defaults

if TYPE_CHECKING:
    from rcc.commands.measure import Measurements, Trainings


class ScoreCommands(ExperimentBase):
    @command
    def measure(
        self,
        path: Bodies = None,  # type: ignore[assignment]
        task: OptionalTask = None,
        *,
        family: Families = (),
        budget: int | None = None,
        restarts: int | None = None,
        seed: int | None = None,
        sampler: str | None = None,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        allow_breaches: bool = False,
        table: PathArgument = None,
        arm: str | None = None,
        search: str | None = None,
        keys: KeysArgument = None,
    ) -> "Measurements":
        """Measure the competence of some bodies, or of the experiment's designs.

        Args:
            path: A file or folder of bodies, or the bodies themselves. Without it, existing designs are measured.
            task: The task to run the bodies on, by default Walker-v0. Of existing designs, or of a file that
                names this task among others, only this task's are taken.
            family: One controller family or several; by default C2.
            budget: As in `codesign`, and so are `restarts`, `sampler`, `physics`, `backend` and
                `allow_breaches`. For existing designs, one that you leave out is as in the design's own search or,
                for an import, in the task's other searches.
                Scores at other settings are kept apart from the designs.
            seed: The seed of the family's draws.
            table: Take the designs from this CSV or Parquet table, and not from the experiment.
            arm: Only this arm's designs.
            search: Only the designs of the search with this id.
            keys: As in `import_`.

        Returns:
            `.measurements`, with a `score`, `restarts` and `declaration` for each body and family. The score is
            the mean over the restarts, each of which has its best gait's return. `.notes` say what was kept apart.

        Raises:
            InputError: A body or a setting cannot be used, or a measurement failed.

        Example:
            >>> import rcc
            >>> found = rcc.Experiment(workers=1).measure(rcc.Body.from_text("333/303"), family="C2,ID", budget=2)
            >>> [each.declaration.family.name for each in found.measurements]
            ['C2', 'ID']
        """
        options = dict(locals())
        from rcc.commands.measure import measure

        if path is None:
            if keys:
                raise InputError("--keys names the keys or columns of PATH; give PATH, or leave it out")
            _, designs, procedures = self._choose(options, as_recorded=True)
            wanted = [(index, name) for index in designs.rows.index for name in procedures.families]
            jobs = [Job(designs.body(index), procedures.measuring(index, name)) for index, name in wanted]
            return measure(self._dispatcher, jobs, None if designs.file else designs.whole)
        if table or arm or search:
            raise InputError("--table, --arm and --search choose designs, and so does PATH; give one or the other")
        overrides = take(Overrides, options)
        environment = self._environment(task or defaults.TASK, overrides)
        measurements = [overrides.measuring(environment, each) for each in overrides.family or [defaults.FAMILY]]
        bodies = fitting_bodies(path, environment, keys, choose=task is not None)
        return measure(self._dispatcher, [Job(body, each) for body in bodies for each in measurements])

    @command
    def train(
        self,
        path: Bodies,
        task: TaskArgument = defaults.TASK,
        *,
        ppo_steps: int = defaults.PPO_STEPS,
        recipe: RecipeArgument = defaults.RECIPE,
        ppo: PpoArgument = None,
        seed: int = defaults.SEED,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        allow_breaches: bool = False,
        out: PathArgument = None,
        keys: KeysArgument = None,
    ) -> "Trainings":
        """Train a controller for each of some bodies, and keep its policy in the store.

        Args:
            path: A file or folder of bodies, or the bodies themselves.
            task: As in `codesign`, and so are `ppo_steps`, `recipe`, `ppo`, `physics`, `backend` and
                `allow_breaches`.
            seed: The seed of the trainings.
            out: Also write each body and its policy into a folder of its own under this one.
            keys: As in `import_`.

        Returns:
            `.trainings`, with a `reward`, `curve` and `declaration` for each body.

        Raises:
            InputError: A body or a setting cannot be used, or a training failed.

        Example:
            >>> import rcc
            >>> found = rcc.Experiment(workers=1).train([[3, 3, 3], [3, 0, 3]], ppo_steps=1024, ppo={"ent_coef": 0.01})
            >>> found.trainings[0].declaration.steps
            1024
        """
        overrides = take(Overrides, locals())
        from rcc.commands.measure import train

        environment = self._environment(task, overrides)
        procedure = overrides.training(environment, seed)
        return train(self._dispatcher, fitting_bodies(path, environment, keys), procedure, Path(out) if out else None)
