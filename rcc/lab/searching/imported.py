"""Someone's finished designs of one task, arm and seed, written to the store as a search with their scores as given."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rcc.basics.errors import InputError, require_whole
from rcc.io.records import DesignRecord
from rcc.io.study_record import PlannedSearch, StudyRecord
from rcc.lab.dispatcher import portrait
from rcc.lab.progress import Advance
from rcc.lab.searching.settings import checked_name
from rcc.lab.study_record import AS_RUN
from rcc.options import groups
from rcc.search.objectives import OBJECTIVES
from rcc.table import (
    ALGORITHM,
    AXES,
    LABEL,
    REWARD,
    REWARD_FLOOR,
    SEARCH_STATE,
    SELECTED_SCORE,
    STEPS,
    TRAINED_AFTERWARDS,
    UNFINISHED,
    Score,
    family_of,
    is_score,
)
from rcc.tasks.environment import Environment
from rcc.tracking.designs import StoredRow, designs_of, has_room_for
from rcc.tracking.results import Outcome, add_to_design
from rcc.tracking.search_run import SearchRequest, SearchRun, best_curves
from rcc.tracking.searches import Search, SearchIdentity
from rcc.tracking.store import Store
from rcc.values.declarations import IMPORTED, ImportedRewardDeclaration

_KEPT_COLUMNS = ("parent", "selected_on", "error", ALGORITHM, AXES, LABEL, SELECTED_SCORE, STEPS, TRAINED_AFTERWARDS)


class ImportedSearch:
    def __init__(
        self, task: str, arm: str, seed: int, designs: list[DesignRecord], environment: Environment | None
    ) -> None:
        require_whole("seed", seed, 0, groups.MAX_SEED)
        self.designs = list({design.body: _checked(design, environment) for design in designs}.values())
        self._selection = designs[0].row.get("selection", designs[0].arm if designs[0].arm in OBJECTIVES else IMPORTED)
        self._reward_floor = designs[0].row.get(REWARD_FLOOR)
        content = [
            (
                design.body.id,
                design.generation,
                {column: score.value for column, score in design.scores.items()},
                {column: score.declaration.to_dict() for column, score in design.scores.items()},
            )
            for design in self.designs
        ]
        settings = {"task": task, "arm": checked_name(arm, "an arm"), "seed": seed, "selection": self._selection}
        self._by_content = SearchIdentity.of_import(settings, content)
        self._ids = {design.row["design"]: design.body.id for design in designs if design.row}
        """A table may call its designs, and so their parents, by names of its own."""
        self.left_out = {name for each in designs for name in each.row if is_score(name) and name not in each.scores}
        """The columns with scores that lack a declaration."""
        ids = {design.row.get("search", "") for design in designs}
        is_ours = len(ids) == 1 and re.fullmatch("s[0-9a-f]{10}", min(ids))
        self.original_id = ids.pop() if is_ours and not self.left_out else None
        """The id of the search, if rcc ran it and these are its scores."""

    def request(
        self, store: Store, stored: Mapping[str, Search], source: str, record: StudyRecord, may_continue: bool
    ) -> SearchRequest:
        """Rows that rcc exported keep their search's id, so that it can go on, unless they contradict the store."""
        identity = self._by_content
        held = stored.get(self.original_id or "")
        if may_continue and identity.id not in stored and (held is None or self._agrees_with(store, held)):
            known = record.settings.get(self.original_id or "")
            as_run = {AS_RUN: known.model_dump(exclude_defaults=True)} if known else {}
            identity = SearchIdentity(identity.settings | as_run, self.original_id)
        return SearchRequest(
            identity, {"selection": self._selection, "source": source}, reward_floor=self._reward_floor
        )

    def write(self, store: Store, run: SearchRun, planned: PlannedSearch | None, advance: Advance) -> list[StoredRow]:
        """Gives the designs as the store now has them."""
        was_finished, stored = run.stored.is_finished, run.resume()
        is_ahead = any(design.body.id not in stored for design in self.designs)
        if is_ahead:
            run.reopen()
        if planned and (is_ahead or not was_finished):
            run.plan(planned.last_generation, planned.resume, planned.total_steps)
        for design in self.designs:
            advance(design.body.id in stored)
            stored[design.body.id] = self._written(store, run, design, stored.get(design.body.id))
        is_stopped = any(design.row.get(SEARCH_STATE) == UNFINISHED for design in self.designs)
        # A search that runs here logs its own curves when it resumes.
        if run.stored.identity.is_import:
            generations = sorted({design.generation for design in self.designs})
            # The last generation of a stopped search may lack designs.
            for generation in generations[:-1] if is_stopped and generations[1:] else generations:
                run.add_generation(generation, best_curves(stored.values(), generation))
        if not is_stopped and (is_ahead or not was_finished) and self._completes(run.stored, planned, stored):
            run.finish(run.stored.last_generation)
        else:
            run.stop()
        return [stored[design.body.id] for design in self.designs]

    def _written(self, store: Store, run: SearchRun, design: DesignRecord, held: StoredRow | None) -> StoredRow:
        """A design that the store holds already gains only what it lacks."""
        new = {column: Outcome(each) for column, each in design.scores.items() if not held or column not in held.cells}
        cells = dict(design.own) if has_room_for(design.own) else {}
        if held is None:
            return run.add_design(
                design.body, cells | self._cells(design), new, portrait(design.body), is_imported=True
            )
        if REWARD in new and TRAINED_AFTERWARDS in design.row:
            cells[TRAINED_AFTERWARDS] = design.row[TRAINED_AFTERWARDS]
        return add_to_design(store, held, cells, new) if new or not cells.items() <= held.cells.items() else held

    def _cells(self, design: DesignRecord) -> dict[str, Any]:
        row = design.row
        cells = {name: row[name] for name in _KEPT_COLUMNS if name in row}
        cells |= {"generation": design.generation, "selection": self._selection}
        if REWARD in design.scores:
            trained = design.scores[REWARD].declaration
            cells["recipe"] = getattr(trained, "recipe", IMPORTED)
        elif "recipe" in row or not self.original_id:  # one of our searches may have trained nothing
            cells["recipe"] = row.get("recipe", IMPORTED)
        if "parent" in cells:
            cells["parent"] = self._ids.get(cells["parent"], cells["parent"])
        return cells

    def _completes(self, search: Search, planned: PlannedSearch | None, stored: Mapping[str, StoredRow]) -> bool:
        """Whether the rows of a finished search go as far as this store's copy of it is to go."""
        reached = max(design.generation for design in self.designs)
        if (search.total_steps or 0) > ((planned and planned.total_steps) or 0):
            return False
        if planned and planned.last_generation is not None:
            reached = max(reached, planned.last_generation)
        elif not search.identity.is_import and search.command is not None:
            return False  # a bare table may be of a stopped search, and only a replay can tell
        return reached >= max(search.last_generation or 0, *(design.cells["generation"] for design in stored.values()))

    def _agrees_with(self, store: Store, search: Search) -> bool:
        ours, arms = self._by_content.settings, (search.arm, search.identity.settings["arm"])
        if (ours["task"], ours["seed"]) != (search.task, search.seed) or ours["arm"] not in arms:
            return False
        stored = designs_of(store, search)
        return all(
            stored[design.body.id].cells.get(column, score.value) == score.value
            for design in self.designs
            if design.body.id in stored
            for column, score in design.scores.items()
        )


def _checked(design: DesignRecord, environment: Environment | None) -> DesignRecord:
    """A reward is kept in any case, since nothing here could compute it again. Other scores need their declaration."""
    for column, score in design.scores.items():
        if (score.declaration.environment.task, score.declaration.family_name) != (design.task, family_of(column)):
            raise InputError(
                f"{design.source}: the declaration of {column} for design {design.row['design']!r} is that of "
                "another task or family; export the table again"
            )
    if environment is None:
        return design
    environment.check_fits(design.body)
    if design.reward is None or REWARD in design.scores:
        return design
    return replace(design, scores={REWARD: Score(design.reward, undeclared_reward(environment)), **design.scores})


def undeclared_reward(environment: Environment, recipe: str = IMPORTED) -> ImportedRewardDeclaration:
    """How rcc chooses and reports episodes says nothing of someone else's reward, and stays out of its id."""
    task = replace(environment.declaration, episodes=environment.declaration.choosing, choosing=())
    return ImportedRewardDeclaration(task, recipe)
