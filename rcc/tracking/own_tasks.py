"""Users' own tasks in the store, so that a later command needs no file."""

import json

from rcc.declarations import EnvironmentDeclaration
from rcc.tasks.environment import Environment
from rcc.tracking.schema import ENVIRONMENT, TASK_CODE, Entry
from rcc.tracking.store import FINISHED, Run, Store


def keep_task(store: Store, environment: Environment) -> None:
    """Record the world and the reference to the code, unless this experiment has them."""
    declaration = environment.declaration
    if not any(store.finished("task", f"tags.{TASK_CODE} = '{declaration.task_code}'")):
        tags = {TASK_CODE: declaration.task_code, ENVIRONMENT: json.dumps(declaration.content())}
        entry = Entry({"task": declaration.task}, tags, files=environment.files())
        store.record("task", f"task {declaration.task} {declaration.task_code}", entry)


def stored_tasks(store: Store) -> dict[EnvironmentDeclaration, Run]:
    """This experiment's before the others', and the newest first."""
    runs = store.runs(f"tags.{TASK_CODE} LIKE '%'", FINISHED, everywhere=True)
    tasks: dict[EnvironmentDeclaration, Run] = {}
    for run in sorted(runs, key=lambda run: not store.owns(run)):
        tasks.setdefault(EnvironmentDeclaration.from_content(json.loads(run.data.tags[ENVIRONMENT])), run)
    return tasks
