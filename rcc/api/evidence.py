"""The methods of `Experiment` that check the scores."""

from typing import TYPE_CHECKING

from rcc.api.arguments import (
    Families,
    Names,
    OptionalTask,
    PathArgument,
    PhysicsArgument,
    ThresholdChanges,
    take,
)
from rcc.api.base import ExperimentBase, command
from rcc.options import defaults

if TYPE_CHECKING:
    from rcc.analysis.validity import Validity
    from rcc.commands.verify import Verification
    from rcc.lab.publish import Published


class EvidenceCommands(ExperimentBase):
    @command
    def validate(
        self,
        *,
        bodies: int = defaults.VALIDATED_BODIES,
        family: Families = (),
        compare: Families = defaults.FAMILIES,
        samplers: Names = defaults.SAMPLERS,
        retrained: int = 0,
        remeasured: int = 0,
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
            retrained: How many bodies of each task to train under 3 new seeds, to learn how noisy task reward is.
            remeasured: How many bodies of each task to measure again at 0.8 and 1.2 times each physical constant,
                and at twice the family's dt.
            optuna_storage: Also keep the searches in this Optuna storage, for optuna-dashboard.
            budget: As in `measure`, and so are the arguments up to `backend`.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            `.result` with the checks of each of its `tasks`; `.notes`; and the report's `.run_id`.

        Raises:
            InputError: No design has a reward or a score, the designs cannot be compared, or a setting cannot be used.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> lab.validate(compare=(), samplers=()).result.invariance[0].invariant
            True
        """
        options = dict(locals())
        from rcc.commands.validate import Checks, validate
        from rcc.lab.publish import Reporting

        return validate(*self._choose(options), take(Reporting, options), take(Checks, options))

    @command
    def verify(
        self,
        *,
        sample: int = defaults.VERIFIED_DESIGNS,
        sample_seed: int = defaults.SEED,
        validation: bool = False,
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
            validation: Instead, check `sample` of the trainings that `validate` made at new seeds, and as many of its
                scores under other physics.
            family: The code of any families of your own that the scores were made with.
            backend: With "evogym", the scores are checked on stock EvoGym, at its speed.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            The counts `.repeated`, `.differed` and `.not_checked`, and `.checks` with a verdict on each score.

        Raises:
            InputError: There are no such designs, or no such validation.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> [(each.column, each.verdict) for each in lab.verify(sample=1).checks][:2]
            [('task_reward', 'repeats'), ('competence.C2', 'repeats')]
        """
        options = dict(locals())
        from rcc.commands.verify import verify

        return verify(*self._choose(options, as_recorded=True), sample, sample_seed, validation)
