"""How to ask rcc for the values that release 2 (commit bedee27) gave, which lie in `values/release-2/`."""

import hashlib
import inspect
import shutil
from operator import attrgetter
from pathlib import Path

import numpy as np

import rcc
import rcc.envs
from tests.released.release_2 import own

BUMPS = Path(__file__).with_name("bumps.json")
BUMPS_FILE = "world: bumps.json\nlike: UpStepper-v0\nstart: [1, 1]\nhorizon: 500\nfinish: 48\n"
OWN = own.__name__
BODY = rcc.Body.from_text("3413/3004")


def write_inputs(folder):
    shutil.copy(BUMPS, folder)
    (folder / "bumps.yaml").write_text(BUMPS_FILE)
    (folder / "body.txt").write_text("3413\n3004\n")


def task_of(given):
    """A built-in task's name, the name of a class in `own`, or the settings of a world with bumps."""
    return rcc.Task.from_world(BUMPS, **given) if isinstance(given, dict) else getattr(own, given, given)


def digest(numbers):
    return hashlib.sha256(np.array(numbers, dtype=float).tobytes()).hexdigest()[:16]


def rollout(task, seed):
    actions = 0.6 + 0.25 * ((np.arange(40)[:, None] // 4 + np.arange(BODY.actuator_count)) % 5)
    found = rcc.simulate(BODY, task_of(task), actions, seed=seed)
    return {"return": found.total_reward, "observations": digest(found.observations)}


def measurement(task):
    found = rcc.measure(BODY, task_of(task), budget=2, restarts=2)
    return {"declaration": found.declaration.id, "score": found.score}


def training(task, recipe, steps, seed=0):
    found = rcc.train(BODY, task_of(task), steps, seed, rcc.Recipe(**recipe))
    curve = [list(point) for point in found.curve]
    return {"declaration": found.declaration.id, "arithmetic": found.arithmetic, "reward": found.reward, "curve": curve}


def course(project, command):
    """A search's id, and each body that it proposed, with its score."""
    write_inputs(project.folder)
    project.run(*command.split(), "--workers", 1)
    table = project.designs().sort_values(["generation", "body"])
    columns = ["search", "arm", "generation", "body", "parent", "declaration.C2", "competence.C2"]
    return [" ".join(map(str, row)) for row in table[columns].itertuples(index=False)]


def tuning(project, options):
    write_inputs(project.folder)
    project.run("import", "body.txt", "--task", "Walker-v0")
    project.run("measure", "--budget", 2, "--restarts", 1, "--workers", 1)
    project.run("tune", *options.split())
    (run,) = project.runs("tuning")
    (file,) = project.client.list_artifacts(run.info.run_id, "tuning")
    return {"file": file.path, "tuned": run.data.metrics["tuned.C2"]}


def parameters(name):
    """Of a public function or class: those that may be given by position, in order, and those that need a keyword."""
    found = inspect.signature(attrgetter(name)(rcc)).parameters.values()
    kinds = {"positional": inspect.Parameter.POSITIONAL_OR_KEYWORD, "keywords": inspect.Parameter.KEYWORD_ONLY}
    return {key: [each.name for each in found if each.kind == kind] for key, kind in kinds.items()}
