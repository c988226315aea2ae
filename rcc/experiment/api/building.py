"""The methods of `Experiment` that take a design towards hardware: stress it, draw it, write its files."""

from pathlib import Path
from typing import TYPE_CHECKING

from rcc import defaults
from rcc.errors import InputError
from rcc.experiment.api.arguments import (
    Families,
    OptionalTask,
    PathArgument,
    PhysicsArgument,
    ThresholdChanges,
    take,
)
from rcc.experiment.api.base import ExperimentBase, command
from rcc.io.zips import is_zip

if TYPE_CHECKING:
    from rcc.analysis.stress import StressSummary
    from rcc.experiment.export import Written
    from rcc.experiment.publish import Published


class BuildCommands(ExperimentBase):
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
    def export(
        self,
        out: PathArgument = None,
        *,
        design: str | None = None,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "Written":
        """Write the design table, the whole experiment, or one design for EvoGym and Stable-Baselines3.

        Args:
            out: A .csv or .parquet file for the table, by default designs.csv; a .zip file for the whole experiment;
                or with `design`, a folder.
            design: A design's id, the start of one, or "best" for the highest reward.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            `.files`, the paths written.

        Raises:
            InputError: There are no such designs, or the file cannot be written. An older file is then left whole.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> lab.export("one.zip").files
            ['one.zip']
        """
        options = dict(locals())
        from rcc.experiment.export import export_design, export_experiment, export_table
        from rcc.experiment.source import Source, choose_designs

        if design:
            return export_design(*self._choose(options), design, Path(out) if out else None)
        path, source = Path(out or "designs.csv"), take(Source, options)
        if not is_zip(path):
            return export_table(self._dispatcher, choose_designs(self._dispatcher, source), path)
        if source != Source():
            raise InputError("a .zip holds a whole experiment; leave out --table, --task, --arm and --search")
        return export_experiment(self._dispatcher, path)

    @command
    def render(
        self,
        design: str = "best",
        *,
        out: PathArgument = None,
        family: Families = (),
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "Written":
        """Draw a design under its policy and under its restricted gait, as a GIF.

        Args:
            design: A design's id, the start of one, "best" for the highest reward, or "pair" for the two designs that
                match in reward and differ most in competence.
            out: The GIF to write. By default it is named after the design.
            family: The family of the gait.
            backend: As in `analyze`, and so are the arguments after it.

        Returns:
            `.files`, with the GIF's path.

        Raises:
            InputError: There is no such design, or the file cannot be written.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> lab.render(out="gait.gif").files
            ['gait.gif']
        """
        options = dict(locals())
        from rcc.experiment.export import render

        return render(*self._choose(options), design, Path(out) if out else None)
