"""Gathers the evidence that a competence score is a measurement."""

from dataclasses import replace
from typing import Any

from rcc.analysis import validity
from rcc.analysis.sampling import spread_sample
from rcc.basics.errors import InputError
from rcc.competence.custom import resolve_family
from rcc.competence.drive import relabelling_change
from rcc.competence.families import Family
from rcc.competence.measurement import Measurement, MeasuringProcedure
from rcc.competence.optimizer import keep_studies, open_storage
from rcc.io.evidence import Evidence
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.kept_evidence import VALIDATION, validity_from
from rcc.lab.publish import Published, publish, thresholds_for
from rcc.lab.repeating import Repeats
from rcc.options.commands import Validate
from rcc.report.reports import validity_report
from rcc.table import REWARD, competence, main_column
from rcc.tracking.results import Outcome
from rcc.values.body import Body

_RELABELLINGS = 40


def validate(dispatcher: Dispatcher, options: Validate) -> Published[validity.Validity]:
    designs = Designs.chosen(dispatcher, options)
    thresholds, notes = thresholds_for(designs)
    family, procedures = designs.family, designs.procedures
    designs.require_comparable(designs.rows.index, REWARD, competence(family))
    sample = spread_sample(designs.rows, options["bodies"], family)
    if sample.empty:
        raise InputError(f"no design of {designs.title} has a reward or a score to sample by; measure some first")
    chosen = [procedures.measuring(sample.index[0], name) for name in procedures.families]
    declared = chosen[0]
    families = {each.name: each for each in [*(one.family for one in chosen), *map(resolve_family, options["compare"])]}
    variants = _variants(declared, list(families.values())[1:], options["samplers"])
    repeats = Repeats(designs, options["retrained"], options["remeasured"])
    storage = open_storage(options["optuna_storage"]) if options["optuna_storage"] else None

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
            keep_studies(storage, job.body, outcome.result.declaration, outcome.result.restarts)

    # Other families complete the designs' profiles; other budgets and samplers stand apart.
    others = {job: each for job in places if (each := job.procedure.declaration).family_name != family}
    columns = {job: main_column(others[job]) if job in others else None for job in places}
    designs.placement.fill("Validating", columns, use)
    restarts = [row for job in places for row in measured[job]]
    evidence = Evidence(
        {"restarts": restarts, "invariance": invariance} | repeats.gather(),
        {job.procedure.declaration.id: job.procedure.declaration for job in places} | repeats.declarations,
        {"family": family, "sampler": declared.sampler, "budget": declared.budget},
    )
    notes += designs.notes
    result = validity_from(evidence, thresholds)
    report = validity_report(result, f"Validity of {designs.title}", notes)
    return publish(designs, VALIDATION, result, notes, report, evidence)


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
