"""Finding a task again: by what the user gave, by a name in a table, or by the declaration of a stored score."""

import logging
import sys
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.tasks import own
from rcc.tasks.environment import Environment
from rcc.tasks.own import TaskLike
from rcc.tasks.task import built_in
from rcc.tracking.own_tasks import keep_task, stored_tasks
from rcc.tracking.store import Store
from rcc.tracking.studies import task_of_study
from rcc.user_code import consent
from rcc.values.declarations import EnvironmentDeclaration


class TaskFinder:
    def __init__(self, store_if_any: Callable[[], Store | None]) -> None:
        self._store_if_any = store_if_any
        self._by_code: dict[str, own.Definition] = {}
        self._offered: dict[EnvironmentDeclaration, Mapping[str, bytes]] = {}
        self._newly_given: set[str] = set()
        self._kept: set[tuple[str, str]] = set()

    def resolvable(self, task: TaskLike) -> TaskLike:
        """The task as the user gave it, unless that is only the name under which the store has one of their own.

        `module:name` also names the code that such a task needs. Never pass this a text from a table or a store.
        """
        found, code = self._find(task)
        self._newly_given.add(code)
        return found

    def of_study(self, study: str, task: str) -> TaskLike:
        """As `resolvable`. A task file that is not here stands for the stored task that it was in that study."""
        store = self._store_if_any() if is_task_file(task) and not Path(task).exists() else None
        if not (store and (declaration := task_of_study(store, study, task))):
            return self.resolvable(task)
        logging.getLogger("rcc").info("%s is not here, so the store's copy of %s is used.", task, declaration.task)
        return self.declared(declaration)

    def given(self, task: TaskLike) -> Environment:
        return Environment(self.resolvable(task))

    def named(self, name: str) -> TaskLike:
        """The task of a name in a table or a store, which is no reason to import anything."""
        with consent.importing_only():
            return self._find(name)[0]

    def declared(self, declaration: EnvironmentDeclaration) -> TaskLike:
        """The very task of a declaration, even if its file has since been edited or lost."""
        code, name = declaration.task_code, declaration.task
        if not code:
            return built_in(name).name
        if code not in self._by_code:
            files, allowed = self._files_and_modules(declaration)
            try:
                with consent.importing_only(allowed):
                    self._by_code[code] = Environment.from_declaration(declaration, files).definition
            except consent.NotNamedError as error:
                raise consent.NotNamedError(
                    f"task {name} needs the module {error.module!r:.100}, and rcc runs only code that you name; if you "
                    f"have it and trust it, give {error.module:.100}:{name} with --task, or as the study file's task"
                ) from None
        return self._by_code[code]

    def offer(self, declaration: EnvironmentDeclaration, files: Mapping[str, bytes]) -> None:
        """A task that came beside a table. It serves where the store lacks it."""
        self._offered[declaration] = files

    def keep(self, store: Store, environment: Environment) -> None:
        """Call it when work on a task begins. If the user gave the task, its name means this one from now on."""
        code = environment.declaration.task_code
        is_given = code in self._newly_given
        if code and (is_given or (store.experiment_id, code) not in self._kept):
            run_id = keep_task(store, environment, is_given)
            if is_given:
                consent.note_named(run_id, own.modules_of(environment.definition))
            self._kept.add((store.experiment_id, code))
            self._newly_given.discard(code)

    def _files_and_modules(self, declaration: EnvironmentDeclaration) -> tuple[Mapping[str, bytes], set[str]]:
        """What is kept of a task, and the modules that this user has named for it."""
        store, code = self._store_if_any(), declaration.task_code
        for each, stored in stored_tasks(store).items() if store else ():
            if each.task_code == code:
                return stored.read_files(), consent.named_for(stored.run_id)
        for each, files in self._offered.items():
            if each.task_code == code:
                return files, set()
        raise InputError(
            f"the store lacks the task {declaration.task} ({code}); give its file, as it was then, with --task"
        )

    def _find(self, task: TaskLike) -> tuple[TaskLike, str]:
        try:
            environment = Environment(task)
        except InputError as error:
            store, name = self._store_if_any(), _stored_name(task, error)
            known = [*(stored_tasks(store) if store and name else ()), *self._offered]
            named = [each for each in known if each.task == name]
            if not named:
                raise
            return self.declared(named[0]), named[0].task_code
        self._by_code[environment.declaration.task_code] = environment.definition
        return task, environment.declaration.task_code


def is_task_file(task: str) -> bool:
    return task.lower().endswith((".yaml", ".yml"))


def _stored_name(task: TaskLike, error: BaseException) -> str | None:
    """What to look for in the store. It stands in for what a module lacks, and never for what is wrong with one."""
    if not isinstance(task, str):
        return None
    module, _, name = unicodedata.normalize("NFC", task).rpartition(":")
    if not module:
        return name
    while error.__context__:
        error = error.__context__
    imported = sys.modules.get(module.removesuffix(".py"))
    return name if imported and (name not in vars(imported) or isinstance(error, FileNotFoundError)) else None
