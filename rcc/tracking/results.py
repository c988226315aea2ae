"""Measurements and trainings in the store: how they are written, and found again for reuse."""

import json
from collections.abc import Mapping
from typing import Any

from rcc.body import Body
from rcc.competence.measurement import Measurement
from rcc.competence.procedure import MeasuringProcedure
from rcc.policy.network import Policy
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.result import Training
from rcc.table import REWARD, competence, declaration_column
from rcc.tracking.schema import DECLARATION, KIND, WITHOUT_FILES, Entry
from rcc.tracking.store import FINISHED, Run, Store

Result = Measurement | Training
Procedure = MeasuringProcedure | TrainingProcedure


def body_params(body: Body, task: str) -> dict[str, object]:
    return {"design": body.id, "task": task, "body": body.text} | ({"cuts": body.cuts} if body.cuts else {})


def _declared_scores(column: str, scores: dict[str, float], declared: dict[str, Any]) -> Entry:
    """Scores are never logged without their declaration."""
    tags = {declaration_column(column): declared["id"], DECLARATION + declared["id"]: json.dumps(declared)}
    return Entry(tags=tags, metrics=[(name, score, 0) for name, score in scores.items()])


def imported_scores(scores: Mapping[str, float], declared: Mapping[str, dict[str, Any]]) -> Entry:
    """Scores by column, without the trials or the policy behind them."""
    entry = Entry(tags={WITHOUT_FILES: " ".join(each["id"] for each in declared.values())})
    for column, score in scores.items():
        entry |= _declared_scores(column, {column: score}, declared[column])
    return entry


def table_scores(result: Result, column: str) -> dict[str, float]:
    """What a result puts in the design table, given its score's column."""
    if isinstance(result, Training):
        return {column: result.reward}
    scores, family = {column: result.score}, result.procedure.family.name
    if column == home_column(result.procedure):
        scores[f"unstable.{family}"] = result.unstable
        if result.restart_sd is not None:
            scores[f"restart_sd.{family}"] = result.restart_sd
    return scores


def result_entry(result: Result, column: str | None = None) -> Entry:
    """By default the score goes in `task_reward` or `competence.<family>`."""
    home, stem, declared = home_column(result.procedure), _stem(result.procedure), result.procedure.to_dict()
    column = column or home
    entry = _declared_scores(column, table_scores(result, column), declared)
    if isinstance(result, Training):
        summary = {"reward": result.reward, "curve": result.curve, "declaration": declared}
        entry.files = {f"{stem}.npz": result.policy.to_bytes(), f"{stem}.json": json.dumps(summary).encode()}
        if column == home:
            entry.metrics += [("learning_curve", reward, step) for step, reward in result.curve]
    else:
        entry.files = {f"{stem}.json": json.dumps(result.to_dict()).encode()}
        if column == home:
            entry.tags[f"gait.{result.procedure.family.name}"] = json.dumps(result.best_restart.params)
    return entry


def home_column(declaration: Procedure) -> str:
    return competence(declaration.family.name) if isinstance(declaration, MeasuringProcedure) else REWARD


def find_result(store: Store, body: Body, declaration: Procedure) -> str | None:
    """The id of a run, in any experiment, that holds this result."""
    conditions = (f"params.design = '{body.id}'", f"tags.`{DECLARATION}{declaration.id}` LIKE '%'", FINISHED)
    return next((run.info.run_id for run in store.runs(*conditions, everywhere=True) if _holds(run, declaration)), None)


def declarations_of(store: Store, body: Body) -> list[dict[str, Any]]:
    """Every declaration under which this experiment has a result for the body, the newest run's first."""
    return [each for run in store.runs(f"params.design = '{body.id}'", FINISHED) for each in _declarations_in(run)]


def load_result(store: Store, run_id: str, body: Body, declaration: Procedure) -> Result:
    stored = json.loads(store.read(run_id, f"{_stem(declaration)}.json"))
    if isinstance(declaration, MeasuringProcedure):
        return Measurement.from_dict(stored, declaration)
    policy = Policy.from_bytes(store.read(run_id, f"{_stem(declaration)}.npz"))
    return Training(body, declaration, policy, tuple((step, reward) for step, reward in stored["curve"]))


def keep_result(store: Store, result: Result, column: str | None, portrait: Entry) -> None:
    """Make sure that this experiment holds a result.

    With a `column`, it goes to each run of that design which has nothing else there. A result that no
    design takes gets a run of its own kind, with the body's `portrait`.
    """
    declaration, task = result.procedure, result.procedure.environment.task
    runs = [
        run for run in store.runs(f"params.design = '{result.body.id}'", FINISHED) if run.data.params["task"] == task
    ]
    kind = "measurement" if isinstance(result, Measurement) else "training"
    designs = [run for run in runs if run.data.tags[KIND] == "design" and _has_room(run, column, declaration)]
    if designs:
        for run in designs:
            store.write(run, result_entry(result, column))
        return
    own = [run for run in runs if run.data.tags[KIND] == kind]
    if any(_holds(run, declaration) for run in runs):
        return
    profile = next((run for run in own if _has_room(run, home_column(declaration), declaration)), None)
    if profile:
        store.write(profile, result_entry(result))
        return
    entry = Entry(body_params(result.body, task)) | portrait | result_entry(result)
    store.record(kind, f"{kind} {task} {result.body.id}", entry)


def _holds(run: Run, declaration: Procedure) -> bool:
    tags = run.data.tags
    return DECLARATION + declaration.id in tags and declaration.id not in tags.get(WITHOUT_FILES, "")


def _has_room(run: Run, column: str | None, declaration: Procedure) -> bool:
    """Whether the column is free, and all that the run holds is under the same settings."""
    if column is None or column in run.data.metrics:
        return False
    is_free = run.data.tags.get(declaration_column(column), declaration.id) == declaration.id
    return is_free and all(_belong_together(each, declaration.to_dict()) for each in _declarations_in(run))


def _belong_together(first: dict[str, Any], second: dict[str, Any]) -> bool:
    shared = ["physics"]
    if "family" in first and "family" in second:
        are_fresh = first["restarts"][0] or second["restarts"][0]
        shared += ["budget", "seed", "sampler"] + ([] if are_fresh else ["restarts"])
    return all(first[name] == second[name] for name in shared)


def _declarations_in(run: Run) -> list[dict[str, Any]]:
    return [json.loads(text) for name, text in run.data.tags.items() if name.startswith(DECLARATION)]


def _stem(declaration: Procedure) -> str:
    if isinstance(declaration, MeasuringProcedure):
        return f"competence/{declaration.family.name}.{declaration.id}"
    return f"policy/{declaration.id}"
