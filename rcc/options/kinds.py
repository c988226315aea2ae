"""The kinds of value that options take. Each brings what a user gives, as text or as an object, into one form."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, PlainValidator
from pydantic_core import PydanticCustomError

from rcc.basics.errors import InputError, unknown
from rcc.values.physics import Physics


@dataclass(frozen=True)
class Typed:
    """How a command line shows an option. Of several on one option, each gives what it sets."""

    metavar: str = ""
    several: bool = False
    """The option may be repeated."""
    is_argument: bool = False
    """It is given by its place, without a name."""


def one_of(noun: str, choices: tuple[str, ...]) -> AfterValidator:
    def chosen(word: str) -> str:
        if word not in choices:
            raise unknown(noun, word, choices)
        return word

    return AfterValidator(chosen)


def not_none(refusal: str) -> BeforeValidator:
    """For `Several`, where "none" would otherwise be taken for the default."""

    def refuse(value: Any) -> Any:
        if value in ("none", ("none",), ["none"]):
            raise InputError(refusal)
        return value

    return BeforeValidator(refuse)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    listed: list[Any] = []
    for item in items:
        listed += [part.strip() for part in item.split(",")] if isinstance(item, str) else [item]
    return tuple(item for item in listed if item not in (None, "", "none"))


def _as_physics(value: Any) -> Physics:
    if not isinstance(value, Physics | str | Mapping):
        raise InputError(f"physics is {value!r}; give an rcc.Physics, or changes like 'gravity=80'")
    return value if isinstance(value, Physics) else Physics.parse(value)  # type: ignore[arg-type]


class Size(NamedTuple):
    rows: int
    columns: int

    @property
    def text(self) -> str:
        return f"{self.rows}x{self.columns}"


def _as_shape(value: Any) -> Size:
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX,\N{MULTIPLICATION SIGN}]\s*(\d+)\s*", text)):
        raise InputError(f"the shape is {text!r}; give rows and columns, like 5x5")
    return Size(int(match[1]), int(match[2]))


class Schedule(tuple[tuple[int, int], ...]):
    """For each stage of further training, how many designs get it, and for how many steps."""

    @property
    def text(self) -> str:
        return ",".join(f"{places}x{steps}" for places, steps in self) or "none"


def _as_schedule(value: Any) -> Schedule:
    stages = []
    for item in _as_tuple(value):
        text = "x".join(map(str, item)) if isinstance(item, list | tuple) else str(item)
        if not (match := re.fullmatch(r"([1-9][0-9]{0,5})\s*[xX\N{MULTIPLICATION SIGN}]\s*([1-9][0-9]{0,8})", text)):
            raise InputError(f"the stage {text!r:.40} cannot be read; give designs and steps, like 12x120000,4x240000")
        stages.append((int(match[1]), int(match[2])))
    if any(later[0] > earlier[0] for earlier, later in pairwise(stages)):
        raise InputError(
            f"the stages {Schedule(stages).text:.80} grow; give each at most the designs of the one before"
        )
    return Schedule(stages)


def _as_body(value: Any) -> Any:
    from rcc.values.body import as_body  # loads NumPy

    return as_body(value)


def _drawn_out(bodies: Any) -> Any:
    """A generator runs now, since a command puts back the random state that it may draw from."""
    return list(bodies) if isinstance(bodies, Iterator) else bodies


def _as_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise PydanticCustomError("path", "give the path of a file or a folder")
    return Path(value)


def _as_file(value: Any) -> Path:
    if (path := _as_path(value)).is_dir():
        raise InputError(f"{path} is a folder; give a file")
    return path


Several = Annotated[Any, PlainValidator(_as_tuple), Typed(several=True)]
"""One item, several, or names between commas, as a tuple. "none" gives no item."""
Text = Annotated[Any, PlainValidator(str)]
Changes = Annotated[str | Mapping[str, Any], Typed("NAME=VALUE,...")]
PhysicsChanges = Annotated[Any, PlainValidator(_as_physics), Typed("NAME=VALUE,...")]
Shape = Annotated[Any, PlainValidator(_as_shape)]
Stages = Annotated[Any, PlainValidator(_as_schedule), Typed("DESIGNSxSTEPS,...")]
OneBody = Annotated[Any, PlainValidator(_as_body)]
Bodies = Annotated[Any, PlainValidator(_drawn_out), Typed("PATH")]
Place = Annotated[Any, PlainValidator(_as_path), Typed("PATH")]
"""A file or a folder, as a `Path`."""
File = Annotated[Any, PlainValidator(_as_file), Typed("FILE")]
