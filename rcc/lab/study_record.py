"""Takes a study's pre-registration, worlds, plans and settings out of a store with a table, and reads them back."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pydantic

from rcc.basics.errors import InputError
from rcc.io.companions import UNUSABLE, companion_of
from rcc.io.study_record import KeptTask, PlannedSearch, SearchSettings, StudyRecord, read_record
from rcc.lab.resuming import ResumeCommands
from rcc.table import DesignTable
from rcc.tracking.own_tasks import stored_tasks
from rcc.tracking.searches import Search, stored_searches
from rcc.tracking.store import Store
from rcc.tracking.studies import first_design_time, registrations, thresholds_of
from rcc.values.declarations import EnvironmentDeclaration

AS_RUN = "as_run"
"""In the identity of an import, the settings that came with its table."""


def settings_of(searches: Iterable[Search]) -> dict[str, SearchSettings]:
    """By id, for those that rcc ran, here or in the store that their table came from."""
    known = {}
    for search in searches:
        settings = search.identity.settings
        with suppress(pydantic.ValidationError):  # a user's own loop, or a table that came alone
            known[search.id] = SearchSettings.model_validate(
                settings.get(AS_RUN) or settings | {"total_steps": search.total_steps}
            )
    return known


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
    wanted.sort(key=lambda search: search.id)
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
        for search in wanted
    }
    record = StudyRecord(settings=settings_of(each for each in wanted if each.id in ids))
    if versions or tasks or any(search.total_steps or not search.is_finished for search in wanted):
        record.registrations, record.first_design = versions, first_design_time(store)
        record.tasks, record.searches = tasks, searches
    return record
