"""`rcc.Experiment`: every command as a method, with a docstring, an example and one call.

The command line and MLproject are built from these methods. Each imports its work only when it runs, so that
`rcc --help` is instant.
"""

import functools
import logging
import os
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field
from typing_extensions import Unpack

from rcc.options import commands, groups
from rcc.options.derived import DECLARED, Function, options_in, with_options

if TYPE_CHECKING:
    import pandas as pd

    from rcc.analysis.stress import StressSummary
    from rcc.analysis.validity import Validity
    from rcc.benchmark import Benchmark
    from rcc.commands.analyze import Analysis
    from rcc.commands.demo import Demo
    from rcc.commands.import_ import Imports
    from rcc.commands.measure import Measurements
    from rcc.commands.remove import Moved
    from rcc.commands.screen import Screened
    from rcc.commands.status import Status
    from rcc.commands.tasks import TaskList
    from rcc.commands.train import Trainings
    from rcc.commands.train_best import TrainedBest
    from rcc.commands.tune import Tuned
    from rcc.commands.verify import Verification
    from rcc.lab.publish import Published
    from rcc.lab.searching.estimate import Estimate
    from rcc.lab.searching.summaries import Searches
    from rcc.lab.written import Written

_STORE = ("experiment",)


def command(
    inherited: Iterable[Any] = (), site: Iterable[str] | None = tuple(options_in(groups.Site))
) -> Callable[[Function], Function]:
    """Mark a method as a command. Options of the `inherited` groups that are left out follow each design's search.

    `site` names the options of `Site` that its command line has. With None, it is for Python alone.
    """

    def mark(method: Function) -> Function:
        @functools.wraps(method)
        def call(self: "Experiment", **options: Any) -> Any:
            from rcc.lab.working import working

            wants_report = options.pop("report", False)
            with working(self._dispatcher, self._progress):
                result = method(self, **options)
            if wants_report and (store := self._dispatcher.opened_store) and store.has_unreported_designs:
                self._report()
            return result

        vars(call)["site"] = site
        return with_options(call, inherited)  # type: ignore[return-value]

    return mark


class Experiment:
    """Tracked work from Python: one MLflow experiment, and the workers that compute for it.

    Every command is a method, with the command's options as keywords. Nothing is opened or started until a method
    needs it. Whatever the store already holds is reused, so calling a method again resumes it. Your active MLflow
    run, your logging and your random generators are left alone.

    Raises:
        InputError: An argument is of the wrong type or out of range.

    Example:
        >>> import rcc
        >>> with rcc.Experiment("mine", workers=1) as lab:
        ...     rows = lab.evaluate([[[3, 3, 3], [3, 0, 3]]], "Walker-v0", arm="sketches", ppo_steps=0, budget=2)
        >>> rows[["arm", "body"]].values.tolist()
        [['sketches', '333/303']]
    """

    @with_options
    def __init__(
        self,
        name: groups.ExperimentName = DECLARED,
        tracking_uri: groups.TrackingUri = DECLARED,
        workers: groups.Workers = DECLARED,
        scheduler: groups.Scheduler = DECLARED,
        *,
        progress: Annotated[bool, Field(True, description="Whether long calls show their progress.")] = DECLARED,
    ) -> None:
        from rcc.lab.dispatcher import Dispatcher, Site

        self._progress, self._dispatcher = progress, Dispatcher(Site(name, tracking_uri or None, workers, scheduler))
        weakref.finalize(self, self._dispatcher.stop_workers)

    def _report(self) -> None:
        """Give MLflow's UI an answer and a gait to show. The command's own work is done, and stands if this fails."""
        from rcc.lab.searching.imported_gaits import animate_imports
        from rcc.lab.working import working

        log = logging.getLogger("rcc")
        log.info("Writing the report, which the experiment's description in MLflow links to.")
        try:
            with working(self._dispatcher, self._progress):
                animate_imports(self._dispatcher)
            self.analyze(measure=False)
        except Exception as error:
            log.warning("There is no report yet (%s); `rcc analyze` tries again.", error)

    @command()
    def codesign(self, task: groups.Task = DECLARED, **options: Unpack[commands.Codesign]) -> "Searches | Estimate":
        """Evolve bodies, and train and measure each.

        The same command resumes. With 0 steps nothing is trained, which is far cheaper; `train-best` can follow.

        Returns:
            `.searches`, a summary of each search with its best design, by the search's own selection. From a dry
            run: `.designs`, `.steps`, `.core_hours` and `.hours`.

        Raises:
            InputError: A setting cannot be used, or the store or the workers failed. Finished designs are kept.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("search", workers=1)
            >>> found = lab.codesign("Walker-v0", population=2, generations=1, ppo_steps=1024, budget=2)
            >>> found.searches[0].designs
            3
        """
        from rcc.commands.codesign import codesign

        return codesign(self._dispatcher, task, options)

    @command()
    def study(self, file: commands.StudyFile, **options: Unpack[commands.Study]) -> "Searches | Estimate":
        """Run tasks x arms x seeds from a study file, with its thresholds on record before any data.

        Returns:
            `.searches`, or the cost of a dry run, as from `codesign`.

        Raises:
            InputError: The file cannot be used, or the store or the workers failed. Finished designs are kept.

        Example:
            >>> import pathlib, rcc
            >>> _ = pathlib.Path("pair.yaml").write_text("{name: pair, population: 2, arms: {reward: , nsga2: }}")
            >>> rcc.Experiment().study("pair.yaml", dry_run=True).designs
            20
        """
        from rcc.commands.study import study

        return study(self._dispatcher, file, options)

    @command(inherited=[groups.Training])
    def train_best(self, top: commands.Top = DECLARED, **options: Unpack[commands.TrainBest]) -> "TrainedBest":
        """Train the best few designs of each search, and store the rewards on them.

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
        from rcc.commands.train_best import train_best

        return train_best(self._dispatcher, top, options)

    @command(site=None)
    def evaluate(
        self, bodies: commands.GivenBodies, task: groups.Task = DECLARED, **options: Unpack[commands.Evaluate]
    ) -> "pd.DataFrame":
        """Train and measure your own bodies, and log them as designs of an arm. Call it once a generation.

        With `rewards`, nothing is trained. Those are recorded as `given`, and never stand in for a training.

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
        from rcc.commands.evaluate import evaluate

        return evaluate(self._dispatcher, bodies, task, options).to_frame()

    @command()
    def demo(self, **options: Unpack[commands.Demo]) -> "Demo":
        """Evolve walkers in two small arms, choose one, and write demo-walker.gif and demo-report.html.

        Returns:
            `.searches`, `.screening` and `.analysis`, and the `.band` that the walker was chosen from.

        Raises:
            InputError: A setting cannot be used, or the store or the workers failed.

        Example:
            >>> import rcc
            >>> rcc.Experiment().demo(budget=0)
            Traceback (most recent call last):
            rcc.basics.errors.InputError: budget is 0; give a whole number of at least 1
        """
        from rcc.commands.demo import demo

        return demo(self._dispatcher, options)

    @command(inherited=[groups.AsSearched])
    def measure(
        self,
        path: commands.AnyBodies = DECLARED,
        task: commands.AnyTask = DECLARED,
        **options: Unpack[commands.Measure],
    ) -> "Measurements":
        """Measure the competence of some bodies, or of the experiment's designs.

        Scores at other settings than a design's own search are kept apart from the design.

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
        from rcc.commands.measure import measure

        return measure(self._dispatcher, path, task, options)

    @command()
    def train(
        self, path: commands.GivenBodies, task: groups.Task = DECLARED, **options: Unpack[commands.Train]
    ) -> "Trainings":
        """Train a controller for each of some bodies, and keep its policy in the store.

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
        from rcc.commands.train import train

        return train(self._dispatcher, path, task, options)

    @command(inherited=[groups.AsSearched])
    def validate(self, **options: Unpack[commands.Validate]) -> "Published[Validity]":
        """Check that the score is invariant, reliable, converged and discriminating.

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
        from rcc.commands.validate import validate

        return validate(self._dispatcher, options)

    @command()
    def verify(self, **options: Unpack[commands.Verify]) -> "Verification":
        """Compute the scores of some designs again, and say which repeat to the bit.

        Nothing is reused or stored. The exit status is 1 if any differs or is foul, or if none could be checked.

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
        from rcc.commands.verify import verify

        return verify(self._dispatcher, options)

    @command()
    def analyze(self, **options: Unpack[commands.Analyze]) -> "Published[Analysis]":
        """Write the report: what competence reveals, and how arms compare.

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
        from rcc.commands.analyze import analyze

        return analyze(self._dispatcher, options)

    @command(inherited=[groups.AsSearched, groups.Training])
    def screen(self, **options: Unpack[commands.Screen]) -> "Published[Screened]":
        """Pick the most competent design among each search's highest rewards.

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
        from rcc.commands.screen import screen

        return screen(self._dispatcher, options)

    @command(inherited=[groups.AsSearched])
    def stress(self, **options: Unpack[commands.Stress]) -> "Published[StressSummary]":
        """Test gaits and policies under crude drivers, noise and other physics.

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
        from rcc.commands.stress import stress

        return stress(self._dispatcher, options)

    @command()
    def tune(self, design: commands.TunedDesign = DECLARED, **options: Unpack[commands.Tune]) -> "Tuned":
        """Tune one design's gait for its mean return under a crude driver, and check it on unseen disturbances.

        The result is stored under a declaration of its own, and never changes the design's competence.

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
        from rcc.commands.tune import tune

        return tune(self._dispatcher, design, options)

    @command()
    def render(self, design: commands.DrawnDesign = DECLARED, **options: Unpack[commands.Render]) -> "Written":
        """Draw a design under its policy and its restricted gait as a GIF, or the top designs as a sheet.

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
        from rcc.commands.render import render

        return render(self._dispatcher, design, options)

    @command()
    def export(self, out: commands.ExportPlace = DECLARED, **options: Unpack[commands.Export]) -> "Written":
        """Write the design table, the whole experiment, or one design with its gait and its policy.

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
        from rcc.commands.export import export

        return export(self._dispatcher, out, options)

    @command(site=_STORE)
    def import_(
        self, path: commands.ImportPlace, task: commands.ImportTask = DECLARED, **options: Unpack[commands.Import]
    ) -> "Imports":
        """Bring in an exported experiment, a design table, an EvoGym run or bodies.

        Importing the same thing twice changes nothing. Their scores come along.

        Returns:
            `.searches`, with the counts of each one's designs and rewards.

        Raises:
            InputError: The file cannot be read, or contradicts the experiment. Nothing has then been written.

        Example:
            >>> import pathlib, rcc
            >>> _ = pathlib.Path("body.txt").write_text("3 3 3\\n3 0 3\\n")
            >>> rcc.Experiment("theirs").import_("body.txt", "Walker-v0").searches[0].designs
            1
        """
        from rcc.commands.import_ import import_

        return import_(self._dispatcher, path, task, options)

    @command(site=None)
    def designs(self) -> "pd.DataFrame":
        """The design table: a row for each design of each search.

        Returns:
            A pandas table. Its `declaration.*` columns give the id of the declaration behind each score, and
            `attrs["declarations"]` describes each id.

        Raises:
            InputError: There is no such store or experiment.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> lab.designs()["body"].tolist()
            ['33']
        """
        from rcc.tracking.designs import load_table

        return load_table(self._dispatcher.open_store(create=False)).to_frame()

    @command(site=_STORE)
    def status(self) -> "Status":
        """List searches with their progress, their best design, their failures and the command that resumes each.

        Unless an experiment is named, those of every experiment in the store are listed.

        Returns:
            `.experiments`, each with its `.searches` and those that were `.removed`.

        Raises:
            InputError: There is no such store or experiment.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> [(search.state, search.designs) for search in lab.status().experiments[0].searches]
            [('finished', 1)]
        """
        from rcc.commands.status import status

        return status(self._dispatcher.site)

    @command(site=_STORE)
    def remove(self, search: commands.SearchId) -> "Moved":
        """Take a search and its designs out of the experiment.

        `restore` brings them back, until `mlflow gc` runs.

        Returns:
            The `.search`, how many `.designs` went with it, and the command to `.undo` this.

        Raises:
            InputError: No search has that id, several start with it, or the search is running.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("mistake", workers=1)
            >>> search = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)["search"][0]
            >>> lab.remove(search).designs, len(lab.designs())
            (1, 0)
        """
        from rcc.commands.remove import remove

        return remove(self._dispatcher.open_store(create=False), search)

    @command(site=_STORE)
    def restore(self, search: commands.SearchId) -> "Moved":
        """Bring back a search and its designs, be it removed by `remove` or deleted in MLflow's UI.

        Returns:
            The `.search`, how many `.designs` it has again, and the command to `.undo` this.

        Raises:
            InputError: No removed search has that id, or its arm's name has since been given to other settings.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("regret", workers=1)
            >>> search = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)["search"][0]
            >>> _ = lab.remove(search)
            >>> lab.restore(search).designs
            1
        """
        from rcc.commands.remove import restore

        return restore(self._dispatcher.open_store(create=False), search)

    @command(site=())
    def tasks(self) -> "TaskList":
        """List EvoGym's tasks.

        Returns:
            `.tasks`, each with its name, its horizon and a line on what it rewards.

        Example:
            >>> import rcc
            >>> len(rcc.Experiment().tasks().tasks)
            32
        """
        from rcc.commands.tasks import task_list

        return task_list()

    @command(site=())
    def benchmark(self, suite: commands.Suites = DECLARED, **options: Unpack[commands.Benchmark]) -> "Benchmark":
        """Time rcc against stock EvoGym, side by side. Run it on an idle machine.

        Returns:
            `.suites`, the rows of figures of each suite, and the `.machine`.

        Raises:
            InputError: There is no such suite, or it needs evogym and that is not installed.

        Example:
            >>> import rcc
            >>> rcc.Experiment().benchmark("speed")
            Traceback (most recent call last):
            rcc.basics.errors.InputError: unknown suite 'speed'; choose from score, ...
        """
        from rcc.benchmark import run_benchmark

        return run_benchmark(self._dispatcher, suite, options)

    def link(self, run_id: str | None = None, file: str | None = None) -> str | None:
        """Where the MLflow UI shows this experiment.

        Args:
            run_id: A run to link to instead, such as a report's.
            file: A file of that run to open, such as "report.html".

        Returns:
            The address and, for a local store, the command that starts the UI. None until a method has used the store.

        Example:
            >>> import rcc
            >>> print(rcc.Experiment("unused").link())
            None
        """
        store = self._dispatcher.opened_store
        return store.link(run_id, file) if store else None

    def close(self) -> None:
        """Stop the workers, as leaving a `with` block does. A later call starts them again.

        Example:
            >>> import rcc
            >>> rcc.Experiment("mine").close()
        """
        self._dispatcher.stop_workers()

    def __enter__(self) -> "Experiment":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        store, site = self._dispatcher.opened_store, self._dispatcher.site
        return f"<Experiment {(store.experiment if store else site.experiment)!r}>"


@with_options
def load_designs(
    experiment: groups.ExperimentName = DECLARED, *, tracking_uri: groups.TrackingUri = DECLARED
) -> "pd.DataFrame":
    """An experiment's design table, as `Experiment.designs` gives it.

    Returns:
        A pandas table with a row for each design of each search.

    Raises:
        InputError: There is no such store or experiment.

    Example:
        >>> import rcc
        >>> _ = rcc.Experiment("one", workers=1).evaluate([[3, 3]], ppo_steps=0, budget=2)
        >>> list(rcc.load_designs("one"))[:7]
        ['design', 'task', 'arm', 'seed', 'generation', 'body', 'task_reward']
    """
    from rcc.lab.working import guarded
    from rcc.tracking.designs import load_table
    from rcc.tracking.store import PROJECT_RUN, Store

    project_run = None if tracking_uri else os.environ.get(PROJECT_RUN)
    with guarded():
        return load_table(Store(experiment, tracking_uri or None, create=False, project_run=project_run)).to_frame()
