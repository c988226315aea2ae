"""The design table: a row for each design of each search, and the declarations behind its scores.

This is the only module that knows how a column is named. It loads pandas only when a table is used, so that reading
one body from a file stays quick.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from rcc.basics.errors import located
from rcc.values.body import Body
from rcc.values.declarations import Declaration

if TYPE_CHECKING:
    import pandas as pd

REQUIRED = ("design", "task", "arm", "seed", "generation", "body", "task_reward")
SEARCH = ["task", "arm", "seed"]
"""The columns that identify a search."""
REWARD = "task_reward"
RETRAINED = "retrained_reward"
SELECTED_SCORE = "selected_score"
"""The score of the single restart that NSGA-II ranks on."""
REWARD_FLOOR = "reward_floor"
"""The floor that a constrained search took from a percentile."""
ALGORITHM = "search_algorithm"
"""How the search proposed bodies. Blank for the genetic algorithm."""
AXES = "archive_axes"
"""The axes of a MAP-Elites search, as `--axes` takes them."""
LABEL = "design_label"
"""A user's own name for a design, where that does not identify the body."""
SEARCH_STATE = "search_state"
"""`UNFINISHED` in the rows of a search that has generations still to run. Blank in the others."""
UNFINISHED = "unfinished"
TRAINED_AFTERWARDS = "trained_afterwards"
"""`YES` where the task reward was not made by the search, but added later, as by `train-best`. Blank elsewhere."""
YES = "yes"
STEPS = "simulator_steps"
"""What one design cost its search: the steps behind every score that steered it. See `steps_in`."""

# What may stand beside a score, each in a column that `detail_column` names.
DECLARATION = "declaration"
RESTART_SD = "restart_sd"
UNSTABLE = "unstable"
"""How many of all the rollouts that a measurement tried blew up."""
UNSTABLE_BEST = "unstable_best"
"""How many of the rollouts whose returns make up the score blew up. Blank where none did."""
BREACHES = "breaches"
"""How many of all the rollouts that led to the score breached. Blank if it is from before rcc ended those."""
BREACHED = "breached"
"""How many of the rollouts that were chosen for the score breached. Blank where that has not been looked for."""
STANDARD_ERROR = "standard_error"
"""Of a mean over the held-out episodes of a task with chance."""
ARITHMETIC = "arithmetic"
"""Which arithmetic made the score. Blank for a training by release 1, and for a competence with EvoGym's own bits."""

Kind = Literal["text", "whole", "number"]
Table = TypeVar("Table", bound="DesignTable")

_COMPETENCE = "competence."
_FRESH = "fresh."
_TUNED = "tuned."
_DETAILS = (DECLARATION, RESTART_SD, UNSTABLE, UNSTABLE_BEST, BREACHES, BREACHED, STANDARD_ERROR, ARITHMETIC)
# A name that ends in a dot stands for one column a family or score.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("design", "task", "arm", "body", "cuts", "search", "parent", "selection", LABEL), "text"),
    **dict.fromkeys(("selected_on", "status", "recipe", "run_id", "error", ALGORITHM, AXES, SEARCH_STATE), "text"),
    TRAINED_AFTERWARDS: "text",
    **dict.fromkeys(("seed", "generation"), "whole"),
    **dict.fromkeys((REWARD, RETRAINED, SELECTED_SCORE, REWARD_FLOOR, _COMPETENCE, _FRESH, _TUNED), "number"),
    STEPS: "number",
    **{f"{detail}.": "text" if detail in (DECLARATION, ARITHMETIC) else "number" for detail in _DETAILS},
}


def competence(family: str) -> str:
    return _COMPETENCE + family


def fresh(family: str) -> str:
    return _FRESH + family


def main_column(declaration: Declaration) -> str:
    """Where a run holds the score of this declaration: `competence.<family>`, `task_reward` or `tuned.<family>`."""
    if declaration.kind == "tuning":
        return f"{_TUNED}{declaration.family_name}"
    return competence(declaration.family_name) if declaration.family_name else REWARD


def detail_column(detail: str, score_column: str) -> str:
    """The column with one detail of a score, like `restart_sd.C2` for `competence.C2`."""
    return f"{detail}.{score_column.removeprefix(_COMPETENCE)}"


def declaration_column(score_column: str) -> str:
    """The column with the id of the declaration behind a score."""
    return detail_column(DECLARATION, score_column)


def detail_columns(score_column: str) -> dict[str, str]:
    """The columns that may stand beside a score, by detail."""
    return {detail: detail_column(detail, score_column) for detail in _DETAILS}


def family_of(score_column: str) -> str | None:
    """None for a reward."""
    return score_column.partition(".")[2] or None


def score_name(column: str) -> str:
    """For a sentence."""
    family = family_of(column)
    return f"{family} competence" if family else "task reward"


def families_in(columns: Iterable[str]) -> list[str]:
    """The families that have a competence column among these."""
    return [column.removeprefix(_COMPETENCE) for column in columns if column.startswith(_COMPETENCE)]


def unfinished_in(rows: "pd.DataFrame") -> set[tuple[str, str, int]]:
    """The task, arm and seed of each search among these rows that has generations still to run."""
    if SEARCH_STATE not in rows:
        return set()
    return set(rows.loc[rows[SEARCH_STATE] == UNFINISHED, SEARCH].itertuples(index=False, name=None))


def steps_in(rows: "pd.DataFrame") -> "pd.Series":
    """Each design's own steps, not a running total. A user's column `steps` serves where ours is blank, or else NaN."""
    import pandas as pd

    cells = rows.reindex(columns=[STEPS, "steps"])
    return cells[STEPS].astype(float).fillna(pd.to_numeric(cells["steps"], errors="coerce").astype(float))


@lru_cache(maxsize=4096)
def kind_of(column: str) -> Kind | None:
    """None for a column of the user's own."""
    name, dot, _ = column.partition(".")
    return _KINDS.get(name + dot)


def is_score(column: str) -> bool:
    """Whether the column's numbers have declarations of their own."""
    return column in (REWARD, RETRAINED) or column.startswith((_COMPETENCE, _FRESH, _TUNED))


def is_main_score(column: str) -> bool:
    """Whether it is a score that a search itself computes, and not one of a later check."""
    return column == REWARD or column.startswith(_COMPETENCE)


def column_name(heading: str) -> str:
    """Our spelling of a heading like 'Task Reward'. Families and the user's own columns keep theirs."""
    name = _respelt(heading)
    detail, dot, rest = name.partition(".")
    if detail in _DETAILS and is_score(_respelt(rest)):
        return detail + dot + _respelt(rest)
    return name


def _respelt(heading: str) -> str:
    name, dot, family = heading.strip().partition(".")
    name = re.sub(r"[\s-]+", "_", name.lower())
    return name + dot + family if name + dot in _KINDS else heading.strip()


@dataclass(eq=False)
class DesignTable:
    """Rows, and the declarations that their `declaration.*` cells name. A row is addressed by its index in `rows`."""

    rows: "pd.DataFrame"
    declarations: dict[str, Declaration] = field(default_factory=dict)
    """By id. A table from a user may describe none, or only some, of the ids in it."""
    with_files: set[tuple[str, str]] = field(default_factory=set)
    """The run and the column of each score whose policy or trials a store holds."""

    def to_frame(self) -> "pd.DataFrame":
        """The table as users get it: plain pandas, with each declaration as a dictionary in `attrs`."""
        frame = self.rows.copy()
        frame.attrs["declarations"] = {name: each.to_dict() for name, each in sorted(self.declarations.items())}
        return frame

    def part(self, indices: Iterable[int]) -> "DesignTable":
        return DesignTable(self.rows.loc[list(indices)], self.declarations)

    @property
    def families(self) -> list[str]:
        return families_in(self.rows)

    def body(self, index: int) -> Body:
        row = self.rows.loc[index]
        with located(f"design {row['design']}"):
            return Body.from_text(row["body"], row.get("cuts", ""))

    def declaration(self, index: int, score_column: str) -> Declaration | None:
        """The declaration behind one score, if the table describes it."""
        column = declaration_column(score_column)
        return self.declarations.get(self.rows.at[index, column]) if column in self.rows else None

    def usual_declaration(self, indices: Sequence[int], score_columns: Iterable[str]) -> Declaration | None:
        """The commonest among these rows, in the first of the columns that has any."""
        for column in map(declaration_column, score_columns):
            if column in self.rows:
                ids = self.rows.loc[indices, column]
                if len(described := ids[ids.isin(self.declarations)]):
                    return self.declarations[described.mode().iloc[0]]
        return None

    def fouls(self, score_column: str) -> "pd.Series":
        """Whether each row's score came from a breach or a blow-up, though its declaration does not allow breaches."""
        import pandas as pd

        rows, is_foul = self.rows, np.zeros(len(self.rows), bool)
        for column in (detail_column(each, score_column) for each in (BREACHED, UNSTABLE_BEST)):
            if column in rows:
                is_foul |= rows[column].to_numpy(float, na_value=np.nan) > 0
        if is_foul.any() and declaration_column(score_column) in rows:
            raw = [name for name, each in self.declarations.items() if each.environment.allow_breaches]
            is_foul &= ~rows[declaration_column(score_column)].isin(raw).to_numpy()
        return pd.Series(is_foul, rows.index)

    def without_fouls(self: Table) -> Table:
        """A copy for ranking and for statistics, in which such scores are blank. Their details stay."""
        fouls = {name: self.fouls(name) for name in self.rows.columns if is_score(name)}
        blanked = {name: self.rows[name].mask(is_foul) for name, is_foul in fouls.items() if is_foul.to_numpy().any()}
        return replace(self, rows=self.rows.assign(**blanked))

    def unexamined(self, score_column: str) -> "pd.Index":
        """The rows whose score is declared, but of which nobody knows whether it came from a breach."""
        cells = self.rows.reindex(columns=[detail_column(each, score_column) for each in (DECLARATION, BREACHED)])
        is_declared = cells.iloc[:, 0].isin(self.declarations) & self.rows[score_column].notna()
        return self.rows.index[is_declared & cells.iloc[:, 1].isna()]

    def put(self, indices: Sequence[int], score_column: str, score: "Score") -> None:
        """Give these rows a score, in place of any that they had in that column. A foul one is left blank."""
        self.declarations[score.declaration.id] = score.declaration
        cells = score.cells(score_column) | ({score_column: float("nan")} if score.is_foul else {})
        for column in (score_column, *detail_columns(score_column).values()):
            blank = "" if kind_of(column) == "text" else float("nan")
            if column in cells and column not in self.rows:
                self.rows[column] = blank
            if column in self.rows:
                self.rows.loc[indices, column] = cells.get(column, blank)


@dataclass(frozen=True)
class Score:
    """What a table holds of one result: the number and its declaration, but no trials or policy."""

    value: float
    declaration: Declaration
    details: dict[str, float | str] = field(default_factory=dict)
    """By the names above, like `RESTART_SD`."""

    @classmethod
    def from_cells(cls, cells: dict[str, float | str], score_column: str, declaration: Declaration) -> "Score":
        """Reverses `cells`, given a row without its blanks."""
        columns = detail_columns(score_column)
        details = {detail: cells[name] for detail, name in columns.items() if name in cells and detail != DECLARATION}
        return cls(float(cells[score_column]), declaration, details)

    @property
    def is_foul(self) -> bool:
        """As `DesignTable.fouls`."""
        is_marked = bool(self.details.get(BREACHED) or self.details.get(UNSTABLE_BEST))
        return is_marked and not self.declaration.environment.allow_breaches

    @property
    def is_outdated(self) -> bool:
        """Whether it is foul, and from before rcc passed over foul episodes. Today its declaration gives another."""
        return self.is_foul and BREACHES not in self.details

    def cells(self, score_column: str) -> dict[str, float | str]:
        details = {DECLARATION: self.declaration.id} | self.details
        return {score_column: self.value} | {detail_column(name, score_column): each for name, each in details.items()}
