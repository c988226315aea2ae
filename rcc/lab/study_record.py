"""Takes a study's pre-registration, worlds and plans out of a store along with a table, and reads them beside one."""

from pathlib import Path

from rcc.basics.errors import InputError
from rcc.io.companions import UNUSABLE, companion_of
from rcc.io.study_record import KeptTask, PlannedSearch, StudyRecord, read_record
from rcc.lab.resuming import ResumeCommands
from rcc.table import DesignTable
from rcc.tracking.own_tasks import stored_tasks
from rcc.tracking.searches import stored_searches
from rcc.tracking.store import Store
from rcc.tracking.studies import first_design_time, registrations, thresholds_of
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
        KeptTask(run=stored.original_id, environment=task.content(), files=stored.read_files())
        for task, stored in stored_tasks(store).items()
        if task.task_code in codes and (is_whole or task.task in set(table.rows["task"]))
    ]
    wanted = [each for each in stored_searches(store).values() if each.id in ids or (is_whole and not each.is_finished)]
    searches = {
        search.id: PlannedSearch(
            task=search.task,
            arm=search.arm,
            seed=search.seed,
            selection=search.identity.settings["selection"],
            last_generation=search.last_generation,
            resume=commands.portable(search),
            total_steps=search.total_steps,
        )
        for search in sorted(wanted, key=lambda search: search.id)
    }
    if not (versions or tasks) and all(search.is_finished and not search.total_steps for search in wanted):
        return StudyRecord()
    return StudyRecord(registrations=versions, first_design=first_design_time(store), tasks=tasks, searches=searches)
