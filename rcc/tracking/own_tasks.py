"""Users' own tasks in the store, so that a later command needs no file."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from rcc.io.study_record import KeptTask
from rcc.tasks.environment import Environment
from rcc.tracking.access.client import now
from rcc.tracking.run import Entry, Files, Run
from rcc.tracking.schema import COPY_OF, ENVIRONMENT, LAST_USED, TASK_CODE
from rcc.tracking.store import FINISHED, Store
from rcc.values.declarations import EnvironmentDeclaration


@dataclass(frozen=True)
class StoredTask:
    run_id: str
    original_id: str
    """The id of its run in the store where that was first made."""
    experiment_id: str
    read_files: Callable[[], Files]


def keep_task(store: Store, environment: Environment, is_given: bool = False) -> str:
    """Record the world and the reference to the code, unless this experiment has them. Gives the id of their run."""
    declaration = environment.declaration
    runs = sorted(store.finished("task"), key=_last_used, reverse=True)
    run = next((each for each in runs if each.tags.get(TASK_CODE) == declaration.task_code), None)
    # Later than the others, even if they were used on a machine whose clock is ahead.
    moment = max([now(), *(_last_used(each) + 1 for each in runs)])
    used = {LAST_USED: str(moment)} if is_given else {}
    if run is None:
        return _record(store, declaration, environment.files(), used)
    if used:
        store.set_tags(run.id, used)
    return run.id


def add_tasks(store: Store, tasks: Mapping[EnvironmentDeclaration, KeptTask]) -> None:
    """Those that came beside a table and that this experiment lacks. The first counts as the one last used."""
    held = {run.tags[TASK_CODE] for run in store.finished("task")}
    for task, kept in reversed(list(tasks.items())):
        if task.task_code not in held:
            _record(store, task, kept.files, {COPY_OF: kept.run})


def stored_tasks(store: Store) -> dict[EnvironmentDeclaration, StoredTask]:
    """This experiment's before the others', and the one last used first."""
    runs = store.runs(f"tags.{TASK_CODE} LIKE '%'", FINISHED, everywhere=True)
    tasks: dict[EnvironmentDeclaration, StoredTask] = {}
    for run in sorted(runs, key=lambda run: (not store.owns(run), -_last_used(run))):
        stored = StoredTask(run.id, run.original_id, run.experiment_id, partial(store.files, run))
        tasks.setdefault(EnvironmentDeclaration.from_content(json.loads(run.tags[ENVIRONMENT])), stored)
    return tasks


def _record(store: Store, task: EnvironmentDeclaration, files: Files, tags: dict[str, str]) -> str:
    tags = {TASK_CODE: task.task_code, ENVIRONMENT: json.dumps(task.content())} | tags
    return store.record("task", f"task {task.task} {task.task_code}", Entry({"task": task.task}, tags, files=files))


def _last_used(run: Run) -> int:
    text = run.tags.get(LAST_USED, "")
    return int(text) if text.isdecimal() else run.started
