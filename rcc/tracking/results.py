"""Measurements, trainings and tunings in the store: how they are written, and found again for reuse."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rcc.procedure import Procedure, Result
from rcc.table import (
    ARITHMETIC,
    BREACHED,
    REWARD,
    SELECTED_SCORE,
    TRAINED_AFTERWARDS,
    UNSTABLE_BEST,
    YES,
    Score,
    competence,
    declaration_column,
    detail_column,
    kind_of,
    main_column,
)
from rcc.tracking.designs import StoredRow, cells_entry, stored_design
from rcc.tracking.run import Entry, Files, Run, ids_without_files
from rcc.tracking.schema import DECLARATION, LEARNING_CURVE, WITHOUT_FILES
from rcc.tracking.store import FINISHED, Store, StoreError
from rcc.values.body import Body
from rcc.values.declarations import Declaration, TrainingDeclaration


@dataclass(frozen=True)
class Outcome:
    """A score, and the result behind it. That is None where only the number is at hand, as after an import."""

    score: Score
    result: Result | None = None
    selected_score: float | None = None
    """The score of the first restart, where a table gave it."""

    @property
    def first_restart(self) -> float | None:
        return self.result.first_restart if self.result else self.selected_score


@dataclass(frozen=True)
class Record:
    """A run that holds a body's score under some declaration."""

    run: Run
    """Only for this package."""
    run_id: str
    column: str
    score: Score
    has_files: bool
    is_ours: bool
    """Whether it is of this experiment."""

    def outcome(self, result: Result | None = None) -> Outcome:
        is_selected_on = self.column == competence(self.run.params.get("selected_on", ""))
        return Outcome(self.score, result, self.run.metrics.get(SELECTED_SCORE) if is_selected_on else None)


def score_of(result: Result, made_on: str = "") -> Score:
    """`made_on` names the machine, if it is not known to give the usual bits."""
    details = {name: each for name, each in result.details.items() if each is not None} | fouls_of(result)
    if made_on:
        details[ARITHMETIC] = f"{details.get(ARITHMETIC, '')} on {made_on}".strip()
    return Score(result.score, result.declaration, details)


def fouls_of(result: Result) -> dict[str, float]:
    """The details that say whether a score came from a breach or a blow-up."""
    return {BREACHED: result.breached} | ({UNSTABLE_BEST: result.unstable_best} if result.unstable_best else {})


def mark_fouls(store: Store, records: Iterable[Record], value: float, fouls: Mapping[str, float]) -> list[Record]:
    """The records, with these details added to those of that value. A read-only store is examined anew each time."""
    marked = []
    for record in records:
        if record.score.value == value and BREACHED not in record.score.details:
            metrics = [(detail_column(detail, record.column), count, 0) for detail, count in fouls.items()]
            with contextlib.suppress(StoreError):
                store.write(record.run, Entry(metrics=metrics))
            record = replace(record, score=replace(record.score, details=record.score.details | dict(fouls)))
        marked.append(record)
    return marked


def body_params(body: Body, task: str) -> dict[str, object]:
    return {"design": body.id, "task": task, "body": body.text} | ({"cuts": body.cuts} if body.cuts else {})


def outcomes_entry(outcomes: Mapping[str, Outcome], run: Run | None = None) -> Entry:
    """What to write for these outcomes, by column, into a new run or into `run`: each score with its declaration."""
    entry = Entry()
    without_files = ids_without_files(run.tags) if run else set()
    for column, outcome in outcomes.items():
        declaration = outcome.score.declaration
        entry.tags[DECLARATION + declaration.id] = json.dumps(declaration.to_dict())
        for name, cell in outcome.score.cells(column).items():
            if isinstance(cell, str):
                entry.tags[name] = cell
            else:
                entry.metrics.append((name, cell, 0))
        if outcome.result is None:
            without_files.add(declaration.id)
        else:
            without_files.discard(declaration.id)
            entry |= _result_entry(outcome.result, is_main=column == main_column(declaration))
    if without_files or (run and WITHOUT_FILES in run.tags):
        # First, so that no reader meets a declaration and takes it to have files.
        return Entry(tags={WITHOUT_FILES: " ".join(sorted(without_files))}) | entry
    return entry


def add_to_design(
    store: Store, design: StoredRow, cells: Mapping[str, Any], outcomes: Mapping[str, Outcome]
) -> StoredRow:
    """Give a stored design more cells and scores. The cells of a user's own columns join those that it has."""
    run = store.run(design.cells["run_id"])
    own = {column: cell for column, cell in design.cells.items() if not kind_of(column)}
    store.write(run, cells_entry(own | dict(cells)) | outcomes_entry(outcomes, run))
    return stored_design(store, run.id)


def fill_design(store: Store, design: StoredRow, column: str, outcome: Outcome) -> bool:
    """Give one design a score, if it has room for it. Returns whether it did."""
    run = store.run(design.cells["run_id"])
    if has_room := _can_take(run, column, outcome.score.declaration):
        store.write(run, outcomes_entry({column: outcome}, run))
    return has_room


def find_records(store: Store, body: Body, declaration: Declaration, search: str | None = None) -> list[Record]:
    """The runs that hold this score: this experiment's before the others', and the oldest first.

    A number without its files may have been typed by anyone, so it counts only in its own experiment or `search`.
    """
    records = []
    for run in store.runs(f"params.design = '{body.id}'", FINISHED, everywhere=True):
        if DECLARATION + declaration.id in run.tags:
            is_trusted = store.owns(run) or (search is not None and run.params.get("search") == search)
            records += [record for record in _records_in(store, run, declaration) if record.has_files or is_trusted]
    return sorted(records, key=lambda record: (not record.is_ours, record.run.started))


def declarations_of(store: Store, body: Body) -> list[Declaration]:
    """Every declaration under which this experiment has a result for the body, the newest run's first."""
    runs = store.runs(f"params.design = '{body.id}'", FINISHED)
    return [declaration for run in runs for declaration in StoredRow.of(run).declarations.values()]


def trainings_of(store: Store, design: str, task: str) -> list[tuple[Body, Score]]:
    """The rewards that rcc trained in this experiment for a body, the oldest first. `design` is a checked id."""
    runs = sorted(store.runs(f"params.design = '{design}'", FINISHED), key=lambda run: run.started)
    return [
        (Body.from_text(run.params["body"], run.params.get("cuts", "")), score)
        for run in runs
        for score in StoredRow.of(run).scores.values()
        if isinstance(score.declaration, TrainingDeclaration) and score.declaration.environment.task == task
    ]


def load_result(store: Store, record: Record, body: Body, procedure: Procedure) -> Result:
    """Raises ValueError if the files are damaged, and OSError or StoreError if they cannot be fetched."""
    stem = _stem(procedure.declaration)
    return procedure.restore(body, {ending: store.read(record.run, stem + ending) for ending in procedure.extensions})


def restore_files(store: Store, record: Record, result: Result) -> None:
    """Give a record the files that it lacks, from a result with the same score."""
    run = store.run(record.run_id)
    store.write(run, outcomes_entry({record.column: Outcome(record.score, result)}, run))


def keep_outcome(store: Store, body: Body, outcome: Outcome, column: str | None, portrait: Files) -> None:
    """Make sure that this experiment holds an outcome.

    With a `column`, it goes to each run of that design which has nothing else there, and a task reward is marked as
    trained afterwards. One that no design takes gets a run of its own kind, with the body's `portrait`.
    """
    declaration = outcome.score.declaration
    task, home = declaration.environment.task, main_column(declaration)
    runs = [run for run in store.runs(f"params.design = '{body.id}'", FINISHED) if run.params["task"] == task]
    designs = [run for run in runs if run.kind == "design"]
    if column and (with_room := [run for run in designs if _can_take(run, column, declaration)]):
        mark = cells_entry({TRAINED_AFTERWARDS: YES} if column == REWARD else {})
        for run in with_room:
            store.write(run, mark | outcomes_entry({column: outcome}, run))
        return
    held = [record for run in runs for record in _records_in(store, run, declaration)]
    if any(each.score.value == outcome.score.value and (each.has_files or not outcome.result) for each in held):
        return
    own = [run for run in runs if run.kind == declaration.kind and _can_take(run, home, declaration)]
    if own:
        store.write(own[0], outcomes_entry({home: outcome}, own[0]))
    else:
        entry = Entry(body_params(body, task), files=portrait) | outcomes_entry({home: outcome})
        store.record(declaration.kind, f"{declaration.kind} {task} {body.id}", entry)


def _stem(declaration: Declaration) -> str:
    """Where in a run the files of a result lie, without their extension."""
    family = f"{declaration.family_name}." if declaration.family_name else ""
    return f"{declaration.folder}/{family}{declaration.id}"


def _result_entry(result: Result, is_main: bool) -> Entry:
    """The files and, for a search's own scores, what the UI can show of them."""
    stem = _stem(result.declaration)
    entry = Entry(files={stem + ending: content for ending, content in result.files().items()})
    if is_main:
        entry.metrics.extend((LEARNING_CURVE, reward, step) for step, reward in result.learning_curve)
        if result.best_params:
            entry.tags[f"gait.{result.declaration.family_name}"] = json.dumps(dict(result.best_params))
    return entry


def _records_in(store: Store, run: Run, declaration: Declaration) -> list[Record]:
    has_files = declaration.id not in ids_without_files(run.tags)
    scores = ((column, each) for column, each in StoredRow.of(run).scores.items() if each.declaration == declaration)
    return [Record(run, run.id, column, score, has_files, store.owns(run)) for column, score in scores]


def _can_take(run: Run, column: str, declaration: Declaration) -> bool:
    """Whether the column is free, and all that the run holds is under the same settings."""
    if column in run.metrics or run.tags.get(declaration_column(column), declaration.id) != declaration.id:
        return False
    held = StoredRow.of(run).declarations.values()
    return all(each.tolerates(declaration) and declaration.tolerates(each) for each in held)
