"""Checks of a search's single settings."""

from collections.abc import Sequence
from typing import Any

from rcc.basics.errors import InputError
from rcc.competence.measurement import MeasuringProcedure
from rcc.lab.procedures import Options
from rcc.options import defaults
from rcc.options.commands import Codesign
from rcc.options.derived import complete
from rcc.options.groups import FAMILY, Arm
from rcc.search.objectives import OBJECTIVES

_LONGEST_NAME = 60


def completed(options: Options) -> dict[str, Any]:
    """Every setting of a search, with the defaults for those that are left out."""
    settings = {"task": options.get("task", defaults.TASK)} | complete(Codesign, options) | complete(Arm, options)
    del settings["dry_run"], settings["report"]
    return settings


def require_family_for(selection: str, measurements: Sequence[MeasuringProcedure]) -> None:
    if selection in OBJECTIVES and OBJECTIVES[selection].uses_competence and not measurements:
        raise InputError(f"{selection} selection needs competence, and no family is measured; give one, like {FAMILY}")


def checked_name(name: str, of_what: str) -> str:
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable() and name == name.strip()):
        raise InputError(f"{name[:80]!r} cannot name {of_what}; give 1 to {_LONGEST_NAME} characters on one line")
    return name


def parse_floor(text: str | None) -> tuple[float | None, float | None]:
    """A reward, or a percentile."""
    if text is None:
        return None, None
    try:
        value = float(text.removeprefix("p"))
    except ValueError:
        raise InputError(f"the floor is {text!r}; give a reward like 6.5, or a percentile like p40") from None
    if not text.startswith("p"):
        return value, None
    if not 0 <= value <= 100:
        raise InputError(f"the floor is {text!r}; give a percentile from p0 to p100")
    return None, value
