"""The methods of `Experiment` that take a design towards hardware: stress it, tune it, draw it, write its files."""

from collections.abc import Mapping
from pathlib import Path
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
from rcc.basics.errors import InputError
from rcc.io.zips import is_zip
from rcc.options import defaults

if TYPE_CHECKING:
    from rcc.analysis.stress import StressSummary
    from rcc.commands.export import Written
    from rcc.commands.tune import Tuned
    from rcc.lab.publish import Published


class BuildCommands(ExperimentBase):
    @command
    def stress(
        self,
        *,
        design: str | None = None,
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
            design: Test only this design: its id, the start of one, or "best".
            designs: How many designs of each search to replay, across its range of reward, or else of competence.
            retrained: How many of each search to train again, with smaller policies and at other budgets.
            family: The family whose gaits to stress.
            budget: As in `measure`, and so are the arguments up to `backend`.
            table: As in `analyze`, and so are the arguments after it.

        Returns:
            `.result` with the outcome of each of its `conditions`; `.notes`; and the report's `.run_id`.

        Raises:
            InputError: There is no such design, none has a score, or a setting cannot be used.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("pair", workers=1)
            >>> _ = lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
            >>> lab.stress(designs=1, retrained=0).result.conditions[0].condition
            'gain error'
        """
        options = dict(locals())
        from rcc.commands.stress import stress
        from rcc.lab.publish import Reporting

        reporting = take(Reporting, options)
        return stress(*self._choose(options), reporting, replayed=designs, retrained=retrained, design=design)

    @command
    def tune(
        self,
        design: str = "best",
        *,
        rollouts: int = defaults.TUNING_ROLLOUTS,
        faults: str | Mapping[str, float] = "",
        seed: int = defaults.SEED,
        out: PathArgument = None,
        family: Families = (),
        declaration: str | None = None,
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "Tuned":
        """Tune one design's gait for its mean return under a crude driver, and check it on unseen disturbances.

        The result is stored under a declaration of its own, and never changes the design's competence.

        Args:
            design: A design's id, the start of one, or "best" by its search's own objective.
            rollouts: How many the search may play. The check takes about 220 more.
            faults: Changes to the driver's gain_error, action_noise, latency or clock_error, like "clock_error=0.05".
            seed: Fixes the search's draws.
            out: Also write the body and the tuned gait to this folder.
            family: The family of the gait.
            declaration: The id of the measurement to start from, where the design has several.
            backend: As in `analyze`, and so are the arguments after it.

        Returns:
            The tuned gait's `.params`; `.unseen_drivers`, with the mean return `before` and `after` and the `gain`
            between `low` and `high`; the returns under the `.conditions` of `stress`; and any `.files`.

        Raises:
            InputError: There is no such design or declaration, or a setting is out of range.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> sorted(lab.tune(rollouts=72).params)
            ['f', 'kx', 'ky', 'p']
        """
        # This seed is the tuning's. The measurement that it starts from keeps its own.
        options = dict(locals(), seed=None)
        from rcc.commands.tune import tune
        from rcc.lab.controllers import Controllers
        from rcc.values.faults import DriverFaults

        driver, (dispatcher, designs, procedures) = DriverFaults.parse(faults), self._choose(options)
        procedures.only_family("tune")
        chosen = Controllers.of_design(dispatcher, designs, procedures, design, [declaration] if declaration else [])
        return tune(dispatcher, chosen, driver, rollouts, seed, Path(out) if out else None)

    @command
    def export(
        self,
        out: PathArgument = None,
        *,
        design: str | None = None,
        family: Families = (),
        declaration: Names = (),
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "Written":
        """Write the design table, the whole experiment, or one design with its gait and its policy.

        Args:
            out: A .csv or .parquet file for the table, by default designs.csv; a .zip file for the whole experiment;
                or with `design`, a folder.
            design: A design's id, the start of one, or "best" by its search's own objective.
            family: The family of the design's gait.
            declaration: Where the design has several gaits, tuned gaits or policies, the ids of those to take.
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
        from rcc.commands.export import export_design, export_experiment, export_table
        from rcc.lab.controllers import Controllers
        from rcc.lab.designs import Source, recorded_designs

        if design:
            dispatcher, designs, procedures = self._choose(options)
            procedures.only_family("export")
            chosen = Controllers.of_design(dispatcher, designs, procedures, design, declaration)
            return export_design(dispatcher, designs, chosen, Path(out) if out else None)
        if family or declaration:
            raise InputError("--family and --declaration choose among one design's gaits; give --design too")
        path, source = Path(out or "designs.csv"), take(Source, options)
        if not is_zip(path):
            return export_table(self._dispatcher, recorded_designs(self._dispatcher, source), path)
        if source != Source():
            raise InputError("a .zip holds a whole experiment; leave out --table, --task, --arm and --search")
        return export_experiment(self._dispatcher, path)

    @command
    def render(
        self,
        design: str = "best",
        *,
        top: int | None = None,
        out: PathArgument = None,
        family: Families = (),
        declaration: Names = (),
        backend: str = defaults.BACKEND,
        table: PathArgument = None,
        task: OptionalTask = None,
        arm: str | None = None,
        search: str | None = None,
    ) -> "Written":
        """Draw a design under its policy and its restricted gait as a GIF, or the top designs as a sheet.

        Args:
            design: A design's id, the start of one, "best" by its search's own objective, or "pair" for the two
                designs that match in reward and differ most in competence.
            top: Draw so many of each task's best designs, with their scores, as one PNG. Nothing is computed for it.
            out: The file to write. By default it is named after the design, or top.png.
            family: The family of the gait.
            declaration: Where the design has several gaits, tuned gaits or policies, the ids of those to draw.
            backend: As in `analyze`, and so are the arguments after it.

        Returns:
            `.files`, with the picture's path.

        Raises:
            InputError: There is no such design, or the file has another ending or cannot be written.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> lab.render(out="gait.gif").files
            ['gait.gif']
        """
        options = dict(locals())
        from rcc.commands.render import check_request, render_gif, render_sheet

        path = Path(out) if out else None
        check_request(design, top, declaration, path)
        if top is not None:
            return render_sheet(*self._choose(options), top, path)
        return render_gif(*self._choose(options), design, declaration, path)
