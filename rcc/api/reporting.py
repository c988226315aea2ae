"""The methods of `Experiment` that say what the designs show, and which to choose."""

from pathlib import Path
from typing import TYPE_CHECKING

from rcc.api.arguments import (
    Families,
    OptionalTask,
    PathArgument,
    PhysicsArgument,
    PpoArgument,
    RecipeArgument,
    ThresholdChanges,
    take,
)
from rcc.api.base import ExperimentBase, command
from rcc.options import defaults

if TYPE_CHECKING:
    from rcc.commands.analyze import Analysis
    from rcc.commands.screen import Screened
    from rcc.lab.publish import Published


class ReportCommands(ExperimentBase):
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
        paper: PathArgument = None,
        gain: float | None = None,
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
            paper: Also write figures as PDF and SVG, LaTeX tables and a methods paragraph into this folder.
            gain: The gain in competence to count paired seeds for. By default, a tenth of the baseline's score.

        Returns:
            `.result` with `summary`, `findings`, `validity` and `stress`; `.notes`; and the report's `.run_id`.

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
        from rcc.commands.analyze import analyze
        from rcc.lab.designs import Source
        from rcc.lab.publish import Reporting

        reporting, source = take(Reporting, options), take(Source, options)
        chosen, folder = self._choose(options), Path(paper) if paper else None
        return analyze(*chosen, reporting, measure=measure, retrain=retrain, source=source, gain=gain, paper=folder)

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
        from rcc.commands.screen import screen
        from rcc.lab.publish import Reporting

        return screen(*self._choose(options), take(Reporting, options), retrain=retrain, register=register)
