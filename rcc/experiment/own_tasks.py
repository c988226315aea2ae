"""Finding a task again: by what the user gave, or by the declaration of a stored score."""

from collections.abc import Callable

from rcc.declarations import EnvironmentDeclaration
from rcc.errors import InputError
from rcc.tasks.environment import Environment, TaskLike
from rcc.tracking.own_tasks import stored_tasks
from rcc.tracking.store import Store


class TaskFinder:
    def __init__(self, store_if_any: Callable[[], Store | None]) -> None:
        self._store_if_any = store_if_any
        self._by_code: dict[str, TaskLike] = {}

    def resolvable(self, task: TaskLike) -> TaskLike:
        """The task as given, unless it is only the name under which the store has one of the user's own."""
        try:
            environment = Environment(task)
        except InputError:
            store = self._store_if_any()
            named = [each for each in stored_tasks(store) if each.task == task] if store else []
            if not named:
                raise
            return self.declared(named[0])
        self._by_code[environment.declaration.task_code] = environment.definition
        return task

    def given(self, task: TaskLike) -> Environment:
        return Environment(self.resolvable(task))

    def declared(self, declaration: EnvironmentDeclaration) -> TaskLike:
        """The very task of a declaration, even if its file has since been edited or lost."""
        code = declaration.task_code
        if not code:
            return declaration.task
        if code not in self._by_code:
            store = self._store_if_any()
            runs = [run for each, run in stored_tasks(store).items() if each.task_code == code] if store else []
            if not (store and runs):
                raise InputError(
                    f"the store lacks the task {declaration.task} ({code}); give its file, as it was then, with --task"
                )
            self._by_code[code] = Environment.from_declaration(declaration, store.files(runs[0])).definition
        return self._by_code[code]
