"""Takes a study's pre-registration, worlds and plans out of a store along with a table, and into another."""

import json
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.io.companions import UNUSABLE, companion_of
from rcc.io.study_record import KeptTask, PlannedSearch, StudyRecord, read_record
from rcc.lab.resuming import ResumeCommands
from rcc.table import DesignTable
from rcc.tracking.designs import is_finished, last_generation
from rcc.tracking.own_tasks import stored_tasks
from rcc.tracking.schema import ARM, COPY_OF, ENVIRONMENT, TASK_CODE, Entry
from rcc.tracking.searches import SearchIdentity, search_runs
from rcc.tracking.store import Store
from rcc.tracking.studies import add_registrations, first_design_time, registrations, thresholds_of
from rcc.values.declarations import EnvironmentDeclaration


def record_beside(table: Path) -> StudyRecord:
    """Checked, so that nothing is written from one that cannot be used."""
    record = read_record(table)
    try:
        for version in record.registrations:
            thresholds_of([version])
        tasks_in(record)
    except (InputError, KeyError, TypeError):
        raise InputError(f"{companion_of(table, 'study')}: {UNUSABLE}") from None
    return record


def tasks_in(record: StudyRecord) -> dict[EnvironmentDeclaration, KeptTask]:
    return {EnvironmentDeclaration.from_content(task.environment): task for task in record.tasks}


def record_in(store: Store, table: DesignTable, *, is_whole: bool) -> StudyRecord:
    """For these designs of the store. The whole table brings along the searches that have no design yet."""
    versions, commands, ids = registrations(store, with_files=True), ResumeCommands(store), set(table.rows["search"])
    codes = {each.environment.task_code for each in table.declarations.values()}
    codes |= {code for version in versions for code in version.tasks.values()}
    tasks = [
        KeptTask(run=run.data.tags.get(COPY_OF, run.info.run_id), environment=task.content(), files=store.files(run))
        for task, run in stored_tasks(store).items()
        if task.task_code in codes and (is_whole or task.task in set(table.rows["task"]))
    ]
    runs = {name: run for name, run in search_runs(store).items() if name in ids or (is_whole and not is_finished(run))}
    searches = {
        name: PlannedSearch(
            **{key: SearchIdentity.of(run).settings[key] for key in ("task", "seed", "selection")},
            arm=run.data.tags[ARM],
            last_generation=last_generation(run),
            resume=commands.portable(run),
        )
        for name, run in sorted(runs.items())
    }
    if not (versions or tasks) and all(map(is_finished, runs.values())):
        return StudyRecord()
    return StudyRecord(registrations=versions, first_design=first_design_time(store), tasks=tasks, searches=searches)


def import_record(store: Store, record: StudyRecord) -> None:
    """The searches are not written here, but with their designs."""
    add_registrations(store, record.registrations, record.first_design)
    held = {run.data.tags[TASK_CODE] for run in store.finished("task")}
    for task, kept in reversed(tasks_in(record).items()):
        if task.task_code not in held:
            tags = {TASK_CODE: task.task_code, ENVIRONMENT: json.dumps(task.content()), COPY_OF: kept.run}
            entry = Entry({"task": task.task}, tags, files=kept.files)
            store.record("task", f"task {task.task} {task.task_code}", entry)
