"""All that rcc knows of the stores and tables of its earlier releases.

They are read as they are and never rewritten, so a read-only store opens too.
"""

import json
import logging
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.table import with_selection
from rcc.options import groups
from rcc.policy.arithmetic import RELEASE_1
from rcc.search.objectives import OBJECTIVES
from rcc.table import ARITHMETIC, REWARD, SEARCH, SELECTED_SCORE, TRAINED_AFTERWARDS, YES, DesignTable, Score
from rcc.tracking.access.calls import StoreError
from rcc.tracking.long_tags import LONGEST_TAG
from rcc.tracking.run import Run
from rcc.tracking.schema import COLOUR, COMMAND, DECLARATION, FINISHED_AT, RESUME, SEARCHES, TASK_FILES
from rcc.values.declarations import IMPORTED

UNKNOWN_GENERATIONS = "add the --generations that you gave, if any: release 1 did not record it"
"""Goes with the command that resumes a search whose last generation is not on record."""

_log = logging.getLogger("rcc")


def with_whole_declarations(run: Run, read: Callable[[Run, str], bytes]) -> Run:
    """Release 1 let MLflow cut a long declaration. The file of its trials holds the whole of it."""
    if LONGEST_TAG not in map(len, run.tags.values()):
        return run
    tags = dict(run.tags)
    for name, text in run.tags.items():
        is_cut = name.startswith(DECLARATION) and len(text) == LONGEST_TAG and run.status == "FINISHED"
        if is_cut and (family := re.search(r'"family": "(\w+)"', text)):
            try:
                trials = read(run, f"competence/{family[1]}.{name.removeprefix(DECLARATION)}.json")
                tags[name] = json.dumps(json.loads(trials)["declaration"])
            except (KeyError, FileNotFoundError, StoreError, ValueError):
                _log.warning("Run %s has lost the declaration of %s.", run.id, family[1])
                del tags[name]
    return replace(run, tags=tags)


def resume_command(search: Run) -> str:
    """Release 1 kept the command without its generations, and recorded those only once the search had finished."""
    command, finished_at = search.tags.get(COMMAND, ""), search.tags.get(FINISHED_AT)
    if finished_at and command.startswith("rcc codesign"):
        command += f" --generations {finished_at}"
    return search.tags.get(RESUME, command)


def colour_tag(search: Run) -> dict[str, str]:
    """A search's colour, which its designs take too. One from release 1 has none."""
    return {COLOUR: search.tags[COLOUR]} if COLOUR in search.tags else {}


def may_hold_any_search(study: Run) -> bool:
    """An older study's run does not list its searches."""
    return not study.tags.get(SEARCHES)


def is_namesake(study: Run, file: str, task: str) -> bool:
    """An older study's run does not say which task a file stood for, so it is the one that is named after the file."""
    return TASK_FILES not in study.tags and task == PurePath(file).stem


def is_of_release_1(training: Score) -> bool:
    """Whether a reward has release 1's arithmetic, which that release did not record."""
    return str(training.details.get(ARITHMETIC, RELEASE_1)).startswith(RELEASE_1)


def lacks_selected_score(cells: Mapping[str, Any]) -> bool:
    """Whether a design came from a table of release 1, which left out the score that NSGA-II ranked on."""
    return cells["status"] != "failed" and SELECTED_SCORE not in cells


def has_usable_seed(cells: Mapping[str, Any]) -> bool:
    """A search's seed once had no limit, and a table cannot hold every such number."""
    return cells["seed"] <= groups.MAX_SEED


def mark_trained_afterwards(table: DesignTable) -> None:
    """Releases 1 and 2 did not mark the rewards that `train-best` added, so guess them from the rewards that lack.

    Call it before any foul score is blanked.
    """
    if not {*SEARCH, REWARD} <= set(table.rows):
        return
    rows = with_selection(table.rows)
    searches, lacks_reward = [rows[column] for column in SEARCH], rows[REWARD].isna()
    statuses = rows.get("status", pd.Series("", index=rows.index))
    needs_reward = [name for name, objective in OBJECTIVES.items() if objective.uses_reward]
    is_passed_over = lacks_reward & ~rows["selection"].isin([*needs_reward, IMPORTED]) & statuses.isin(["", "finished"])
    # A table without statuses cannot tell a failed training from none, but failures are few.
    ran_untrained = is_passed_over.groupby(searches).transform("mean") > (0 if (statuses != "").all() else 0.5)
    follows_import = (rows["selection"] == IMPORTED) & Declarations(table.declarations).training_steps(rows).notna()
    is_guessed = ~lacks_reward & (ran_untrained | (follows_import & lacks_reward.groupby(searches).transform("any")))
    if is_guessed.any():
        marks = rows.get(TRAINED_AFTERWARDS, pd.Series("", index=rows.index))
        table.rows[TRAINED_AFTERWARDS] = marks.mask(is_guessed, YES)


def is_misread(location: str, folder: Path) -> bool:
    """Releases 1 and 2 wrote plain paths, in which MLflow takes %41 for A. It then keeps the files in `folder`."""
    return not location.startswith("file:") and Path(location) != folder


def fetch_strays(runs: list[str], stray: Path, home: Path) -> None:
    """Bring these runs' files home from such a folder. They are copied, since another store may use them too."""
    for run in runs:
        if stray != home and (stray / run).is_dir():
            shutil.copytree(stray / run, home / run, dirs_exist_ok=True)
