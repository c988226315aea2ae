"""The methods of `Experiment` that weigh the evidence in existing designs."""

from typing import TYPE_CHECKING

from rcc import defaults
from rcc.experiment.api.arguments import (
    Families,
    Names,
    OptionalTask,
    PathArgument,
    PhysicsArgument,
    PpoArgument,
    RecipeArgument,
    ThresholdChanges,
    take,
)
from rcc.experiment.api.base import ExperimentBase, command

if TYPE_CHECKING:
    from rcc.analysis.stress import StressSummary
    from rcc.analysis.validity import Validity
    from rcc.experiment.analyze import Analysis
    from rcc.experiment.publish import Published
    from rcc.experiment.screen import Screened
    from rcc.experiment.verify import Verification


class EvidenceCommands(ExperimentBase):
    @command
    def analyze(
        self,
        *,
        family: Families = (),
        measure: bool = True,
        retrain: bool = False,
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
        thresholds: ThresholdChanges = "",
        out: PathArgument = None,
    ) -> "Published[Analysis]":
        """Write the report: what competence reveals, and how arms compare.

        Args:
            family: The family to report on. By default C2, or else the one that most designs have.
            measure: Whether to measure the fresh restarts and held-out families that the top designs lack.
            retrain: Also retrain the paired arms' best designs at twice the budget.
            backend: auto, compiled or evogym.
            table: Take the designs from this CSV or Parquet table, and not from the experiment.
            task: Only this task's designs.
            arm: Only this arm's designs.
            search: Only the designs of the search with this id.
            thresholds: Changes like `{"band": 0.1}`. The report says that they were made after the data.
            out: Also write the HTML report to this file.

        Returns:
            `.result` with `findings`, `validity` and `stress`; `.notes`; and the `.run_id` that holds the report.

        Raises:
            InputError: There are no such designs, or a setting cannot be used.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> lab.analyze(measure=False).result.findings.tasks[0].designs
            2
        """
        options = dict(locals())
        from rcc.experiment.analyze import analyze
        from rcc.experiment.publish import Reporting

        return analyze(*self._choose(options), take(Reporting, options), measure=measure, retrain=retrain)

    @command
    def screen(
        self,
        *,
        family: Families = (),
        retrain: bool = False,
        register: str | None = None,
        budget: int | None = None,
        restarts: int | None = None,
        seed: int | None = None,
        sampler: str | None = None,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        ppo_steps: int | None = None,
        recipe: RecipeArgument = None,
        ppo: PpoArgument = None,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
        thresholds: ThresholdChanges = "",
        out: PathArgument = None,
    ) -> "Published[Screened]":
        """Pick the most competent design among each search's highest rewards.

        Args:
            family: Choose by this family, or by worst rank over several.
            retrain: Confirm each pick by training it again, at twice the budget and a new seed.
            register: Register the best pick as a version of the MLflow model with this name.
            budget: As in `measure`, and so are the arguments up to `backend`.
            ppo_steps: As in `codesign`, and so are `recipe` and `ppo`. By default, as the design was trained.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            `.result` with `screening`, `retrained` and `registered`; `.notes`; and the report's `.run_id`.

        Raises:
            InputError: There are no such designs, they cannot be compared, or a setting cannot be used.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> lab.screen().result.screening.searches[0].choice.pick.body in ("33", "34")
            True
        """
        options = dict(locals())
        from rcc.experiment.publish import Reporting
        from rcc.experiment.screen import screen

        return screen(*self._choose(options), take(Reporting, options), retrain=retrain, register=register)

    @command
    def validate(
        self,
        *,
        bodies: int = defaults.VALIDATED_BODIES,
        family: Families = (),
        compare: Families = defaults.FAMILIES,
        samplers: Names = defaults.SAMPLERS,
        optuna_storage: str | None = None,
        budget: int | None = None,
        restarts: int | None = None,
        seed: int | None = None,
        sampler: str | None = None,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
        thresholds: ThresholdChanges = "",
        out: PathArgument = None,
    ) -> "Published[Validity]":
        """Check that the score is invariant, reliable, converged and discriminating.

        Args:
            bodies: How many bodies to check for each task, across its range of reward.
            family: The family to validate.
            compare: The families to compare it with.
            samplers: The samplers to compare at equal budget.
            optuna_storage: Also keep the searches in this Optuna storage, for optuna-dashboard.
            budget: As in `measure`, and so are the arguments up to `backend`.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            `.result` with the checks of each of its `tasks`; `.notes`; and the report's `.run_id`.

        Raises:
            InputError: No design has a reward, the designs cannot be compared, or a setting cannot be used.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> lab.validate(compare=(), samplers=()).result.invariance[0].invariant
            True
        """
        options = dict(locals())
        from rcc.experiment.publish import Reporting
        from rcc.experiment.validate import Checks, validate

        return validate(*self._choose(options), take(Reporting, options), take(Checks, options))

    @command
    def stress(
        self,
        *,
        designs: int = defaults.STRESSED_DESIGNS,
        retrained: int = defaults.RETRAINED_DESIGNS,
        family: Families = (),
        budget: int | None = None,
        restarts: int | None = None,
        seed: int | None = None,
        sampler: str | None = None,
        physics: PhysicsArgument = None,
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
        thresholds: ThresholdChanges = "",
        out: PathArgument = None,
    ) -> "Published[StressSummary]":
        """Test gaits and policies under crude drivers, noise and other physics.

        Args:
            designs: How many designs of each search to replay, across its range of reward.
            retrained: How many of each search to train again, with smaller policies and at other budgets.
            family: The family whose gaits to stress.
            budget: As in `measure`, and so are the arguments up to `backend`.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            `.result` with the outcome of each of its `conditions`; `.notes`; and the report's `.run_id`.

        Raises:
            InputError: No design has a reward, or a setting cannot be used.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> lab.stress(designs=1, retrained=0).result.conditions[0].condition
            'gain error'
        """
        options = dict(locals())
        from rcc.experiment.publish import Reporting
        from rcc.experiment.stress import stress

        return stress(*self._choose(options), take(Reporting, options), replayed=designs, retrained=retrained)

    @command
    def verify(
        self,
        *,
        sample: int = defaults.VERIFIED_DESIGNS,
        sample_seed: int = defaults.SEED,
        family: Families = (),
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "Verification":
        """Compute the scores of some designs again, and say which repeat to the bit. Nothing is reused or stored.

        Args:
            sample: How many designs to draw.
            sample_seed: The seed of that draw.
            family: The code of any families of your own that the scores were made with.
            backend: With "evogym", the scores are checked on stock EvoGym, at its speed.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            The counts `.repeated`, `.differed` and `.not_checked`, and `.checks` with a verdict on each score.

        Raises:
            InputError: There are no such designs.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> [(each.column, each.verdict) for each in lab.verify(sample=1).checks][:2]
            [('task_reward', 'repeats'), ('competence.C2', 'repeats')]
        """
        options = dict(locals())
        from rcc.experiment.verify import verify

        return verify(*self._choose(options), sample, sample_seed)
