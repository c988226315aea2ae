"""Users' own tasks in the store, so that a later command needs no file."""

import json
import time

from rcc.tasks.environment import Environment
from rcc.tracking.schema import ENVIRONMENT, TASK_CODE, Entry
from rcc.tracking.store import FINISHED, Run, Store
from rcc.values.declarations import EnvironmentDeclaration

LAST_USED = "rcc.last_used"
"""When a user last gave this task to a command, in milliseconds since 1970."""


def keep_task(store: Store, environment: Environment, is_given: bool = False) -> str:
    """Record the world and the reference to the code, unless this experiment has them. Gives the id of their run."""
    declaration = environment.declaration
    runs = sorted(store.finished("task"), key=_last_used, reverse=True)
    run = next((each for each in runs if each.data.tags.get(TASK_CODE) == declaration.task_code), None)
    # Later than the others, even if they were used on a machine whose clock is ahead.
    now = max([time.time_ns() // 10**6, *(_last_used(each) + 1 for each in runs)])
    used = {LAST_USED: str(now)} if is_given else {}
    if run is None:
        tags = {TASK_CODE: declaration.task_code, ENVIRONMENT: json.dumps(declaration.content())}
        entry = Entry({"task": declaration.task}, tags | used, files=environment.files())
        return store.record("task", f"task {declaration.task} {declaration.task_code}", entry)
    if used:
        store.set_tags(run.info.run_id, used)
    return run.info.run_id


def stored_tasks(store: Store) -> dict[EnvironmentDeclaration, Run]:
    """This experiment's before the others', and the one last used first."""
    runs = store.runs(f"tags.{TASK_CODE} LIKE '%'", FINISHED, everywhere=True)
    tasks: dict[EnvironmentDeclaration, Run] = {}
    for run in sorted(runs, key=lambda run: (not store.owns(run), -_last_used(run))):
        tasks.setdefault(EnvironmentDeclaration.from_content(json.loads(run.data.tags[ENVIRONMENT])), run)
    return tasks


def _last_used(run: Run) -> int:
    text = run.data.tags.get(LAST_USED, "")
    return int(text) if text.isdecimal() else run.info.start_time
