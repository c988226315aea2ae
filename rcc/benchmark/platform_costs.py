"""What surrounds the compute: start-up, scheduling, tracking and a large store. Commands run as processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import yaml

from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.basics.scratch import scratch_folder
from rcc.benchmark.setup import Rows, random_bodies, timed
from rcc.competence.measurement import Measurement, MeasuringProcedure
from rcc.competence.trials import Restart
from rcc.io.writers import write_npz
from rcc.lab.dispatcher import Dispatcher, Job, OnDone, Site
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.starting import run_searches
from rcc.lab.searching.study_file import read_study
from rcc.options import commands
from rcc.policy.training import Training, TrainingProcedure
from rcc.table import BREACHED, BREACHES, UNSTABLE, Score
from rcc.tracking.designs import load_table
from rcc.tracking.local_store import uri_of
from rcc.tracking.results import Outcome
from rcc.tracking.store import EXPERIMENT_ID, EXPERIMENT_NAME, PROJECT_RUN, Store
from rcc.workers.local import IMPORT_ROOT

_MEGABYTE = 1e6


@dataclass(frozen=True)
class _Usage:
    seconds: float
    driver_megabytes: float
    worker_megabytes: float


def startup(options: commands.Benchmark) -> Rows:
    with scratch_folder() as folder:
        first, second = folder / "first.npz", folder / "second.npz"
        write_npz(random_bodies(options)[0], first)
        write_npz(random_bodies(options)[-1], second)
        cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
        commands = {
            "rcc --help": (folder, ["--help"]),
            "rcc measure: compiling, new store": (folder, ["measure", str(first)]),
            "rcc measure: compiled, new store": (folder / "other", ["measure", str(first)]),
            "rcc measure: compiled, existing store": (folder, ["measure", str(second), "--seed", "1"]),
        }
        return [
            {"command": name, "seconds": _rcc(place, words, **cache).seconds}
            for name, (place, words) in commands.items()
        ]


def search(options: commands.Benchmark) -> Rows:
    """A default search on two workers, against the same search twice at once in one-worker processes."""
    command = ["codesign", "--ppo-steps", str(options["ppo_steps"]), "--seed", str(options["seed"]), "--workers"]
    with scratch_folder() as folder, ThreadPoolExecutor() as pool:
        shared = _rcc(folder / "shared", [*command, "2"])
        apart = list(pool.map(lambda name: _rcc(folder / name, [*command, "1"]), ["one", "two"]))
        with _rehearsal(folder / "rehearsal", _Rehearsal, workers=2) as dispatcher:
            plan = Plan({"seed": options["seed"]})
            overhead = timed(run_searches, dispatcher, [plan])[0]
    figures = {
        "seconds on two workers": shared.seconds,
        "seconds of each one-worker process": float(np.mean([each.seconds for each in apart])),
        "% of their throughput": 100 / shared.seconds / sum(1 / each.seconds for each in apart),
        "seconds with the compute left out": overhead,
        "% of wall time in tracking and scheduling": 100 * overhead / shared.seconds,
        "a worker's peak MB": shared.worker_megabytes,
        "the driver's peak MB": shared.driver_megabytes,
    }
    return [{"figure": figure, "value": value} for figure, value in figures.items()]


def store(options: commands.Benchmark) -> Rows:
    """Stores of two sizes, each as a study of default searches and as one long search, through the real code."""
    usual, rows = Plan({}), Rows()
    children = (usual.designs - usual.settings["population"]) // usual.settings["generations"]
    for designs in (options["designs"] // 10, options["designs"]):
        generations = max(0, designs - usual.settings["population"]) // children
        for shape in ({"seeds": list(range(max(1, designs // usual.designs)))}, {"generations": generations}):
            with scratch_folder() as folder:
                rows.append(_store_costs(folder, {"name": "Default", "seeds": [0], "arms": {"reward": None}} | shape))
    return rows


def _store_costs(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    (study := folder / "study.yaml").write_text(yaml.safe_dump(settings))
    with _rehearsal(folder, _ScoresOnly) as dispatcher:
        writing = timed(run_searches, dispatcher, read_study(study).plans)[0]
    loading, table = timed(lambda: load_table(Store("Default", _uri(folder))).to_frame())
    resumed = _rcc(folder, ["study", str(study)])
    return {
        "designs": len(table),
        "searches": len(settings["seeds"]),
        "ms_to_breed_and_write_one": 1e3 * writing / len(table),
        "seconds_to_load": loading,
        "seconds_to_resume": resumed.seconds,
        "resuming_MB": resumed.driver_megabytes,
        "seconds_to_analyse": _rcc(folder, ["analyze", "--no-measure"]).seconds,
    }


@contextmanager
def _rehearsal(folder: Path, kind: type[Dispatcher], workers: int = 1) -> Iterator[Dispatcher]:
    dispatcher = kind(Site("Default", _uri(folder), workers))
    dispatcher.open_store()
    try:
        yield dispatcher
    finally:
        dispatcher.stop_workers()


class _ScoresOnly(Dispatcher):
    """Looks each job up, and then makes up its score. With policies and trials, 15,000 designs would fill 2 GB."""

    def request(self, job: Job, on_done: OnDone, **_: Any) -> None:
        self.records(job)
        value = np.random.default_rng(derived_seed(job.body.id, job.procedure.declaration.id)).uniform(0, 10)
        details: dict[str, float | str] = {BREACHED: 0, BREACHES: 0, UNSTABLE: 0}
        outcome = Outcome(Score(value, job.procedure.declaration, details))
        self.delegate(lambda: outcome, job.procedure, on_done)


class _Rehearsal(Dispatcher):
    """Its jobs take no time, which leaves the cost of everything else."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        plan = Plan({"ppo_steps": 16_384})
        body = plan.searcher(None).ask()[0]
        self._training, self._measurement = (Job(body, each)() for each in plan.procedures)

    def _submit(self, job: Job) -> None:
        rng = np.random.default_rng(derived_seed(job.body.id))
        training, measurement = self._training, self._measurement
        assert isinstance(training, Training) and isinstance(measurement, Measurement)
        if isinstance(job.procedure, MeasuringProcedure):
            stored: dict[str, Any] = measurement.to_dict()
            first = stored["restarts"][0]
            first["trials"][0]["total_reward"], first["params"] = rng.uniform(5, 10), first["trials"][0]["params"]
            result: Any = Measurement(job.body, job.procedure, tuple(map(Restart.from_dict, stored["restarts"])))
        else:
            assert isinstance(job.procedure, TrainingProcedure)
            curve = tuple((step, rng.uniform(0, 10)) for step, _ in training.curve)
            made_up = {"policy": _blank_policy(job), "curve": curve, "reward": max(reward for _, reward in curve)}
            result = replace(training, body=job.body, procedure=job.procedure, **made_up)
        self.workers.submit(job, partial(dict, result.files()), job.procedure.simulated_steps)


def _blank_policy(job: Job) -> Any:
    """Zeros, in the shapes that a trained policy of this body has."""
    from rcc.policy.network import Policy

    inputs = job.procedure.environment.open(job.body, 1).observation_size
    arrays: dict[str, Any] = {"mean": np.zeros(inputs), "variance": np.ones(inputs), "epsilon": 0, "clip": 10}
    arrays |= {"action_scale": 1, "action_offset": 1, "action_range": (0.6, 1.6)}
    for network, outputs in (("actor", job.body.actuator_count), ("critic", 1)):
        for index, shape in enumerate([(64, inputs), (64, 64), (outputs, 64)]):
            arrays[f"{network}.{index}.weight"] = np.zeros(shape, np.float32)
            arrays[f"{network}.{index}.bias"] = np.zeros(shape[0], np.float32)
    return Policy(arrays)


def _uri(folder: Path) -> str:
    return uri_of(folder / "mlflow.db")


def _rcc(folder: Path, arguments: list[str], **variables: str) -> _Usage:
    """Run a command on the folder's own store, and watch its memory."""
    ours = {
        name: value for name, value in os.environ.items() if name not in (PROJECT_RUN, EXPERIMENT_ID, EXPERIMENT_NAME)
    }
    environment = ours | variables | {"MLFLOW_TRACKING_URI": _uri(folder)}
    driver = worker = 0
    with tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        command = [sys.executable, "-m", "rcc", *arguments]
        process = subprocess.Popen(
            command, cwd=IMPORT_ROOT, env=environment, stdout=subprocess.DEVNULL, stderr=messages
        )
        while process.poll() is None:
            try:
                watched = psutil.Process(process.pid)
                driver = max(driver, watched.memory_info().rss)
                worker = max([worker, *(child.memory_info().rss for child in watched.children())])
                process.wait(1)
            except (psutil.NoSuchProcess, subprocess.TimeoutExpired):
                continue
        seconds = time.perf_counter() - start
        if process.returncode:
            messages.seek(0)
            raise InputError(f"`rcc {arguments[0]}` failed in the benchmark: {messages.read()[-300:]}")
    return _Usage(seconds, driver / _MEGABYTE, worker / _MEGABYTE)
