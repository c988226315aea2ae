"""Gathers the downstream correlates: how gaits and policies hold up, and what smaller ones achieve."""

from dataclasses import replace
from functools import partial
from typing import Any

from rcc.analysis.sampling import spread_sample
from rcc.analysis.stress import BUDGET, USUAL_BUDGET, StressSummary
from rcc.analysis.table import unfinished_names
from rcc.basics.errors import InputError
from rcc.io.evidence import Evidence
from rcc.lab.choosing import row_of
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.kept_evidence import STRESS, stress_from
from rcc.lab.publish import Published, publish, thresholds_for
from rcc.options.commands import Stress
from rcc.policy.arithmetic import PORTABLE, RELEASE_1
from rcc.policy.training import TrainingProcedure
from rcc.procedure import Stressed
from rcc.report.reports import stress_report
from rcc.report.writing import unfinished_caveat
from rcc.table import ARITHMETIC, SEARCH, SEARCH_STATE, competence
from rcc.tracking.upgrade import is_of_release_1
from rcc.values.declarations import Declaration
from rcc.workers.jobs import Failure

_SMALLER_POLICIES = {"linear": (), "8": (8,), "32": (32,)}
_BUDGET_FACTORS = (0.5, 1, 2)
_GAIT, _POLICY, _RETRAINING = range(3)
_Key = tuple[int, int, int]
"""A row's stage, condition and design, for an order that does not depend on which job finishes first."""


def stress(dispatcher: Dispatcher, options: Stress) -> Published[StressSummary]:
    """One named design says nothing of the searches, so `analyze` passes over its report."""
    designs, design, retrained = Designs.chosen(dispatcher, options), options["design"], options["retrained"]
    thresholds, notes = thresholds_for(designs)
    test = _StressTest(designs)
    named = [row_of(designs, design)] if design else []
    if not (sample := named or _sample(designs, options["designs"])):
        raise InputError(f"no design of {designs.title} has a score to sample by; run `rcc measure`, or give --design")
    if without := test.replay(sample):
        notes.append(f"{without} of {len(sample)} designs have no stored policy, so only their gaits were stressed.")
    if retrained:
        test.retrain(list(filter(designs.procedures.own_training, named or _sample(designs, retrained))))
    notes += designs.notes
    if unfinished := unfinished_names(designs.rows.loc[sample]):
        notes.append(unfinished_caveat(unfinished))
    evidence = test.evidence()
    result = stress_from(evidence, thresholds)
    subject = f"design {designs.body(sample[0]).id}" if design else designs.title
    report = stress_report(result, f"Stress of {subject}", notes)
    if design:
        notes.append(f"This is {subject} alone, so `rcc analyze` leaves this report out.")
    return publish(designs, STRESS, result, notes, report, evidence, apart=bool(design))


def _sample(designs: Designs, count: int) -> list[int]:
    searches = designs.rows.groupby(SEARCH)
    return [index for _, rows in searches for index in spread_sample(rows, count, designs.family).index]


class _StressTest:
    def __init__(self, designs: Designs) -> None:
        self._dispatcher, self._designs, self._procedures = designs.dispatcher, designs, designs.procedures
        self._family = designs.procedures.only_family("stress")
        self._rows: dict[_Key, dict[str, Any]] = {}
        self._declarations: dict[str, Declaration] = {}

    def evidence(self) -> Evidence:
        return Evidence({"rows": [self._rows[key] for key in sorted(self._rows)]}, self._declarations)

    def replay(self, indices: list[int]) -> int:
        """Returns how many of the designs have no policy."""
        dispatcher, procedures, body = self._dispatcher, self._procedures, self._designs.body
        jobs = {(_GAIT, index): Job(body(index), procedures.measuring(index, self._family)) for index in indices}
        for index in filter(procedures.own_training, indices):
            training = Job(body(index), procedures.training(index))
            # A missing policy is worth training again only if that can give the recorded one.
            records = dispatcher.records(training)
            if any(each.has_files or each.score.details.get(ARITHMETIC) == PORTABLE for each in records):
                jobs[_POLICY, index] = training
        results = dispatcher.gather("Controllers", jobs)
        advance = dispatcher.site.bar("Replaying", len(jobs))

        def receive(stage: int, index: int, outcomes: Any) -> None:
            result = results[stage, index]
            if isinstance(outcomes, Failure):
                raise InputError(f"replaying design {result.body.id} failed: {outcomes.error}")
            for place, outcome in enumerate(outcomes):
                nominal = None if outcome.group == "effort" else result.undisturbed
                self._add((stage, place, index), result.declaration, outcome, nominal)
            advance()

        for (stage, index), job in jobs.items():
            dispatcher.delegate(results[stage, index].stressed, job.procedure, partial(receive, stage, index))
        dispatcher.run()
        return 2 * len(indices) - len(jobs)

    def retrain(self, indices: list[int]) -> None:
        designs = self._designs
        designs.measure(indices, self._family)
        variants = {index: _variants(self._procedures.training(index)) for index in indices}
        jobs = {(at, name): Job(designs.body(at), each) for at in indices for name, each in variants[at].items()}
        trainings = self._dispatcher.gather("Retraining", jobs)
        # Where the store gives a design some trainings of release 1 among newer ones, those are trained again.
        old = [key for key, training in trainings.items() if training.arithmetic == RELEASE_1]
        with_newer = {index for index, _ in trainings.keys() - old}
        outdated = {(index, name): jobs[index, name] for index, name in old if index in with_newer}
        trainings |= self._dispatcher.gather("Training as of today", outdated, is_of_release_1)
        for index in indices:
            # Not the row's reward, which may be from release 1's arithmetic while these are not.
            usual = trainings[index, (BUDGET, USUAL_BUDGET)].reward
            for place, (group, condition) in enumerate(variants[index]):
                training = trainings[index, (group, condition)]
                outcome = Stressed(group, condition, training.reward, training.unstable)
                nominal = usual if group == "capacity" else designs.rows.at[index, competence(self._family)]
                self._add((_RETRAINING, place, index), training.declaration, outcome, float(nominal))

    def _add(self, key: _Key, declaration: Declaration, outcome: Stressed, nominal: float | None) -> None:
        row = self._designs.rows.loc[key[2]]
        place = {name: row.get(name, "") for name in ("task", "arm", "selection", "design")}
        if SEARCH_STATE in row:
            place[SEARCH_STATE] = row[SEARCH_STATE]
        self._declarations[declaration.id] = declaration
        place |= {"seed": int(row["seed"]), "declaration": declaration.id}
        self._rows[key] = place | outcome._asdict() | {"nominal": nominal}


def _variants(own: TrainingProcedure) -> dict[tuple[str, str], TrainingProcedure]:
    """By group and condition. A smaller network can inherit nothing, so each starts as the design's line did."""
    own = TrainingProcedure.as_declared(own.environment, own.declaration.founder)
    usual = own.recipe.policy_layers
    variants = {}
    sizes = {} if own.trainer else _SMALLER_POLICIES | {"x".join(map(str, usual)) or "linear": usual}
    for name, layers in sizes.items():
        variants["capacity", name] = replace(own, recipe=own.recipe.with_policy_layers(layers))
    for factor in _BUDGET_FACTORS:
        variants[BUDGET, f"x{factor:g}"] = replace(own, steps=max(1, round(factor * own.steps)))
    return variants
