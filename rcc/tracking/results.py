"""Measurements, trainings and tunings in the store: how they are written, and found again for reuse."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from rcc.competence.measurement import Measurement
from rcc.policy.result import Training
from rcc.procedure import Procedure, Result
from rcc.table import (
    ARITHMETIC,
    BREACHED,
    BREACHES,
    RESTART_SD,
    SELECTED_SCORE,
    STANDARD_ERROR,
    UNSTABLE,
    UNSTABLE_BEST,
    Score,
    competence,
    declaration_column,
    detail_column,
    main_column,
)
from rcc.tracking.designs import StoredRow
from rcc.tracking.schema import DECLARATION, KIND, LEARNING_CURVE, WITHOUT_FILES, Entry, file_stem
from rcc.tracking.store import FINISHED, Run, Store, StoreError
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration, Declaration, TuningDeclaration


@dataclass(frozen=True)
class Outcome:
    """A score, and the result behind it. That is None where only the number is at hand, as after an import."""

    score: Score
    result: Result | None = None
    selected_score: float | None = None
    """The score of the first restart, where a table gave it."""

    @property
    def first_restart(self) -> float | None:
        return self.result.restarts[0].score if isinstance(self.result, Measurement) else self.selected_score


@dataclass
class Record:
    """A run that holds a body's score under some declaration."""

    run: Run
    column: str
    score: Score
    has_files: bool
    is_damaged: bool = False
    """Its files were tried, and could not be read."""

    def outcome(self, result: Result | None = None) -> Outcome:
        data = self.run.data
        is_selected_on = self.column == competence(data.params.get("selected_on", ""))
        return Outcome(self.score, result, data.metrics.get(SELECTED_SCORE) if is_selected_on else None)


def score_of(result: Result, made_on: str = "") -> Score:
    """`made_on` names the machine, if it is not known to give the usual bits."""
    details: dict[str, float | str] = {}
    arithmetic = ""
    match result:
        case Training():
            arithmetic = result.arithmetic
        case Measurement():
            details[UNSTABLE] = result.unstable
            if result.restart_sd is not None:
                details[RESTART_SD] = result.restart_sd
    counts = {BREACHES: result.breaches, STANDARD_ERROR: result.standard_error}
    details |= fouls_of(result) | {detail: each for detail, each in counts.items() if each is not None}
    if arithmetic or made_on:
        details[ARITHMETIC] = f"{arithmetic} on {made_on}".strip() if made_on else arithmetic
    return Score(result.score, result.declaration, details)


def fouls_of(result: Result) -> dict[str, float]:
    """The details that say whether a score came from a breach or a blow-up."""
    return {BREACHED: result.breached} | ({UNSTABLE_BEST: result.unstable_best} if result.unstable_best else {})


def mark_fouls(store: Store, records: Iterable[Record], value: float, fouls: Mapping[str, float]) -> None:
    """Add these details to the records of that value which lack them. A read-only store is examined anew each time."""
    for record in records:
        if record.score.value == value and BREACHED not in record.score.details:
            record.score = replace(record.score, details=record.score.details | dict(fouls))
            metrics = [(detail_column(detail, record.column), count, 0) for detail, count in fouls.items()]
            with contextlib.suppress(StoreError):
                store.write(record.run, Entry(metrics=metrics))


def body_params(body: Body, task: str) -> dict[str, object]:
    return {"design": body.id, "task": task, "body": body.text} | ({"cuts": body.cuts} if body.cuts else {})


def outcomes_entry(outcomes: Mapping[str, Outcome], run: Run | None = None) -> Entry:
    """What to write for these outcomes, by column, into a new run or into `run`: each score with its declaration."""
    entry = Entry()
    without_files = set(run.data.tags.get(WITHOUT_FILES, "").split()) if run else set()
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
    if without_files or (run and WITHOUT_FILES in run.data.tags):
        # First, so that no reader meets a declaration and takes it to have files.
        entry.tags = {WITHOUT_FILES: " ".join(sorted(without_files))} | entry.tags
    return entry


def find_records(store: Store, body: Body, declaration: Declaration, search: str | None = None) -> list[Record]:
    """The runs that hold this score: this experiment's before the others', and the oldest first.

    A number without its files may have been typed by anyone, so it counts only in its own experiment or `search`.
    """
    records = []
    for run in store.runs(f"params.design = '{body.id}'", FINISHED, everywhere=True):
        if DECLARATION + declaration.id in run.data.tags:
            is_ours = store.owns(run) or (search is not None and run.data.params.get("search") == search)
            records += [record for record in _records_in(run, declaration) if record.has_files or is_ours]
    return sorted(records, key=lambda record: (not store.owns(record.run), record.run.info.start_time))


def declarations_of(store: Store, body: Body) -> list[Declaration]:
    """Every declaration under which this experiment has a result for the body, the newest run's first."""
    runs = store.runs(f"params.design = '{body.id}'", FINISHED)
    return [declaration for run in runs for declaration in StoredRow.of(run).declarations.values()]


def load_result(store: Store, record: Record, body: Body, procedure: Procedure) -> Result:
    """Raises ValueError if the files are damaged, and OSError or StoreError if they cannot be fetched."""
    stem = _stem(procedure.declaration)
    return procedure.restore(body, {ending: store.read(record.run, stem + ending) for ending in procedure.extensions})


def restore_files(store: Store, record: Record, result: Result) -> None:
    """Give a record the files that it lacks, from a result with the same score."""
    run = store.run(record.run.info.run_id)
    store.write(run, outcomes_entry({record.column: Outcome(record.score, result)}, run))


def keep_outcome(store: Store, body: Body, outcome: Outcome, column: str | None, portrait: Entry) -> None:
    """Make sure that this experiment holds an outcome.

    With a `column`, it goes to each run of that design which has nothing else there. One that no design takes gets
    a run of its own kind, with the body's `portrait`.
    """
    declaration = outcome.score.declaration
    task, home = declaration.environment.task, main_column(declaration)
    runs = [run for run in store.runs(f"params.design = '{body.id}'", FINISHED) if run.data.params["task"] == task]
    designs = [run for run in runs if run.data.tags[KIND] == "design"]
    if column and (with_room := [run for run in designs if _can_take(run, column, declaration)]):
        for run in with_room:
            store.write(run, outcomes_entry({column: outcome}, run))
        return
    held = [record for run in runs for record in _records_in(run, declaration)]
    if any(each.score.value == outcome.score.value and (each.has_files or not outcome.result) for each in held):
        return
    own = [run for run in runs if run.data.tags[KIND] == declaration.kind and _can_take(run, home, declaration)]
    if own:
        store.write(own[0], outcomes_entry({home: outcome}, own[0]))
    else:
        entry = Entry(body_params(body, task)) | portrait | outcomes_entry({home: outcome})
        store.record(declaration.kind, f"{declaration.kind} {task} {body.id}", entry)


def _stem(declaration: Declaration) -> str:
    if isinstance(declaration, TuningDeclaration):
        return f"tuning/{declaration.family_name}.{declaration.id}"
    return file_stem(declaration.family_name, declaration.id)


def _result_entry(result: Result, is_main: bool) -> Entry:
    """The files and, for a search's own scores, what the UI can show of them."""
    stem = _stem(result.declaration)
    entry = Entry(files={stem + ending: content for ending, content in result.files().items()})
    match result:
        case Training() if is_main:
            entry.metrics = [(LEARNING_CURVE, reward, step) for step, reward in result.curve]
        case Measurement() if is_main:
            entry.tags[f"gait.{result.declaration.family.name}"] = json.dumps(dict(result.best_restart.params))
    return entry


def _records_in(run: Run, declaration: Declaration) -> list[Record]:
    has_files = declaration.id not in run.data.tags.get(WITHOUT_FILES, "")
    scores = StoredRow.of(run).scores
    return [Record(run, name, score, has_files) for name, score in scores.items() if score.declaration == declaration]


def _can_take(run: Run, column: str, declaration: Declaration) -> bool:
    """Whether the column is free, and all that the run holds is under the same settings."""
    if column in run.data.metrics or run.data.tags.get(declaration_column(column), declaration.id) != declaration.id:
        return False
    return all(_belong_together(each, declaration) for each in StoredRow.of(run).declarations.values())


def _belong_together(first: Declaration, second: Declaration) -> bool:
    if isinstance(first, TuningDeclaration) or isinstance(second, TuningDeclaration):
        return False  # each has a run of its own, whose age tells which is the newest
    ours, theirs = first.environment, second.environment
    if (ours.physics, ours.task_code) != (theirs.physics, theirs.task_code):
        return False
    if not (isinstance(first, CompetenceDeclaration) and isinstance(second, CompetenceDeclaration)):
        return True
    same_restarts = first.restarts == second.restarts or first.is_fresh or second.is_fresh
    return same_restarts and (first.budget, first.seed, first.sampler) == (second.budget, second.seed, second.sampler)
