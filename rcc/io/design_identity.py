"""Which rows of a user's table are the same design. A body is known by its content, whatever the table calls it."""

from collections.abc import Sequence

import pandas as pd

from rcc.basics.errors import InputError, located
from rcc.table import LABEL, SEARCH, detail_columns, is_score, kind_of
from rcc.values.body import Body, body_id


def identified(rows: pd.DataFrame, places: Sequence[str]) -> pd.DataFrame:
    """The rows, with one `design` for each body of a task.

    Names that already match the bodies one to one are kept. Otherwise every design gets its body's id, and the
    table's own names move to `design_label`.
    """
    ids = pd.Series(_body_ids(rows, places), index=rows.index, dtype=rows["design"].dtype)
    names = pd.DataFrame({"task": rows["task"], "name": rows["design"], "id": ids}).drop_duplicates()
    if not (names.duplicated(["task", "name"]).any() or names.duplicated(["task", "id"]).any()):
        return rows
    renamed = rows.assign(design=ids, **{LABEL: rows["design"]})
    if "parent" in rows:
        renamed["parent"] = _parents(rows, ids)
    return renamed


def with_repeats_agreed(rows: pd.DataFrame, places: Sequence[str], same: Sequence[str] = ()) -> pd.DataFrame:
    """Refuse a design that one search lists twice with different scores. Repeats fill in each other's blanks.

    Rows count as repeats only if they also agree in the columns `same`.
    """
    key = [*SEARCH, "design", *same]
    repeats = rows[rows.duplicated(key, keep=False)]
    if repeats.empty:
        return rows
    rows = rows.copy()
    groups = [repeats[name] for name in key]
    for score in filter(is_score, rows.columns):
        for column in (name for name in (score, *detail_columns(score).values()) if name in rows):
            cells = repeats[column].where(repeats[column] != "")
            first = cells.groupby(groups).transform("first")
            if len(clashes := cells.index[cells.notna() & (cells != first)]):
                raise _conflict(repeats, key, column, clashes, places)
            rows.loc[repeats.index, column] = first.fillna("") if kind_of(column) == "text" else first
    return rows


def _body_ids(rows: pd.DataFrame, places: Sequence[str]) -> list[str]:
    ids = []
    for place, text, cuts in zip(places, rows["body"], rows.get("cuts", [""] * len(rows)), strict=True):
        with located(place):
            # Cuts can be written in any order. Few bodies have any, and building a Body is slow.
            ids.append(Body.from_text(text, cuts).id if cuts else body_id(text, ""))
    return ids


def _parents(rows: pd.DataFrame, ids: pd.Series) -> pd.Series:
    """Each parent's id, or a blank where its name does not stand for one body of the search."""
    searches = list(rows[SEARCH].itertuples(index=False, name=None))
    named: dict[tuple[object, str], str] = {}
    for search, name, design in zip(searches, rows["design"], ids, strict=True):
        named[search, name] = design if named.get((search, name), design) == design else ""
    parents = [named.get(child, "") for child in zip(searches, rows["parent"], strict=True)]
    return pd.Series(parents, index=rows.index, dtype=ids.dtype)


def _conflict(
    repeats: pd.DataFrame, key: list[str], column: str, clashes: pd.Index, places: Sequence[str]
) -> InputError:
    later = repeats.loc[clashes[0]]
    cells = repeats.loc[(repeats[key] == later[key]).all(axis="columns"), column]
    earlier = cells.where(cells != "").first_valid_index()
    more = f", and {len(clashes) - 1} more rows conflict likewise" if len(clashes) > 1 else ""
    return InputError(
        f"{places[earlier]} and {places[clashes[0]]} give one body of the search {later['arm']} seed {later['seed']} "
        f"on {later['task']} two values of {column}, {cells[earlier]} and {later[column]}{more}; keep one row, "
        "or give another search its own arm or seed"
    )
