"""The design table in the form that the analyses rely on: its searches, designs, lineages and pairs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rcc.basics.errors import InputError
from rcc.options.groups import FAMILIES
from rcc.search.objectives import OBJECTIVES
from rcc.table import (
    ALGORITHM,
    DECLARATION,
    REWARD,
    SEARCH,
    SEARCH_STATE,
    TRAINED_AFTERWARDS,
    UNFINISHED,
    YES,
    competence,
    families_in,
    kind_of,
    unfinished_in,
)
from rcc.values.declarations import IMPORTED

REWARD_ONLY = "reward"


@dataclass(frozen=True, eq=False)
class Pairing:
    """An arm and a reward-only arm of one task, with the rows of their two searches at each shared seed."""

    task: str
    arm: str
    reference: str
    searches: dict[int, tuple[pd.DataFrame, pd.DataFrame]]

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat([search for pair in self.searches.values() for search in pair])


def checked_copy(table: pd.DataFrame, required: Iterable[str]) -> pd.DataFrame:
    """A copy that has the `required` columns, is indexed by position, and has '' for any missing text."""
    missing = [column for column in required if column not in table]
    if missing:
        raise InputError(f"the table has no column {', '.join(missing)}; add it")
    rows = table.reset_index(drop=True)
    for column in rows:
        if kind_of(column) == "text" or column == DECLARATION:
            rows[column] = rows[column].astype(object).where(rows[column].notna(), "").astype(str)
    return rows


def as_numbers(values: pd.Series) -> pd.Series:
    """Floats, with NaN for whatever is missing or infinite."""
    try:
        floats = pd.to_numeric(values).astype(float)
    except (TypeError, ValueError) as cause:
        raise InputError(f"column {values.name} is not numeric ({cause}); correct that cell") from None
    return floats.where(np.isfinite(floats))


def with_selection(rows: pd.DataFrame) -> pd.DataFrame:
    """An arm with no recorded selection rule is taken to be named after it."""
    selection = rows.get("selection", rows["arm"])
    return rows.assign(selection=selection.where(selection != "", rows["arm"]))


def tidy_rows(table: pd.DataFrame) -> pd.DataFrame:
    """One row per design per search, in a fixed order. The index is each row's position in `table`."""
    rows = with_selection(checked_copy(table, ["design", *SEARCH, "generation", "body", REWARD]))
    for column in rows:
        if kind_of(column) == "number" or column == "generation":
            rows[column] = as_numbers(rows[column])
    if (as_numbers(rows["seed"]) % 1 != 0).any():
        raise InputError("column seed has an empty or fractional cell; give every row a whole number")
    rows["seed"] = pd.to_numeric(rows["seed"]).astype("int64")  # not through floats, which round a large seed
    absent = {column: "" for column in ("cuts", "search", "selected_on") if column not in rows}
    rows = rows.assign(**absent).sort_values([*SEARCH, "generation", "design"])
    return rows.drop_duplicates([*SEARCH, "design"])


def column_or_nan(rows: pd.DataFrame, column: str) -> pd.Series:
    """The column, or all NaN where the table lacks it."""
    return rows[column] if column in rows else pd.Series(np.nan, index=rows.index)


def in_family_order(families: Iterable[str]) -> list[str]:
    present = set(families)
    return [name for name in FAMILIES if name in present] + sorted(present - set(FAMILIES))


def measured_families(rows: pd.DataFrame) -> list[str]:
    return in_family_order(family for family in families_in(rows) if rows[competence(family)].notna().any())


def with_lineage(rows: pd.DataFrame) -> pd.DataFrame:
    """Number the independent units: searches of one seed that share a body, as paired arms do, are one."""
    searches = rows.groupby(SEARCH).ngroup().to_numpy()
    bodies = rows.groupby(["task", "seed", "design"]).ngroup().to_numpy() + len(rows)
    holds = coo_array((np.ones(len(rows)), (searches, bodies)), shape=(2 * len(rows),) * 2)
    return rows.assign(lineage=connected_components(holds, directed=False)[1][searches])


def distinct_designs(rows: pd.DataFrame) -> pd.DataFrame:
    """One row per (task, design), holding its lineage and the first value that any search has in each column."""
    return with_lineage(rows).groupby(["task", "design"], as_index=False).first()


def has_own_algorithm(rows: pd.DataFrame) -> pd.Series:
    """Whether each row comes from an algorithm other than the default one."""
    return rows[ALGORITHM] != "" if ALGORITHM in rows else pd.Series(False, index=rows.index)


def is_trained_afterwards(rows: pd.DataFrame) -> pd.Series:
    """Whether each row's reward is there because its design was chosen for training, and is so no fair draw.

    Where every design of a search was trained afterwards, none was chosen.
    """
    is_passed_over = rows[REWARD].isna() & (rows.get("status", "") != "failed")
    is_marked = rows[REWARD].notna() & (rows.get(TRAINED_AFTERWARDS, "") == YES)
    return is_marked & _is_any_in_search(rows, is_passed_over)


def finished(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the searches that have generations still to run, which would look worse than they are."""
    return rows[rows[SEARCH_STATE] != UNFINISHED] if SEARCH_STATE in rows else rows


def unfinished_names(rows: pd.DataFrame) -> tuple[str, ...]:
    return tuple(f"{arm} seed {seed} on {task}" for task, arm, seed in sorted(unfinished_in(rows)))


def trained_pairings(rows: pd.DataFrame) -> Iterator[Pairing]:
    """The pairings among the searches that trained their designs, which can be compared at equal reward."""
    needs_reward = [name for name, objective in OBJECTIVES.items() if objective.uses_reward]
    is_fair = rows[REWARD].notna() & ~is_trained_afterwards(rows)
    return pairings(rows[rows["selection"].isin(needs_reward) | _is_any_in_search(rows, is_fair)])


def pairings(rows: pd.DataFrame) -> Iterator[Pairing]:
    """Every other arm with each reward-only arm that shares a seed with it, at which both searches have finished.

    Beside a plain reward-only arm, one that selects on reward with another algorithm counts as another arm.
    """
    for task, task_rows in rows[rows["selection"] != IMPORTED].groupby("task"):
        is_reference = task_rows["selection"] == REWARD_ONLY
        if (is_plain := is_reference & ~has_own_algorithm(task_rows)).any():
            is_reference = is_plain
        references = _searches_by_arm(finished(task_rows[is_reference]))
        for arm, ours in _searches_by_arm(finished(task_rows[~is_reference])).items():
            for reference, theirs in references.items():
                shared = {seed: (ours[seed], theirs[seed]) for seed in ours if seed in theirs}
                if shared:
                    yield Pairing(task, arm, reference, shared)


def unshared(ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each side without the designs that both hold, which neither selection rule can take credit for."""
    return ours[~ours["design"].isin(theirs["design"])], theirs[~theirs["design"].isin(ours["design"])]


def _is_any_in_search(rows: pd.DataFrame, flags: pd.Series) -> pd.Series:
    return flags.groupby([rows[column] for column in SEARCH]).transform("any")


def _searches_by_arm(rows: pd.DataFrame) -> dict[str, dict[int, pd.DataFrame]]:
    return {
        arm: {int(seed): search for seed, search in arm_rows.groupby("seed")} for arm, arm_rows in rows.groupby("arm")
    }
