"""The methods of `Experiment` that bring designs in and list them, and those that need no store."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from rcc.api.arguments import KeysArgument, Names, OptionalTask, checked, take
from rcc.api.base import ExperimentBase, command, guarded
from rcc.basics.errors import InputError
from rcc.io.zips import is_experiment_archive
from rcc.options import defaults
from rcc.tracking.designs import load_table
from rcc.tracking.store import PROJECT_RUN, Store

if TYPE_CHECKING:
    import pandas as pd

    from rcc.benchmark import Benchmark
    from rcc.commands.import_ import Imports
    from rcc.commands.tasks import TaskList


class FileCommands(ExperimentBase):
    @command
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
        return load_table(self._dispatcher.open_store(create=False)).to_frame()

    @command
    def import_(
        self,
        path: str | Path,
        task: OptionalTask = None,
        *,
        arm: str | None = None,
        seed: int | None = None,
        keys: KeysArgument = None,
    ) -> "Imports":
        """Bring in an exported experiment, a design table, a finished EvoGym run or any bodies, with their scores.

        Importing the same thing twice changes nothing. The command is `rcc import`.

        Args:
            path: The file or folder.
            task: The task that the rewards are from. If the file names tasks, the one to take.
            arm: Likewise, the name in tables and charts. By default the file's, or "imported".
            seed: Likewise; it tells repeats of one arm apart. By default the file's, or 0.
            keys: Which key or column holds the body, reward, generation, task, arm or seed, like "reward=score".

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
        from rcc.commands.import_ import import_designs, import_experiment

        if not is_experiment_archive(Path(path)):
            return import_designs(self._dispatcher, Path(path), task, arm, seed, keys)
        if (task, arm, seed, keys) != (None, None, None, None):
            raise InputError("an experiment's archive is imported whole; leave out --task, --arm, --seed and --keys")
        return import_experiment(self._dispatcher, Path(path))

    @command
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

    @command
    def benchmark(
        self,
        suite: Names = defaults.BENCHMARK_SUITES[0],
        *,
        bodies: int = defaults.BENCHMARK_BODIES,
        stock_rollouts: int = defaults.BENCHMARK_STOCK_ROLLOUTS,
        ppo_steps: int = defaults.PPO_STEPS,
        designs: int = defaults.BENCHMARK_DESIGNS,
        seed: int = defaults.SEED,
    ) -> "Benchmark":
        """Time rcc against stock EvoGym, side by side. Run it on an idle machine.

        Args:
            suite: What to time: score, tasks, training, size, startup, search, store, recipes or all.
            bodies: How many random 5 x 5 bodies to time on each task.
            stock_rollouts: Of a score's 144 rollouts, how many to time on EvoGym.
            ppo_steps: The steps of each timed training.
            designs: How many designs the larger store holds.
            seed: The seed of the bodies.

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
        options = dict(locals())
        from rcc.benchmark import run_benchmark
        from rcc.benchmark.setup import Sizes

        return run_benchmark(self._dispatcher, suite, take(Sizes, options))


@checked
def load_designs(experiment: str | None = None, *, tracking_uri: str | Path | None = None) -> "pd.DataFrame":
    """An experiment's design table, as `Experiment.designs` gives it.

    Args:
        experiment: Its name. By default that of the `mlflow run` under way, or else as for `Experiment`.
        tracking_uri: The store. By default MLflow's current one if you set any, or else mlflow.db in this folder.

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
    uri, project_run = (str(tracking_uri), None) if tracking_uri else (None, os.environ.get(PROJECT_RUN))
    with guarded():
        return load_table(Store(experiment, uri, create=False, project_run=project_run)).to_frame()
