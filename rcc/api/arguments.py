"""Checks the arguments of `Experiment`'s methods against their annotations, and brings each into one form."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import pydantic
from numpy.typing import ArrayLike
from pydantic import PlainValidator, SkipValidation

from rcc.basics.errors import InputError, located, nearest
from rcc.competence.custom import FamilyLike
from rcc.io.readers import bodies_to_run, read_bodies
from rcc.policy.recipes import Recipe
from rcc.tasks.environment import Environment, TaskLike
from rcc.values.body import Body
from rcc.values.physics import Physics

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])


def _as_tuple(value: Any) -> tuple[Any, ...]:
    """One item, several, or names between commas. 'none' gives no item."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    listed: list[Any] = []
    for item in items:
        listed += [part.strip() for part in item.split(",")] if isinstance(item, str) else [item]
    return tuple(item for item in listed if item not in (None, "", "none"))


def _as_physics(value: Any) -> Physics | None:
    if value is None or isinstance(value, Physics):
        return value
    if not isinstance(value, str | Mapping):
        raise InputError(f"physics is {value!r}; give an rcc.Physics, or changes like 'gravity=80'")
    return Physics.parse(value)  # type: ignore[arg-type]


def _drawn_out(bodies: Any) -> Any:
    """A generator runs now, since a command puts back the random state that it may draw from."""
    return list(bodies) if isinstance(bodies, Iterator) else bodies


def _as_path(value: Any) -> Path | None:
    return None if value is None else pydantic.TypeAdapter(Path).validate_python(value)


# Tasks, families and recipes are checked where they are resolved.
TaskArgument = Annotated[TaskLike, SkipValidation]
OptionalTask = Annotated[TaskLike | None, SkipValidation]
Families = Annotated[FamilyLike | Sequence[FamilyLike], PlainValidator(_as_tuple)]
Names = Annotated[str | Sequence[str], PlainValidator(_as_tuple)]
PhysicsArgument = Annotated[Physics | str | Mapping[str, float] | None, PlainValidator(_as_physics)]
RecipeArgument = Annotated[str | Recipe | None, SkipValidation]
PpoArgument = Annotated[str | Mapping[str, Any] | None, SkipValidation]
KeysArgument = Annotated[str | Mapping[str, str] | None, SkipValidation]
PathArgument = Annotated[str | Path | None, PlainValidator(_as_path)]
Bodies = Annotated[str | Path | Body | ArrayLike | Iterable[Body | ArrayLike], PlainValidator(_drawn_out)]
ThresholdChanges = str | Mapping[str, float]


def checked(function: Function) -> Function:
    """Make a wrong, missing or unknown argument an InputError. The function gets each argument in its one form."""
    signature = inspect.signature(function)
    name = function.__name__.replace("__init__", "Experiment")

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if unknown := [keyword for keyword in keywords if keyword not in signature.parameters]:
            guess = nearest(unknown[0], signature.parameters)
            fix = f"did you mean {guess}?" if guess else f"see help(rcc.Experiment.{function.__name__})"
            raise InputError(f"{name} has no option {unknown[0]!r}; {fix}")
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise InputError(f"{name}: {error}; see help(rcc.Experiment.{function.__name__})") from None
        bound.apply_defaults()
        for key, value in bound.arguments.items():
            if (annotation := signature.parameters[key].annotation) is not inspect.Parameter.empty:
                bound.arguments[key] = _validated(key, value, annotation)
        return function(*bound.args, **bound.kwargs)

    return call  # type: ignore[return-value]


def _validated(name: str, value: Any, annotation: Any) -> Any:
    config = pydantic.ConfigDict(arbitrary_types_allowed=True)
    try:
        return pydantic.TypeAdapter(annotation, config=config).validate_python(value)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        fix = first["msg"].replace("Input should be", "give").replace("Input is not", "give").partition(",")[0]
        raise InputError(f"{name} is {value!r:.60}; {fix}") from None


def take(cls: type[T], options: Mapping[str, Any]) -> T:
    """Build a dataclass from those of a method's arguments that are its fields."""
    return cls(**{field.name: options[field.name] for field in fields(cls) if field.name in options})  # type: ignore[arg-type]


def as_bodies(given: Any) -> list[Body]:
    """The bodies in a file or folder; or one body or grid; or several, with any repeats."""
    if isinstance(given, str | Path):
        return read_bodies(given)
    if isinstance(given, Body):
        return [given]
    if not isinstance(given, Iterable) or not (items := list(given)):
        raise InputError(f"the bodies are {given!r:.60}; give at least one rcc.Body or grid, or the path of a file")
    is_one_grid = isinstance(items[0], list | tuple | np.ndarray) and all(map(np.isscalar, items[0]))
    bodies = []
    for number, item in enumerate([items] if is_one_grid else items, start=1):
        with located(f"body {number}"):
            bodies.append(item if isinstance(item, Body) else Body(item))
    return bodies


def fitting_bodies(given: Any, environment: Environment, keys: Any = None, choose: bool = True) -> list[Body]:
    is_path = isinstance(given, str | Path)
    bodies = bodies_to_run(Path(given), environment.task, keys, choose) if is_path else as_bodies(given)
    for number, body in enumerate(bodies, start=1):
        with located(given if is_path else f"body {number}"):
            environment.check_fits(body)
    return bodies


def physics_text(physics: Any) -> str:
    """As `--physics` would give it, with no digit lost."""
    stock = asdict(Physics())
    changes = {name: value for name, value in asdict(physics or Physics()).items() if value != stock[name]}
    return ",".join(f"{name}={repr(value).removesuffix('.0')}" for name, value in changes.items())
