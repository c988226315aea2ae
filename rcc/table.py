"""The design table's columns and their kinds."""

import re
from collections.abc import Iterable
from typing import Literal

from rcc.declarations import IMPORTED as IMPORTED

REQUIRED = ("design", "task", "arm", "seed", "generation", "body", "task_reward")

SEARCH = ["task", "arm", "seed"]
"""The columns that identify a search."""
REWARD = "task_reward"
RETRAINED = "retrained_reward"

Kind = Literal["text", "whole", "number"]

# A name that ends in a dot stands for one column a family.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("design", "task", "arm", "body", "cuts", "search", "parent", "selection"), "text"),
    **dict.fromkeys(("selected_on", "status", "recipe", "run_id", "error", "declaration."), "text"),
    **dict.fromkeys(("seed", "generation"), "whole"),
    **dict.fromkeys(("task_reward", "retrained_reward"), "number"),
    **dict.fromkeys(("competence.", "fresh.", "restart_sd.", "unstable."), "number"),
}


def competence(family: str) -> str:
    return f"competence.{family}"


def fresh(family: str) -> str:
    return f"fresh.{family}"


def families_in(columns: Iterable[str]) -> list[str]:
    """The families that have a competence column among these."""
    return [column.removeprefix("competence.") for column in columns if column.startswith("competence.")]


def kind_of(column: str) -> Kind | None:
    """None for a column of the user's own."""
    name, dot, _ = column.partition(".")
    return _KINDS.get(name + dot)


def is_score(column: str) -> bool:
    """Whether the column's numbers have declarations of their own."""
    return column in (REWARD, RETRAINED) or column.startswith(("competence.", "fresh."))


def declaration_column(score_column: str) -> str:
    """The column with the id of the declaration behind a score."""
    return "declaration." + score_column.removeprefix("competence.")


def column_name(heading: str) -> str:
    """Our spelling of a heading like 'Task Reward'. Families and the user's own columns keep theirs."""
    name = _respelt(heading)
    score = _respelt(name.removeprefix("declaration."))
    return f"declaration.{score}" if name.startswith("declaration.") and is_score(score) else name


def _respelt(heading: str) -> str:
    name, dot, family = heading.strip().partition(".")
    name = re.sub(r"[\s-]+", "_", name.lower())
    return name + dot + family if name + dot in _KINDS else heading.strip()
