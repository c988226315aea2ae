"""Users' own tasks: how one is named, what its id is a hash of, and how a store keeps it."""

import ast
import copy
import json
import os
import re
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError, located
from rcc.basics.identity import content_id
from rcc.basics.text_files import read_text
from rcc.tasks.catalogue import is_built_in
from rcc.tasks.registered import RegisteredTask, find_registered
from rcc.tasks.task import Task, built_in, built_in_tasks, name_after
from rcc.tasks.world import World
from rcc.user_code import fingerprint, load, one_line
from rcc.user_code.data_files import DataFiles
from rcc.user_code.members import own_classes

Definition = Task | RegisteredTask
TaskLike = str | os.PathLike[str] | Task | type[Task] | RegisteredTask

_UNHASHED = ("world", "description", "_reference")
_TEXT_KEYS = ("name", "description", "world", "like", "class", "load", "terrain", "senses")


def resolve(task: TaskLike) -> Definition:
    """The task that a name, a YAML file, `module:Name`, a class or an instance stands for."""
    if isinstance(task, RegisteredTask):
        return task
    if not isinstance(task, str | os.PathLike):
        return _own_copy(task)
    text = os.fspath(task)
    if text in built_in_tasks():
        return built_in(text)
    if text.lower().endswith((".yaml", ".yml")):
        return _own_copy(_read_task_file(Path(text)))
    if text.lower().endswith(".json"):
        raise InputError(f"{text} is a world, not a task; name it in a YAML file as `world: {Path(text).name}`")
    if re.fullmatch(r"[\w.]+:\w+", text):
        return _own_copy(load(text, "task"), reference=text)
    return find_registered(text) or built_in(text)


def data_files_of(task: Definition) -> DataFiles:
    if isinstance(task, RegisteredTask):
        return task.data
    return DataFiles(task, declared=(*_UNHASHED, "name")) if user_classes(task) else DataFiles()


def code_of(task: Definition, data: DataFiles) -> str:
    """A hash of a task's name, world, settings, code and data files. Empty for a built-in task."""
    if isinstance(task, RegisteredTask):
        return task.code
    if is_built_in(task):
        return ""
    return content_id("w", [task.world.content(), fingerprint(task, _UNHASHED), *data.identity])


def user_classes(task: Definition) -> tuple[type, ...]:
    if isinstance(task, RegisteredTask):
        wrappers = (make for make, _ in task.wrappers if isinstance(make, type) and own_classes(make))
        return (task.creator, *wrappers)
    return () if type(task) in _own_kinds().values() else (type(task),)


def modules_of(task: Definition) -> set[str]:
    """Those that `unpack` may have to import."""
    reference = task.reference if isinstance(task, RegisteredTask) else getattr(task, "_reference", "")
    return {reference.rpartition(":")[0].removesuffix(".py"), *(kind.__module__ for kind in user_classes(task))} - {""}


def pack(task: Definition) -> bytes:
    """A task as JSON. A user's class is kept by its name alone."""
    if isinstance(task, RegisteredTask):
        return json.dumps({"registered": task.content()}, indent=1).encode()
    attributes = {name: value for name, value in vars(task).items() if name not in ("world", "_reference")}
    settings = {name: repr(value) for name, value in attributes.items() if _is_literal(value)}
    kind = type(task)
    content = {
        "class": f"{kind.__module__}:{kind.__qualname__}" if user_classes(task) else kind.__name__,
        "settings": settings,
        "world": task.world.content(),
    }
    if len(settings) < len(attributes):
        # What cannot be written down, such as an array, must be built again by the user's own code.
        content["built_by"] = getattr(task, "_reference", content["class"])
    return json.dumps(content, indent=1).encode()


def unpack(packed: bytes) -> Definition:
    try:
        content = json.loads(packed)
        if "registered" in content:
            return RegisteredTask.from_content(content["registered"])
        settings = {name: ast.literal_eval(text) for name, text in content["settings"].items()}
        task = _blank(content)
        vars(task).update(settings, world=World.from_content(content["world"]))
    except InputError:
        raise
    except (AttributeError, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"the stored task is damaged ({one_line(error)}); give the task again with --task") from None
    return _own_copy(task)


def _blank(content: dict[str, Any]) -> Task:
    if "built_by" in content:
        return _own_copy(load(content["built_by"], "task"), reference=content["built_by"])
    kind = _own_kinds().get(content["class"]) or load(content["class"], "task")
    if not (isinstance(kind, type) and issubclass(kind, Task)):
        raise InputError(f"{content['class']} is no longer a subclass of rcc.Task; give the task again with --task")
    return object.__new__(kind)


def _own_kinds() -> dict[str, type[Task]]:
    """rcc's classes, which a store names without their modules."""
    return {kind.__name__: kind for kind in (Task, *map(type, built_in_tasks().values()))}


def _is_literal(value: object) -> bool:
    try:
        return type(ast.literal_eval(repr(value))) is type(value)
    except (SyntaxError, ValueError):
        return False


def _own_copy(given: object, reference: str = "") -> Task:
    """A checked copy, which later changes to the original do not reach."""
    is_class = isinstance(given, type) and issubclass(given, Task)
    if not is_class and not isinstance(given, Task):
        raise InputError(
            f"task {reference or 'given'} is of type {type(given).__name__}; give a name, a YAML file or an rcc.Task"
        )
    try:
        task: Any = given() if isinstance(given, type) else copy.deepcopy(given)
    except InputError:
        raise
    except Exception as error:  # a user's code
        raise InputError(
            f"the task cannot be built ({one_line(error)}); give an instance that can be copied, "
            "or a class that needs no arguments"
        ) from error
    if is_built_in(task):
        return task
    task._settle()
    if task.name in built_in_tasks():
        raise InputError(f"{task.name} is the name of one of EvoGym's tasks; give yours another `name`")
    if reference:
        task._reference = reference
    return task


def _read_task_file(path: Path) -> Task:
    from rcc.basics.yaml_files import MAX_EXPANDED_BYTES, parse_yaml  # loads PyYAML

    with located(path):
        settings = parse_yaml(read_text(path, MAX_EXPANDED_BYTES), _TEXT_KEYS)
        if not isinstance(settings, dict) or not isinstance(settings.get("world"), str):
            raise InputError("a task file names its world; add a line like `world: rugged.json`")
        settings = {str(name): value for name, value in settings.items()}
        settings.setdefault("name", name_after(path))
        kind = load(str(settings.pop("class")), "task") if "class" in settings else Task
        if not (isinstance(kind, type) and issubclass(kind, Task)):
            raise InputError("`class` is not a subclass of rcc.Task; give one as module:Name")
        return kind.from_world(path.parent / settings.pop("world"), **settings)
