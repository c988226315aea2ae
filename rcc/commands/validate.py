"""Gathers the evidence that a competence score is a measurement."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rcc.analysis import validity
from rcc.analysis.sampling import spread_sample
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import InputError, require_at_least
from rcc.competence.custom import FamilyLike, resolve_family
from rcc.competence.drive import relabelling_change
from rcc.competence.families import Family
from rcc.competence.measurement import Measurement
from rcc.competence.optimizer import keep_studies, open_storage
from rcc.competence.procedure import MeasuringProcedure
from rcc.io.evidence import Evidence
from rcc.lab.designs import ChosenDesigns
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.fouls import foul_notes
from rcc.lab.kept_evidence import VALIDATION
from rcc.lab.procedures import Procedures
from rcc.lab.publish import Published, Reporting, publish, thresholds_for
from rcc.lab.repeating import Repeats
from rcc.report.reports import validity_report
from rcc.table import REWARD, competence, main_column
from rcc.tracking.results import Outcome
from rcc.values.body import Body

_RELABELLINGS = 40
_TABLES = ("restarts", "invariance", "retrainings", "designs", "remeasured")


@dataclass(frozen=True)
class Checks:
    bodies: int
    """For each task."""
    compare: tuple[FamilyLike, ...]
    """The other families."""
    samplers: tuple[str, ...]
    optuna_storage: str | None
    retrained: int
    """Bodies for each task that are trained at new seeds."""
    remeasured: int
    """Bodies for each task that are measured under other physics."""


def validate(
    dispatcher: Dispatcher, designs: ChosenDesigns, procedures: Procedures, reporting: Reporting, checks: Checks
) -> Published[validity.Validity]:
    require_at_least("bodies", checks.bodies, 1)
    require_at_least("retrained", checks.retrained, 0)
    require_at_least("remeasured", checks.remeasured, 0)
    thresholds, notes = thresholds_for(dispatcher, designs, reporting.thresholds)
    family = procedures.families[0]
    designs.require_comparable(designs.rows.index, REWARD, competence(family))
    sample = spread_sample(designs.rows, checks.bodies, family)
    if sample.empty:
        raise InputError(f"no design of {designs.title} has a reward or a score to sample by; measure some first")
    chosen = [procedures.measuring(sample.index[0], name) for name in procedures.families]
    declared = chosen[0]
    families = {each.name: each for each in [*(one.family for one in chosen), *map(resolve_family, checks.compare)]}
    variants = _variants(declared, list(families.values())[1:], checks.samplers)
    repeats = Repeats(designs, procedures, checks.retrained, checks.remeasured)
    storage = open_storage(checks.optuna_storage) if checks.optuna_storage else None

    places: dict[Job, dict[str, Any]] = {}
    invariance = []
    for task, rows in sample.groupby("task"):
        own = procedures.measuring(rows.index[0], family)
        if own != replace(declared, environment=own.environment):
            raise InputError(f"{declared.environment.task} and {task} were measured at different settings; give --task")
        on_task = [replace(variant, environment=own.environment) for variant in variants]
        for index, row in rows.iterrows():
            body, place = designs.body(index), {"task": task, "design": row["design"]}
            places |= {Job(body, each): place | {REWARD: row[REWARD]} for each in on_task}
            invariance += [place | _invariance_row(each, body, own) for each in families.values()]

    measured: dict[Job, list[dict[str, Any]]] = {}

    def use(job: Job, outcome: Outcome) -> None:
        assert isinstance(outcome.result, Measurement)
        measured[job] = [places[job] | row for row in _restart_rows(outcome.result)]
        if storage:
            keep_studies(outcome.result, storage)

    def column(job: Job) -> str | None:
        """Other families complete the designs' profiles; other budgets and samplers stand apart."""
        is_profile = job.procedure.declaration.family_name != family
        is_usual = not (designs.file or procedures.overrides.changes_measurement)
        return main_column(job.procedure.declaration) if is_profile and is_usual else None

    dispatcher.each("Validating", places, column, use)
    restarts = [row for job in places for row in measured[job]]
    evidence = Evidence(
        {"restarts": restarts, "invariance": invariance} | repeats.gather(dispatcher),
        {job.procedure.declaration.id: job.procedure.declaration for job in places} | repeats.declarations,
        {"family": family, "sampler": declared.sampler, "budget": declared.budget},
    )
    notes += foul_notes(designs)
    result = validity_from(evidence, thresholds)
    report = validity_report(result, f"Validity of {designs.title}", notes)
    return publish(dispatcher, designs, procedures, VALIDATION, result, notes, report, reporting.out, evidence)


def validity_from(evidence: Evidence, thresholds: Thresholds) -> validity.Validity:
    restarts, invariance, *repeats = (pd.DataFrame(evidence.rows.get(name, [])) for name in _TABLES)
    settings = evidence.settings or {}
    found = validity.validate(restarts, invariance, evidence.declarations, **settings, thresholds=thresholds)
    retrainings, designs, remeasured = repeats
    return validity.with_repeats(found, retrainings, designs, remeasured, evidence.declarations)


def _variants(
    declared: MeasuringProcedure, families: list[Family], samplers: tuple[str, ...]
) -> list[MeasuringProcedure]:
    """Twice the budget, whose first half is the declared search; then the other families and samplers."""
    variants = [replace(declared, budget=2 * declared.budget)]
    variants += [replace(declared, family=family) for family in families]
    return variants + [replace(declared, sampler=name) for name in dict.fromkeys(samplers) if name != declared.sampler]


def _invariance_row(family: Family, body: Body, declared: MeasuringProcedure) -> dict[str, Any]:
    change = relabelling_change(family, body, declared.environment.horizon, _RELABELLINGS, declared.seed)
    return {
        "family": family.name,
        "positional": family.positional,
        "relabellings": _RELABELLINGS,
        "largest_change": change,
    }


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
