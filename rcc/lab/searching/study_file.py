"""A study file: tasks x arms x seeds, and the thresholds that its results will be held to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic

from rcc.analysis.thresholds import SETTABLE, Thresholds
from rcc.basics.assignments import parse_assignments
from rcc.basics.errors import InputError, located
from rcc.basics.text_files import read_text
from rcc.basics.validation import input_error
from rcc.io.study_record import parse_study
from rcc.lab.own_tasks import TaskFinder
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.starting import floor_source
from rcc.options import defaults
from rcc.options.derived import command_line, options_in
from rcc.options.groups import ALGORITHMS, Arm
from rcc.options.seeds import written_out
from rcc.search.objectives import OBJECTIVES

MAX_FILE_BYTES = 100_000
MAX_SEARCHES = 500
_SELECTING_ON_REWARD = {
    "preset",
    "algorithm",
    "trainer",
    "inherit",
    "stages",
    "child_stages",
    "first_bodies",
    "founders",
}
"""An arm that sets one of these needs no selection."""


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


class _Crossed(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """The study's values hold for every arm that does not give its own."""

    tasks: Annotated[list[str], pydantic.BeforeValidator(_as_list)] = pydantic.Field([defaults.TASK], min_length=1)
    seeds: Annotated[list[int], pydantic.BeforeValidator(written_out)] = pydantic.Field([0], min_length=1)


_SETTINGS: dict[str, Any] = {name: (option.annotation | None, None) for name, option in options_in(Arm).items()}
_Arm: Any = pydantic.create_model("Arm", __base__=_Crossed, **_SETTINGS)


class _File(_Arm):
    name: str = pydantic.Field(min_length=1, max_length=100)
    question: str = pydantic.Field("", max_length=500)
    arms: dict[str, _Arm | None] = pydantic.Field(min_length=1)
    thresholds: dict[str, Any] = pydantic.Field({})


@dataclass(frozen=True)
class Study:
    name: str
    plans: list[Plan]
    thresholds: Thresholds
    content: bytes
    tasks: dict[str, Any]
    """By the text that names each in the file."""


def read_study(
    path: Path, generations: int | None = None, tasks_known: TaskFinder | None = None, total_steps: int | None = None
) -> Study:
    """`generations` and `total_steps` replace both of the file's. `tasks_known` finds those that the store holds."""
    ends = {"generations": generations, "total_steps": total_steps}
    with located(path):
        parsed = _parsed(read_text(path, MAX_FILE_BYTES))
        shared = {key: value for key, value in _stated(parsed).items() if key in _Arm.model_fields}
        searches: list[dict[str, Any]] = []
        named: dict[str, Any] = {}
        for name, arm in parsed.arms.items():
            values = {"selection": name} if name in OBJECTIVES else {}
            values = shared | values | (_stated(arm) if arm else {})
            if name in ALGORITHMS and name != defaults.ALGORITHM and "algorithm" not in values:
                raise InputError(
                    f"arm {name}: its name does not choose an algorithm; add `algorithm: {name}`, or `algorithm: ga`"
                )
            has_one_score = values.get("ppo_steps") == 0 or values.get("family") == ()
            if not (values.get("selection") or has_one_score or values.keys() & _SELECTING_ON_REWARD):
                raise InputError(f"arm {name} has no selection; add one of {', '.join(OBJECTIVES)}, or an algorithm")
            if generations is not None or total_steps:
                values |= ends | {"sized_for": values.get("total_steps")}
            tasks, seeds = (dict.fromkeys(values.pop(key, getattr(parsed, key))) for key in ("tasks", "seeds"))
            if len(searches) + len(tasks) * len(seeds) > MAX_SEARCHES:
                raise InputError(f"the study has too many searches; the limit is {MAX_SEARCHES}")
            with located(f"arm {name}"):
                found: list[Any] = [_beside(path, task) for task in tasks]
                found = [tasks_known.of_study(parsed.name, task) for task in found] if tasks_known else found
            named |= zip(tasks, found, strict=True)
            searches += [values | {"task": task, "seed": seed, "arm": name} for task in found for seed in seeds]
        # Searches of one seed go together, so that the first results to finish are whole pairs.
        plans = [_plan(each, path, ends) for each in sorted(searches, key=lambda each: each["seed"])]
        for plan in plans:
            floor_source(plan, plans)
        thresholds = Thresholds().changed(parse_assignments(parsed.thresholds, SETTABLE, "threshold", "band: 0.1"))
        return Study(parsed.name, plans, thresholds, path.read_bytes(), named)


def _beside(study: Path, task: str) -> str:
    """A task's file is looked for beside the study's first, so that the two can move together."""
    return str(study.parent / task) if (study.parent / task).is_file() else task


def _stated(model: Any) -> dict[str, Any]:
    return {name: value for name, value in model if name in model.model_fields_set}


def _plan(settings: dict[str, Any], path: Path, ends: dict[str, int | None]) -> Plan:
    with located(f"arm {settings['arm']}"):
        return Plan(settings, command_line("study", {}, path), command_line("study", ends, path))


def _parsed(text: str) -> Any:
    content = parse_study(text)
    if not isinstance(content, dict):
        raise InputError("this is not a study; give it at least `name` and `arms`")
    try:
        return _File.model_validate(content)
    except pydantic.ValidationError as error:
        raise input_error(error, known=_File.model_fields) from None
