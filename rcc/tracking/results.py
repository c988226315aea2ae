"""Measurements and trainings in the store: how they are written, and found again for reuse."""

import json
from typing import Any

from rcc.bodies.body import Body
from rcc.competence.declaration import Declaration
from rcc.competence.measurement import Measurement
from rcc.policy.network import Policy
from rcc.policy.recipes import TrainingDeclaration
from rcc.policy.result import Training
from rcc.tracking.schema import DECLARATION, KIND, REWARD, Entry, declaration_column
from rcc.tracking.store import Run, Store

Result = Measurement | Training
AnyDeclaration = Declaration | TrainingDeclaration

_FINISHED = "attributes.status = 'FINISHED'"


def body_params(body: Body, task: str) -> dict[str, object]:
    return {"design": body.id, "task": task, "body": body.text} | ({"cuts": body.cuts} if body.cuts else {})


def score_entry(column: str, score: float, declared: dict[str, Any]) -> Entry:
    """A score, which is never logged without its declaration."""
    tags = {declaration_column(column): declared["id"], DECLARATION + declared["id"]: json.dumps(declared)}
    return Entry(tags=tags, metrics=[(column, score, 0)])


def result_entry(result: Result, column: str | None = None) -> Entry:
    """By default the score goes in `task_reward` or `competence.<family>`."""
    own_column = home_column(result.declaration)
    column, stem = column or own_column, _stem(result.declaration)
    if isinstance(result, Training):
        entry = score_entry(column, result.reward, result.declaration.to_dict())
        summary = {
            "reward": result.reward,
            "curve": result.curve,
            "declaration": result.declaration.to_dict(),
        }
        entry.files = {f"{stem}.npz": result.policy.to_bytes(), f"{stem}.json": _json(summary)}
        if column == own_column:
            entry.metrics += [("learning_curve", reward, step) for step, reward in result.curve]
        return entry
    family = result.declaration.family.name
    entry = score_entry(column, result.score, result.declaration.to_dict())
    entry.files = {f"{stem}.json": _json(result.to_dict())}
    if column == own_column:
        entry.tags[f"gait.{family}"] = json.dumps(result.best_restart.params)
        entry.metrics.append((f"unstable.{family}", result.unstable, 0))
        if result.restart_sd is not None:
            entry.metrics.append((f"restart_sd.{family}", result.restart_sd, 0))
    return entry


def home_column(declaration: AnyDeclaration) -> str:
    return f"competence.{declaration.family.name}" if isinstance(declaration, Declaration) else REWARD


def find_result(store: Store, body: Body, declaration: AnyDeclaration) -> str | None:
    """The id of a run, in any experiment, that holds this result."""
    conditions = (f"params.design = '{body.id}'", f"tags.`{DECLARATION}{declaration.id}` LIKE '%'", _FINISHED)
    return next((run.info.run_id for run in store.runs(*conditions, everywhere=True, limit=1)), None)


def declarations_of(store: Store, body: Body) -> list[dict[str, Any]]:
    """Every declaration under which this experiment has a result for the body, the newest run's first."""
    return [each for run in store.runs(f"params.design = '{body.id}'", _FINISHED) for each in _held(run)]


def load_result(store: Store, run_id: str, body: Body, declaration: AnyDeclaration) -> Result:
    stored = json.loads(store.read(run_id, f"{_stem(declaration)}.json"))
    if isinstance(declaration, Declaration):
        return Measurement.from_dict(stored, declaration)
    policy = Policy.from_bytes(store.read(run_id, f"{_stem(declaration)}.npz"))
    return Training(body, declaration, policy, tuple((step, reward) for step, reward in stored["curve"]))


def keep_result(store: Store, result: Result, column: str | None, portrait: Entry) -> None:
    """Make sure that this experiment holds a result.

    With a `column`, it goes to each run of that design which has nothing else there. A result that no
    design takes gets a run of its own kind, with the body's `portrait`.
    """
    declaration, task = result.declaration, result.declaration.environment.task
    runs = [
        run for run in store.runs(f"params.design = '{result.body.id}'", _FINISHED) if run.data.params["task"] == task
    ]
    kind = "measurement" if isinstance(result, Measurement) else "training"
    designs = [run for run in runs if run.data.tags[KIND] == "design" and _has_room(run, column, declaration)]
    if designs:
        for run in designs:
            store.write(run, result_entry(result, column))
        return
    own = [run for run in runs if run.data.tags[KIND] == kind]
    if any(DECLARATION + declaration.id in run.data.tags for run in runs):
        return
    profile = next((run for run in own if _has_room(run, home_column(declaration), declaration)), None)
    if profile:
        store.write(profile, result_entry(result))
        return
    entry = Entry(body_params(result.body, task)) | portrait | result_entry(result)
    store.record(kind, f"{kind} {task} {result.body.id}", entry)


def _has_room(run: Run, column: str | None, declaration: AnyDeclaration) -> bool:
    """Whether the column is free, and all that the run holds is under the same physics."""
    if column is None or column in run.data.metrics:
        return False
    tags, physics = run.data.tags, declaration.environment.declared()["physics"]
    is_free = tags.get(declaration_column(column), declaration.id) == declaration.id
    return is_free and all(each["physics"] == physics for each in _held(run))


def _held(run: Run) -> list[dict[str, Any]]:
    return [json.loads(text) for name, text in run.data.tags.items() if name.startswith(DECLARATION)]


def _stem(declaration: AnyDeclaration) -> str:
    if isinstance(declaration, Declaration):
        return f"competence/{declaration.family.name}.{declaration.id}"
    return f"policy/{declaration.id}"


def _json(content: Any) -> bytes:
    return json.dumps(content).encode()
