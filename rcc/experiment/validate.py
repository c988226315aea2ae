"""Gathers the evidence that a competence score is a measurement."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rcc.analysis import validity
from rcc.analysis.sampling import across_reward_range
from rcc.analysis.thresholds import Thresholds
from rcc.competence.custom import resolve_family
from rcc.competence.drive import relabelling_change
from rcc.competence.measurement import Measurement
from rcc.competence.optimizer import keep_studies, open_storage
from rcc.competence.procedure import MeasuringProcedure
from rcc.errors import InputError, require_at_least
from rcc.experiment.archive import Archive
from rcc.experiment.lab import Job
from rcc.experiment.publish import Published, declared_frame, publish, thresholds_for
from rcc.report.page import validity_report
from rcc.table import competence
from rcc.tracking.results import Procedure, home_column

KIND = "validation"
_RELABELLINGS = 40


@dataclass(frozen=True)
class Checks:
    bodies: int
    """For each task."""
    compare: tuple[str, ...]
    """The other families."""
    samplers: tuple[str, ...]
    optuna_storage: str | None


def validate(archive: Archive, checks: Checks, changes: str, out: Path | None) -> Published:
    require_at_least("bodies", checks.bodies, 1)
    thresholds, notes = thresholds_for(archive, changes)
    archive.require_comparable(archive.rows.index, "task_reward", competence(archive.families[0]))
    sample = across_reward_range(archive.table, checks.bodies)
    if sample.empty:
        raise InputError(f"no design of {archive.title} has a reward to sample by; import or train some first")
    declared = archive.measurement(sample.index[0], archive.families[0])
    others = [archive.measurement(sample.index[0], name).family for name in archive.families[1:]]
    families = {each.name: each for each in [declared.family, *others, *map(resolve_family, checks.compare)]}
    variants = [replace(declared, budget=2 * declared.budget)]
    variants += [replace(declared, family=family) for family in list(families.values())[1:]]
    variants += [replace(declared, sampler=name) for name in dict.fromkeys(checks.samplers) if name != declared.sampler]
    storage = open_storage(checks.optuna_storage) if checks.optuna_storage else None

    places: dict[Job, dict[str, Any]] = {}
    invariance, by_task = [], {}
    for index, row in sample.iterrows():
        if row["task"] not in by_task:
            own = archive.measurement(index, archive.families[0])
            if own != replace(declared, environment=own.environment):
                raise InputError(
                    f"{declared.environment.task} and {row['task']} were measured at different settings; give --task"
                )
            by_task[row["task"]] = [replace(variant, environment=own.environment) for variant in variants]
        body, place = archive.body(index), {"task": row["task"], "design": row["design"]}
        places |= {Job(body, each): place | {"task_reward": row["task_reward"]} for each in by_task[row["task"]]}
        for family in families.values():
            change = relabelling_change(family, body, declared.environment.horizon, _RELABELLINGS, declared.seed)
            invariance.append(
                place
                | {
                    "family": family.name,
                    "positional": family.positional,
                    "relabellings": _RELABELLINGS,
                    "largest_change": change,
                }
            )

    measured: dict[Job, list[dict[str, Any]]] = {}

    def use(job: Job, measurement: Measurement) -> None:
        measured[job] = [places[job] | row for row in _restart_rows(measurement)]
        if storage:
            keep_studies(measurement, storage)

    def column(declaration: Procedure) -> str | None:
        """Other families complete the designs' profiles; other budgets and samplers stand apart."""
        is_profile = isinstance(declaration, MeasuringProcedure) and declaration.family.name != declared.family.name
        is_usual = not (archive.is_file or archive.overrides.changes_measurement)
        return home_column(declaration) if is_profile and is_usual else None

    archive.lab.each("Validating", places, column, use)
    inputs = {
        "restarts": [row for job in places for row in measured[job]],
        "invariance": invariance,
        "declarations": {each.id: each.to_dict() for found in by_task.values() for each in found},
        "declared": {"family": declared.family.name, "sampler": declared.sampler, "budget": declared.budget},
    }
    result = validity_from(inputs, thresholds)
    report = validity_report(result, f"Validity of {archive.title}", notes)
    return publish(archive, KIND, result, notes, report, out, inputs)


def validity_from(inputs: dict[str, Any], thresholds: Thresholds) -> validity.Validity:
    restarts = declared_frame(inputs["restarts"], inputs["declarations"])
    return validity.validate(restarts, pd.DataFrame(inputs["invariance"]), **inputs["declared"], thresholds=thresholds)


def _restart_rows(measurement: Measurement) -> list[dict[str, Any]]:
    declaration = measurement.declaration
    return [
        {
            "family": declaration.family.name,
            "sampler": declaration.sampler,
            "declaration": declaration.id,
            "restart": restart.number,
            "returns": [trial.total_reward for trial in restart.trials],
            "unstable": restart.unstable,
        }
        for restart in measurement.restarts
    ]
