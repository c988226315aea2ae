"""A study file: tasks x arms x seeds, and the thresholds that its results will be held to."""

import dataclasses
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from rcc.analysis.thresholds import SETTABLE, Thresholds
from rcc.basics.errors import InputError, located, nearest
from rcc.basics.text_files import read_text
from rcc.basics.whole_numbers import as_whole
from rcc.basics.yaml_files import parse_yaml
from rcc.lab.dispatcher import log
from rcc.lab.own_tasks import TaskFinder
from rcc.lab.searching.plan import Plan, Settings, floor_source
from rcc.options import defaults
from rcc.policy.recipes import Recipe
from rcc.search.objectives import OBJECTIVES

MAX_FILE_BYTES = 100_000
MAX_SEARCHES = 500
TEXT_KEYS = ("name", "question", "arms", "tasks", "family", "shape", "seeds")
"""Their values are read as they were typed."""

_CONFIG = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _seeds(value: Any) -> Any:
    """Numbers and ranges like 0-4, in a list or between commas."""
    seeds: list[Any] = []
    for item in value if isinstance(value, list) else [value]:
        for part in item.split(",") if isinstance(item, str) else [item]:
            if not (ends := re.fullmatch(r"\s*([0-9]{1,19})\s*(?:[-\N{EN DASH}]|\.\.)\s*([0-9]{1,19})\s*", str(part))):
                seeds.append(as_whole(part))
                continue
            first, last = map(int, ends.groups())
            if last < first:
                raise InputError(f"the range {part.strip()} runs backwards; write it like 0-4")
            if len(seeds) + last - first >= MAX_SEARCHES:
                raise InputError(f"the study has too many searches; the limit is {MAX_SEARCHES}")
            seeds += range(first, last + 1)
    return seeds


def _optional_fields(cls: type, *without: str) -> dict[str, Any]:
    return {field.name: (field.type, None) for field in dataclasses.fields(cls) if field.name not in without}


class _Crossed(pydantic.BaseModel):
    """The study's values hold for every arm that does not give its own."""

    model_config = _CONFIG
    tasks: list[str] = pydantic.Field([defaults.TASK], min_length=1)
    seeds: list[int] = pydantic.Field([defaults.SEED], min_length=1)
    family: tuple[str, ...] = ()
    ppo: str | dict[str, Any] = ""
    algorithm: str = defaults.ALGORITHM
    axes: str | list[str] | None = None
    shape: str | list[str] = Settings.shape

    _one_or_several = pydantic.field_validator("tasks", "family", mode="before")(_as_list)
    _with_ranges = pydantic.field_validator("seeds", mode="before")(_seeds)


_Arm: Any = pydantic.create_model(
    "Arm", __base__=_Crossed, **_optional_fields(Settings, "task", "seed", "arm", *_Crossed.model_fields)
)
_THRESHOLD_FIELDS: dict[str, Any] = {name: (kind, None) for name, kind in SETTABLE.items()}
_Thresholds: Any = pydantic.create_model("Thresholds", __config__=_CONFIG, **_THRESHOLD_FIELDS)


class _File(_Arm):
    name: str = pydantic.Field(min_length=1, max_length=100)
    question: str = pydantic.Field("", max_length=500)
    arms: dict[str, _Arm | None] = pydantic.Field(min_length=1)
    thresholds: _Thresholds = _Thresholds()


@dataclass(frozen=True)
class Study:
    name: str
    plans: list[Plan]
    thresholds: Thresholds
    content: bytes
    tasks: dict[str, Any]
    """By the text that names each in the file."""


def read_study(path: Path, generations: int | None = None, tasks_known: TaskFinder | None = None) -> Study:
    """`generations` replaces the file's, to extend its searches. `tasks_known` finds those that the store holds."""
    with located(path):
        parsed = _parsed(read_text(path, MAX_FILE_BYTES))
        shared = parsed.model_dump(exclude_unset=True, exclude={"name", "question", "arms", "thresholds"})
        searches: list[Settings] = []
        named: dict[str, Any] = {}
        for name, arm in parsed.arms.items():
            values = {"selection": name} if name in OBJECTIVES else {}
            values = shared | values | (arm.model_dump(exclude_unset=True) if arm else {})
            if name in defaults.ALGORITHMS and name != defaults.ALGORITHM and "algorithm" not in values:
                advice = f"its name does not choose an algorithm; add `algorithm: {name}`, or `algorithm: ga`"
                if not values.get("selection"):
                    raise InputError(f"arm {name}: {advice}")
                log.warning("Arm %s runs the genetic algorithm, since %s.", name, advice)  # as earlier files expect
            if not (values.get("selection") or "algorithm" in values or values.get("ppo_steps") == 0):
                raise InputError(f"arm {name} has no selection; add one of {', '.join(OBJECTIVES)}, or an algorithm")
            for key, between in (("axes", ","), ("shape", "x")):
                if isinstance(values.get(key), list):
                    values[key] = between.join(values[key])
            if generations is not None:
                values["generations"] = generations
            tasks, seeds = (dict.fromkeys(values.pop(key, getattr(parsed, key))) for key in ("tasks", "seeds"))
            if len(searches) + len(tasks) * len(seeds) > MAX_SEARCHES:
                raise InputError(f"the study has too many searches; the limit is {MAX_SEARCHES}")
            with located(f"arm {name}"):
                values["ppo"] = Recipe.of(values.get("recipe", defaults.RECIPE), values.get("ppo")).own_text
                found: list[Any] = [_beside(path, task) for task in tasks]
                found = [tasks_known.of_study(parsed.name, task) for task in found] if tasks_known else found
            named |= zip(tasks, found, strict=True)
            searches += [Settings(task, seed, name, **values) for task in found for seed in seeds]
        # Searches of one seed go together, so that the first results to finish are whole pairs.
        plans = [_plan(each, path, generations) for each in sorted(searches, key=lambda s: s.seed)]
        for plan in plans:
            floor_source(plan, plans)
        thresholds = Thresholds().changed(parsed.thresholds.model_dump(exclude_unset=True))
        return Study(parsed.name, plans, thresholds, path.read_bytes(), named)


def _beside(study: Path, task: str) -> str:
    """A task's file is looked for beside the study's first, so that the two can move together."""
    return str(study.parent / task) if (study.parent / task).is_file() else task


def _plan(settings: Settings, path: Path, generations: int | None) -> Plan:
    command = f"rcc study {shlex.quote(str(path))}"
    with located(f"arm {settings.arm}"):
        return Plan(settings, command, command if generations is None else f"{command} --generations {generations}")


def _parsed(text: str) -> Any:
    content = parse_yaml(text, TEXT_KEYS)
    if not isinstance(content, dict):
        raise InputError("this is not a study; give it at least `name` and `arms`")
    try:
        return _File.model_validate(content)
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            guess = nearest(str(first["loc"][-1]), [*_File.model_fields, *_Thresholds.model_fields])
            cause = "unknown key; " + (f"did you mean {guess}?" if guess else "remove it")
        raise InputError(f"{'.'.join(map(str, first['loc']))}: {cause}") from None
